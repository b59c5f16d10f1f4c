"""What is printed is the true threshold, and a float32 cell means its shortest decimal."""

import datetime as dt
import sqlite3

import dask
import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_tree, fit_quietly, public_table

import id3fast
from id3fast import C45Classifier, ID3Classifier
from id3fast._encoding.decimals import as_decimals

both_kinds = pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.1, 0.2, "0.15"),
        (-100.1, 100.3, "0.1"),
        (1.1e-30, 2.2e-30, "1.65e-30"),
        (1.1e30, 2.2e30, "1.65e+30"),
        (0.3, 0.1 + 0.2, "0.3"),  # Any two doubles still separate.
        (1 / 3, 2 / 3, "0.5"),
    ],
)
def test_id3_cuts_at_the_decimal_midpoint(low, high, expected, backend):
    model = ID3Classifier(backend=backend).fit([[low], [high]], ["p", "q"])
    assert model.to_text().splitlines()[0] == f"x0 <= {expected}: p (1)"
    at = float(expected)
    assert model.predict([[at], [np.nextafter(at, np.inf)]]).tolist() == ["p", "q"]


def test_decimals_are_those_that_numpy_prints():
    rng = np.random.default_rng(0)
    cells = np.concatenate(
        [
            rng.integers(0, 2**32, 20_000).astype(np.uint32).view(np.float32),
            (rng.normal(size=50_000) * 10.0 ** rng.integers(-6, 9, 50_000)).astype(np.float32),
            (rng.integers(0, 10**5, 20_000) / 100).astype(np.float32),
            np.ldexp(np.float32(1), np.arange(-149, 128)),
        ]
    )
    cells = cells[~np.isnan(cells)]
    np.testing.assert_array_equal(as_decimals(cells), [float(str(cell)) for cell in cells])


@both_kinds
@pytest.mark.parametrize("asked", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("trained", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("categorical", ["auto", "all"])
def test_a_cell_gets_one_answer_at_any_width(kind, trained, asked, categorical, backend):
    for low in (0.7, 0.1):  # One rounds down as a float32, and the other up.
        X = np.repeat([[low], [0.9]], 5, axis=0).astype(trained)
        model = kind(backend=backend, categorical=categorical).fit(X, np.repeat(["p", "a"], 5))
        model.save("model.json")
        row = np.array([low], asked)
        for one in (model, id3fast.load("model.json")):
            assert one.predict(row[None])[0] == one.predict({"x0": row})[0] == "p"
            assert one.predict_one(row) == "p"
            if categorical == "auto":
                assert one.predict_one(list(row)) == one.explain(row).label == "p"


def test_a_double_is_never_rounded():
    X = np.repeat(np.float32([[0.7], [0.9]]), 5, axis=0)
    model = C45Classifier().fit(X, np.repeat(["p", "q"], 5))
    assert model.predict([[0.7], [np.nextafter(0.7, 1)]]).tolist() == ["p", "q"]


@both_kinds
@pytest.mark.parametrize("name", ["iris", "diabetes", "sick"])
def test_float32_columns_give_the_tree_of_their_csv(name, kind):
    X, y = public_table(name)
    doubles = pd.DataFrame(X)
    float32_columns = doubles.astype(
        dict.fromkeys(list(doubles.select_dtypes(float))[1:], "float32")
    )
    model, expected = kind().fit(float32_columns, y), kind().fit(doubles, y)
    assert_same_tree(model, expected)
    np.testing.assert_array_equal(expected.apply(float32_columns), model.apply(doubles))


def test_float32_on_dask():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.integers(0, 50, 200) / 10, "y": rng.integers(0, 2, 200)})
    table = dd.from_pandas(frame.astype({"x": "float32"}), 3)
    with dask.config.set({"id3fast.task-bytes": 3000}):
        model = ID3Classifier().fit(table[["x"]], table.y)
    assert_same_tree(model, fit_quietly(ID3Classifier(), frame[["x"]], frame.y))


@both_kinds
def test_rule_predict_and_sql_agree_on_any_time_of_a_date(kind, backend):
    days = [dt.date(2024, 3, 1), dt.date(2024, 3, 2)]
    model = kind(backend=backend).fit({"day": days * 3}, ["early", "late"] * 3)
    assert str(model.rules()[0]).startswith("if day <= 2024-03-01 then early")
    times = [dt.datetime(2024, 3, 1, hour) for hour in (0, 9, 18)]
    expected = ["early"] * 3
    assert model.predict({"day": times}).tolist() == expected
    for engine, given in ((sqlite3, map(str, times)), (duckdb, times)):
        query = f"SELECT {model.to_sql(dialect=engine.__name__.rstrip('3'))} FROM (SELECT ? AS day)"
        database = engine.connect(":memory:")
        assert [database.execute(query, [time]).fetchone()[0] for time in given] == expected
        database.close()
