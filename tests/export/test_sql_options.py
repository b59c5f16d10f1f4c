"""The text of each dialect, the settings that it doesn't depend on, and what it refuses."""

import datetime as dt
import math
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from engines import WANTED
from helpers import garden_tree
from test_sql import one_class_each
from test_sql_dialects import assert_agrees

from id3fast import C45Classifier, ID3Classifier, InputError

pytestmark = pytest.mark.filterwarnings("ignore::id3fast.InputWarning")

DIALECTS = ["sqlite", "duckdb", "postgresql", "mysql", "spark"]
TEXTS = ["a", "A", "a ", "a\\", "a\\'", "é", "e", "\r\n", "it's"]


def wanted(*names):
    return pytest.mark.parametrize("name", [name for name in names if name in WANTED])


def test_a_compact_tree_reads_as_the_tree():
    assert garden_tree().to_sql(dialect="postgresql") == (
        "CASE\n"
        "  WHEN \"soil\" IN ('clay', 'peat') THEN 'p'\n"
        "  ELSE CASE\n"
        "    WHEN \"age\" <= 5 THEN 'q'\n"
        "    ELSE 'r'\n"
        "  END\n"
        "END"
    )


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_blend_is_not_recursive_and_without_it_there_is_only_a_case(dialect):
    model = one_class_each(list("abc"), C45Classifier)
    assert "RECURSIVE" not in model.to_sql(dialect=dialect)
    plain = model.to_sql(dialect=dialect, blend=False)
    assert plain.startswith("CASE\n")
    assert plain in model.to_sql(dialect=dialect)
    assert "THEN NULL" in model.to_sql(dialect=dialect, output="leaf", blend=False)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_values_never_put_control_characters_in_the_text(dialect):
    texts = ["\x1b[2J", "\r\n", "\u202eup", "tab\t"]
    sql = ID3Classifier().fit({"x": texts}, texts).to_sql(dialect=dialect)
    assert sql.replace("\n", "").isprintable()


@wanted("mariadb", "mysql")
@pytest.mark.parametrize(
    ("setting", "column"),
    [
        ("sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,HIGH_NOT_PRECEDENCE'", "TEXT"),
        ("NAMES utf8mb4 COLLATE utf8mb4_unicode_ci", "VARCHAR(9) CHARACTER SET latin1"),
        ("character_set_client = latin1", "VARCHAR(9) CHARACTER SET utf16"),
    ],
)
def test_mysql_settings(engines, name, setting, column):
    engine, model = engines[name], C45Classifier().fit({"x": TEXTS}, TEXTS, [9] * len(TEXTS))
    rows = {"x": [*TEXTS, None]}
    engine.load(rows)
    engine.run(f"ALTER TABLE t MODIFY x {column}")
    engine.run(f"SET {setting}")
    try:
        assert_agrees(engine, model, rows, load=False)
    finally:
        engine.run("SET NAMES utf8mb4, sql_mode = DEFAULT")


@wanted("mariadb")
def test_empty_text_is_text_in_every_mode(engines, name):
    engine, X = engines[name], {"x": ["a", "", "b"]}
    engine.load(X)
    engine.run("SET sql_mode = 'EMPTY_STRING_IS_NULL'")
    try:
        assert_agrees(engine, ID3Classifier().fit(X, ["p", "q", ""], [9, 1, 1]), X, load=False)
    finally:
        engine.run("SET sql_mode = DEFAULT")


@wanted("postgresql")
@pytest.mark.parametrize(
    "setting",
    ["standard_conforming_strings = off", "timezone = 'Asia/Tokyo'", "datestyle = 'ISO, DMY'"],
)
def test_postgresql_settings(engines, name, setting):
    engine, noon = engines[name], dt.datetime(2024, 3, 4, 12, tzinfo=dt.UTC)
    for values in TEXTS, [noon + dt.timedelta(hours=n) for n in range(3)]:
        engine.load({"x": values})
        engine.run(f"SET {setting}")
        try:
            assert_agrees(engine, one_class_each(values), {"x": values}, load=False)
        finally:
            engine.run("RESET ALL")


@wanted("postgresql", "mariadb", "mysql", "duckdb")
@pytest.mark.parametrize("column", ["SMALLINT", "DECIMAL(9, 2)"])
def test_any_type_of_number_serves(engines, name, column):
    engine, X = engines[name], {"x": np.array([-3, 0, 1, 2, 30_000, math.nan])}
    engine.run("DROP TABLE IF EXISTS t")
    engine.run(f"CREATE TABLE t (x {column}, place INTEGER)")
    engine.run("INSERT INTO t VALUES (-3, 0), (0, 1), (1, 2), (2, 3), (30000, 4), (NULL, 5)")
    for values in [-3, 0, 1, 2, 30_000], [-3.1, 0.1, 1.1, 1e6]:
        assert_agrees(engine, one_class_each(values, C45Classifier), X, load=False)


@wanted("sqlite", "duckdb", "postgresql", "mariadb", "mysql")
def test_a_blend_updates_and_a_plain_case_generates_a_column(engines, name):
    engine, model = engines[name], C45Classifier().fit({"x": [1, 2, 3]}, list("pqr"), [10, 30, 10])
    plain = model.to_sql(dialect=engine.dialect, blend=False)
    stored = "STORED" * (name == "postgresql")
    engine.run("DROP TABLE IF EXISTS t")
    engine.run(
        "CREATE TABLE t (x INTEGER, place INTEGER, updated VARCHAR(1), "
        f"made VARCHAR(1) GENERATED ALWAYS AS ({plain}) {stored})"
    )
    engine.run("INSERT INTO t (x, place) VALUES (1, 0), (3, 1), (NULL, 2)")
    engine.run(f"UPDATE t SET updated = {model.to_sql(dialect=engine.dialect)}")
    assert engine.select("updated", "made") == [["p", "r", "q"], ["p", "r", None]]


@wanted("sqlite")
def test_sqlite_parses_its_longest_conditions_in_a_bushy_blend(engines, name):
    times = np.array([dt.datetime(2024, 1, day, tzinfo=dt.UTC) for day in (1, 2)])
    bits = np.arange(2**9)[:, None] >> np.arange(9) & 1
    X, y = {f"t{j}": times[bits[:, j]] for j in range(9)}, bits.sum(axis=1) * 7 // 4 % 3
    model = C45Classifier(pruning=None, categorical="all").fit(X, y, np.full(len(y), 1e4))
    assert model.get_depth() == 9
    assert_agrees(engines[name], model, {j: [*cells[::50], None] for j, cells in X.items()})


@wanted("sqlite")
@pytest.mark.parametrize("categorical", ["auto", "all"])
def test_sqlite_reads_iso_times_in_any_zone(engines, name, categorical):
    texts = [
        "2024-03-01T00:59:59.999999+01:00",
        "2024-03-01T00:00:00Z",
        "2024-02-29 19:00:01-05:00",
    ]
    for cells in (
        texts,
        ["2024-02-29T09:00:00", "2024-02-29T09:00:00.000001", "2024-02-29 10:00:00"],
    ):
        times = list(map(dt.datetime.fromisoformat, cells))
        model = one_class_each(times, C45Classifier, categorical=categorical)
        engines[name].load({"x": cells})
        assert_agrees(engines[name], model, {"x": times}, load=False)


@wanted("sqlite")
@pytest.mark.parametrize("categorical", ["auto", "all"])
@pytest.mark.parametrize("zone", ["", "Z"])
def test_sqlite_reads_times_however_many_zeros_end_them(engines, name, categorical, zone):
    cells = ["01 00:00:00.000000", "10 10:00:00.000", "10 10:00:00.5", "20 00:00:00.000000000"]
    cells = [f"2024-03-{cell}{zone}" for cell in cells] + ["2024-03-30"] * (not zone)
    times = list(map(dt.datetime.fromisoformat, cells))
    engines[name].load({"x": [*cells, None]})
    model = one_class_each(times, C45Classifier, categorical=categorical)
    assert_agrees(engines[name], model, {"x": [*times, None]}, load=False)


@wanted("sqlite")
def test_sqlite_cuts_dates_that_are_stored_as_midnights(engines, name):
    dates = [dt.date(2024, 3, day) for day in (1, 2, 3)]
    engines[name].load({"x": [f"{one} 00:00:00.000000" for one in dates]})
    assert_agrees(engines[name], one_class_each(dates, C45Classifier), {"x": dates}, load=False)


def test_sqlite_reads_times_of_day_as_pandas_stores_them():
    times = [dt.time(9), dt.time(10), dt.time(10, 0, 0, 500)]
    with closing(sqlite3.connect(":memory:")) as database:
        pd.DataFrame({"x": times}).to_sql("t", database)
        rows = database.execute(f"SELECT {one_class_each(times).to_sql(dialect='sqlite')} FROM t")
        assert rows.fetchall() == [(0,), (1,), (2,)]


@wanted("duckdb")
@pytest.mark.parametrize("step", ["1s", "1ms", "500ns"])
def test_duckdb_times_of_every_unit(engines, name, step):
    unit = step.lstrip("0123456789")
    values = pd.date_range("2024-02-29 12:00", periods=4, freq=step, unit=unit).to_numpy()
    for estimator in ID3Classifier, C45Classifier:
        assert_agrees(engines[name], one_class_each(values, estimator), {"x": values})


@pytest.mark.parametrize(
    ("dialect", "X", "y", "message"),
    [
        ("postgresql", {"x": ["a", "b\0"]}, "pq", "column 'x' .* NUL"),
        ("postgresql", {"x" * 64: ["a", "b"], "x" * 65: [1, 1]}, "pq", "only after 63 bytes"),
        ("mysql", {"É": ["a", "b"], "é": [1, 1]}, "pq", "'É' and 'é' .* only in case"),
        ("mysql", {"x": np.array([1, 2], "m8[s]")}, "pq", "column 'x' .* number of seconds"),
        ("sqlite", {"x": np.array([1, 2], "m8[s]")}, "pq", "column 'x' .* number of seconds"),
        ("sqlite", {"x": ["a", "b"]}, [1, 2**63], "the classes .* 63 bits"),
        ("spark", {"${x}": ["a", "b"]}, "pq", "take its .* for a variable"),
        ("duckdb", {"x": [dt.time(n, tzinfo=dt.UTC) for n in (1, 2)]}, "pq", "with a zone"),
    ],
)
def test_what_an_engine_cannot_hold_is_refused(dialect, X, y, message):
    with pytest.raises(InputError, match=message):
        ID3Classifier().fit(X, list(y)).to_sql(dialect=dialect)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([pd.Timestamp(1), pd.Timestamp(2)], "part of a microsecond"),
        ([pd.Timedelta(1), pd.Timedelta(2)], "part of a microsecond"),
        ([dt.date(2024, 3, 1), dt.datetime(2024, 3, 1)], "mixes dates"),
        ([dt.datetime(2024, 3, 1), dt.datetime(2024, 3, 1, tzinfo=dt.UTC)], "mixes dates"),
    ],
)
def test_times_that_an_engine_would_confuse_are_refused(dialect, values, message):
    with pytest.raises(InputError, match=f"column 'x' .*{message}"):
        one_class_each(values, categorical="all").to_sql(dialect=dialect)
    with pytest.raises(InputError, match=f"the classes .*{message}"):
        ID3Classifier().fit({"x": ["a", "b"]}, values).to_sql(dialect=dialect)


def test_mysql_refuses_infinity_as_a_category():
    with pytest.raises(InputError, match=r"column 'x' .* infinity"):
        one_class_each([1, math.inf], categorical="all").to_sql(dialect="mysql")


def test_classes_that_sql_cannot_hold_still_have_probabilities():
    model = ID3Classifier().fit({"x": ["a", "b"]}, [1, "q"])
    assert "THEN 1::float8" in model.to_sql(dialect="postgresql", output=("probability", "q"))


def test_a_blend_past_the_size_is_refused():
    model = one_class_each([f"v{i}" for i in range(1500)], C45Classifier)
    with pytest.raises(InputError, match=r"2,000,000 characters.*blend=False.*to_python"):
        model.to_sql(dialect="duckdb")
    with pytest.raises(InputError, match="than 200,000 characters"):
        model.to_sql(dialect="spark")
    assert len(model.to_sql(dialect="duckdb", output=("probability", 7))) < 50_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dialect": "oracle"}, "dialect must be one of 'sqlite'"),
        ({"dialect": None}, "dialect= needs one of 'sqlite', 'duckdb', 'postgresql', 'mysql'"),
        ({"dialect": ["mysql"]}, "dialect must be"),
        ({"output": "probability"}, r'output must be .*\("probability", label\)'),
        ({"output": np.arange(2)}, "output must be"),
        ({"output": ("probability", "z")}, "output names 'z'.*'p', 'q', 'r'"),
        ({"blend": "no"}, "blend must be True or False"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        garden_tree().to_sql(**{"dialect": "sqlite", **options})
