"""With class weights and costs, the kernels, the oracle and Dask still give one tree."""

import os

import dask
import numpy as np
import pandas as pd
import pytest
from dask_tables import cut_at, fit, random_frame
from helpers import assert_same_tree, fit_quietly, random_table, take

from id3fast import C45Classifier, CompactTreeClassifier, ID3Classifier, InputError

SEEDS = range(int(os.environ.get("ID3FAST_SEEDS", "150")) // 3)
CHOICES = {
    ID3Classifier: {
        "criterion": ["gain", "gain_ratio"],
        "min_cases": [0, 0, 2],
        "pruning": ["pessimistic", "pessimistic", None],
    },
    C45Classifier: {
        "min_cases": [2, 1],
        "pruning": ["pessimistic", "pessimistic", "pessimistic", None],
        "confidence": [0.25, 0.5, 0.9],
    },
    CompactTreeClassifier: {
        "max_leaves": [None, None, 3, 8],
        "objective": ["accuracy", "accuracy", "log_loss"],
        "lookahead": [0, 0, 0, 2],
        "smoothing": [10, 10, 0, 300],
    },
}

each_kind = pytest.mark.parametrize("kind", CHOICES)
pytestmark = pytest.mark.filterwarnings("ignore::id3fast.InputWarning")


def random_options(seed, kind, y):
    rng, classes = np.random.default_rng([seed, 5]), np.unique(y).tolist()
    options = {name: one[rng.integers(len(one))] for name, one in CHOICES[kind].items()}
    by_class = dict(zip(classes, rng.choice([0.2, 1, 2, 7.3], len(classes)).tolist(), strict=True))
    options["class_weight"] = [None, "balanced", by_class][seed % 3]
    pairs = rng.choice(classes, (2 * len(classes), 2)).tolist()
    options["costs"] = {
        (a, b): float(rng.choice([0, 0, 0.4] if a == b else [0.3, 2, 5, 40])) for a, b in pairs
    }
    return options | {"costs": None} if seed % 3 and rng.random() < 0.3 else options


def random_case(seed, kind):
    X, y = random_table(seed, most_rows=90 if kind is CompactTreeClassifier else 200)
    rng = np.random.default_rng([seed, 6])
    whole = np.append(1, rng.integers(0, 4, len(y) - 1))
    weights = [None, None, whole, rng.uniform(0.01, 3, len(y))][seed % 4]
    return X, y, weights, random_options(seed, kind, y)


def matrix_of(model):
    classes, costs = model.classes_.tolist(), model.costs or {}
    return np.array([[costs.get((a, b), float(a != b)) for b in classes] for a in classes])


def assert_same_fit(found, expected, *, factor=1):
    assert_same_tree(found, expected)
    np.testing.assert_array_equal(found.tree_.label, expected.tree_.label)
    if getattr(found, "path_", None):
        factor = factor if found.objective == "accuracy" else 1
        theirs = np.multiply(expected.path_, [1, factor, factor])
        np.testing.assert_allclose(found.path_, theirs, rtol=1e-9, atol=1e-12 * factor)


@pytest.mark.parametrize("seed", SEEDS)
@each_kind
def test_same_tree_answers_and_pruning(kind, seed):
    X, y, weights, options = random_case(seed, kind)
    native, oracle = (
        fit_quietly(kind(backend=backend, **options), X, y, weights)
        for backend in ("native", "python")
    )
    assert_same_fit(native, oracle)
    by_class = np.bincount(np.searchsorted(native.classes_, y), weights)
    np.testing.assert_allclose(native._model.counts.class_weights([0])[0], by_class)
    assert native.tree_.weight[0] == pytest.approx(by_class.sum())
    if kind is CompactTreeClassifier:
        native, oracle = (one.with_leaves(len(one.path_) // 2 + 1) for one in (native, oracle))
        assert_same_fit(native, oracle)

    rng = np.random.default_rng(seed)
    new = {name: np.where(rng.random(len(y)) < 0.15, np.nan, cells) for name, cells in X.items()}
    answers, costs = native.predict(new), matrix_of(native)
    expected = native.predict_proba(new) @ costs
    cheapest = expected <= expected.min(axis=1, keepdims=True) + 1e-9 * costs.max()
    np.testing.assert_array_equal(answers, native.classes_[cheapest.argmax(axis=1)])
    np.testing.assert_array_equal(answers, oracle.predict(new))
    rows = list(zip(*new.values(), strict=True))[:10]
    assert list(map(native.predict_one, rows)) == answers[:10].tolist()
    assert_same_tree(native.prune(new, y, weights), oracle.prune(new, y, weights))


@pytest.mark.parametrize("seed", range(6))
def test_raising_by_cost_on_a_long_table(seed):
    """With this many rows, trials are first tried on a sample."""
    rng = np.random.default_rng(seed)
    X = {f"c{k}": rng.integers(0, 2 + k % 2, 1200).astype(str) for k in range(5)}
    y = np.where(rng.random(1200) < 0.3, rng.integers(0, 3, 1200), X["c1"].astype(int))
    y[(X["c0"] == "0") & (X["c2"] == "0")] = 1
    costs = {(0, 1): rng.uniform(0.1, 6), (2, 1): 3, (1, 0): 0.5}
    assert_same_fit(
        *(C45Classifier(costs=costs, backend=one).fit(X, y) for one in ("native", "python"))
    )


@pytest.mark.parametrize("seed", SEEDS)
@each_kind
def test_only_the_ratios_of_costs_matter(kind, seed):
    X, y, weights, options = random_case(seed, kind)
    order, factor = np.random.default_rng(seed).permutation(len(y)), [1e-7, 0.3, 1e9][seed % 3]
    for costs in options["costs"], None:
        model = fit_quietly(kind(**options | {"costs": costs}), X, y, weights)
        classes = model.classes_.tolist()
        scaled = {
            (classes[a], classes[b]): cost * factor
            for (a, b), cost in np.ndenumerate(matrix_of(model))
        }
        shuffled = take(X, order), y[order], None if weights is None else weights[order]
        found = fit_quietly(kind(**options | {"costs": scaled}), *shuffled)
        assert_same_fit(found, model, factor=factor)


@pytest.mark.parametrize("seed", SEEDS)
@each_kind
def test_class_weights_act_as_sample_weights_of_the_same_total(kind, seed):
    X, y, weights, options = random_case(seed, kind)
    options |= {"max_leaves": 6} if kind is CompactTreeClassifier else {}
    options["weighting"] = "counts"
    own, by_class = np.ones(len(y)) if weights is None else weights, 1.7 + np.arange(30) % 4
    by_hand = own * by_class[y] * own.sum() / (own * by_class[y]).sum()
    assert_same_fit(
        fit_quietly(kind(**options | {"class_weight": dict(enumerate(by_class))}), X, y, weights),
        fit_quietly(kind(**options | {"class_weight": None}), X, y, by_hand),
    )


@pytest.mark.parametrize("seed", range(1, 11))
@pytest.mark.parametrize("kind", [ID3Classifier, CompactTreeClassifier])
def test_same_tree_and_answers_on_dask(kind, seed):
    frame, weight = random_frame(seed, np.random.default_rng(seed))
    options = random_options(seed + seed // 3, kind, frame["y"])
    if kind is CompactTreeClassifier:
        options |= {"lookahead": 0, "max_leaves": 5, "max_depth": 3, "max_bins": 5}
        options["weighting"] = ["counts", "relative"][seed % 2]
    table = cut_at(frame, 0.4)
    with dask.config.set({"id3fast.task-bytes": 9000, "scheduler": "sync"}):
        found, expected = (fit(one, kind(**options), weight) for one in (table, frame))
        answers = found.predict(table).compute()
    assert_same_fit(found, expected)
    assert found._model.has_row_weights == expected._model.has_row_weights
    assert answers.tolist() == expected.predict(frame).tolist()


@pytest.mark.parametrize("weight", [None, "w"])
def test_inner_folds_on_dask(weight):
    """Any fold of these rows gives the same two leaves, so the loss is known."""
    counts = [40, 60, 2, 98]
    frame = pd.DataFrame(
        {"group": np.repeat(list("aabb"), counts), "y": np.repeat([0, 1, 0, 1], counts)}
    )
    table = cut_at(frame.assign(w=2.0) if weight else frame, 0.3)
    model = CompactTreeClassifier(weighting="counts", class_weight={0: 2}, costs={(0, 1): 2.5})
    with dask.config.set(scheduler="sync"):
        loss = fit(table, model, weight).path_[1].cv_loss
        with pytest.raises(InputError, match="names '1', which is not a class"):
            fit(table, ID3Classifier(costs={("1", 0): 3}), weight)
    assert loss == pytest.approx(70 / 242)
