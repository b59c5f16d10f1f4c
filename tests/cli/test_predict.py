"""`id3fast predict`"""

import csv
import datetime as dt
import io
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli_runner import FIT_ID3, WEATHER, fail, run, succeed, write

import id3fast
from id3fast import ID3Classifier

BODY = WEATHER.split("\n", 1)[1]
PLAY = ["prediction", *(line.rpartition(",")[2] for line in BODY.split())]


@pytest.fixture
def model():
    succeed(*FIT_ID3, write(WEATHER, "train.csv"), "-o", "model.json")
    return "model.json"


def saved(X, y, **params):
    ID3Classifier(**params).fit(X, y).save("model.json")
    return "model.json"


def rows_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_columns_match_by_name(model):
    frame = pd.read_csv("train.csv").iloc[:, ::-1].rename(columns=str.upper).assign(extra=1)
    frame.to_csv("table.csv", sep=";", index=False)
    assert succeed("predict", model, "table.csv").out.split() == PLAY


def test_an_absent_column_is_named(model):
    message = fail("predict", model, write(WEATHER.replace("humidity", "damp")))
    assert "lacks columns that the model needs: 'humidity'" in message


def test_columns_match_by_position_without_a_header(model):
    assert "--drop" in fail("predict", model, write(BODY), "--no-header")
    assert succeed("predict", model, "table.csv", "--no-header", "--drop", "x4").out.split() == PLAY


def test_a_model_from_a_file_with_no_header():
    succeed("fit", write("p,a,u\nq,b,u\n"), "--no-header", "--target", "x0", "-o", "model.json")
    for text in ("p,a,u\nq,b,u\n", "a,\nb,\n"):
        answers = succeed("predict", "model.json", write(text), "--no-header")
        assert answers.out == "prediction\np\nq\n"


def test_a_model_with_no_names():
    model = saved(np.array([[7, 0], [-5, 0]]), [True, False])
    assert succeed("predict", model, write("a,b\n-5,0\n7.0,0\n")).out == "prediction\nFalse\nTrue\n"
    assert "--drop" in fail("predict", model, write("1,7,0\n"), "--no-header")


@pytest.mark.parametrize(
    ("categories", "cells"),
    [
        (["007", "7"], ["007", "7"]),
        ([" clay", "NA"], [" clay", "NA"]),
        ([2**60, 2**60 + 1], [2**60, 2**60 + 1]),
        ([1.0, 2.5], ["1", "2,50"]),
        (np.array([0.1, 0.2], np.float32), ["0.1", "0.2"]),
        ([Decimal("0.10"), Decimal("0.3")], ["0.1", "0.30"]),
        ([True, False], ["TRUE", "false"]),
        ([True, False], ["1", "0"]),
        (["TRUE", "FALSE"], ["True", "False"]),
        ([dt.date(2024, 1, 2), dt.date(2024, 1, 31)], ["2024-01-02", "31/01/2024"]),
        ([dt.datetime(2024, 1, 2), dt.datetime(2024, 1, 2, 8)], ["2024-01-02", "2024-01-02T08:00"]),
        ([dt.timedelta(1), dt.timedelta(hours=2)], ["1 days", "0 days 02:00:00"]),
        ([3, "more"], ["3", "more"]),
    ],
)
def test_cells_are_read_as_the_models_categories(categories, cells):
    model = saved({"x": categories}, ["p", "q"], categorical="all")
    table = write("x;other\n" + "".join(f"{cell};z\n" for cell in cells))
    assert succeed("predict", model, table) == (0, "prediction\np\nq\n", "")


def test_parquet_values_find_categories_learned_from_text(model):
    pd.read_csv("train.csv").to_parquet("table.parquet")
    answers = succeed("predict", model, "table.parquet", "--keep", "humidity,windy")
    assert rows_of(answers.out)[1] == ["85", "False", "no"]
    assert [row[-1] for row in rows_of(answers.out)] == PLAY


def test_float32_cells_of_parquet_find_their_categories():
    pd.DataFrame({"x": np.float32([0.1, 0.2]), "y": [*"pq"]}).to_parquet("table.parquet")
    succeed("fit", "table.parquet", "--categorical", "x", "-o", "model.json")
    answers = succeed("predict", "model.json", "table.parquet", "--keep", "x")
    assert answers == (0, "x,prediction\n0.1,p\n0.2,q\n", "")
    pd.DataFrame({"x": np.float32([0.1, 0.2]).astype(float)}).to_parquet("widened.parquet")
    assert succeed("predict", "model.json", "widened.parquet") == (0, "prediction\np\nq\n", "")


def test_unseen_values_get_the_nodes_distribution_and_a_warning():
    model = saved({"soil": ["clay"] * 3 + ["loam"] * 2}, [*"pppqq"])
    answers = succeed("predict", model, write("soil\nloam\nLoam\npeat\n"), "--probabilities")
    assert answers.out.split() == [
        "prediction,probability_p,probability_q", "q,0.0,1.0", "q,0.0,1.0", "p,0.6,0.4",
    ]  # fmt: skip
    assert "1 cell that training never saw, such as 'peat' (line 4)" in answers.err


def test_a_file_of_new_codes_alone_is_ordinary():
    model = ID3Classifier(categorical="all").fit({"zip": [11, 11, 12]}, [*"ppq"])
    model.save("model.json")
    assert succeed("predict", "model.json", write("zip\n13\n14\n")).out == "prediction\np\np\n"
    assert model.predict(id3fast.read(write("zip\n13\n"), like=model)[0]).tolist() == ["p"]


def test_missing_cells_and_empty_rows():
    model = saved({"soil": ["clay", "clay", None]}, [*"ppq"])
    answers = succeed("predict", model, write('soil\n?\n""\nclay\n'), "--missing", "?")
    assert answers.out == "prediction\nq\nq\np\n"


def test_categories_that_text_cannot_tell_apart():
    model = saved({"x": [1, "1"]}, [*"pq"])
    assert "differ only in type" in fail("predict", model, write("x\n1\n"))


def test_a_bad_cell_is_named_and_leaves_the_old_output(model):
    Path("out.csv").write_text("old")
    table = write(WEATHER + BODY * 1000 + "sunny,85,wet,FALSE,no\n")
    message = fail("predict", model, table, "-o", "out.csv")
    assert "line 14016, column 'humidity': 'wet' is not a number" in message
    assert Path("out.csv").read_text() == "old"


def test_streams(model):
    status, out, _ = run("predict", model, "-", stdin=(WEATHER + BODY * 2000 + "ragged").encode())
    assert status == 1
    assert out.split()[:15] == PLAY


def test_no_rows(model):
    assert succeed("predict", model, write(WEATHER.split()[0])).out == "prediction\n"


def test_text_stays_text_unless_raw():
    classes = ["=1+1", "@x", "-2+3", "\x1b[2J", "a\nb", 'a;=b,"c"', "-1.5", "+", "<=50K", ""]
    safe = ["'=1+1", "'@x", "'-2+3", "\\x1b[2J", "a\\nb", *classes[5:]]
    model = saved({"x": np.arange(10.0)}, classes)
    table = write("x,=note\n" + "".join(f"{n},=A1\n" for n in range(10)))
    succeed("predict", model, table, "--keep", "=note", "-o", "out.csv")
    assert rows_of(Path("out.csv").read_text()) == [
        ["'=note", "prediction"],
        *(["'=A1", text] for text in safe),
    ]
    assert rows_of(succeed("predict", model, table, "--raw").out)[1:] == [[c] for c in classes]


def test_kept_columns_do_not_clash_with_new_ones(model):
    first = succeed("predict", model, "train.csv", "--keep", "all").out
    second = succeed("predict", model, write(first), "--keep", "all").out
    assert second.split()[0].endswith(",play,prediction,new_prediction")
