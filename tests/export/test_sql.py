"""Extreme trees and values on SQLite and DuckDB. `test_sql_dialects` has every engine."""

import datetime as dt
import math
import sqlite3
from contextlib import closing
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from awkward import DOUBLES, KINDS, awkward_compact
from helpers import fit_quietly, public_table, random_table, take

from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier
from id3fast._export.sql.dialects.sqlite import double_for_sqlite as double

pytestmark = pytest.mark.filterwarnings("ignore:.*no value that is known")

SHARED_KINDS = [kind for kind in KINDS if kind not in ("mixed", "duration")]
_DUCKDB = duckdb.connect(config={"threads": 1})


def on_sqlite(model, X):
    sql = model.to_sql(dialect="sqlite")
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in X)
    columns = [
        [str(cell) if isinstance(cell, dt.date) else cell for cell in np.array(cells, object)]
        for cells in X.values()
    ]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({names})")
        marks = ", ".join("?" * len(X))
        database.executemany(f"INSERT INTO t VALUES ({marks})", zip(*columns, strict=True))
        # The query around the expression takes some of the parser's stack.
        query = f"SELECT * FROM (SELECT * FROM (SELECT {sql} FROM t ORDER BY rowid))"
        return [found for (found,) in database.execute(query)]


def on_duckdb(model, X):
    """Arrow keeps NaN apart from NULL, and float32 apart from float64."""
    sql, n_rows = model.to_sql(dialect="duckdb"), len(next(iter(X.values())))
    _DUCKDB.register("cells", pa.table({**X, "place": np.arange(n_rows)}))
    _DUCKDB.execute("CREATE OR REPLACE TABLE t AS SELECT * FROM cells")
    return [found for (found,) in _DUCKDB.execute(f"SELECT {sql} FROM t ORDER BY place").fetchall()]


def as_sqlite_reads(model, X):
    """There, empty text is a gap, unless training had it."""
    return {
        name: cells
        if "" in known or "" not in list(map(str, cells))
        else np.array([cell or None for cell in cells], object)
        for (name, cells), known in zip(X.items(), model._model.schema.categories, strict=False)
    }


def assert_agrees(model, X, engines=(on_sqlite, on_duckdb)):
    for run in engines:
        expected = model.predict(as_sqlite_reads(model, X) if run is on_sqlite else X).tolist()
        assert run(model, X) == expected, run.__name__


def with_gaps(X, share, seed=0):
    """More cells are missing, and all those of text are None."""
    rng = np.random.default_rng(seed)
    return {
        name: np.where(
            (rng.random(len(cells)) < share) | (cells != cells),
            None if cells.dtype == object else np.nan,
            cells,
        )
        for name, cells in X.items()
    }


def one_class_each(values, estimator=ID3Classifier, **options):
    """A tree that tells all these values of the column x apart."""
    X = {"x": values}
    model = fit_quietly(estimator(**options), X, range(len(values)), [50] * len(values))
    assert model.predict(X).tolist() == list(range(len(values)))
    return model


@pytest.mark.parametrize("most_nested", [1, 2, 3])
def test_flattened_forms_agree(most_nested, monkeypatch):
    """Small trees take the forms that otherwise only large ones need."""
    monkeypatch.setattr("id3fast._export.sql.cases._MOST_NESTED", most_nested)
    for seed in range(100 * most_nested, 100 * most_nested + 12):
        X, y = random_table(seed)
        for model in ID3Classifier(), C45Classifier(pruning=None):
            assert_agrees(fit_quietly(model, X, y), with_gaps(X, 0.1))


@pytest.mark.filterwarnings("ignore::id3fast.InputWarning")
@pytest.mark.parametrize("seed", range(80))
def test_compact_trees_of_awkward_tables(seed, monkeypatch):
    model, rows = awkward_compact(seed, SHARED_KINDS)
    assert_agrees(model, rows)
    monkeypatch.setattr("id3fast._export.sql.cases._MOST_NESTED", 1 + seed % 3)
    assert_agrees(model, rows)


def test_the_largest_compact_tree_is_a_plain_case_that_runs():
    X, y = public_table("adult")
    model = CompactTreeClassifier(max_leaves=1024).fit(X, y)
    assert model.get_depth() > 16
    assert "SELECT" not in model.to_sql(dialect="duckdb")
    assert len(model.to_sql(dialect="duckdb")) < 150 * model.tree_.n_nodes
    assert_agrees(model, with_gaps(take(X, slice(2000)), 0.1))


def test_small_tree_reads_as_the_tree():
    X = {"order": ["cow's"] * 2 + ["a\\b"] * 3, "size": [1.0, 4.0, 1.0, 4.0, 4.0]}
    assert ID3Classifier().fit(X, list("pqrrr")).to_sql(dialect="duckdb") == (
        "CASE\n"
        "  WHEN \"order\" = 'cow''s' THEN CASE\n"
        '    WHEN ("size" IS NULL OR ISNAN("size")) THEN \'p\'\n'
        "    WHEN \"size\" <= 2.5 THEN 'p'\n"
        "    ELSE 'q'\n"
        "  END\n"
        "  ELSE 'r'\n"
        "END"
    )


@pytest.mark.parametrize("run", [on_sqlite, on_duckdb])
def test_missing_value_blends_the_branches(run):
    rows = [("clay", "sun"), ("clay", "shade"), ("loam", "sun"), ("loam", "shade")]
    model = C45Classifier().fit(rows, list("pqqq"), [8, 4, 7, 3])
    X = {"x0": [None, None, "clay", "peat"], "x1": ["sun", "shade", None, "sun"]}
    assert run(model, X) == ["p", "q", "p", "q"]


def test_dates_as_classes_come_back_from_sqlite_as_text():
    X, days = {"x": ["a", "b"]}, ["2024-02-28", "2024-02-29"]
    assert on_sqlite(ID3Classifier().fit(X, np.array(days, "M8[D]")), X) == days


def test_chinese_text_is_whole():
    sql = ID3Classifier().fit({"土壤": ["黏土", "沙土"]}, ["好", "坏"]).to_sql(dialect="duckdb")
    assert sql == "CASE\n  WHEN \"土壤\" = '黏土' THEN '好'\n  ELSE '坏'\nEND"


def test_doubles_are_read_exactly():
    rng = np.random.default_rng(0)
    any_bits = rng.integers(0, 0x7FF << 52, 300).view(np.float64)
    short = np.round(rng.normal(size=30_000) * 100, 6)  # SQLite misreads a few of these
    numbers = [*DOUBLES, *any_bits.tolist(), *short.tolist()]
    with closing(sqlite3.connect(":memory:")) as lite:
        for database, some in (lite, numbers), (_DUCKDB, numbers[:600]):
            rows = ", ".join(f"({double(number)})" for number in some)
            assert [found for (found,) in database.execute(f"VALUES {rows}").fetchall()] == some


_SECONDS = np.datetime64("2024-02-29T12:00:00") + np.arange(4)
_NANOSECONDS = _SECONDS[0] + np.array([100, 600, 1100, 1501], "m8[ns]")


@pytest.mark.parametrize("estimator", [ID3Classifier, C45Classifier])
@pytest.mark.parametrize(
    "values",
    [
        np.unique(DOUBLES),
        np.float32(0.1) + np.spacing(np.float32(0.1)) * np.arange(4, dtype=np.float32),
        np.array([-(2**63), 2**53 + 1, 2**53 + 5, 2**62 + 1, 2**63 - 1]),
        [dt.date(1, 1, 1), dt.date(2024, 2, 28), dt.date(2024, 2, 29), dt.date.max],
        [dt.datetime(1, 1, 1, 0, 0, 0, 3), dt.datetime(3000, 1, 1, 0, 0, 0, 1), dt.datetime.max],
        [False, True],
    ],
    ids=["double", "single", "integer", "date", "far-datetime", "boolean"],
)
def test_neighbouring_values_are_told_apart(estimator, values):
    assert_agrees(one_class_each(values, estimator), {"x": values})


@pytest.mark.parametrize("estimator", [ID3Classifier, C45Classifier])
@pytest.mark.parametrize(
    "values",
    [
        _SECONDS,
        _NANOSECONDS,
        np.array([-(10**15), -1, 0, 1, 2, 10**15], "m8[us]"),
        np.array([0, 2**63 + 5, 2**64 - 1], np.uint64),
        [Decimal("0.10"), Decimal("0.11"), Decimal("12.50")],
        [dt.time(9), dt.time(9, 0, 0, 5)],
    ],
    ids=["seconds", "nanoseconds", "duration", "unsigned", "decimal", "time"],
)
def test_types_that_only_duckdb_has(estimator, values):
    for categorical in "auto", "all":
        if values is not _NANOSECONDS or categorical == "auto":
            model = one_class_each(values, estimator, categorical=categorical)
            assert_agrees(model, {"x": values}, [on_duckdb])


def test_nan_is_missing_where_an_engine_stores_it():
    X = {"x": np.array([1, 2, math.inf, math.nan])}
    for categorical in "auto", "all":
        assert_agrees(one_class_each(X["x"], categorical=categorical), X)


def test_very_deep_tree_runs():
    x = np.arange(1200.0)
    model = ID3Classifier().fit({"x": x}, x % 2, np.full(len(x), 1e5))
    assert model.get_depth() > 1100
    assert len(model.to_sql(dialect="duckdb")) < 150 * model.tree_.n_nodes
    assert_agrees(model, {"x": np.append(x[::7], np.nan)})


def test_deep_run_of_missing_branches_runs():
    cells = np.where(np.eye(60, dtype=bool), 1.0, np.nan)
    X = {f"c{j}": cells[j] if j % 2 else np.where(cells[j] == 1, "a", None) for j in range(60)}
    model = ID3Classifier().fit(X, range(60))
    assert model.get_depth() == 59
    assert_agrees(model, X)


def test_tree_that_is_bushy_at_every_level_runs():
    bits = np.arange(2**12)[:, None] >> np.arange(12) & 1
    X = {f"b{j}": bits[:, j] * 1.0 if j % 2 else bits[:, j] == 1 for j in range(12)}
    model = ID3Classifier().fit(X, bits.sum(axis=1) % 2)
    assert model.get_n_leaves() == 2**12
    assert_agrees(model, X)


def test_many_values():
    X = {"x": [f"v{i}" for i in range(70_000)]}
    model = fit_quietly(ID3Classifier(categorical="all"), X, np.arange(70_000) % 3)
    assert_agrees(model, {"x": [*X["x"][::50], None, "new"]})


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ({"soil": [1, "1"]}, "pq", "column 'soil' .* mixes int and str"),
        ({"soil": [(1, 2), (3, 4)]}, "pq", "column 'soil' .* type tuple"),
        ({"soil": ["a", "\ud800"]}, "pq", "column 'soil' .* lone surrogate"),
        ({"soil": np.array([0, 10**7], "M8[D]")}, "pq", "column 'soil' .* years 1 to 9999"),
        ({"": ["a", "b"]}, "pq", "column '' .* rename it"),
        ({"a\0": ["a", "b"]}, "pq", r"column 'a\\x00' .* rename it"),
        ({"Soil": ["a", "a"], "soil": ["a", "b"]}, "pq", "'Soil' and 'soil' .* only in case"),
        ({"soil": ["a", "b"]}, [1, "q"], "the classes .* mixes int and str"),
        ({"soil": ["a", "b"]}, [1, 2**200], "the classes .* 126 bits"),
    ],
)
def test_what_sql_cannot_say_is_refused(X, y, message):
    model = ID3Classifier().fit(X, list(y))
    with pytest.raises(ValueError, match=message):
        model.to_sql(dialect="duckdb")


def test_untested_column_may_hold_anything():
    model = ID3Classifier().fit({"soil": ["a", "b"], "": [1, (2, 3)]}, ["p", "q"])
    assert on_sqlite(model, {"soil": ["a", "b"]}) == ["p", "q"]
