"""The loop that takes every row down the tree, a level at a time."""

from typing import NamedTuple

import numpy as np
from onnx import TensorProto, ValueInfoProto, helper

from ...tree import Tree
from ..forks import SHARED, Fork, branch_shares
from .graph import Graph, described

_KEYS_A_NODE = 1 << 32  # A branch is looked up by its node times this, plus its key.


class Parts(NamedTuple):
    """Vectors with an item for each part of a row. A row that isn't shared is one part."""

    row: str
    node: str
    weight: str


class Walk:
    """`cells` is the [column, row] matrix of numbers and codes, of the tested `columns`."""

    def __init__(
        self, graph: Graph, tree: Tree, forks: dict[int, Fork], columns: list[int], cells: str
    ) -> None:
        self.graph, self.tree, op = graph, tree, graph.op
        self.n_rows = op("Shape", cells, start=1)
        self._cells = op("Reshape", cells, [-1])
        places = {column: at for at, column in enumerate(columns)}
        # A leaf is a test that keeps every cell.
        tests = [forks.get(k) or Fork(columns[0], np.inf, {}, k, k) for k in range(tree.n_nodes)]
        self._place = graph.constant([places[one.column] for one in tests])
        self._threshold = graph.constant(np.array([one.threshold for one in tests], np.float64))
        self._other = graph.constant([one.other for one in tests])
        self._missing = graph.constant([one.missing for one in tests])
        self._branches = {-1: -1}  # The table can't be empty.
        for node, fork in forks.items():
            self._branches.update((node * _KEYS_A_NODE + k, to) for k, to in fork.by_key.items())

    def stops(self, *, blend: bool) -> Parts:
        """Where the parts stop. Without `blend`, a shared row waits at its test."""
        graph, op = self.graph, self.graph.op
        start = Parts(
            positions(graph, self.n_rows),
            graph.filled(self.n_rows, 0),
            graph.filled(self.n_rows, 1.0),
        )
        outer, graph.nodes = graph.nodes, []
        turn, goes_on, *state = (next(graph.names) for _ in range(5))
        parts = Parts(*state)
        onward = self.onward(parts)
        if blend:
            moved = self._share(parts, onward)
        else:
            onward = op("Where", op("Equal", onward, SHARED), parts.node, onward)
            moved = Parts(op("Identity", parts.row), onward, op("Identity", parts.weight))
        n_moving = op("ReduceSum", op("Abs", op("Sub", onward, parts.node)), keepdims=0)
        again = op("Greater", n_moving, 0)
        body = helper.make_graph(
            graph.nodes,
            "level",
            [described(turn, np.int64, []), described(goes_on, bool, []), *_described(parts)],
            [described(again, bool, []), *_described(moved)],
        )
        graph.nodes, ends = outer, Parts(*(next(graph.names) for _ in range(3)))
        limits = graph.constant(self.tree.max_depth), graph.constant(True)
        outer.append(helper.make_node("Loop", [*limits, *start], list(ends), body=body))
        return ends

    def onward(self, parts: Parts) -> str:
        """Each part's next node, as a `Fork` gives it."""
        op, node = self.graph.op, parts.node
        place = op("Add", op("Mul", op("Gather", self._place, node), self.n_rows), parts.row)
        cell, threshold = op("Gather", self._cells, place), op("Gather", self._threshold, node)
        is_missing = op("IsNaN", cell)
        side = op("Cast", op("Greater", cell, threshold), to=TensorProto.DOUBLE)
        is_code = op("And", op("IsNaN", threshold), op("Not", is_missing))
        key = op("Cast", op("Where", is_code, cell, side), to=TensorProto.INT64)
        keys, children = np.array(list(self._branches.items())).T
        child = self.graph.look_up(
            op("Add", op("Mul", node, _KEYS_A_NODE), key), keys, children, -1
        )
        known = op("Where", op("Less", child, 0), op("Gather", self._other, node), child)
        return op("Where", is_missing, op("Gather", self._missing, node), known)

    def _share(self, parts: Parts, onward: str) -> Parts:
        op, starts = self.graph.op, self.tree.child_start
        is_shared = op("Equal", onward, SHARED)
        first = op("Where", is_shared, op("Gather", starts, parts.node), onward)
        sizes = op("Where", is_shared, op("Gather", np.diff(starts), parts.node), 1)
        owner, node = ranges(self.graph, first, sizes)
        share = op("Gather", branch_shares(self.tree), node)
        factor = op("Where", op("Gather", is_shared, owner), share, 1.0)
        weight = op("Mul", op("Gather", parts.weight, owner), factor)
        return Parts(op("Gather", parts.row, owner), node, weight)


def positions(graph: Graph, shape: str) -> str:
    return graph.op("Range", 0, graph.op("Squeeze", shape), 1)


def ranges(graph: Graph, first: str, sizes: str) -> tuple[str, str]:
    """Lay ranges, none empty, end to end. Returns which range each item is of, and the item."""
    op = graph.op
    total, starts = op("ReduceSum", sizes), op("CumSum", sizes, 0, exclusive=1)
    ones = graph.filled(op("Shape", sizes), 1)
    marks = op("ScatterElements", graph.filled(total, 0), starts, ones)
    owner = op("Sub", op("CumSum", marks, 0), 1)
    return owner, op("Add", positions(graph, total), op("Gather", op("Sub", first, starts), owner))


def _described(parts: Parts) -> list[ValueInfoProto]:
    types = np.int64, np.int64, np.float64
    return [described(name, dtype, [None]) for name, dtype in zip(parts, types, strict=True)]
