"""Sending rows down a fitted tree, and pruning it on held-out rows."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from .._base.types import Array
from .._encoding.tables import EncodedTable
from .._model.leaves import level_ties
from .._predict.predictor import Blends, Predictor, Rows
from ..tree import Tree
from .costs import costs_of
from .decision import decide, decide_numbers
from .nodes import Node, Row, branch_of, flatten, rows_of, unflatten


class Classifier(Predictor):
    backend = "python"

    @cached_property
    def nodes(self) -> list[Node]:
        return unflatten(self.model.for_routing().tree, self.model.schema)

    @cached_property
    def numbers(self) -> dict[Node, int]:
        return {node: number for number, node in enumerate(self.nodes)}

    def _route(
        self, rows: Rows, use: Callable[[slice, Array, Blends], None], n_threads: int
    ) -> None:
        table = rows if isinstance(rows, EncodedTable) else rows.as_table()
        stops = np.array(self._stops(table), np.int64)
        blends = self._blends(
            lambda: np.flatnonzero(self.model.tree.feature.take(stops) >= 0),
            lambda wanted: level_ties(np.array(self._blend(table, wanted.tolist()))),
        )
        use(slice(0, len(table)), stops, blends)

    def _stops(self, table: EncodedTable) -> list[int]:
        stops = []
        for row in rows_of(table):
            node = self.nodes[0]
            while node.split is not None and branch_of(node.split, row) in node.children:
                node = node.children[branch_of(node.split, row)]
            stops.append(self.numbers[node])
        return stops

    def visits(self, root: Node, row: Row) -> Iterator[tuple[Node, float, bool]]:
        """Each node that a row reaches, with how much of it does, and whether it stops there."""
        pending = [(root, 1.0)]
        while pending:
            node, part = pending.pop()
            onward = []
            if node.split is not None:
                branch, children = branch_of(node.split, row), node.children.values()
                if branch is None and self.model.shares_missing:
                    total = sum(child.weight for child in children)
                    onward = [(child, part * child.weight / total) for child in children]
                elif branch in node.children:
                    onward = [(node.children[branch], part)]
            yield node, part, not onward
            pending.extend(onward)

    def _blend(self, table: EncodedTable, wanted: list[int]) -> list[list[float]]:
        results = []
        for row in rows_of(table, wanted):
            result = [0.0] * self.model.tree.n_classes
            for node, part, stops in self.visits(self.nodes[0], row):
                for label, weight in node.weights.items() if stops else ():
                    result[label] += part * weight / node.weight
            results.append(result)
        return results

    def pruned_on(
        self, table: EncodedTable, labels: list[int], weights: list[float], rounding: float
    ) -> tuple[Tree, Array]:
        """Make a leaf of each subtree that gets no more of these rows right than one.

        With costs, a row is worth its negated cost, and under log loss its negated loss. Sums
        within the share `rounding` are equal. Returns the tree, and its nodes' old numbers.
        """
        tree, schema = self.model.tree, self.model.schema
        nodes = unflatten(self.model.for_routing().tree, schema)
        decision, objective, n_classes = (
            tree._leaves.decision,
            self.model.objective,
            len(self.model.classes),
        )
        costs, loss = costs_of(decision, n_classes), None if n_classes else objective
        verdicts = (
            decide_numbers(nodes[0], decision, loss) if loss else decide(nodes[0], decision, costs)
        )
        right_as_leaf: dict[Node, float] = defaultdict(float)
        right: dict[Node, float] = defaultdict(float)
        for row, label, weight in zip(rows_of(table), labels, weights, strict=True):
            for node, part, stops in self.visits(nodes[0], row) if loss or label >= 0 else ():
                answer = verdicts[node].label
                if objective != "accuracy":
                    worth = -weight * verdicts[node].row_loss(label, objective)
                else:
                    worth = weight * part * (-costs.of[label][answer] if costs else answer == label)
                right_as_leaf[node] += worth
                right[node] += worth if stops else 0.0
        for node in reversed(nodes):
            right[node] += sum(right[child] for child in node.children.values())
            if right[node] <= right_as_leaf[node] + 1e-6 + rounding * abs(right_as_leaf[node]):
                node.make_leaf()
                right[node] = right_as_leaf[node]
        numbers = {node: number for number, node in enumerate(nodes)}
        binary = tree.sides is not None
        pruned = flatten(nodes[0], schema, n_classes, binary=binary, decision=decision, loss=loss)
        old = np.array([numbers[node] for node in nodes[0].breadth_first()])
        thresholds = np.where(pruned.feature >= 0, tree.threshold[old], np.nan)
        return pruned._with(threshold=thresholds), old
