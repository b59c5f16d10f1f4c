"""On its real engine, each dialect gives what `predict`, `apply` and `predict_proba` give."""

import datetime as dt
import math
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from awkward import DOUBLES, KINDS, NAMES, TEXTS, awkward_table, is_truly_new
from engines import WANTED
from helpers import MIXED_TABLES, NOMINAL_TABLES, fit_quietly, public_table, random_table, take
from test_costed_forms import random_stakes
from test_sql import as_sqlite_reads, one_class_each, with_gaps

from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier, InputError
from id3fast._export.sql.dialects import DIALECTS

pytestmark = pytest.mark.filterwarnings("ignore::id3fast.InputWarning")

LEARNERS = {
    "id3": ID3Classifier,
    "c45": lambda **options: C45Classifier(pruning=None, min_cases=1, **options),
    "compact": lambda **options: CompactTreeClassifier(max_leaves=64, **options),
}
each_learner = pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)
# What would end, or be filled in, in one engine's literals or names
HOSTILE_TEXTS = [
    "a", "A", "a ", "á", "ß", "ss", "🌲", "`", "``", "${x}", "${env:HOME}", "$${x}", "\\u0041",
    "\\n", "\\%", "%s", "{x}", ":name", "$$", "*/", "\x1a", "\u2028", "\U000e0001\U000e0fff",
]  # fmt: skip
HOSTILE_NAMES = ["`", "a`b", "%s", "{x}", "column1", "column2", "_score", "_scores", "_place", "*/"]


@pytest.fixture(params=WANTED)
def engine(request, engines):
    return engines[request.param]


def holdable(engine, cells):
    """With a stand-in for each value that the engine's columns can't hold."""

    def stand_in(cell):
        if isinstance(cell, str) and "nul" in engine.lacks:
            return cell.replace("\0", "\1")
        return cell

    cells = np.asarray(cells, None if isinstance(cells, np.ndarray) else object)
    if cells.dtype.kind == "f" and "infinity" in engine.lacks:
        return np.clip(cells, np.finfo(cells.dtype).min, np.finfo(cells.dtype).max)
    return np.array([*map(stand_in, cells)], object) if cells.dtype == object else cells


def holdable_table(engine, X):
    return {name: holdable(engine, cells) for name, cells in X.items()}


def is_shared(model, X):
    """By row: whether C4.5 meets a missing value on its path."""
    if not isinstance(model, C45Classifier):
        return [False] * len(model.apply(X))
    columns = [pd.isna(cells) for cells in X.values()]
    tested = model.tree_.feature[model.apply(X)]
    return [column >= 0 and bool(columns[column][row]) for row, column in enumerate(tested)]


def assert_agrees(engine, model, X, *, load=True):
    """Every output, row for row. X has the columns in the order of training."""
    if load:
        engine.load(X)
    sql = lambda **options: model.to_sql(dialect=engine.dialect, **options)  # noqa: E731
    last = ("probability", model.classes_[-1])
    labels, leaves, chances, plain = engine.select(
        sql(), sql(output="leaf"), sql(output=last), sql(blend=False)
    )
    if engine.dialect == "sqlite":
        X = as_sqlite_reads(model, X)
    expected = model.predict(X).tolist()
    assert labels == expected
    assert leaves == model.apply(X).tolist()
    assert {type(chance) for chance in chances} == {float}
    np.testing.assert_allclose(chances, model.predict_proba(X)[:, -1], rtol=0, atol=1e-9)
    shared = is_shared(model, X)
    assert plain == [None if hide else one for one, hide in zip(expected, shared, strict=True)]


@pytest.mark.parametrize("name", NOMINAL_TABLES + MIXED_TABLES)
def test_public_tables(engine, name):
    X, y = public_table(name)
    rows = with_gaps(take(X, slice(0, None, len(y) // 300 + 1)), 0.1)
    engine.load(rows)
    # Trained on a part, ID3 meets values that have no branch.
    id3 = ID3Classifier().fit(take(X, slice(0, 3000, 2)), y[:3000:2])
    for model in id3, C45Classifier().fit(X, y), CompactTreeClassifier().fit(X, y):
        assert_agrees(engine, model, rows, load=False)


@pytest.mark.parametrize("seed", range(30))
def test_awkward_tables(engine, seed):
    kinds = [kind for kind in KINDS if kind not in {"mixed", *engine.lacks}]
    X, y, new_rows = awkward_table(seed, kinds)
    X, new_rows = holdable_table(engine, X), holdable_table(engine, new_rows)
    rows = {name: np.concatenate([X[name], new_rows[name]]) for name in X}
    engine.load(rows)
    for learner in LEARNERS.values():
        model = learner(categorical="all" if seed % 4 == 0 else "auto")
        assert_agrees(engine, fit_quietly(model, X, y, [9] * len(y)), rows, load=False)


@pytest.mark.parametrize("seed", range(12))
def test_costs_and_weights(engine, seed):
    X, y = random_table(seed, most_rows=120)
    X, weights = holdable_table(engine, X), np.random.default_rng(seed).choice([0.5, 1, 7], len(y))
    rows = with_gaps(X, 0.25, seed)
    engine.load(rows)
    for learner in LEARNERS.values():
        model = learner(max_depth=4, **random_stakes(seed, y)).fit(X, y, weights)
        assert_agrees(engine, model, rows, load=False)


@pytest.mark.parametrize("most_nested", [1, 2, 3])
def test_flattened_forms(engine, most_nested, monkeypatch):
    """Small trees take the forms that otherwise only large ones need."""
    monkeypatch.setattr("id3fast._export.sql.cases._MOST_NESTED", most_nested)
    monkeypatch.setattr("id3fast._export.sql.blend._MOST_NESTED", most_nested - 1)
    monkeypatch.setattr("id3fast._export.sql.blend._MOST_ADDED", most_nested + 1)
    X, y = public_table("credit-g")
    X, y = with_gaps(take(X, slice(150)), 0.05), y[:150]
    engine.load(X)
    for learner in LEARNERS.values():
        model = learner().fit(X, y)
        assert model.get_depth() > 3
        assert_agrees(engine, model, X, load=False)


@each_learner
def test_every_text_is_its_own_value_and_its_own_class(engine, learner):
    texts = holdable(engine, TEXTS + HOSTILE_TEXTS)
    for some in np.array_split(texts, 4):
        unseen = [text for text in texts if is_truly_new(text, some)]
        rows = {"x": np.array([*some, *unseen, None, "peat"], object)}
        model = learner().fit({"x": some}, some, [50] * len(some))
        assert model.predict({"x": some}).tolist() == some.tolist()
        assert_agrees(engine, model, rows)


def test_shared_rows_that_differ_only_in_case_or_spaces(engine):
    X = {"z": ["u"] * 3 + ["v"], "x": ["a", "A", "a ", "a"]}
    model = C45Classifier(pruning=None).fit(X, list("pqrs"), [30, 30, 30, 5])
    model = model.collapse(0).split(0, "z", X, list("pqrs"), sample_weight=[30, 30, 30, 5])
    model = model.regrow(0, X, list("pqrs"), sample_weight=[30, 30, 30, 5])
    rows = {"z": [None] * 6, "x": ["a", "A", "a "] * 2}
    assert model.predict(rows).tolist() == list("pqrpqr")
    assert_agrees(engine, model, rows)


@pytest.mark.parametrize("repeats", [True, False])
def test_every_name_is_a_column(engine, repeats, monkeypatch):
    if engine.dialect != "mysql":  # Without repeats, the expression has names of its own.
        monkeypatch.setattr(DIALECTS[engine.dialect], "most_repeated_characters", 10**6 * repeats)
    names = NAMES + HOSTILE_NAMES
    cells = np.array(list("ab"), object)[np.eye(len(names), dtype=int)]
    X = dict(zip(names, cells, strict=True))
    model = C45Classifier().fit(X, np.arange(len(names)) % 3, np.arange(len(names)) + 50)
    assert model.get_depth() > 20
    assert_agrees(engine, model, with_gaps(X, 0.2))


_SINGLES = np.float32(0.1) + np.spacing(np.float32(0.1)) * np.arange(4, dtype=np.float32)
_NOON = dt.datetime(2024, 2, 29, 12)
_STEPS = [dt.timedelta(microseconds=n) for n in (-(10**15), -(10**6), -1, 0, 1, 2, 10**6, 10**15)]
_NEIGHBOURS = {
    "double": np.unique(DOUBLES),
    "single": np.append(_SINGLES, np.float32([0.7, 2.25, 2.5, 16777216, 16777218, 3e38])),
    "integer": np.array([-(2**63), 0, 1, 2**24 + 1, 2**53 + 1, 2**53 + 5, 2**62 + 1, 2**63 - 1]),
    "decimal": [Decimal("0.10"), Decimal("0.11"), Decimal("12.50")],
    "date": [dt.date(1, 1, 1), dt.date(2024, 2, 28), dt.date(2024, 2, 29), dt.date.max],
    "datetime": [_NOON + step for step in _STEPS],
    "zoned": [_NOON.replace(tzinfo=dt.timezone(dt.timedelta(hours=-5))) + one for one in _STEPS],
    "duration": _STEPS,
    "boolean": [False, True],
    "time": [dt.time(9), dt.time(9, 0, 0, 5)],
}
_NO_SUCH_TYPE = {"sqlite": {"decimal", "duration"}, "mysql": {"duration"}}


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        (name, kind)
        for name in WANTED
        for kind in _NEIGHBOURS
        if kind not in _NO_SUCH_TYPE.get(name.replace("mariadb", "mysql"), ())
    ],
)
def test_values_on_and_beside_a_threshold(engines, name, kind):
    """C4.5 cuts at a value, and the others between two."""
    engine = engines[name]
    X = {"x": holdable(engine, _NEIGHBOURS[kind])}
    if kind == "double":
        X = {"x": np.unique(X["x"])}
    engine.load(X)
    for learner in LEARNERS.values():
        for categorical in "auto", "all":
            model = one_class_each(X["x"], learner, categorical=categorical)
            assert_agrees(engine, model, X, load=False)


def test_a_cut_at_minus_infinity(engine):
    model = one_class_each(np.array([-math.inf, 1]), C45Classifier)
    assert model.tree_.threshold[0] == -math.inf
    rows = np.array([-math.inf, -sys.float_info.max, 0, math.nan])
    assert_agrees(engine, model, {"x": rows["infinity" in engine.lacks :]})


@pytest.mark.parametrize("n_values", [2, 30])
def test_both_zeros_are_one_category_and_nan_is_missing(engine, n_values):
    values = np.append(np.arange(n_values * 3.0), math.nan)
    y = [*["p"] * n_values, *["q"] * n_values * 2, "r"]
    model = ID3Classifier(categorical="all").fit({"x": values}, y)
    assert_agrees(engine, model, {"x": np.append(values, -0.0)})


@pytest.mark.parametrize("n_classes", [2, 3, 4])
@pytest.mark.parametrize(("lead", "winner"), [(0, 0), (1e-9, 0), (1e-7, -1)])
def test_blended_classes_tie_within_a_tolerance(engine, n_classes, lead, winner):
    classes = list("pqrs"[:n_classes])
    model = C45Classifier(
        weighting="counts",
    ).fit({"x": classes}, classes, [*[10] * (n_classes - 1), 10 + lead])
    X = {"x": [None, "q"]}
    assert model.predict(X).tolist() == [classes[winner], "q"]
    assert_agrees(engine, model, X)


@pytest.mark.parametrize(
    ("costs", "winner"),
    [
        ({("q", "p"): 7 * (1 + 1e-11), ("p", "q"): 3}, "p"),
        ({("q", "p"): 7 * (1 + 1e-6), ("p", "q"): 3}, "q"),
        ({("p", "p"): 2, ("q", "q"): 2}, "q"),  # Being right costs most.
        ({("p", "p"): 2, ("q", "p"): 2, ("q", "q"): 1}, "q"),  # q is cheaper for either class.
    ],
)
def test_costs_settle_a_shared_row(engine, costs, winner):
    X, y = {"x": ["a"] * 7 + ["b"] * 3}, list("pppppppqqq")
    model = C45Classifier(pruning=None, costs=costs).fit(X, y).collapse(0).split(0, "x", X, y)
    rows = {"x": [None, "a", "b"]}
    assert model.predict(rows)[0] == winner
    assert_agrees(engine, model, rows)


@each_learner
def test_bare_leaf(engine, learner):
    X = {"x": ["a", "b", None]}
    assert_agrees(engine, learner().fit(X, ["p"] * 3), X)


@pytest.mark.parametrize(
    "classes",
    [[-1, 2**62], [-2.0, 1e22], [False, True], [Decimal("0.10"), Decimal("7.25")]],
    ids=["integer", "double", "boolean", "decimal"],
)
def test_classes_keep_their_values(engine, classes):
    X = {"x": ["a", "b"]}
    engine.load(X)
    [found] = engine.select(ID3Classifier().fit(X, classes).to_sql(dialect=engine.dialect))
    as_floats = engine.dialect == "sqlite" and isinstance(classes[0], Decimal)
    assert found == (list(map(float, classes)) if as_floats else classes)


def _ladder(depth):
    x = np.arange(depth + 1.0)
    model = C45Classifier(pruning=None).fit({"x": x}, x % 2, np.full(len(x), 1e5))
    assert model.get_depth() == depth
    return model, {"x": np.append(x[::7], np.nan)}


def test_the_deepest_blend_runs(engine):
    assert_agrees(engine, *_ladder(100))


def test_a_deeper_tree_runs_without_its_blend(engine):
    model, X = _ladder(1200)
    with pytest.raises(InputError, match=r"100 tests deep.*blend=False.*to_python.*to_onnx"):
        model.to_sql(dialect=engine.dialect)
    engine.load(X)
    [found] = engine.select(model.to_sql(dialect=engine.dialect, blend=False))
    assert found == [*model.predict(X)[:-1], None]


def test_a_blend_that_is_bushy_at_every_level_runs(engine):
    bits = np.arange(2**10)[:, None] >> np.arange(10) & 1
    X = {f"b{j}": bits[:, j] * 1.0 for j in range(10)}
    y = np.random.default_rng(0).integers(0, 3, len(bits))
    model = C45Classifier(pruning=None).fit(X, y, np.full(len(y), 1e4))
    assert model.get_n_leaves() > 500
    assert_agrees(engine, model, with_gaps(take(X, slice(0, None, 11)), 0.2))


def test_an_absent_column_is_an_error(engine):
    engine.load({"soil": ["a", "b"]})
    sql = ID3Classifier().fit({"siol": ["a", "b"]}, ["p", "q"]).to_sql(dialect=engine.dialect)
    with pytest.raises(Exception, match="siol"):
        engine.select(sql)


@pytest.mark.parametrize("classes", ["pqq", "pqr"])
def test_a_blend_works_in_a_view_and_a_filter(engine, classes):
    X = {"x": np.array([1, 2, 3.0])}
    sql = C45Classifier().fit(X, list(classes), [10, 30, 10]).to_sql(dialect=engine.dialect)
    engine.load({"x": np.array([1, 2, math.nan])})
    temporary = "TEMPORARY" * (engine.dialect == "spark")
    engine.run(f"CREATE {temporary} VIEW v AS SELECT {sql} AS guess FROM t WHERE {sql} = 'q'")
    found = engine.rows("SELECT guess, COUNT(*) FROM v GROUP BY guess")
    engine.run("DROP VIEW v")
    assert list(found) == [("q", 2)]
