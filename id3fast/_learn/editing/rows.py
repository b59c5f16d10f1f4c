"""Sends the training rows down a tree as the fit did, and checks them against its counts."""

import sys
from collections.abc import Iterator

import numpy as np

from ..._base.errors import InputError
from ..._base.types import Floats
from ..._base.words import quoted
from ..._encoding.targets import Training
from ..._model.model import Model
from ..._model.node_tests import missing_branch
from ..._model.policy import C45
from ..._model.splits import Reach, Split, split_at
from .training import REMEDY


def divide(
    model: Model, training: Training, reach: Reach, split: Split
) -> Iterator[tuple[int, Reach]]:
    """Each branch that has rows, ascending, with those and its share of any that are shared."""
    branches = split.branches(training.table, reach.rows)
    order = np.argsort(branches, kind="stable")
    present, starts = np.unique(branches[order], return_index=True)
    groups, shared = dict(zip(present.tolist(), np.split(order, starts[1:]), strict=True)), None
    if model.shares_missing:
        shared = groups.pop(missing_branch(model.schema, split.column), None)
    known = 0.0 if shared is None else np.delete(reach.weights, shared).sum()
    for branch, own in groups.items():
        rows, weights = reach.rows[own], reach.weights[own]
        if shared is not None and (share := weights.sum() / known) > C45.tolerance:
            parts = np.maximum(reach.weights[shared] * share, sys.float_info.min)
            rows, weights = np.append(rows, reach.rows[shared]), np.append(weights, parts)
        yield branch, Reach(rows, weights, reach.depth + 1)


def class_weights(training: Training, reach: Reach) -> Floats:
    found = np.bincount(training.labels[reach.rows], reach.weights, len(training.classes))
    return found.astype(np.float64, copy=False)


def rows_at(model: Model, training: Training, node: int) -> Reach:
    """Refuses rows that don't give the counts of the node, of its children and of all above it."""
    path = [node]
    while path[-1]:
        path.append(model.tree.parent.item(path[-1]))
    n_rows, weights = len(training.table), training.weights
    reach = Reach(np.arange(n_rows), np.ones(n_rows) if weights is None else weights, 0)
    _check(model, training, 0, reach)
    for above, below in zip(path[:0:-1], path[-2::-1], strict=True):
        [reach] = [
            part for child, part in _children(model, training, above, reach) if child == below
        ]
    for _ in _children(model, training, node, reach):
        pass
    return reach


def leaves_under(
    model: Model, training: Training, node: int, reach: Reach
) -> Iterator[tuple[int, Reach]]:
    """With their rows, which are checked on the way."""
    pending = [(node, reach)]
    while pending:
        node, reach = pending.pop()
        if model.tree.feature[node] < 0:
            yield node, reach
        else:
            pending.extend(_children(model, training, node, reach))


def _children(
    model: Model, training: Training, node: int, reach: Reach
) -> Iterator[tuple[int, Reach]]:
    tree = model.tree
    waiting = {tree.branch.item(child): child for child in tree.children(node)}
    for branch, part in divide(model, training, reach, split_at(tree, node)) if waiting else ():
        if (child := waiting.pop(branch, None)) is not None:  # C4.5 drops a weightless branch.
            _check(model, training, child, part)
            yield child, part
    for child in waiting.values():
        _check(model, training, child, Reach(reach.rows[:0], reach.weights[:0], reach.depth + 1))


def _check(model: Model, training: Training, node: int, reach: Reach) -> None:
    tree, found = model.tree, class_weights(training, reach)
    own, expected = slice(*tree.class_start[node : node + 2]), np.zeros(tree.n_classes)
    expected[tree.class_index[own]] = tree.class_weight[own]
    excess = np.abs(found - expected) - 1e-8 * expected
    if excess.max() <= 1e-12 * tree.weight[node]:
        return
    label, scales = int(excess.argmax()), tree._decision.class_scales
    scale = 1.0 if scales is None else scales[label]
    raise InputError(
        f"these rows don't give the tree's counts: at node {node}, class "
        f"{quoted(model.class_values[label])} has {found[label] / scale:.10g} here, and had "
        f"{expected[label] / scale:.10g} in training. {REMEDY}"
    )
