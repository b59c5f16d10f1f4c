"""The path of a grown binary tree: its best subtree of every size."""

import numpy as np

from ..._base.backend import native
from ..._base.types import CLASS_TIE, Array, Floats
from ..._model.decision import log_losses
from ..._model.draft import Draft
from ...tree import Tree


class Path:
    """Losses are sums over the rows: errors, with Brier's score to break ties, or log loss."""

    def __init__(self, tree: Tree, objective: str) -> None:
        self.tree, starts = tree, tree.class_start[:-1]
        self.tolerance = CLASS_TIE * tree.weight.item(0)
        if objective == "accuracy":  # Smoothing keeps each node's majority, so it needn't be run.
            losses = tree.weight - np.maximum.reduceat(tree.class_weight, starts)
        else:
            nodes = np.repeat(np.arange(tree.n_nodes), np.diff(tree.class_start))
            each = log_losses(tree)[nodes, tree.class_index]
            losses = np.add.reduceat(tree.class_weight * each, starts)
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
