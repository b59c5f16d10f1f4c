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
        self.nodes = native.Draft(_arrays_of(tree))
        self._grafted_sides: list[Sides] = []
        self._donors: dict[int, int] = {}  # by node: the grafted root whose sides it has

    def make_leaves(self, nodes: Array | list[int]) -> None:
        self.nodes.make_leaves(np.ascontiguousarray(nodes, np.int64))

    def graft(self, leaves: Array, forest: TreeArrays) -> int:
        """Give each leaf the test and the subtree of the forest's root at its position.

        The forest's node k gets the number that is returned, plus k.
        """
        return self.nodes.graft(np.ascontiguousarray(leaves, np.int64), forest)

    def graft_tree(self, node: int, subtree: Tree) -> None:
        """The same for one tree, with its `sides`. Whatever was below the node goes."""
        self._donors[node] = self.graft(np.array([node]), _arrays_of(subtree))
        if subtree.sides is not None:
            self._grafted_sides.append(subtree.sides)

    def to_tree(self, *, least_weight: float = 0.0) -> tuple[Tree, Array]:
        """The tree without branches lighter than that, and the number here of each of its nodes."""
        arrays, numbers = self.nodes.flatten(least_weight)
        flat, old = TreeArrays(*arrays), self._tree
        sides, sources = old.sides, numbers
        if sides is not None and self._grafted_sides:
            sides = _joined([sides, *self._grafted_sides])
            sources = np.array([self._donors.get(node, node) for node in numbers.tolist()])
        sides = sides and _sides_of(sides, sources, is_test=flat.feature >= 0)
        return Tree(old.n_classes, *flat, sides, old._decision), numbers


def _arrays_of(tree: Tree) -> TreeArrays:
    return TreeArrays(*(getattr(tree, name) for name in ARRAY_TYPES))


def _joined(pieces: list[Sides]) -> Sides:
    sizes = np.concatenate([np.diff(piece.member_start) for piece in pieces])
    others = (np.concatenate(arrays) for arrays in list(zip(*pieces, strict=True))[1:])
    return Sides(np.append(0, np.cumsum(sizes)), *others)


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
