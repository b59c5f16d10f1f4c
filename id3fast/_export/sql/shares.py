"""What the nodes hold of each class, without a table of nodes x classes."""

import numpy as np

from ..._base.types import Floats
from ...tree import Tree
from ..forks import class_fractions


class Shares:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        # For each of the tree's class weights: its node, and its share there
        self._nodes = np.repeat(np.arange(tree.n_nodes), np.diff(tree.class_start))
        self._shares = class_fractions(tree)

    def of_class(self, label: int) -> Floats:
        """By node."""
        return self.weighted(np.arange(self._tree.n_classes) == label)

    def weighted(self, by_class: Floats) -> Floats:
        """By node: the mean of a number that each class has."""
        terms = self._shares * by_class[self._tree.class_index]
        return np.bincount(self._nodes, terms).astype(np.float64, copy=False)
