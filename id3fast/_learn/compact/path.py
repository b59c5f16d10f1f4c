"""The path of a grown binary tree: its best subtree of every size."""

import numpy as np

from ..._base.backend import native
from ..._base.types import CLASS_TIE, Array, Floats
from ..._model.decision import log_losses
from ..._model.draft import Draft
from ...tree import Tree


def row_losses(tree: Tree, objective: str) -> Floats:
    """[node, class]: the loss of a row of that class that stops there."""
    if objective != "accuracy":
        return log_losses(tree)
    if (costs := tree._decision.costs_in_units(tree.n_classes)) is not None:
        return costs.T.take(tree.label, axis=0)
    wrong: Floats = (np.arange(tree.n_classes) != tree.label[:, None]).astype(np.float64)
    return wrong


class Path:
    """Losses are sums over the rows: errors or costs, or else log loss. Brier's score breaks ties.

    Costs are counted in `Decision.cost_unit`s; `unit` turns losses back.

    Every subtree that is large enough has the `kept` tests, which must include all above them.
    The loss of a smaller one means nothing.
    """

    def __init__(self, tree: Tree, objective: str, kept: Array | None = None) -> None:
        self.tree, starts, decision = tree, tree.class_start[:-1], tree._decision
        self.tolerance = CLASS_TIE * tree.weight.item(0)
        self.unit = decision.cost_unit(tree.n_classes) if objective == "accuracy" else 1.0
        by_majority = decision.costs is None and (decision.keeps_majority or not decision.smoothing)
        if objective == "accuracy" and by_majority:  # Then the smoothing needn't be run.
            losses = tree.weight - np.maximum.reduceat(tree.class_weight, starts)
        else:
            nodes = np.repeat(np.arange(tree.n_nodes), np.diff(tree.class_start))
            each = row_losses(tree, objective)[nodes, tree.class_index]
            losses = np.add.reduceat(tree.class_weight * each, starts)
        if kept is not None:  # No subtree that has those tests loses as much as this.
            losses[kept] = losses.sum() + tree.weight[0]
        brier = tree.weight - np.add.reduceat(tree.class_weight**2, starts) / tree.weight
        self._kernel = native.Path(
            tree.child_start, losses=losses, tie_breaks=brier, tolerance=self.tolerance
        )
        self.losses: Floats = self._kernel.losses()  # by the number of leaves, from 1

    def leaves(self, n_leaves: int) -> Array:
        return self._kernel.leaves(n_leaves)

    def n_left(self, n_leaves: int) -> int:
        """How many of those leaves are under the root's first child."""
        return self._kernel.n_left(n_leaves)

    def subtree(self, n_leaves: int) -> Tree:
        draft = Draft(self.tree)
        draft.make_leaves(self.leaves(n_leaves))
        return draft.to_tree()[0]

    def size_within(self, max_leaves: int) -> int:
        """The fewest leaves that have the least loss."""
        losses = self.losses[:max_leaves]
        return int(np.argmax(losses <= losses.min() + self.tolerance)) + 1

    def sizes_at(self, prices: Floats) -> Array:
        """For each price of a leaf, the fewest leaves that have the least loss plus price."""
        costs = self.losses + prices[:, None] * np.arange(len(self.losses))
        sizes: Array = (costs <= costs.min(axis=1, keepdims=True) + self.tolerance).argmax(axis=1)
        return sizes + 1
