"""`to_python` and `to_onnx` give `predict`'s answers, when run by Python and by onnxruntime."""

import datetime as dt
import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from awkward import DOUBLES, NAMES, TEXTS, awkward_compact, awkward_table
from exported import assert_onnx_agrees, assert_python_agrees
from helpers import (
    MIXED_TABLES,
    NOMINAL_TABLES,
    STORED,
    fit_quietly,
    garden_tree,
    public_table,
    random_table,
    take,
)

import id3fast
from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LEARNERS = [ID3Classifier, C45Classifier, CompactTreeClassifier]


def assert_agrees(model, X):
    assert_python_agrees(model, X)
    assert_onnx_agrees(model, X)


def with_gaps(X, share):
    rng = np.random.default_rng(0)
    return {
        name: np.where(rng.random(len(cells)) < share, np.nan, cells) for name, cells in X.items()
    }


def on_thresholds(model, X):
    """Numeric cells move to thresholds of their columns, or to the next double either way."""
    rng, tree, moved = np.random.default_rng(0), model.tree_, dict(X)
    for column, (name, cells) in enumerate(X.items()):
        cuts = tree.threshold[tree.feature == column]
        if cells.dtype == float and len(cuts):
            near = np.concatenate([cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf)])
            moved[name] = rng.choice(near, len(cells))
    return moved


def joined(*tables):
    return {name: np.concatenate([one[name] for one in tables]) for name in tables[0]}


def one_class_each(values, learner, **options):
    n_values = len(values)
    if learner is CompactTreeClassifier:
        options["max_leaves"] = n_values
    model = fit_quietly(learner(**options), {"x": values}, range(n_values), [50] * n_values)
    assert model.predict({"x": values}).tolist() == list(range(n_values))
    return model


@pytest.mark.parametrize("seed", range(20))
def test_awkward_tables(seed):
    X, y, new_rows = awkward_table(seed)
    categorical = "all" if seed % 4 == 0 else "auto"
    for model in ID3Classifier(), C45Classifier(pruning=None, min_cases=1):
        fit_quietly(model.set_params(categorical=categorical), X, y)
        assert_agrees(model, joined(X, new_rows))
    assert_agrees(*awkward_compact(seed))


@pytest.mark.parametrize("seed", range(12))
def test_weights_and_costs(seed):
    X, y = random_table(seed)
    rng, classes = np.random.default_rng(seed), np.unique(y).tolist()
    costs = {(a, b): rng.choice([0.5, 2, 9]) for a in classes[:3] for b in classes if a != b}
    options = {"costs": costs or None, "class_weight": "balanced" if seed % 2 else None}
    for model in ID3Classifier(), C45Classifier(pruning=None), CompactTreeClassifier(max_leaves=9):
        fit_quietly(model.set_params(**options), X, y, rng.choice([0.5, 1, 7], len(y)))
        assert_agrees(model, with_gaps(X, 0.2))


@pytest.mark.parametrize("name", NOMINAL_TABLES + MIXED_TABLES)
def test_public_tables(name):
    X, y = public_table(name)
    new_rows = take(X, np.random.default_rng(0).integers(0, len(y), 100))
    for model in ID3Classifier(), C45Classifier(), CompactTreeClassifier(max_leaves=20):
        fit_quietly(model, take(X, slice(0, 6000, 2)), y[:6000:2])
        rows = joined(new_rows, with_gaps(new_rows, 0.15), on_thresholds(model, new_rows))
        assert_agrees(model, rows)


_SECONDS = np.datetime64("2024-02-29T12:00:00") + np.arange(4)
_SINGLES = np.float32(0.1) + np.spacing(np.float32(0.1)) * np.arange(4, dtype=np.float32)
NEIGHBOURS = {
    "double": np.unique(DOUBLES),
    "single": _SINGLES,
    "integer": np.array([-(2**63), 2**53 + 1, 2**53 + 5, 2**62 + 1, 2**63 - 1]),
    "unsigned": np.array([0, 2**63 + 5, 2**64 - 1], np.uint64),
    "boolean": np.array([False, True]),
    "decimal": [Decimal("0.10"), Decimal("0.11"), Decimal("12.50")],
    "date": [dt.date.min, dt.date(2024, 2, 28), dt.date(2024, 2, 29), dt.date.max],
    "days": np.array([-1, 0, 1], "M8[D]"),
    "seconds": _SECONDS,
    "timestamps": pd.Series(_SECONDS.astype("M8[ns]")),
    "zoned": pd.Series(_SECONDS).dt.tz_localize("Europe/Oslo"),
    "duration": np.array([-(10**15), -1, 0, 1, 2, 10**15], "m8[us]"),
    "timedeltas": pd.Series(np.array([-1000, 0, 1000], "m8[ns]")),
    "time": [dt.time(9), dt.time(9, 0, 0, 5)],
    "intervals": pd.cut(pd.Series([1, 5, 9]), [0, 2.5, 6, 10]),
    "periods": pd.Series(pd.period_range("2024-01", periods=3, freq="M")),
}


@pytest.mark.parametrize("categorical", ["auto", "all"])
@pytest.mark.parametrize("kind", NEIGHBOURS)
def test_neighbouring_values_are_told_apart(kind, categorical):
    for learner in LEARNERS:
        model = one_class_each(NEIGHBOURS[kind], learner, categorical=categorical)
        assert_agrees(model, {"x": NEIGHBOURS[kind]})


@pytest.mark.parametrize("wrap", [np.array, pd.Series])
@pytest.mark.parametrize("start", [_SECONDS[0], np.timedelta64(-1, "us")])
def test_nanoseconds_count(start, wrap):
    values = wrap(start + np.array([100, 600, 1100, 1501], "m8[ns]"))
    assert_agrees(one_class_each(values, ID3Classifier), {"x": values})


@pytest.mark.parametrize("learner", LEARNERS)
def test_float32_cells_mean_their_decimals(learner):
    doubles = np.array([0.1, 0.1 + 1e-9, 0.7 - 1e-9, 0.7])
    for categorical in "auto", "all":
        model = one_class_each(doubles, learner, categorical=categorical)
        assert_agrees(model, {"x": doubles.astype(np.float32)})
    assert_agrees(one_class_each(_SINGLES, learner), {"x": _SINGLES.astype(np.float64)})


@pytest.mark.parametrize("learner", LEARNERS)
def test_float32_categories_are_found_once_widened(learner):
    cells = np.float32([0.1, 0.5, 0.7])
    model = learner(categorical="all").fit({"x": cells}, list("pqr"), [50] * 3)
    X = {"x": cells.tolist()}  # as pandas' `to_dict` gives them
    assert model.predict(X).tolist() == list("pqr")
    assert [model.predict_one({"x": cell}) for cell in X["x"]] == list("pqr")
    assert_python_agrees(model, X)
    assert_onnx_agrees(model, X)


def test_zero_is_one_category_whatever_its_sign():
    for zero in 0.0, -0.0:
        model = one_class_each([1.0, zero], ID3Classifier, categorical="all")
        assert_agrees(model, {"x": np.array([0.0, -0.0, -math.nan, 2.0])})


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_awkward_text_is_its_own_value_and_class(learner):
    texts = [*TEXTS, "# coding: latin-1", '"""', "{0}", "\u2028", "CONVERT"]
    options = {"max_leaves": len(texts)} if learner is CompactTreeClassifier else {}
    model = fit_quietly(learner(**options), {"x": texts}, texts, [50] * len(texts))
    assert_agrees(model, {"x": [*texts, None, "peat"]})


def test_every_awkward_name_is_a_column():
    names = [*NAMES, "class_", "probabilities", "rows", "v0", "v1", "v40", "{}", "\u202e"]
    X = dict(zip(names, np.array(["a", "b"], object)[np.eye(len(names), dtype=int)], strict=True))
    model = C45Classifier().fit(X, range(len(names)), [50] * len(names))
    assert model.get_depth() == len(names) - 1
    assert_agrees(model, with_gaps(X, 0.2))


@pytest.mark.parametrize("costs", [None, {("p", "q"): 3, ("q", "p"): 3}])
@pytest.mark.parametrize(("lead", "winner"), [(0, "p"), (1e-9, "p"), (1e-7, "q")])
def test_blended_classes_tie_within_a_tolerance(lead, winner, costs):
    model = C45Classifier(weighting="counts", costs=costs).fit(
        {"x": ["a", "b"]}, ["p", "q"], [10, 10 + lead]
    )
    X = {"x": [None, "b"]}
    assert model.predict(X).tolist() == [winner, "q"]
    assert_agrees(model, X)


@pytest.mark.parametrize("learner", LEARNERS)
def test_bare_leaf(learner):
    for cells in ["a", "b", None], [1.0, 2.0, math.nan], [None] * 3:
        assert_agrees(learner().fit({"x": cells}, ["p"] * 3), {"x": cells})


@pytest.mark.parametrize(
    ("learner", "depth"),
    [(ID3Classifier, 50), (C45Classifier, 50), (ID3Classifier, 5000), (C45Classifier, 1100)],
)
def test_deep_tree(learner, depth):
    x = np.arange(depth + 1.0)
    model = learner(pruning=None).fit({"x": x}, x % 2, np.full(len(x), 1e5))
    assert model.get_depth() == depth
    assert_agrees(model, {"x": np.append(x[:: depth // 7], [depth, np.nan])})


@pytest.mark.parametrize(
    ("learner", "width", "n_classes"),
    [(ID3Classifier, 70_000, 70_000), (ID3Classifier, 4999, 3), (C45Classifier, 6000, 3)],
)
def test_wide_tree(learner, width, n_classes):
    values = [f"v{i}" for i in range(width)]
    model = fit_quietly(learner(), {"x": values}, np.arange(width) % n_classes, [50] * width)
    assert model.get_n_leaves() == width
    assert_agrees(model, {"x": [*values[:: width // 7], None, "new"]})


@pytest.mark.parametrize("learner", [ID3Classifier, C45Classifier])
def test_size_follows_the_tree_and_not_its_depth_or_classes(learner):
    x = np.arange(600.0)
    deep = learner(pruning=None).fit({"x": x}, x % 2, np.full(len(x), 1e5))
    for model in deep, one_class_each(np.char.add("v", x.astype(str)), learner):
        assert len(model.to_python()) < 250 * model.tree_.n_nodes
        assert model.to_onnx().ByteSize() < 200 * model.tree_.n_nodes


def test_edited_trees():
    X, y = public_table("weather-numeric")
    for model in ID3Classifier(), C45Classifier(), CompactTreeClassifier(max_leaves=4):
        edited = model.fit(X, y).split(0, "humidity", X, y, threshold=80).regrow(0, X, y)
        for one in edited, edited.collapse(1):
            assert_agrees(one, joined(X, with_gaps(X, 0.3)))
    soils = ["clay", "loam", "moss", None] * 3
    assert_agrees(garden_tree(), {"soil": soils, "age": np.repeat([1, 9, math.nan], 4)})


@pytest.mark.parametrize(
    "path",
    [
        path
        for path in sorted(STORED.glob("format-*.json"))
        if not path.stem.endswith(("expected", "answers"))
    ],
    ids=lambda path: path.stem,
)
def test_stored_models(path):
    model, rng, X = id3fast.load(path), np.random.default_rng(0), {}
    schema, tree = model._model.schema, model.tree_
    for column, kind in enumerate(schema.kinds):
        cuts = np.append(tree.threshold[tree.feature == column], [0.7, 0.8])
        if kind == "nominal":
            values = schema.categories[column]
            unseen = ["moss"] * any(isinstance(value, str) for value in values)
            pool = np.array([*values, None, *unseen], object)
        elif kind == "number":
            pool = np.concatenate([cuts, cuts - 1, cuts + 1, [np.nan]]).astype(np.float32)
        else:
            ticks = cuts[np.isfinite(cuts)].astype(np.int64)
            pool = np.concatenate([ticks - 1, ticks, ticks + 1])
            pool = pool.astype("m8[us]" if kind == "duration" else "M8[us]")
            if kind == "utc_datetime":
                pool = np.array([one.replace(tzinfo=dt.UTC) for one in pool.tolist()])
        X[schema.name(column)] = rng.choice(pool, 200)
    assert_python_agrees(model, X)
    if not model._model.is_regression:
        assert_onnx_agrees(model, X)
