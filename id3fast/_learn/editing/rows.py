"""Sends the training rows down a tree as the fit did, and checks them against its counts."""

import math
import sys
from collections.abc import Iterator, Sequence

import numpy as np

from ..._base.errors import InputError
from ..._base.types import Array, Floats
from ..._base.words import quoted
from ..._encoding.decimals import last_float32s
from ..._encoding.tables import EncodedTable
from ..._encoding.targets import Training
from ..._model.conditions import branches_of_numbers, missing_branch
from ..._model.learner import NodeSample
from ..._model.leaves import ClassLeaves
from ..._model.model import Model
from ..._model.number_leaves import Means, NumberLeaves, deviance
from ..._model.options import C45Options
from ..._model.structure import NO_SPLIT, Split, split_at, starts_of, structure_of
from ...tree import Tree

REMEDY = "Give the X, y and sample_weight that the tree was fitted on"


def branches_of(split: Split, table: EncodedTable, rows: Array) -> Array:
    """The branch of each of those rows, as in `Tree.branch`."""
    cells = table.cells(split.column)[rows]
    if split.threshold is None:
        if split.group is None:
            return cells.astype(np.intp)
        sides = np.isin(cells, split.group) != split.rest
        return np.where(cells == table.schema.missing_code(split.column), split.missing, sides)
    bound = np.array([split.threshold])
    bound = last_float32s(bound) if split.column in table.float32_columns else bound
    if split.group is None:
        return branches_of_numbers(cells, bound)
    return np.where(np.isnan(cells), split.missing, cells > bound)


def stump(model: Model, training: Training, sample: NodeSample, split: Split) -> Tree:
    """The tree of that one split, which must have two branches with rows."""
    branches, parts = zip(*divide(model, training, sample, split), strict=True)
    structure = structure_of(
        [split, *[NO_SPLIT] * len(parts)],
        [branches, *[()] * len(parts)] if split.group is None else None,
    )
    if isinstance(old := model.leaves, NumberLeaves):
        weight, mean, mean_loss = means_of(training, [sample, *parts], old.loss)
        return Tree._of(NumberLeaves(structure, weight, mean, mean_loss, old.loss, old.decision))
    by_node = [class_weights(training, part) for part in (sample, *parts)]
    labels = list(map(np.flatnonzero, by_node))
    starts = starts_of(np.array(list(map(len, labels))))
    arrays = starts, np.concatenate(labels), np.concatenate(list(map(np.take, by_node, labels)))
    return Tree._of(ClassLeaves(structure, len(training.classes), *arrays, model.leaves.decision))


def divide(
    model: Model, training: Training, sample: NodeSample, split: Split
) -> Iterator[tuple[int, NodeSample]]:
    """Each branch that has rows, ascending, with those and its share of any that are shared."""
    branches = branches_of(split, training.table, sample.rows)
    order = np.argsort(branches, kind="stable")
    present, starts = np.unique(branches[order], return_index=True)
    groups, shared = dict(zip(present.tolist(), np.split(order, starts[1:]), strict=True)), None
    if model.shares_missing:
        shared = groups.pop(missing_branch(model.schema, split.column), None)
    known = 0.0 if shared is None else np.delete(sample.weights, shared).sum()
    for branch, own in groups.items():
        rows, weights = sample.rows[own], sample.weights[own]
        if shared is not None and (share := weights.sum() / known) > C45Options.tolerance:
            parts = np.maximum(sample.weights[shared] * share, sys.float_info.min)
            rows, weights = np.append(rows, sample.rows[shared]), np.append(weights, parts)
        yield branch, NodeSample(rows, weights, sample.depth + 1)


def class_weights(training: Training, sample: NodeSample) -> Floats:
    found = np.bincount(training.labels[sample.rows], sample.weights, len(training.classes))
    return found.astype(np.float64, copy=False)


def means_of(training: Training, samples: Sequence[NodeSample], loss: str) -> Means:
    found = np.zeros((3, len(samples)))
    for at, (rows, weights, _) in enumerate(samples):
        if len(y := training.labels[rows]):
            weight, least = math.fsum(weights), y.min()
            mean = least + math.fsum(weights / weight * (y - least))
            found[:, at] = weight, mean, math.fsum(weights / weight * deviance(y, mean, loss))
    return Means(*found)


def rows_at(model: Model, training: Training, node: int) -> NodeSample:
    """Refuses rows that don't give the counts of the node, of its children and of all above it."""
    path = [node]
    while path[-1]:
        path.append(model.tree.parent.item(path[-1]))
    n_rows, weights = len(training.table), training.weights
    sample = NodeSample(np.arange(n_rows), np.ones(n_rows) if weights is None else weights, 0)
    _check(model, training, 0, sample)
    for above, below in zip(path[:0:-1], path[-2::-1], strict=True):
        [sample] = [
            part for child, part in _children(model, training, above, sample) if child == below
        ]
    for _ in _children(model, training, node, sample):
        pass
    return sample


def leaves_under(
    model: Model, training: Training, node: int, sample: NodeSample
) -> Iterator[tuple[int, NodeSample]]:
    """With their rows, which are checked on the way."""
    pending = [(node, sample)]
    while pending:
        node, sample = pending.pop()
        if model.tree.feature[node] < 0:
            yield node, sample
        else:
            pending.extend(_children(model, training, node, sample))


def _children(
    model: Model, training: Training, node: int, sample: NodeSample
) -> Iterator[tuple[int, NodeSample]]:
    tree = model.tree
    waiting = {tree.branch.item(child): child for child in tree.children(node)}
    for branch, part in divide(model, training, sample, split_at(tree, node)) if waiting else ():
        if (child := waiting.pop(branch, None)) is not None:  # C4.5 drops a weightless branch.
            _check(model, training, child, part)
            yield child, part
    for child in waiting.values():
        _check(
            model,
            training,
            child,
            NodeSample(sample.rows[:0], sample.weights[:0], sample.depth + 1),
        )


def _check(model: Model, training: Training, node: int, sample: NodeSample) -> None:
    if isinstance(model.leaves, NumberLeaves):
        return _check_mean(model.leaves, training, node, sample)
    tree, found = model.tree, class_weights(training, sample)
    own, expected = slice(*tree.class_start[node : node + 2]), np.zeros(tree.n_classes)
    expected[tree.class_index[own]] = tree.class_weight[own]
    excess = np.abs(found - expected) - 1e-8 * expected
    if excess.max() <= 1e-12 * tree.weight[node]:
        return
    label, scales = int(excess.argmax()), tree._leaves.decision.class_scales
    scale = 1.0 if scales is None else scales[label]
    raise InputError(
        f"these rows don't give the tree's counts: at node {node}, class "
        f"{quoted(model.answers[label])} has {found[label] / scale:.10g} here, and had "
        f"{expected[label] / scale:.10g} in training. {REMEDY}"
    )


def _check_mean(leaves: NumberLeaves, training: Training, node: int, sample: NodeSample) -> None:
    weight, mean, _ = (one.item() for one in means_of(training, [sample], leaves.loss))
    old_weight, old_mean = leaves.weight.item(node), leaves.mean.item(node)
    slack = 1e-8 * np.ptp(training.labels[sample.rows]) if weight else 0.0
    slack += 1e-14 * (abs(old_mean) + abs(leaves.mean.item(0)))
    if abs(weight - old_weight) > 1e-8 * old_weight or abs(mean - old_mean) > slack:
        raise InputError(
            f"these rows don't give the tree's means: node {node} has {weight:.10g} with a mean "
            f"of {mean:.10g} here, and had {old_weight:.10g} with {old_mean:.10g}. {REMEDY}"
        )
