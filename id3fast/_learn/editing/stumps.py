"""A given test at a node: the tree of one test that it makes, and what it gains."""

import math
from collections.abc import Iterable

import numpy as np

from ..._base.types import TIE, Array, Floats
from ..._encoding.targets import Training
from ..._model.arrays import SIDE_TYPES, typed_arrays
from ..._model.model import Model
from ..._model.node_tests import missing_branch
from ..._model.splits import Reach, Split
from ...tree import Sides, Tree
from .rows import class_weights, divide


def stump(model: Model, training: Training, reach: Reach, split: Split) -> Tree:
    """The test must have two branches with rows."""
    branches, labels, weights = [], [], []
    for branch, part in [(-1, reach), *divide(model, training, reach, split)]:
        by_class = class_weights(training, part)
        branches.append(branch)
        labels.append(np.flatnonzero(by_class))
        weights.append(by_class[labels[-1]])
    n, sides = len(branches), None
    arrays = typed_arrays(
        feature=[split.column, *[-1] * (n - 1)],
        threshold=[math.nan if split.threshold is None else split.threshold, *[math.nan] * (n - 1)],
        child_start=[1, *[n] * n],
        branch=branches,
        class_start=np.cumsum([0, *map(len, labels)]),
        class_index=np.concatenate(labels),
        class_weight=np.concatenate(weights),
    )
    if split.routes is not None:
        group, *flags = split.routes
        items: list[Iterable[object]] = [[0, *[len(group)] * n], split.routes.group]
        items += [[flag, 0, 0] for flag in flags]
        sides = Sides(*map(np.array, items, SIDE_TYPES.values()))
    return Tree(model.tree.n_classes, *arrays, sides, model.tree._decision)


def measure(
    model: Model, training: Training, reach: Reach, split: Split
) -> tuple[float, float] | None:
    """The gain and split information in bits, with no charge; None if it divides no rows."""
    branches, labels = split.branches(training.table, reach.rows), training.labels[reach.rows]
    weights, total = reach.weights, float(reach.weights.sum())
    split_info = _bits(branches, weights) / total
    if model.shares_missing:  # The gain is that of the rows that know the column, by their share.
        known = branches != missing_branch(model.schema, split.column)
        branches, labels, weights = branches[known], labels[known], weights[known]
    if len(branches) == 0 or branches.min() == branches.max():
        return None
    cells = branches.astype(np.int64) * len(training.classes) + labels
    gain = (_bits(labels, weights) + _bits(branches, weights) - _bits(cells, weights)) / total
    return gain if gain > TIE / 1000 else 0.0, split_info


def _bits(keys: Array, weights: Floats) -> float:
    """The entropy of the rows' keys, times their weight."""
    if keys.max() > 4 * len(keys):
        keys = np.unique(keys, return_inverse=True)[1]
    sums = np.bincount(keys, weights)
    sums = sums[sums > 0]
    return float((sums * (np.log2(sums.sum()) - np.log2(sums))).sum())
