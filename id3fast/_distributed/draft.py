"""A tree that grows by grafting, and whose nodes keep their numbers meanwhile."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._tree import ARRAY_TYPES, Tree, ranges
from .._types import Array, Floats


class Nodes(NamedTuple):
    """As in `Tree`, but in any order that keeps siblings together."""

    feature: Array
    threshold: Floats
    first_child: Array
    n_children: Array
    branch: Array
    n_classes: Array  # its stretch of the two below
    class_index: Array
    class_weight: Floats


def leaves(branch: Array, n_classes: Array, class_index: Array, class_weight: Floats) -> Nodes:
    n = len(branch)
    tests = np.full(n, -1), np.full(n, np.nan), np.zeros(n, np.int64), np.zeros(n, np.int64)
    return Nodes(*tests, branch, n_classes, class_index, class_weight)


def nodes_of(arrays: Sequence[Array]) -> Nodes:
    """From the arrays of a `Tree` or a forest."""
    feature, threshold, child_start, branch, class_start, class_index, class_weight = arrays
    return Nodes(
        feature, threshold, child_start[:-1].astype(np.int64), np.diff(child_start), branch,
        np.diff(class_start), class_index, class_weight,
    )  # fmt: skip


class Draft:
    def __init__(self, class_weights: Floats) -> None:
        present = np.flatnonzero(class_weights)
        self.n_classes = len(class_weights)
        self.nodes = leaves(
            np.array([-1]), np.array([len(present)]), present, class_weights[present]
        )

    def __len__(self) -> int:
        return len(self.nodes.feature)

    def add(self, pieces: list[Nodes]) -> list[int]:
        """Add nodes that nothing leads to yet, and return the number of each piece's first."""
        starts = np.cumsum([len(self), *(len(one.feature) for one in pieces)])[:-1].tolist()
        moved = [
            one._replace(first_child=one.first_child + start)
            for one, start in zip(pieces, starts, strict=True)
        ]
        self.nodes = Nodes(*map(np.concatenate, zip(self.nodes, *moved, strict=True)))
        return list(starts)

    def split(
        self, nodes: Array, feature: Array, threshold: Floats, first_child: Array, n_children: Array
    ) -> None:
        for array, values in zip(
            self.nodes, (feature, threshold, first_child, n_children), strict=False
        ):
            array[nodes] = values

    def graft(self, forests: list[tuple[Array, Nodes]]) -> None:
        """Each forest's roots, which come first in it, take the place of those leaves."""
        for (places, _), start in zip(forests, self.add([f for _, f in forests]), strict=True):
            self.split(places, *(array[start : start + len(places)] for array in self.nodes[:4]))

    def to_tree(self) -> tuple[Tree, Array]:
        """The tree, and the number here of each of its nodes."""
        nodes, levels = self.nodes, [np.zeros(1, np.int64)]
        while len(last := levels[-1]):
            levels.append(ranges(nodes.first_child[last], nodes.n_children[last]))
        order = np.concatenate(levels)
        first_class = np.cumsum(nodes.n_classes) - nodes.n_classes
        entries = ranges(first_class[order], nodes.n_classes[order])
        arrays = (
            nodes.feature[order],
            nodes.threshold[order],
            np.cumsum(np.append(1, nodes.n_children[order])),
            nodes.branch[order],
            np.cumsum(np.append(0, nodes.n_classes[order])),
            nodes.class_index[entries],
            nodes.class_weight[entries],
        )
        return Tree(self.n_classes, *map(np.asarray, arrays, ARRAY_TYPES.values())), order
