"""Collapsing, and pessimistic pruning with subtree raising."""

import math
import struct

from .._model.options import MultiwayOptions
from .c45 import EPSILON, at_least, share_out
from .costs import Costs
from .nodes import Call, Example, Node, class_weights, run


def collapse(root: Node, costs: Costs | None) -> None:
    """Make a leaf of each subtree that has no fewer training errors than one, or no less cost."""
    nodes = root.breadth_first()
    as_leaf = {node: costs.as_leaf(node.weights) if costs else node.errors for node in nodes}
    leaf_errors: dict[Node, float] = {}
    for node in reversed(nodes):
        below = [leaf_errors[child] for child in node.children.values()]
        leaf_errors[node] = sum(below) if below else as_leaf[node]
    for node in nodes:
        if leaf_errors[node] >= as_leaf[node] - 1e-3:
            node.make_leaf()


def drop_weightless(root: Node) -> None:
    for node in root.breadth_first():
        node.children = {b: child for b, child in node.branches() if child.weight >= EPSILON}
        if not node.children:
            node.make_leaf()


class Pruner:
    def __init__(self, options: MultiwayOptions, costs: Costs | None) -> None:
        from statistics import NormalDist  # slow to import

        self.raising, self.costs = options.subtree_raising, costs
        # Weka holds the confidence in single precision.
        [self.confidence] = struct.unpack("f", struct.pack("f", options.confidence))
        self.z = NormalDist().inv_cdf(1 - min(self.confidence, 0.5))

    def prune(self, root: Node, examples: list[Example]) -> None:
        run(self._prune(root, examples if self.raising else []))

    def added_errors(self, n: float, errors: float) -> float:
        """How far the upper confidence limit of a leaf's errors is above those seen."""
        z = self.z
        if self.confidence > 0.5:
            return 0.0
        if errors == 0:
            return n * (1 - math.pow(self.confidence, 1 / n))
        if errors < 1:
            return (1 - errors) * self.added_errors(n, 0) + errors * self.added_errors(n, 1)
        if errors + 0.5 >= n:
            return max(n - errors, 0.0)
        f = (errors + 0.5) / n
        spread = z * math.sqrt(f * (1 - f) / n + z * z / (4 * n * n))
        return n * (f + z * z / (2 * n) + spread) / (1 + z * z / n) - errors

    def as_leaf(self, node: Node) -> float:
        if self.costs:
            return self._cost_as_leaf(node, self.costs)
        if node.weight < EPSILON:
            return 0.0
        return node.errors + self.added_errors(node.weight, node.errors)

    def _cost_as_leaf(self, node: Node, costs: Costs) -> float:
        """The cost seen, and that of the added errors."""
        label = costs.cheapest(node.weights)[0]
        errors = sum(weight for actual, weight in node.weights.items() if actual != label)
        added = self.added_errors(node.weight, errors) if node.weight >= EPSILON else 0.0
        return costs.as_leaf(node.weights) + added * costs.per_error(node.weights, label)

    def _prune(self, node: Node, examples: list[Example]) -> Call:
        """Prune a subtree, and return the estimate of its errors."""
        while node.split is not None:
            as_is, parts = 0.0, dict(share_out(examples, node.split))
            for branch, child in node.branches():
                as_is += yield self._prune(child, parts.pop(branch, []))
            heaviest, most = node, 0.0
            for _, child in node.branches():
                if at_least(child.weight, most):
                    heaviest, most = child, child.weight
            as_raised = (yield self._estimate(heaviest, examples)) if self.raising else math.inf
            if at_least(min(as_is, as_raised) + 0.1, self.as_leaf(node)):
                node.make_leaf()
            elif at_least(as_is + 0.1, as_raised):
                node.split, node.children = heaviest.split, heaviest.children
                yield self._recount(node, examples)
            else:
                return as_is
        return self.as_leaf(node)

    def _estimate(self, node: Node | None, examples: list[Example]) -> Call:
        """The estimate of a subtree, or of a branch that it lacks, if it had these rows."""
        if node is None or node.split is None:
            return self.as_leaf(Node(class_weights(examples)))
        estimate = 0.0
        for branch, part in share_out(examples, node.split):
            estimate += yield self._estimate(node.children.get(branch), part)
        return estimate

    def _recount(self, node: Node, examples: list[Example]) -> Call:
        node.weights = class_weights(examples)
        if node.split is not None:
            parts = dict(share_out(examples, node.split))
            for branch in {*parts, *node.children}:
                child = node.children.setdefault(branch, Node({}))
                yield self._recount(child, parts.get(branch, []))
