"""A model's trees as plain data. Loading checks everything that a kernel relies on."""

import math
from typing import Any

import numpy as np

from .._base.types import MAX_TOTAL_WEIGHT, Floats
from .._encoding.schema import Schema
from .._encoding.targets import LARGEST_NUMBER
from .._model.conditions import fault_of_splits
from .._model.leaves import (
    CLASS_TYPES,
    MAJORITY,
    MOST_SCALE,
    ClassLeaves,
    Cost,
    Decision,
    fault_of_costs,
)
from .._model.model import Model, PathLosses
from .._model.number_leaves import NUMBER_ARRAYS, NumberLeaves
from .._model.options import MOST_LEAVES, CompactOptions, Options
from .._model.structure import NODE_TYPES, SIDE_TYPES, Structure
from ..tree import Sides, Tree
from .checks import damaged, field, load_array, require

_UNEVEN = "the tree's arrays differ in length"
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
            "monotone": list(map(list, decision.monotone)),
        }
    if model.forced:
        fields["forced"] = sorted(map(int, model.forced))
    if (losses := model.losses) is not None:
        fields["path"] = {
            "train_losses": _without_nan(losses.train),
            "cv_losses": _without_nan(losses.cv),
            "cv_errors": _without_nan(losses.cv_errors),
        }
    if model.grown is not None:
        fields["grown"] = _dump_tree(model.grown())
    return fields


def _dump_tree(tree: Tree) -> dict[str, Any]:
    stored = {name: getattr(tree, name).tolist() for name in NODE_TYPES}
    for name in NUMBER_ARRAYS if isinstance(tree._leaves, NumberLeaves) else CLASS_TYPES:
        stored[name] = getattr(tree._leaves, name).tolist()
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
    is_compact = issubclass(options_type, CompactOptions)
    decision = _load_decision(stored, schema, n_classes, is_compact=is_compact)

    def tree_in(name: str) -> Tree:
        arrays = field(stored, name, dict)
        nodes = [load_array(arrays, *one) for one in NODE_TYPES.items()]
        structure = Structure(
            nodes[0], nodes[1], nodes[2], nodes[3], _load_sides(arrays, is_compact=is_compact)
        )
        _check_shape(structure, schema)
        if n_classes == 0:
            return Tree._of(_load_numbers(arrays, structure, stored["objective"], decision))
        starts, index, weights = (load_array(arrays, *one) for one in CLASS_TYPES.items())
        require(len(starts) == structure.n_nodes + 1 and len(index) == len(weights), _UNEVEN)
        tree = Tree._of(ClassLeaves(structure, n_classes, starts, index, weights, decision))
        _check_weights(tree)
        return tree

    tree = tree_in("tree")
    if stored.get("path") is None and stored.get("grown") is None:
        return tree, None, None
    require(is_compact, "only a compact tree has a path")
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


def _load_numbers(
    stored: dict[str, Any], structure: Structure, loss: str, decision: Decision
) -> NumberLeaves:
    weight, mean, mean_loss = (load_array(stored, name, np.float64) for name in NUMBER_ARRAYS)
    require(len(weight) == len(mean) == len(mean_loss) == structure.n_nodes, _UNEVEN)
    require(((weight > 0) & (weight <= 2 * MAX_TOTAL_WEIGHT)).all(), "a weight is out of range")
    least = 0 if loss == "poisson" else -LARGEST_NUMBER
    require(least <= mean.min() <= mean.max() <= LARGEST_NUMBER, "a mean is out of range")
    require(
        0 <= mean_loss.min() <= mean_loss.max() <= 4 * LARGEST_NUMBER**2, "a loss is out of range"
    )
    return NumberLeaves(structure, weight, mean, mean_loss, loss, decision)


def _load_decision(
    stored: dict[str, Any], schema: Schema, n_classes: int, *, is_compact: bool
) -> Decision:
    if stored.get("decision") is None:
        return MAJORITY
    record = field(stored, "decision", dict)
    smoothing = record.get("smoothing", math.nan)
    require(
        type(smoothing) in (int, float) and 0 <= smoothing <= MAX_TOTAL_WEIGHT,
        "the smoothing is out of range",
    )
    require(is_compact or not smoothing, "only a compact tree is smoothed")
    row_weight = record.get("row_weight", 1.0)
    require(
        type(row_weight) in (int, float) and _LEAST_ROW_WEIGHT <= row_weight <= MAX_TOTAL_WEIGHT,
        "the weight of a row is out of range",
    )
    event, cutoff = record.get("event"), record.get("cutoff")
    require(
        event is None or (type(event) is int and 0 <= event < n_classes), "the event is no class"
    )
    if cutoff is not None:
        require(type(cutoff) in (int, float) and 0 <= cutoff <= 1, "the cut-off is out of range")
        require(event is not None and is_compact, "a cut-off needs a compact tree with an event")
    monotone = _load_monotone(record, schema)
    require(not monotone or (is_compact and n_classes <= 2), "this tree can't be monotone")
    return Decision(
        float(smoothing),
        field(record, "keeps_majority", bool),
        _load_class_scales(record, n_classes),
        _load_costs(record, n_classes),
        float(row_weight),
        monotone,
        event,
        cutoff,
    )


def _load_monotone(record: dict[str, Any], schema: Schema) -> tuple[tuple[int, int], ...]:
    pairs = field(record, "monotone", list) if "monotone" in record else []
    for pair in pairs:
        require(
            isinstance(pair, list) and list(map(type, pair)) == [int, int],
            "a constraint is not a pair",
        )
        require(0 <= pair[0] < len(schema) and pair[1] in (-1, 1), "a constraint is out of range")
    return tuple(sorted(dict(pairs).items()))


def _load_class_scales(record: dict[str, Any], n_classes: int) -> tuple[float, ...] | None:
    if record.get("class_scales") is None:
        return None
    scales = load_array(record, "class_scales", np.float64)
    require(0 < len(scales) == n_classes, "the class scales don't match the classes")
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


def _load_sides(stored: dict[str, Any], *, is_compact: bool) -> Sides | None:
    if not is_compact:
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
    errors = load_array(stored, "cv_errors", np.float64) if "cv_errors" in stored else cv * np.nan
    require(len(errors) == len(cv) and not np.isinf(errors).any(), "the path's errors are unsound")
    return PathLosses(train, cv, errors)


def _check_shape(tree: Structure, schema: Schema) -> None:
    n, starts, inner = tree.n_nodes, tree.child_start.astype(np.int64), tree.feature >= 0
    require(0 < n == len(tree.threshold) == len(tree.branch) == len(starts) - 1, _UNEVEN)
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
