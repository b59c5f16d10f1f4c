"""Tables as people really make them give `predict`'s answer, or an error."""

import datetime as dt
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from engines import WANTED
from helpers import public_table, take
from test_sql import one_class_each, with_gaps
from test_sql_dialects import assert_agrees, each_learner
from test_sql_options import wanted

import id3fast
from id3fast import C45Classifier, InputError
from id3fast._export.sql.dialects import DIALECTS

pytestmark = pytest.mark.filterwarnings("ignore::id3fast.InputWarning")


def imported(model, cells=None):
    """The answers for t.csv after the shell's `.import`. `cells` are first written as its x."""
    if not shutil.which("sqlite3"):
        pytest.skip("needs sqlite3, from the package sqlite3")
    if cells is not None:
        Path("t.csv").write_text("x,other\n" + "".join(f'"{cell}",1\n' for cell in cells))
    Path("t.db").unlink(missing_ok=True)
    subprocess.run(["sqlite3", "t.db", ".import --csv t.csv t"], check=True)
    with closing(sqlite3.connect("t.db")) as database:
        query = f"SELECT {model.to_sql(dialect='sqlite')} FROM t ORDER BY rowid"
        return [found for (found,) in database.execute(query)]


_DAYS = [dt.date(2024, 1, 9), dt.date(2024, 1, 10)]
_TIMES = [dt.datetime(2024, 1, 9, 9), dt.datetime(2024, 1, 9, 10)]
_WRITTEN = {
    "integers": ([-5, 0, 9, 100], ["-5", "0", "9", "100"]),
    "decimals": ([0.0, 0.3, 9.0, 100.0], ["0.0", ".30", " 9", "1e2"]),
    "words": ([False, True], ["False", "TRUE"]),
    "bits": ([False, True], ["0", "1"]),
    "text": (["007", "7"], ["007", "7"]),
    "dates": (_DAYS, _DAYS),
    "times": (_TIMES, ["2024-01-09 09:00", "2024-01-09T10:00:00"]),
    "zoned": (
        [one.replace(tzinfo=dt.UTC) for one in _TIMES],
        ["2024-01-09T18:00:00+09:00", "2024-01-09 10:00:00Z"],
    ),
    "clock": ([dt.time(9), dt.time(10)], ["09:00", "10:00:00"]),
}


@each_learner
@pytest.mark.parametrize("categorical", ["auto", "all"])
@pytest.mark.parametrize("kind", _WRITTEN)
def test_sqlite_after_import(learner, categorical, kind):
    values, texts = _WRITTEN[kind]
    X, y = {"x": [*values, None]}, np.arange(len(values) + 1)
    for heavy in 0, -2:  # C4.5 gives a gap the heaviest class.
        weights = np.full(len(y), 50)
        weights[heavy] = 200
        model = learner(categorical=categorical).fit(X, y, weights)
        assert len(set(model.predict(X))) >= len(values)
        assert imported(model, [*texts, ""]) == model.predict(X).tolist()


@each_learner
def test_sqlite_after_import_of_a_models_own_file(learner):
    X, y = public_table("credit-g")
    frame = pd.DataFrame(with_gaps(take(X, slice(300)), 0.1)).assign(y=y[:300])
    for gap, missing in ("", None), ("-", ["-"]), ("NA", None):
        frame.to_csv("t.csv", index=False, na_rep=gap)
        X, y = id3fast.read("t.csv", missing=missing)
        model = learner().fit(X, y)
        assert imported(model) == model.predict(X).tolist()


@pytest.mark.parametrize("categorical", ["auto", "all"])
def test_sqlite_after_import_of_decimals_that_it_misreads(categorical):
    numbers = np.unique(np.round(np.random.default_rng(0).normal(size=100_000) * 100, 6)).tolist()
    with closing(sqlite3.connect(":memory:")) as database:
        read = lambda one: database.execute("SELECT ? + 0.0", [repr(one)]).fetchone()[0]  # noqa: E731
        values = [one for one in numbers if read(one) != one][:20]
    if len(values) < 2:
        pytest.skip("this SQLite reads them all exactly")
    model = one_class_each(values, C45Classifier, categorical=categorical)
    assert imported(model, values) == list(range(len(values)))


@pytest.mark.parametrize(
    ("kind", "cell", "needed"),
    [
        ("integers", "$1,200", "a plain number"),
        ("integers", "1,200", "a plain number"),
        ("words", "yes", "true, false"),
        ("dates", "09/01/2024", "an ISO date"),
        ("zoned", "2024-01-09 09:00:00 CET", "an ISO time"),
    ],
)
def test_sqlite_stops_at_text_that_it_would_misread(kind, cell, needed):
    with pytest.raises(sqlite3.OperationalError, match=f"column x needs {needed}") as caught:
        imported(one_class_each(_WRITTEN[kind][0]), [cell])
    assert cell in str(caught.value)


@wanted("sqlite", "duckdb", "postgresql", "mariadb", "mysql")
@pytest.mark.parametrize("weights", [[10, 30, 10], [10, 30, 30], [10] * 5, [10, 10, 10, 10, 11]])
def test_a_blend_of_many_classes_generates_a_column(engines, name, weights):
    engine, x = engines[name], list(range(len(weights)))
    model = C45Classifier().fit({"x": x}, list("pqrst")[: len(x)], weights)
    sql, stored = model.to_sql(dialect=engine.dialect), "STORED" * (name != "duckdb")
    engine.run("DROP TABLE IF EXISTS t")
    engine.run(
        f"CREATE TABLE t (x INTEGER, place INTEGER, made CHAR GENERATED ALWAYS AS ({sql}) {stored})"
    )
    engine.run("INSERT INTO t (x, place) VALUES (0, 0), (2, 1), (NULL, 2)")
    assert engine.select("made") == [model.predict({"x": [0, 2, None]}).tolist()]


@pytest.mark.parametrize("name", WANTED)
def test_a_blend_of_too_many_classes_to_repeat_their_sums(engines, name):
    values = [f"v{at}" for at in range(130)]
    weights = np.where(np.isin(np.arange(130), [70, 90]), 60, 50)
    model = C45Classifier().fit({"x": values}, range(130), weights)
    assert model.predict({"x": [None]}) == [70]
    assert_agrees(engines[name], model, {"x": ["v3", None]})


def test_mysql_refuses_a_blend_that_it_cannot_repeat():
    with pytest.raises(InputError, match=r"10,000,000 characters.*blend=False"):
        one_class_each([f"v{at}" for at in range(200)], C45Classifier).to_sql(dialect="mysql")


@wanted("mariadb", "mysql")
@pytest.mark.parametrize("categorical", ["auto", "all"])
def test_a_mysql_timestamp_is_right_in_utc_and_an_error_elsewhere(engines, name, categorical):
    engine = engines[name]
    X = {"x": [dt.datetime(2024, 1, 9, hour, tzinfo=dt.UTC) for hour in range(0, 24, 4)]}
    model = one_class_each(X["x"], C45Classifier, categorical=categorical)
    try:
        engine.run("SET time_zone = '+00:00'")
        engine.load(X)
        engine.run("ALTER TABLE t MODIFY x TIMESTAMP(6) NULL")
        assert_agrees(engine, model, X, load=False)
        engine.run("SET time_zone = '+09:00'")
        with pytest.raises(Exception, match=r"time_zone of the connection set to \+00:00"):
            engine.select(model.to_sql(dialect="mysql"))
    finally:
        engine.run("SET time_zone = DEFAULT")


@each_learner
@pytest.mark.parametrize("name", [name for name in WANTED if name != "sqlite"])
@pytest.mark.parametrize("categorical", ["auto", "all"])
def test_a_32_bit_column_with_a_tree_of_doubles(engines, name, learner, categorical):
    typed = np.array([-0.3, 1e-7, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1.1, 29.85, 1234.56])
    model, engine = one_class_each(typed, learner, categorical=categorical), engines[name]
    cuts = model.tree_.threshold[np.isfinite(model.tree_.threshold)]
    assert_agrees(engine, model, {"x": np.float32([*typed, *cuts, np.nan])})
    # A column of doubles still tells apart what a float32 can't.
    near = [*np.float32(typed).tolist(), *np.nextafter(typed, 9999), *np.nextafter(cuts, 9999)]
    assert_agrees(engine, model, {"x": np.array(near)})


@pytest.mark.parametrize("name", [name for name in WANTED if name != "sqlite"])
@pytest.mark.parametrize("driver", ["prints", "widens"])
def test_a_32_bit_column_that_was_read_as_doubles(engines, name, driver):
    cells = np.sort(np.float32(np.random.default_rng(0).normal(size=40)))
    read = (cells.astype(str) if driver == "prints" else cells).astype(np.float64)
    engines[name].load({"x": cells})
    assert_agrees(engines[name], one_class_each(read, C45Classifier), {"x": read}, load=False)


@each_learner
@pytest.mark.parametrize("name", WANTED)
def test_a_time_takes_the_branch_of_its_day(engines, name, learner):
    days = [dt.date(1969, 12, 31), dt.date(1970, 1, 1), dt.date(2024, 1, 14), dt.date(2024, 1, 15)]
    clocks = dt.time.min, dt.time(9), dt.time.max
    X = {"x": [dt.datetime.combine(day, clock) for day in days for clock in clocks]}
    model = one_class_each(days, learner)
    assert model.predict(X).tolist() == np.repeat(range(4), 3).tolist()
    assert_agrees(engines[name], model, X)
    if name == "duckdb":  # Its CAST to a date would round this up.
        last = np.array(["2024-01-14T23:59:59.999999999"], "M8[ns]")
        assert_agrees(engines[name], model, {"x": last})


@wanted("sqlite", "duckdb", "postgresql", "mariadb", "mysql")
def test_cuts_of_decimals_and_of_days_generate_a_column(engines, name):
    engine, X = engines[name], {"x": [0.3, 0.3, 0.4], "d": [_DAYS[0], _DAYS[1], _DAYS[1]]}
    model = C45Classifier().fit(X, list("pqr"), [10, 11, 12])
    sql, stored = model.to_sql(dialect=engine.dialect), "STORED" * (name != "duckdb")
    made = f"made CHAR GENERATED ALWAYS AS ({sql}) {stored}"
    engine.run("DROP TABLE IF EXISTS t")
    engine.run(f"CREATE TABLE t (x FLOAT(24), d DATE, place INTEGER, {made})")
    rows = (f"({x}, '{d}', {at})" for at, (x, d) in enumerate(zip(*X.values(), strict=True)))
    engine.run(f"INSERT INTO t (x, d, place) VALUES {', '.join(rows)}")
    assert engine.select("made") == [list("pqr")]


@wanted("sqlite")
@pytest.mark.parametrize("cells", [["0.12345678901234567", "7"], _WRITTEN["zoned"][1]])
@pytest.mark.parametrize("n_columns", [7, 9])
def test_sqlite_parses_its_longest_cuts_in_a_bushy_blend(engines, name, cells, n_columns):
    bits = np.arange(2**n_columns)[:, None] >> np.arange(n_columns) & 1
    frame = pd.DataFrame(np.array(cells)[bits]).add_prefix("c")
    frame.assign(y=bits.sum(axis=1) * 7 // 4 % 3).to_csv("t.csv", index=False)
    X, y = id3fast.read("t.csv", missing=["?"])
    model = C45Classifier(pruning=None).fit(X, y, np.full(len(y), 1e4))
    assert model.get_depth() == n_columns
    engines[name].load({column: frame[column].tolist() for column in frame})
    with mock.patch.object(DIALECTS[name], "most_repeated_characters", 10**7 * (n_columns == 7)):
        assert engines[name].select(model.to_sql(dialect=name)) == [model.predict(X).tolist()]
