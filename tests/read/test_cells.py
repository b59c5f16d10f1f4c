"""How `fit` reads the cells of a column."""

import datetime as dt
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from cli_runner import FIT_ID3, fail, fitted, one_column, succeed, tree, write
from helpers import assert_same_tree, public_table, shared

from id3fast import C45Classifier, ID3Classifier


def test_text_is_kept_as_typed():
    cells = ["yes", "no", "TRUE", "None", "007"]
    assert fitted(one_column(cells)).categories_ == [tuple(sorted(cells))]


def test_accents_match_however_they_are_stored():
    assert fitted(one_column(["caf\xe9", "cafe\u0301"])).categories_ == [("caf\xe9",)]


NUMBERS = ["-1.5", "2", "1234.5", "25000"]
DATES = ["2024-01-02", "2024-01-31", "2024-03-05", "2024-12-01"]
TIMES = ["2024-01-02 08:30", "2024-01-31T00:00:00", "2024-01-31 21:10:00"]
UTC_TIMES = ["2024-01-02T08:00Z", "2024-01-02T09:00Z"]


@pytest.mark.parametrize(
    ("cells", "clean", "options"),
    [
        (["-1,5", "2", "1234,5", "25000"], NUMBERS, []),
        (["-1,5", "2", "1.234,5", "25.000"], NUMBERS, []),
        (["-1,5", "2", "1\xa0234,5", "25 000"], NUMBERS, []),
        (["\u22121.5", "+2", "1,234.5", "2.5E4"], NUMBERS, []),
        (["1,200", "15"], ["1200", "15"], ["--decimal", "."]),
        (["1,200", "15"], ["1.2", "15"], ["--decimal", ","]),
        (["1", "n/a", "3", "NaN", "?"], ["1", "", "3", "", ""], []),
        (["1", "-999", "3", "-"], ["1", "", "3", ""], ["--missing", "-999", "--missing", "-"]),
        (["08", "09", "10"], ["8", "9", "10"], ["--numeric", "x"]),
        (["02/01/2024", "31/01/2024", "05/03/2024", "01/12/2024"], DATES, []),
        (["1/2/2024", "1/31/2024", "3/5/2024", "12/1/2024"], DATES, []),
        (["02.01.2024", "31.01.2024", "05.03.2024", "01.12.2024"], DATES, []),
        (["2 Jan 2024", "31 JAN 2024", "5 Mar 2024", "1 Dec 2024"], DATES, []),
        (["20240102", "20240131", "20240305", "20241201"], DATES, ["--date-format", "%Y%m%d"]),
        (["02/01/2024", "05/03/2024"], DATES[::2], ["--date-format", "%d/%m/%Y"]),
        (["1/2/2024 8:30 AM", "1/31/2024", "1/31/2024 9:10:00 PM"], TIMES, []),
        (["2024-01-02 10:00+02:00", "2024-01-02 04:00-05:00"], UTC_TIMES, []),
    ],
)  # fmt: skip
def test_other_spellings_give_the_same_tree(cells, clean, options):
    expected = tree(one_column(clean))
    assert " <= " in expected
    assert tree(one_column(cells), *options) == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*"12345", "about 6", *"789"], "line 7, column 'x': 'about 6' is not a number.*--missing"),
        (["15", "1,200"], "line 3, column 'x': '1,200' may be 1200 or 1.2.*--decimal"),
        (["15", "1.200"], "'1.200' may be 1.2 or 1200.*--decimal"),
        (["1.5", "2.5", "3,5"], "line 4, column 'x': '3,5' can't be read as a number"),
        (["01/02/2024", "03/04/2024"], "line 2, .* --date-format %d/%m/%Y or"),
        ([*DATES, "2024-02-30"], "line 6, column 'x': '2024-02-30' can't be read as a date"),
        ([*range(40_000), "oops"], "line 40002, column 'x': 'oops' is not a number"),
        ([2**60, 2**60 + 1], "equal as 64-bit floats.* --categorical$"),
    ],
)
def test_doubtful_cells_are_named(cells, message):
    assert re.search(message, fail("fit", one_column(cells)))
    succeed("fit", "table.csv", "--categorical", "x", "--max-depth", 0)


@pytest.mark.parametrize(
    ("cells", "report"),
    [
        (["2", "3", "4", "5more"], "4 categories ('5more' is not a number)"),
        (["02134", "10001"], "2 categories (codes such as '02134'"),
        (["1_2", "1_3"], "2 categories\n"),
        (["", ""], "0 categories (2 missing)"),
        (["1", "n/a", "", "inf"], "numbers (2 missing; 'n/a' read as missing)"),
        (["1,5", "2"], "numbers (decimal commas)"),
        (["31/01/2024", "01/02/2024"], "dates (%d/%m/%Y)"),
        ([f"${n}.50" for n in range(5)], "numbers (in $)"),
    ],
)
def test_report_says_how_a_column_was_read(cells, report):
    assert report in succeed("fit", one_column(cells)).err


def test_text_far_into_a_column_of_few_numbers():
    cells = ["2", "3.0"] * 20_000 + ["more"] * 20_000
    assert fitted(one_column(cells)).categories_ == [("2", "3.0", "more")]


def test_classes_sort_as_the_frames_would():
    assert fitted(write("x,y\na,10\na,2\n")).predict([["a"]]).tolist() == [2]
    model = fitted(write("x,y\na,1.10\nb,1.1\n"), "--categorical", "y")
    assert model.classes_.tolist() == ["1.1", "1.10"]


def test_fractions_are_classes_only_on_request():
    table = write("x,y\na,0.5\nb,1.5\n")
    assert "--task classification" in fail("fit", table, "--algorithm=id3")
    assert fitted(table, "--categorical", "y").classes_.tolist() == ["0.5", "1.5"]


def mixed_frame(n_rows):
    rng = np.random.default_rng(0)
    moments = pd.Series(pd.to_datetime(rng.integers(0, 10**9, n_rows), unit="s"))
    frame = pd.DataFrame({
        "age": rng.integers(18, 90, n_rows),
        "income": rng.integers(0, 10**6, n_rows),
        "ratio": rng.normal(size=n_rows),
        "zip": rng.choice([2, 10, 300], n_rows),
        "soil": rng.choice(["clay", "red, dark", "黏土", "None"], n_rows),
        "wet": rng.random(n_rows) < 0.5,
        "day": moments.dt.date,
        "seen": moments.sample(frac=1, random_state=1).to_numpy(),
        "zoned": moments[::-1].reset_index(drop=True).dt.tz_localize("UTC").dt.tz_convert("CET"),
        "wait": pd.to_timedelta(rng.integers(-(10**8), 10**9, n_rows), unit="ms"),
    })  # fmt: skip
    for name in ("age", "zip", "soil", "day", "seen", "zoned", "wait"):
        frame[name] = frame[name].where(rng.random(n_rows) < 0.9, None)
    frame.loc[n_rows - 1, "ratio"] = np.nan
    return frame, pd.Series(rng.choice([2, 10, 30], n_rows), name="class")


@pytest.mark.parametrize("n_rows", [300, 7000])
@pytest.mark.parametrize("name", ["table.csv", "table.parquet"])
def test_a_frame_and_its_file_agree(name, n_rows):
    X, y = mixed_frame(n_rows)
    frame = X.assign(**{"class": y})
    (frame.to_csv if name.endswith("csv") else frame.to_parquet)(name, index=False)
    expected = ID3Classifier(categorical=["zip"]).fit(X, y)
    found = fitted(name, "--categorical", "zip")
    assert_same_tree(found, expected)
    assert found.to_text() == expected.to_text()
    expected.save("python.json")
    answers = succeed("predict", "python.json", name)
    assert answers.out.split()[1:] == list(map(str, expected.predict(X)))
    assert answers.err == ""


@pytest.mark.parametrize("name", ["car", "soybean", "hypothyroid", "watermelon3", "credit-g"])
def test_public_tables_agree_with_the_library(name):
    expected = C45Classifier().fit(*public_table(name))
    assert tree(shared(f"data/{name}.csv"), "--algorithm", "c45") == expected.to_text() + "\n"


def test_memory_follows_the_codes():
    def peak(n_rows):
        start = dt.datetime(2024, 1, 1)
        rows = (
            f"{'long text ' * 10}{n % 3},{n / 7},{start + dt.timedelta(seconds=n)},{n % 2}\n"
            for n in range(n_rows)
        )
        write("text,number,time,class\n" + "".join(rows))
        tracemalloc.start()
        try:
            succeed(*FIT_ID3, "table.csv", "--max-depth", 0)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # A row is 18 bytes of codes and numbers, 150 of text, and over 300 of Python strings.
    assert peak(90_000) - peak(50_000) < 40_000 * 80
