"""Sending rows down a fitted tree, and pruning it on held-out rows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._base.types import Array
from .._encoding.tables import Table
from .._model.model import Model
from ..tree import Tree
from .costs import costs_of
from .decision import decide
from .nodes import Node, Row, flatten, rows_of, unflatten


class Classifier:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.nodes = unflatten(model.for_routing().tree, model.schema)
        self.numbers = {node: number for number, node in enumerate(self.nodes)}

    def stops(self, table: Table) -> list[int]:
        stops = []
        for row in rows_of(table):
            node = self.nodes[0]
            while node.test is not None and node.test.branch(row) in node.children:
                node = node.children[node.test.branch(row)]
            stops.append(self.numbers[node])
        return stops

    def visits(self, root: Node, row: Row) -> Iterator[tuple[Node, float, bool]]:
        """Each node that a row reaches, with how much of it does, and whether it stops there."""
        pending = [(root, 1.0)]
        while pending:
            node, part = pending.pop()
            onward = []
            if node.test is not None:
                branch, children = node.test.branch(row), node.children.values()
                if branch is None and self.model.shares_missing:
                    total = sum(child.weight for child in children)
                    onward = [(child, part * child.weight / total) for child in children]
                elif branch in node.children:
                    onward = [(node.children[branch], part)]
            yield node, part, not onward
            pending.extend(onward)

    def probabilities(self, table: Table, wanted: list[int]) -> list[list[float]]:
        results = []
        for row in rows_of(table, wanted):
            result = [0.0] * self.model.tree.n_classes
            for node, part, stops in self.visits(self.nodes[0], row):
                for label, weight in node.weights.items() if stops else ():
                    result[label] += part * weight / node.weight
            results.append(result)
        return results

    def pruned_on(
        self, table: Table, labels: list[int], weights: list[float], rounding: float
    ) -> tuple[Tree, Array]:
        """Make a leaf of each subtree that gets no more of these rows right than one.

        With costs, a row is worth its negated cost, and under log loss its negated loss. Sums
        within the share `rounding` are equal. Returns the tree, and its nodes' old numbers.
        """
        tree, schema = self.model.tree, self.model.schema
        nodes = unflatten(self.model.for_routing().tree, schema)
        costs = costs_of(tree._decision, tree.n_classes)
        verdicts = decide(nodes[0], tree._decision, costs)
        right_as_leaf: dict[Node, float] = defaultdict(float)
        right: dict[Node, float] = defaultdict(float)
        for row, label, weight in zip(rows_of(table), labels, weights, strict=True):
            for node, part, stops in self.visits(nodes[0], row) if label >= 0 else ():
                answer = verdicts[node].label
                if self.model.objective == "log_loss":
                    worth = -weight * verdicts[node].row_loss(label, "log_loss")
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
        pruned = flatten(
            nodes[0], schema, tree.n_classes, binary=tree.sides is not None, decision=tree._decision
        )
        old = np.array([numbers[node] for node in nodes[0].breadth_first()])
        thresholds = np.where(pruned.feature >= 0, tree.threshold[old], np.nan)
        return replace(pruned, threshold=thresholds), old
