"""The compact tree is the same from the kernels and the oracle, and for any form of its rows."""

import functools
import inspect
import os
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_tree, fit_quietly, random_table

from id3fast import CompactTreeClassifier
from id3fast._base import threads

SEEDS = range(int(os.environ.get("ID3FAST_SEEDS", "150")))

pytestmark = pytest.mark.filterwarnings("ignore:.*no value that is known")


def random_model(seed, **fixed):
    rng = np.random.default_rng([seed, 1])
    choices = {
        "max_leaves": [None, None, None, 1, 2, 3, 5, 12],
        "objective": ["auto", "auto", "accuracy", "log_loss"],
        "lookahead": [0, 0, 0, 0, 0, 2, 5],
        "min_leaf": [1, 1, 1, 0, 0.05, 2.5, 6],
        "max_depth": [None, None, None, None, 1, 3],
        "smoothing": [10, 10, 0, 0.5, 300],
        "max_bins": [255, 255, 2, 5, 16],
        "weighting": ["auto", "auto", "counts", "relative"],
    }
    options = {name: one[rng.integers(len(one))] for name, one in choices.items()}
    return CompactTreeClassifier(**options | fixed)


def random_frame(seed):
    """A random table in which some columns are ordered categories, float32 or times."""
    X, y = random_table(seed, most_rows=120)
    rng = np.random.default_rng([seed, 4])
    for name, cells in X.items():
        form = rng.integers(6)
        if cells.dtype == object and form < 3:
            declared = sorted({*cells[pd.notna(cells)], "unused", "v1x", "a"})
            X[name] = pd.Categorical(cells, rng.permutation(declared).tolist(), ordered=True)
        elif cells.dtype != object and form < 3:
            ranks = np.unique(cells, return_inverse=True)[1] - 3
            steps = np.where(np.isnan(cells), np.nan, ranks * np.abs(ranks))
            if form == 0:
                X[name] = (steps * 0.37).astype(np.float32)
            else:
                spans = pd.to_timedelta(steps * rng.choice([1, 1000, 86_400]), unit="s")
                X[name] = spans if form == 1 else pd.Timestamp("2020-02-27") + spans
    return pd.DataFrame(X), y


def random_weights(seed, y):
    rng = np.random.default_rng([seed, 2])
    whole = np.append(1, rng.integers(0, 8, len(y) - 1))
    return [None, None, rng.uniform(0.2, 3, 30)[y], whole, rng.uniform(0.01, 3, len(y))][seed % 5]


def assert_same_fit(found, expected):
    """The tree, the path, and the largest tree on it."""
    assert_same_tree(found, expected)
    np.testing.assert_array_equal(found.tree_.label, expected.tree_.label)
    np.testing.assert_allclose(found.path_, expected.path_, rtol=1e-9, atol=1e-12)
    assert_same_tree(*(model.with_leaves(len(found.path_)) for model in (found, expected)))


def assert_backends_agree(X, y, weights=None, **options):
    native, oracle = (
        fit_quietly(CompactTreeClassifier(backend=backend, **options), X, y, weights)
        for backend in ("native", "python")
    )
    assert_same_fit(native, oracle)
    return native


@functools.cache
def oracle_case(seed):
    X, y = random_frame(seed)
    weights = random_weights(seed, y)
    return (X, y, weights), fit_quietly(random_model(seed, backend="python"), X, y, weights)


@pytest.mark.parametrize("seed", SEEDS)
def test_same_tree(seed, simd):
    arguments, expected = oracle_case(seed)
    assert_same_fit(fit_quietly(random_model(seed, backend="native"), *arguments), expected)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_same_sizes_answers_and_pruning_on_new_rows(seed):
    (X, y, weights), oracle = oracle_case(seed)
    native = fit_quietly(random_model(seed, backend="native"), X, y, weights)
    rng = np.random.default_rng(seed)
    size = int(rng.integers(len(oracle.path_))) + 1
    native, oracle = native.with_leaves(size), oracle.with_leaves(size)
    assert_same_tree(native, oracle)
    new = pd.DataFrame(
        {name: cells.take(rng.permutation(len(y))).array for name, cells in X.items()}
    )
    new = new.mask(rng.random(X.shape) < 0.1)
    for name, categories in zip(X, native.categories_, strict=True):
        if categories:
            stranger = rng.choice(["unused", "never seen"])
            new[name] = new[name].astype(object).mask(rng.random(len(y)) < 0.1, stranger)
    new, labels = pd.concat([X.astype(new.dtypes), new]), np.tile(y, 2)
    np.testing.assert_array_equal(native.apply(new), oracle.apply(new))
    probabilities = native.predict_proba(new)
    np.testing.assert_allclose(probabilities, oracle.predict_proba(new), atol=1e-12)
    np.testing.assert_array_equal(native.predict(new), oracle.predict(new))
    np.testing.assert_array_equal(
        native.predict(new), native.classes_[probabilities.argmax(axis=1)]
    )
    assert_same_tree(native.prune(new, labels), oracle.prune(new, labels))
    np.testing.assert_allclose(native.predict_proba(new), oracle.predict_proba(new), atol=1e-12)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_same_tree_for_any_row_order_and_thread_count(seed, monkeypatch):
    (X, y, weights), expected = oracle_case(seed)
    monkeypatch.setattr(threads, "FEWEST_CELLS_FOR_THREADS", 0)
    order = np.random.default_rng(seed).permutation(len(y))
    weights = None if weights is None else weights[order]
    for n_jobs in (1, 3):
        model = random_model(seed, n_jobs=n_jobs)
        assert_same_fit(fit_quietly(model, X.iloc[order], y[order], weights), expected)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_whole_weights_act_as_repeated_rows_in_the_folds_too(seed):
    X, y = random_frame(seed)
    weights = np.random.default_rng(seed).choice([0, 1, 3, 3, 7], len(y))
    weights[np.unique(y, return_index=True)[1]] += 1
    rows = np.repeat(np.arange(len(y)), weights)
    texts = [name for name in X if X[name].dtype.kind == "O"]  # Repeats would hide an identifier.
    fixed = {"max_leaves": None, "categorical": texts}
    assert_same_fit(
        fit_quietly(random_model(seed, weighting="counts", **fixed), X, y, weights),
        fit_quietly(random_model(seed, **fixed), X.iloc[rows], y[rows]),
    )


@pytest.mark.parametrize("seed", SEEDS[::10])
def test_same_tree_with_lookahead_where_it_matters(seed):
    rng = np.random.default_rng(seed)
    X = {"a": rng.integers(0, 9, 90) / 2, "b": rng.integers(0, 6, 90).astype(str)}
    X |= {"c": rng.integers(0, 2, 90).astype(str), "d": rng.normal(size=90).round(1)}
    y = ((X["a"] > 2) ^ (X["c"] == "1")) * 1 + (X["b"] < "2") * (seed // 10 % 2)
    X["d"][rng.random(90) < 0.2] = np.nan
    options = random_model(seed, lookahead=8, max_leaves=[4, 6, None][seed % 3]).get_params()
    del options["backend"]
    assert_backends_agree(X, y, random_weights(seed // 10, y), **options)


@pytest.mark.parametrize(
    ("dtype", "max_bins", "max_leaves"), [("f8", 255, 4), ("f4", 4095, 3), ("f4", 20, None)]
)
def test_same_tree_with_more_values_than_the_sample(dtype, max_bins, max_leaves):
    rng = np.random.default_rng(max_bins)
    x = np.append(rng.normal(size=9000), [0.0, -0.0, np.inf, -np.inf, np.nan]).astype(dtype)
    y = (np.abs(x) > 0.7) ^ (rng.random(len(x)) < 0.1)
    model = assert_backends_agree(
        x[:, None], y, max_bins=max_bins, max_leaves=max_leaves, max_depth=2
    )
    assert model.get_n_leaves() >= 3


@pytest.mark.parametrize("n_classes", [2, 25])
@pytest.mark.parametrize("form", ["none", "by class", "fractions"])
def test_same_tree_on_a_long_table(n_classes, form):
    rng = np.random.default_rng(n_classes)
    codes = {k: rng.integers(0, k, 2500) for k in (2, 3, 16, 17, 300 if n_classes == 2 else 30)}
    X = {f"c{k}": np.char.add("v", cells.astype(str)) for k, cells in codes.items()} | {
        "x": rng.normal(size=2500)
    }
    signal = codes[17] // 2 + codes[3] * 8 + (X["x"] > 0.5)
    y = np.where(rng.random(2500) < 0.2, rng.integers(0, 50, 2500), signal) % n_classes
    weights = {"by class": 0.7 + y % 3, "fractions": rng.random(2500)}.get(form)
    assert_backends_agree(X, y, weights, max_leaves=2, max_depth=3)


@pytest.mark.parametrize("scale", [1e-90, 1e-9, 1e9, 1e90])
@pytest.mark.parametrize("objective", ["accuracy", "log_loss"])
@pytest.mark.parametrize("max_leaves", [None, 4])
def test_same_tree_for_extreme_weights(scale, objective, max_leaves):
    rng = np.random.default_rng(0)
    X = {"a": rng.integers(0, 5, 40).astype(str), "x": rng.integers(0, 9, 40) / 2}
    y = (X["x"] > 2) ^ (rng.random(40) < 0.2)
    options = {"objective": objective, "max_leaves": max_leaves, "weighting": "relative"}
    model = assert_backends_agree(X, y, scale * rng.uniform(0.5, 2, 40), **options)
    assert len(model.path_) > 4
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_the_oracle_grows_deeper_than_python_recurses():
    """Alternating classes make each cut peel off one row. A low limit keeps this quick."""
    X, y = np.arange(250.0)[:, None], np.arange(250) % 2
    assert_backends_agree(X[:4], y[:4])  # Imports need frames of their own.
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 100)
    try:
        model = assert_backends_agree(X, y, max_leaves=250)
    finally:
        sys.setrecursionlimit(limit)
    assert model.with_leaves(250).get_depth() == 249


@pytest.mark.parametrize("seed", SEEDS[::10])
@pytest.mark.parametrize("n_copies", [1, 2])
def test_same_folds_for_natural_repeats(n_copies, seed):
    """Groups of more than 64 rows, and tables that were copied whole, have rules of their own."""
    rng = np.random.default_rng(seed)
    X = np.minimum(rng.geometric(0.7 if seed % 20 else 0.3, (500, 3)), 6)
    y = (X[:, 0] > 1) ^ (rng.random(500) < 0.2)
    weights = rng.uniform(0.5, 2, 500).repeat(n_copies) if seed % 3 else None
    assert_backends_agree(X.repeat(n_copies, axis=0), y.repeat(n_copies), weights, max_depth=3)
