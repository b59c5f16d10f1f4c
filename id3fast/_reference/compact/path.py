"""Exact pruning: a grown tree's best subtree of every size."""

from collections.abc import Collection
from typing import NamedTuple

from ..._model.leaves import Decision
from ..._model.number_leaves import LOSSES
from ..costs import Costs
from ..decision import decide, decide_numbers
from ..nodes import Node
from ..numbers import deviance

LOSS_TIE = 1e-9  # of the root's weight


class Choice(NamedTuple):
    """The best subtree under a node with some number of leaves."""

    loss: float
    brier: float  # which breaks ties
    n_left: int  # its leaves under the first child


class Path:
    def __init__(
        self,
        root: Node,
        objective: str,
        decision: Decision,
        costs: Costs | None,
        kept: Collection[Node] = (),
    ) -> None:
        """Only subtrees in which the `kept` nodes have their splits count."""
        self.root, self.objective, self.tolerance = root, objective, LOSS_TIE * root.weight
        if objective in LOSSES:
            self.tolerance = 1e-13 * root.weight
            self.verdicts = decide_numbers(root, decision, objective)
        else:
            self.verdicts = decide(root, decision, costs)
        self.unit = costs.unit if costs and objective == "accuracy" else self.verdicts[root].unit
        self.choices: dict[Node, dict[int, Choice]] = {}  # by the number of leaves
        for node in reversed(root.breadth_first()):
            self.choices[node] = self._choose(node)
            if node in kept:
                del self.choices[node][1]
        self.losses = {size: choice.loss for size, choice in self.choices[root].items()}

    def _choose(self, node: Node) -> dict[int, Choice]:
        total, verdict = node.weight, self.verdicts[node]
        if self.objective in LOSSES:
            mean, mean_loss = node.summary(self.objective)
            each = mean_loss + deviance(mean, verdict.value, self.objective)
            best = {1: Choice(total * (each / verdict.unit), 0.0, 0)}
        else:
            brier = sum(weight * (1 - weight / total) for weight in node.weights.values())
            best = {1: Choice(verdict.loss(node.weights, self.objective), brier, 0)}
        for n_left, left in self.choices[node.children[0]].items() if node.split else ():
            for n_right, right in self.choices[node.children[1]].items():
                both = Choice(left.loss + right.loss, left.brier + right.brier, n_left)
                if (size := n_left + n_right) not in best or self._beats(both, best[size]):
                    best[size] = both
        return best

    def _beats(self, new: Choice, old: Choice) -> bool:
        if abs(new.loss - old.loss) > self.tolerance:
            return new.loss < old.loss
        return new.brier < old.brier - self.tolerance

    def size_within(self, max_leaves: int) -> int:
        return self.fewest({n: loss for n, loss in self.losses.items() if n <= max_leaves})

    def size_at(self, leaf_cost: float) -> int:
        """Where each leaf after the first costs that much."""
        return self.fewest({n: loss + leaf_cost * (n - 1) for n, loss in self.losses.items()})

    def fewest(self, costs: dict[int, float]) -> int:
        least = min(costs.values())
        return min(size for size, cost in costs.items() if cost <= least + self.tolerance)

    def sizes(self, n_leaves: int) -> dict[Node, int]:
        """The nodes of the best subtree of that size, each with the leaves that it has there."""
        pending = [(self.root, n_leaves)]
        for node, size in pending:
            if size > 1:
                n_left = self.choices[node][size].n_left
                pending += [(node.children[0], n_left), (node.children[1], size - n_left)]
        return dict(pending)

    def subtree(self, n_leaves: int) -> Node:
        sizes = self.sizes(n_leaves)
        copies = {node: Node(node.weights) for node in sizes}
        for node, copy in copies.items():
            if sizes[node] > 1:
                copy.split = node.split
                copy.children = {side: copies[child] for side, child in node.children.items()}
        return copies[self.root]
