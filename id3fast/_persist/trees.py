"""A model's trees as plain data. Loading checks everything that a kernel relies on."""

import math
from typing import Any

import numpy as np

from .._base.types import MAX_TOTAL_WEIGHT, Floats
from .._encoding.schema import Schema
from .._model.conditions import fault_of_splits
from .._model.leaves import (
    CLASS_TYPES,
    MAJORITY,
    MOST_SCALE,
    Cost,
    Decision,
    fault_of_costs,
)
from .._model.model import Model, PathLosses
from .._model.options import MOST_LEAVES, CompactOptions, Options
from .._model.structure import NODE_TYPES, SIDE_TYPES
from ..tree import Sides, Tree
from .checks import damaged, field, load_array, require

_MOST_GROWN_LEAVES = 2 * MOST_LEAVES
_LEAST_ROW_WEIGHT = 1 / MAX_TOTAL_WEIGHT / 2**64  # the least total, over any number of rows


def dump_trees(model: Model) -> dict[str, Any]:
    """The fields of a stored model that hold its tree, and what goes with it."""
    fields: dict[str, Any] = {"tree": _dump_tree(model.tree)}
    if (decision := model.leaves.decision) != MAJORITY:
        fields["decision"] = {
            **decision._asdict(),
            "class_scales": decision.class_scales and list(decision.class_scales),
            "costs": decision.costs and list(map(list, decision.costs)),
        }
    if model.forced:
        fields["forced"] = sorted(map(int, model.forced))
    if (losses := model.losses) is not None:
        fields["path"] = {
            "train_losses": _without_nan(losses.train),
            "cv_losses": _without_nan(losses.cv),
        }
    if model.grown is not None:
        fields["grown"] = _dump_tree(model.grown())
    return fields


def _dump_tree(tree: Tree) -> dict[str, Any]:
    stored = {name: getattr(tree, name).tolist() for name in NODE_TYPES | CLASS_TYPES}
    stored["threshold"] = _without_nan(tree.threshold)
    if tree.sides is not None:
        stored["sides"] = {name: getattr(tree.sides, name).tolist() for name in SIDE_TYPES}
    return stored


def _without_nan(numbers: Floats) -> list[float | None]:
    return [None if math.isnan(number) else number for number in numbers.tolist()]


def load_trees(
    stored: dict[str, Any], schema: Schema, n_classes: int, options_type: type[Options]
) -> tuple[Tree, PathLosses | None, Tree | None]:
    """The tree, the losses of its path, and the grown tree."""
    decision = _load_decision(stored, n_classes, options_type)

    def tree_in(name: str) -> Tree:
        arrays = field(stored, name, dict)
        typed = [load_array(arrays, *one) for one in (NODE_TYPES | CLASS_TYPES).items()]
        tree = Tree(n_classes, *typed, _load_sides(arrays, options_type), decision=decision)
        _check_lengths(tree)
        _check_shape(tree, schema)
        _check_weights(tree)
        return tree

    tree = tree_in("tree")
    if stored.get("path") is None and stored.get("grown") is None:
        return tree, None, None
    require((options_type is CompactOptions), "only a compact tree has a path")
    losses = _load_losses(field(stored, "path", dict))
    grown = None if stored.get("grown") is None else tree_in("grown")
    require(grown is None or grown.n_leaves == len(losses.train), "the path and its tree differ")
    return tree, losses, grown


def load_forced(stored: dict[str, Any], tree: Tree) -> frozenset[int]:
    if stored.get("forced") is None:
        return frozenset()
    nodes = load_array(stored, "forced", np.int64)
    require(np.isin(nodes, np.flatnonzero(tree.feature >= 0)).all(), "a forced node is not a test")
    require(not len(nodes) or stored.get("path") is None, "an edited tree has no path")
    return frozenset(nodes.tolist())


def _load_decision(stored: dict[str, Any], n_classes: int, options_type: type[Options]) -> Decision:
    if stored.get("decision") is None:
        return MAJORITY
    record = field(stored, "decision", dict)
    smoothing = record.get("smoothing", math.nan)
    require(
        type(smoothing) in (int, float) and 0 <= smoothing <= MAX_TOTAL_WEIGHT,
        "the smoothing is out of range",
    )
    require((options_type is CompactOptions) or not smoothing, "only a compact tree is smoothed")
    row_weight = record.get("row_weight", 1.0)
    require(
        type(row_weight) in (int, float) and _LEAST_ROW_WEIGHT <= row_weight <= MAX_TOTAL_WEIGHT,
        "the weight of a row is out of range",
    )
    return Decision(
        float(smoothing),
        field(record, "keeps_majority", bool),
        _load_class_scales(record, n_classes),
        _load_costs(record, n_classes),
        float(row_weight),
    )


def _load_class_scales(record: dict[str, Any], n_classes: int) -> tuple[float, ...] | None:
    if record.get("class_scales") is None:
        return None
    scales = load_array(record, "class_scales", np.float64)
    require(len(scales) == n_classes, "the class scales don't match the classes")
    require(
        1 / MOST_SCALE <= scales.min() <= scales.max() <= MOST_SCALE,
        "a class scale is out of range",
    )
    return tuple(scales.tolist())


def _load_costs(record: dict[str, Any], n_classes: int) -> tuple[Cost, ...] | None:
    if record.get("costs") is None:
        return None
    costs = {}
    for entry in field(record, "costs", list):
        require(isinstance(entry, list) and len(entry) == 3, "a cost is not a triple")
        *pair, cost = entry
        require(all(type(at) is int and 0 <= at < n_classes for at in pair), "a cost has no class")
        require(type(cost) in (int, float) and 0 <= cost <= MOST_SCALE, "a cost is out of range")
        require(tuple(pair) not in costs, "a cost is given twice")
        costs[tuple(pair)] = float(cost)
    listed = tuple((actual, predicted, cost) for (actual, predicted), cost in sorted(costs.items()))
    if listed and (fault := fault_of_costs(listed, n_classes)):
        raise damaged(f"its costs can't be used: {fault}")
    return listed or None


def _load_sides(stored: dict[str, Any], options_type: type[Options]) -> Sides | None:
    if options_type is not CompactOptions:
        require(stored.get("sides") is None, "only a compact tree has sides")
        return None
    sides = field(stored, "sides", dict)
    return Sides(*(load_array(sides, *one) for one in SIDE_TYPES.items()))


def _load_losses(stored: dict[str, Any]) -> PathLosses:
    train, cv = (load_array(stored, name, np.float64) for name in ("train_losses", "cv_losses"))
    require(
        0 < len(train) == len(cv) <= _MOST_GROWN_LEAVES,
        f"the path needs two losses for each of 1 to {_MOST_GROWN_LEAVES:,} leaves",
    )
    require(np.isfinite(train).all() and not np.isinf(cv).any(), "a loss is not finite")
    return PathLosses(train, cv)


def _check_lengths(tree: Tree) -> None:
    n = tree.n_nodes
    require(
        0 < n == len(tree.threshold) == len(tree.branch)
        and n + 1 == len(tree.child_start) == len(tree.class_start)
        and len(tree.class_index) == len(tree.class_weight),
        "the tree's arrays differ in length",
    )


def _check_shape(tree: Tree, schema: Schema) -> None:
    n, starts, inner = tree.n_nodes, tree.child_start.astype(np.int64), tree.feature >= 0
    require(((tree.feature >= -1) & (tree.feature < len(schema))).all(), "a column is unknown")
    # Each node but the root then has one parent, which comes before it: no cycle is possible.
    require(
        starts[0] == 1
        and starts[-1] == n
        and (np.diff(starts) >= 0).all()
        and (starts[:-1] > np.arange(n)).all(),
        "child_start does not describe a tree",
    )
    require(np.array_equal(np.diff(starts) > 0, inner), "a leaf has children, or a test has none")
    if fault := fault_of_splits(tree, schema):
        raise damaged(fault)


def _check_weights(tree: Tree) -> None:
    starts, index, weights = tree.class_start, tree.class_index, tree.class_weight
    require(
        starts[0] == 0 and starts[-1] == len(index) and (starts[1:] > starts[:-1]).all(),
        "class_start does not give each node its classes",
    )
    require(((index >= 0) & (index < tree.n_classes)).all(), "a class is out of range")
    ascending = np.diff(index) > 0
    ascending[starts[1:-1] - 1] = True
    require(ascending.all(), "a node's classes are out of order")
    require(((weights > 0) & (weights <= 2 * MAX_TOTAL_WEIGHT)).all(), "a weight is out of range")
    if (scales := tree._leaves.decision.class_scales) is not None:
        with np.errstate(under="ignore"):
            counts = weights / np.take(scales, index)
        require(
            ((counts > 0) & (counts <= 2 * MAX_TOTAL_WEIGHT)).all(),
            "a weight doesn't suit its class scale",
        )
