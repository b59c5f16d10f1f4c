"""Edits a tree of any kind: cuts subtrees off, and grafts others on."""

from collections.abc import Sequence

import numpy as np

from .._base.types import Array
from ..tree import Tree
from .structure import Sides, Structure, ranges, starts_of


class Draft:
    """Nodes start with their numbers in the tree, and keep them through every edit."""

    def __init__(self, tree: Tree) -> None:
        self._pieces, self._n_nodes = [tree], tree.n_nodes
        # Some nodes, and those whose splits and children they now have; -1 for none
        self._edits: list[tuple[Array | Sequence[int], Array | int]] = []

    def make_leaves(self, nodes: Array | Sequence[int]) -> None:
        self._edits.append((nodes, -1))

    def graft(self, nodes: Array | Sequence[int], forest: Tree) -> int:
        """Give each node the split and the subtree of the forest's root at its position.

        The forest's node k gets the number that is returned, plus k.
        """
        first, self._n_nodes = self._n_nodes, self._n_nodes + forest.n_nodes
        self._pieces.append(forest)
        self._edits.append((nodes, first + np.arange(len(nodes))))
        return first

    def to_tree(self) -> tuple[Tree, Array]:
        """The tree, and the number here of each of its nodes."""
        pieces, donors = self._pieces, np.arange(self._n_nodes)
        for nodes, others in self._edits:
            donors[np.asarray(nodes, np.intp)] = others

        def joined(arrays: list[Array], of_leaf: float) -> Array:
            """The last item stands for a donor of -1."""
            return np.concatenate([*arrays, [of_leaf]])

        offsets = starts_of(np.array([one.n_nodes for one in pieces]))
        firsts = [one.child_start[:-1] + offsets[k] for k, one in enumerate(pieces)]
        first_child = joined(firsts, 0)[donors]
        n_children = joined([np.diff(one.child_start) for one in pieces], 0)[donors]
        depths = [np.zeros(1, np.intp)]
        while len(parents := depths[-1]):
            depths.append(ranges(first_child[parents], n_children[parents]))
        numbers = np.concatenate(depths)
        sources, sides = donors[numbers], None
        if all_sides := [one.sides for one in pieces if one.sides is not None]:
            starts, members, *flags = map(list, zip(*all_sides, strict=True))
            sizes = joined(list(map(np.diff, starts)), 0)
            sides = Sides(
                starts_of(sizes[sources]),
                np.concatenate(members)[ranges(starts_of(sizes[:-1])[sources], sizes[sources])],
                *(joined(one, 0)[sources] for one in flags),
            )
        structure = Structure(
            joined([one.feature for one in pieces], -1)[sources],
            joined([one.threshold for one in pieces], np.nan)[sources],
            1 + starts_of(n_children[numbers]),
            np.concatenate([one.branch for one in pieces])[numbers],
            sides,
        )
        leaves = pieces[0]._leaves.joined([one._leaves for one in pieces[1:]])
        return Tree._of(leaves.take(numbers, structure)), numbers


def with_leaves_at(tree: Tree, nodes: Array | Sequence[int]) -> tuple[Tree, Array]:
    draft = Draft(tree)
    draft.make_leaves(nodes)
    return draft.to_tree()
