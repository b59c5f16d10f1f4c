"""The editable form of a tree, which pruning and grafting change and which then turns flat."""

import numpy as np

from .._base.backend import native
from .._base.types import Array
from ..tree import Tree
from .arrays import ARRAY_TYPES, TreeArrays


class Draft:
    """Nodes start with their numbers in the tree, and keep them through every edit."""

    def __init__(self, tree: Tree) -> None:
        self._n_classes = tree.n_classes
        self.nodes = native.Draft(TreeArrays(*(getattr(tree, name) for name in ARRAY_TYPES)))

    def graft(self, leaves: Array, forest: TreeArrays) -> int:
        """Give each leaf the test and the subtree of the forest's root at its position.

        The forest's node k gets the number that is returned, plus k.
        """
        return self.nodes.graft(np.ascontiguousarray(leaves, np.int64), forest)

    def to_tree(self, *, least_weight: float = 0.0) -> tuple[Tree, Array]:
        """The tree without branches lighter than that, and the number here of each of its nodes."""
        arrays, numbers = self.nodes.flatten(least_weight)
        return Tree(self._n_classes, *arrays), numbers
