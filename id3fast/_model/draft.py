"""The editable form of a tree, which pruning and grafting change and which then turns flat."""

import numpy as np

from .._base.backend import native
from .._base.types import Array
from ..tree import Sides, Tree
from .arrays import ARRAY_TYPES, TreeArrays, ranges


class Draft:
    """Nodes start with their numbers in the tree, and keep them through every edit."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.nodes = native.Draft(TreeArrays(*(getattr(tree, name) for name in ARRAY_TYPES)))

    def make_leaves(self, nodes: Array) -> None:
        self.nodes.make_leaves(np.ascontiguousarray(nodes, np.int64))

    def graft(self, leaves: Array, forest: TreeArrays) -> int:
        """Give each leaf the test and the subtree of the forest's root at its position.

        The forest's node k gets the number that is returned, plus k.
        """
        return self.nodes.graft(np.ascontiguousarray(leaves, np.int64), forest)

    def to_tree(self, *, least_weight: float = 0.0) -> tuple[Tree, Array]:
        """The tree without branches lighter than that, and the number here of each of its nodes."""
        arrays, numbers = self.nodes.flatten(least_weight)
        flat, old = TreeArrays(*arrays), self._tree
        sides = old.sides and _sides_of(old.sides, numbers, is_test=flat.feature >= 0)
        return Tree(old.n_classes, *flat, sides, old._decision), numbers


def _sides_of(sides: Sides, nodes: Array, *, is_test: Array) -> Sides:
    starts = sides.member_start[nodes]
    sizes = (sides.member_start[nodes + 1] - starts) * is_test
    return Sides(
        member_start=np.append(0, np.cumsum(sizes)),
        members=sides.members[ranges(starts, sizes)],
        rest=sides.rest[nodes] * is_test,
        missing=sides.missing[nodes] * is_test,
        saw_missing=sides.saw_missing[nodes] * is_test,
    )
