"""The kernels and the oracle give the same tree, and the same answers from it."""

import functools
import os

import numpy as np
import pytest
from helpers import assert_same_tree, fit_quietly, random_table, take

from id3fast import C45Classifier, ID3Classifier, gain_ratio, information_gain
from id3fast._base import threads
from id3fast._learn.multiway import batches, learner

SEEDS = range(int(os.environ.get("ID3FAST_SEEDS", "150")))

pytestmark = pytest.mark.filterwarnings("ignore:.*no value that is known")


def random_model(seed, kind, **fixed):
    rng = np.random.default_rng([seed, 1])
    choices = {"max_depth": [None, None, None, 1, 3], "confidence": [0.25, 0.25, 0.05, 0.5, 0.9]}
    if kind is ID3Classifier:
        choices["criterion"] = ["gain", "gain", "gain_ratio"]
        choices["min_cases"] = [0, 0, 0, 2, 3.5]
        choices["min_gain"] = [0, 0, 0, 1e-6, 0.1]
        choices["pruning"] = [None, None, "pessimistic"]
    else:
        choices["min_cases"] = [2, 2, 1, 0.5, 5]
        choices["pruning"] = ["pessimistic", "pessimistic", None]
        choices["subtree_raising"] = [True, True, True, False]
    return kind(**{name: one[rng.integers(len(one))] for name, one in choices.items()} | fixed)


def random_weights(seed, n_rows):
    rng = np.random.default_rng([seed, 2])
    whole = np.append(1, rng.integers(0, 4, n_rows - 1))
    return [None, None, whole, rng.uniform(0.01, 3, n_rows)][seed % 4]


@functools.cache
def oracle_case(seed, kind, numeric):
    X, y = random_table(seed, numeric=numeric)
    weights = random_weights(seed, len(y)) if numeric else None
    return (X, y, weights), fit_quietly(random_model(seed, kind, backend="python"), X, y, weights)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("numeric", [False, True], ids=["nominal", "mixed"])
@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])
def test_same_tree(kind, numeric, seed, simd):
    arguments, expected = oracle_case(seed, kind, numeric)
    assert_same_tree(fit_quietly(random_model(seed, kind, backend="native"), *arguments), expected)


@pytest.mark.parametrize("seed", SEEDS[::2])
@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])
def test_same_answers_and_pruning_on_new_rows(kind, seed):
    (X, y, _), _ = oracle_case(seed, kind, True)
    rng, half = np.random.default_rng(seed), slice(0, len(y) // 2)
    X = {name: cells.copy() for name, cells in X.items()}
    native, oracle = (
        fit_quietly(random_model(seed, kind, backend=backend), take(X, half), y[half])
        for backend in ("native", "python")
    )
    for cells in X.values():
        cells[rng.random(len(y)) < 0.1] = np.nan
    np.testing.assert_array_equal(native.apply(X), oracle.apply(X))
    np.testing.assert_allclose(native.predict_proba(X), oracle.predict_proba(X), atol=1e-12)
    expected = oracle.predict(X)
    np.testing.assert_array_equal(native.predict(X), expected)
    np.testing.assert_array_equal(native.classes_[native.predict_proba(X).argmax(axis=1)], expected)
    rows = list(zip(*X.values(), strict=True))[-20:]
    assert [native.predict_one(row) for row in rows] == expected[-20:].tolist()
    assert_same_tree(native.prune(X, y), oracle.prune(X, y))


@pytest.mark.parametrize("seed", SEEDS[::3])
@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])
def test_same_tree_for_any_row_order_batch_size_and_thread_count(kind, seed, monkeypatch):
    (X, y, weights), expected = oracle_case(seed, kind, True)
    monkeypatch.setattr(learner, "BATCH_BYTES", 300)
    monkeypatch.setattr(threads, "FEWEST_CELLS_FOR_THREADS", 0)
    order = np.random.default_rng(seed).permutation(len(y))
    weights = None if weights is None else weights[order]
    for n_jobs in (1, 2, 5):
        model = random_model(seed, kind, n_jobs=n_jobs)
        assert_same_tree(fit_quietly(model, take(X, order), y[order], weights), expected)


@pytest.mark.parametrize("seed", SEEDS[::2])
@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])
def test_whole_weights_act_as_repeated_rows(kind, seed):
    X, y = random_table(seed)
    weights = np.random.default_rng(seed).integers(0, 4, len(y))
    weights[np.unique(y, return_index=True)[1]] += 1
    rows = np.repeat(np.arange(len(y)), weights)
    texts = [name for name in X if X[name].dtype == object]  # Repeats would hide an identifier.
    assert_same_tree(
        fit_quietly(random_model(seed, kind, categorical=texts), X, y, weights),
        fit_quietly(random_model(seed, kind, categorical=texts), take(X, rows), y[rows]),
    )


@pytest.mark.parametrize("seed", SEEDS[::3])
@pytest.mark.parametrize("score", [information_gain, gain_ratio])
def test_same_scores(score, seed):
    X, y = random_table(seed)
    native, oracle = (
        score(X, y, sample_weight=random_weights(seed, len(y)), backend=backend)
        for backend in ("native", "python")
    )
    np.testing.assert_allclose(native, oracle, atol=1e-11)


@pytest.mark.parametrize("seed", SEEDS[::2])
@pytest.mark.parametrize("most_ranks", [0, 4095], ids=["lists", "ranks"])
@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])
def test_same_tree_from_ranks_and_from_sorted_lists(kind, most_ranks, seed, monkeypatch):
    arguments, expected = oracle_case(seed + seed // 2 % 2, kind, True)
    monkeypatch.setattr(batches, "_ALWAYS_RANKED", most_ranks)
    monkeypatch.setattr(batches, "_ROWS_PER_RANK", 10**9)
    monkeypatch.setattr(batches, "_MOST_RANKED_CLASSES", 99)
    assert_same_tree(fit_quietly(random_model(seed + seed // 2 % 2, kind), *arguments), expected)


@functools.cache
def weighted_case(seed, kind, form):
    X, y = random_table(seed, numeric=seed % 3 == 0, missing=kind is ID3Classifier or seed % 2)
    rng = np.random.default_rng([seed, 3])
    weights = {
        "by class": (rng.uniform(0.2, 3, 30) * rng.choice([1, 1, 1e-5, 1e5]))[y],
        "whole": rng.choice([1, 1, 2, 2, 3, 6], len(y)),
        "fractions": rng.uniform(0.01, 3, len(y)),
    }[form]
    return (X, y, weights), fit_quietly(random_model(seed, kind, backend="python"), X, y, weights)


@pytest.mark.parametrize("seed", SEEDS[::2])
@pytest.mark.parametrize("form", ["by class", "whole", "fractions"])
@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])
def test_same_tree_for_each_form_of_weights(kind, form, seed, simd):
    arguments, expected = weighted_case(seed // 2, kind, form)
    assert_same_tree(fit_quietly(random_model(seed // 2, kind), *arguments), expected)


@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])
@pytest.mark.parametrize("form", ["by class", "whole", "fractions"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_same_weighted_tree_on_a_long_mixed_table(kind, form, n_classes):
    rng = np.random.default_rng(n_classes)
    X = {
        f"c{k}": np.char.add("v", rng.integers(0, k, 2000).astype(str))
        for k in (2, 3, 4, 9, 16, 30)
    }
    X |= {"few": rng.integers(0, 9, 2000) / 4, "some": rng.integers(0, 300, 2000) / 10}
    if form != "whole":
        X["many"] = rng.normal(size=2000)
    signal = (X["few"] > 1) + (X["c3"] == "v1") * 1 + (X.get("many", X["some"]) > 0.5)
    y = np.where(rng.random(2000) < 0.1, rng.integers(0, 6, 2000), signal) % n_classes
    weights = {"by class": 0.7 + y, "whole": rng.integers(1, 3, 2000)}.get(form, rng.random(2000))
    native, oracle = (
        fit_quietly(kind(max_depth=4, backend=backend), X, y, weights)
        for backend in ("native", "python")
    )
    assert_same_tree(native, oracle)


@pytest.mark.parametrize("outlier", [None, -1e300, np.inf, 0.0])
def test_close_doubles_are_sorted_exactly(outlier):
    """Beside an outlier they all share the bits that the first sort goes by."""
    values = 1 + np.arange(3000) * 2.0**-52
    values[0] = values[0] if outlier is None else outlier
    order = np.random.default_rng(0).permutation(6000) % 3000
    y = np.searchsorted([700, 701, 2000], np.argsort(np.argsort(values)), "right") % 2
    model = ID3Classifier().fit(values[order, None], y[order])
    assert sorted(model.tree_.weight[model.tree_.feature < 0]) == [2, 1400, 2000, 2598]


@functools.cache
def long_case(shape, kind):
    n_rows, arities, n_numeric, n_classes, depth = shape
    rng = np.random.default_rng(n_rows)
    X = rng.integers(0, arities, (n_rows, len(arities))).astype(np.uint8)
    signal = X[:, 0] + X[:, -1] * (X[:, len(arities) // 2] > 0).astype(int)
    options = {"max_depth": depth}
    if n_numeric:
        numbers = rng.normal(size=(n_rows, n_numeric)).astype(np.float32)
        numbers[:, 0] = numbers[:, 0].round(1)
        signal += (numbers[:, 0] > 0.3) ^ (numbers[:, -1] > -0.5)
        X, options["categorical"] = np.hstack([X, numbers]), list(range(len(arities)))
    y = np.where(rng.random(n_rows) < 0.1, rng.integers(0, 9, n_rows), signal) % n_classes
    return X, y, options, fit_quietly(kind(backend="python", **options), X, y)


@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])
@pytest.mark.parametrize(
    "shape",
    [
        (70_000, (2, 3), 1, 2, 2),  # counts beyond the table of logarithms
        (6000, (4,) * 20, 0, 2, None),  # one word a row, and every counter spills
        (1500, (2,) * 150, 0, 2, None),  # several words a row
        (3000, (3, 1, 16, 200, *[1] * 20, 7, 16, 16, 16, 2, 17), 0, 4, None),
        (3000, (2,), 4, 2, None),  # blocks of cuts are skipped
        (2000, (3, 30), 3, 3, None),
    ],
    ids=lambda shape: f"{shape[0]}x{len(shape[1])}+{shape[2]}",
)
def test_same_tree_on_long_matrices(shape, kind, simd):
    X, y, options, expected = long_case(shape, kind)
    for layout in (X, np.asfortranarray(X)):
        assert_same_tree(fit_quietly(kind(**options), layout, y), expected)
