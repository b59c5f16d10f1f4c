"""The compact tree's groups, path and thresholds, against trying everything."""

import itertools
import math
import os
from fractions import Fraction

import numpy as np
import pytest
from helpers import fit_quietly, random_table

from id3fast import CompactTreeClassifier

SEEDS = range(int(os.environ.get("ID3FAST_SEEDS", "150")))[::5]


def bits(weights):
    return -sum(weight * math.log2(weight / sum(weights)) for weight in weights if weight)


def largest(model):
    return model.with_leaves(len(model.path_))


@pytest.mark.parametrize("seed", SEEDS)
def test_no_group_of_values_gains_more_for_two_classes(seed, backend):
    rng = np.random.default_rng(seed)
    values = np.array(
        [None, *"abcdefgh"][seed % 2 : rng.integers(4, 7)], object
    )  # Beyond 6, size counts.
    codes, y = rng.integers(0, len(values), 80), rng.integers(0, 2, 80)
    weights = rng.uniform(0.1, 3, 80) if seed % 3 else np.ones(80)
    counts = np.zeros((len(values), 2))
    np.add.at(counts, (codes, y), weights)
    groups = map(np.array, itertools.product([False, True], repeat=len(values)))
    least = min(bits(counts[group].sum(0)) + bits(counts[~group].sum(0)) for group in groups)
    model = CompactTreeClassifier(max_leaves=2, max_depth=1, min_leaf=0, backend=backend)
    tree = largest(model.fit({"x": values[codes]}, y, weights)).tree_
    assert sum(map(bits, tree.class_weights([1, 2]))) == pytest.approx(least)


def prunings(tree, node=0):
    """The leaves of every subtree."""
    yield [node]
    if tree.feature[node] >= 0:
        for left, right in itertools.product(*(prunings(tree, one) for one in tree.children(node))):
            yield left + right


def noisy_table(seed):
    rng = np.random.default_rng(seed)
    X = {"a": rng.integers(0, 7, 100).astype(str), "x": rng.normal(size=100).round(1)}
    y = ((X["a"] < "3") * 1 + (X["x"] > 0.4) + (rng.random(100) < 0.3)) % (2 + seed % 2)
    return X, y, rng.uniform(0.1, 3, 100) if seed % 3 else np.ones(100)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("objective", ["accuracy", "log_loss"])
def test_no_pruning_loses_less_than_the_path(objective, seed, backend):
    model = CompactTreeClassifier(max_leaves=4, max_depth=4, objective=objective, backend=backend)
    tree = largest(model.fit(*noisy_table(seed))).tree_
    pull = 10 * noisy_table(seed)[2].mean()
    weights = tree.class_weights(np.arange(tree.n_nodes))
    shares = weights / tree.weight[:, None]
    for node in range(1, tree.n_nodes):
        shares[node] = (weights[node] + pull * shares[tree.parent[node]]) / (
            tree.weight[node] + pull
        )
    errors, log_losses = tree.weight - weights.max(axis=1), -(weights * np.log(shares)).sum(axis=1)
    losses, least = errors if objective == "accuracy" else log_losses, {}
    for leaves in prunings(tree):
        least[len(leaves)] = min(least.get(len(leaves), np.inf), losses[leaves].sum())
    found = {point.n_leaves: point.train_loss * tree.weight[0] for point in model.path_}
    assert found == pytest.approx(least)
    best = min(least[size] for size in range(1, 5))
    assert model.get_n_leaves() == min(size for size in least if least[size] <= best + 1e-7)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("objective", ["accuracy", "log_loss"])
def test_the_path_has_the_losses_that_its_trees_make(objective, seed):
    X, y = random_table(seed, most_rows=100)
    weights = np.random.default_rng(seed).uniform(0.1, 3, len(y)) if seed % 2 else None
    model = CompactTreeClassifier(objective=objective, smoothing=[10, 0, 200][seed % 3])
    for point in fit_quietly(model, X, y, weights).path_:
        tree = model.with_leaves(point.n_leaves)
        probabilities, predicted = tree.predict_proba(X), tree.predict(X)
        assert tree.get_n_leaves() == point.n_leaves
        np.testing.assert_array_equal(predicted, model.classes_[probabilities.argmax(axis=1)])
        own = probabilities[np.arange(len(y)), np.searchsorted(model.classes_, y)]
        each = predicted != y if objective == "accuracy" else -np.log(own)
        assert np.average(each, weights=weights) == pytest.approx(point.train_loss, abs=1e-9)


def roundest_numbers(low, high):
    low, high = Fraction(str(low)), Fraction(str(high))
    first, last = (3 * low + high) / 4, (low + 3 * high) / 4
    for step in (Fraction(10) ** power * k for power in range(6, -9, -1) for k in (5, 1)):
        if found := range(math.ceil(first / step), math.floor(last / step) + 1):
            return [float(multiple * step) for multiple in found]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_threshold_is_the_roundest_number_in_the_middle_half_of_its_gap(seed, backend):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(60, 2)) * [1e4, 0.01]).round(5).astype(["f8", "f4"][seed % 2])
    model = CompactTreeClassifier(max_leaves=3, max_bins=[255, 255, 8][seed % 3], backend=backend)
    tree = largest(model.fit(X, rng.integers(0, 2, 60))).tree_
    rows = {0: X.astype(str).astype(float)}
    assert tree.n_leaves > 5
    for node in np.flatnonzero(tree.feature >= 0):
        cells, threshold = rows[node][:, tree.feature[node]], tree.threshold[node]
        left = cells <= threshold
        assert threshold in roundest_numbers(cells[left].max(), cells[~left].min())
        for child, taken in zip(tree.children(node), (left, ~left), strict=True):
            rows[child] = rows[node][taken]
            assert len(rows[child]) == tree.weight[child]
