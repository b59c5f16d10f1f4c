"""From where the parts of rows stop to probabilities and classes, as `_model/leaves.py` does."""

import numpy as np
from onnx import TensorProto

from ..._base.types import CLASS_TIE
from ...tree import Tree
from ..forks import class_fractions
from .graph import Graph
from .walk import Parts, ranges


def probabilities(graph: Graph, tree: Tree, ends: Parts, n_rows: str) -> str:
    op = graph.op
    if tree._leaves.decision.adjusts_shares:  # Then no row is shared.
        graph.check_room(8 * tree.n_nodes * tree.n_classes)
        return op("Gather", tree._classes.probabilities(np.arange(tree.n_nodes)), ends.node)
    # A node lists only the classes that it has, so the size doesn't grow as nodes times classes.
    first = op("Gather", tree.class_start, ends.node)
    owner, entry = ranges(graph, first, op("Gather", np.diff(tree.class_start), ends.node))
    row_start = op("Mul", op("Gather", ends.row, owner), tree.n_classes)
    place = op("Add", row_start, op("Gather", tree.class_index, entry))
    part = op("Mul", op("Gather", ends.weight, owner), op("Gather", class_fractions(tree), entry))
    zeros = graph.filled(op("Mul", n_rows, tree.n_classes), 0.0)
    sums = op("ScatterElements", zeros, place, part, reduction="add")
    shape = op("Concat", n_rows, [tree.n_classes], axis=0)
    return _level_ties(graph, op("Reshape", sums, shape, allowzero=1))


def _level_ties(graph: Graph, shares: str) -> str:
    op = graph.op
    best = op("ReduceMax", shares, [1])
    tied = op("GreaterOrEqual", shares, op("Sub", best, CLASS_TIE))
    shortfall = op("ReduceSum", op("Where", tied, op("Sub", best, shares), 0.0), [1])
    n_tied = op("ReduceSum", op("Cast", tied, to=TensorProto.DOUBLE), [1])
    return op("Where", tied, op("Sub", best, op("Div", shortfall, n_tied)), shares)


def choose_labels(graph: Graph, tree: Tree, shares: str) -> str:
    op, merits = graph.op, shares
    if tree._leaves.decision.costs is not None:
        costs = tree._leaves.decision.cost_matrix(tree.n_classes)
        expected = op("MatMul", shares, costs / costs.max())
        most = op("Add", op("ReduceMin", expected, [1]), CLASS_TIE)
        merits = op("Cast", op("LessOrEqual", expected, most), to=TensorProto.DOUBLE)
    return op("ArgMax", merits, axis=1, keepdims=0)
