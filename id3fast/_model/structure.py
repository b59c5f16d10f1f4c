"""A tree's nodes and splits. What the nodes answer is in `leaves.py`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from .._base.types import Array, Floats

# The branches of a numeric column under ID3 and C4.5
BELOW, ABOVE, ABSENT = 0, 1, 2

NODE_TYPES = {
    "feature": np.int32,
    "threshold": np.float64,
    "child_start": np.int32,
    "branch": np.int32,
}
SIDE_TYPES = {
    "member_start": np.int64,
    "members": np.int32,
    "rest": np.int8,
    "missing": np.int8,
    "saw_missing": np.int8,
}


class Split(NamedTuple):
    """How one node divides its rows. `Sides` describes the last four fields.

    Split(3)                            a branch for each category of column 3
    Split(3, 2.5)                       at most 2.5, above it, and missing
    Split(3, 2.5, (), missing=1)        two sides: at most 2.5, and above it or missing
    Split(3, None, (0, 4), rest=1)      two sides: codes 0 and 4 or missing, and all others
    """

    column: int
    threshold: float | None = None
    group: tuple[int, ...] | None = None  # None unless the split is binary
    rest: int = 0
    missing: int = 0
    saw_missing: bool = False


NO_SPLIT = Split(-1)


class Sides(NamedTuple):
    """Where the binary tests of a compact tree send each cell: its `tree_.sides`.

    Side 0 is a node's first child, and side 1 its second. A number goes to side 0 if it is at
    most the threshold. Items at a leaf are 0.

    Attributes
    ----------
    member_start : ndarray of int64, shape (n_nodes + 1,)
        Node i's group is ``members[member_start[i]:member_start[i + 1]]``.
    members : ndarray of int32, shape (n_members,)
        Positions in the tested column's `categories_`, ascending within a group.
    rest : ndarray of int8, shape (n_nodes,)
        The side for every value that is not in the group, unseen ones too. In a learned test it
        is the heavier side. The group takes the other.
    missing : ndarray of int8, shape (n_nodes,)
        The side for a missing cell.
    saw_missing : ndarray of int8, shape (n_nodes,)
        1 if that side was learned from missing cells, and 0 if it is just the heavier one.
    """

    member_start: Array
    members: Array
    rest: Array
    missing: Array
    saw_missing: Array


@dataclass(frozen=True, eq=False, repr=False)
class Structure:
    """`id3fast.tree.Tree` describes the arrays. In a forest the roots come first."""

    feature: Array
    threshold: Floats
    child_start: Array
    branch: Array
    sides: Sides | None = None

    def __post_init__(self) -> None:
        own = vars(self)
        own.update({name: frozen(own[name], dtype) for name, dtype in NODE_TYPES.items()})
        if self.sides is not None:
            own["sides"] = Sides(*map(frozen, self.sides, SIDE_TYPES.values()))

    @property
    def n_nodes(self) -> int:
        """int: the number of splits and leaves."""
        return len(self.feature)

    @property
    def n_leaves(self) -> int:
        """int: the number of leaves."""
        return int(np.count_nonzero(self.feature < 0))

    @property
    def max_depth(self) -> int:
        """int: the most splits on any path."""
        return int(self.depth[-1])

    @cached_property
    def depth(self) -> Array:
        """ndarray of int32, shape (n_nodes,): the number of splits above each node."""
        sizes = [nodes.stop - nodes.start for nodes in by_depth(self)]
        return frozen(np.repeat(np.arange(len(sizes), dtype=np.int32), sizes))

    @cached_property
    def parent(self) -> Array:
        """ndarray of int32, shape (n_nodes,): each node's parent, or -1 for the root."""
        nodes = np.arange(-1, self.n_nodes, dtype=np.int32)
        return frozen(np.repeat(nodes, np.diff(self.child_start, prepend=0)))

    def children(self, node: int) -> range:
        """The children of a node.

        Parameters
        ----------
        node : int

        Returns
        -------
        range
            Empty for a leaf.
        """
        if node < 0:
            node = range(self.n_nodes)[node]
        return range(self.child_start[node], self.child_start[node + 1])


def by_depth(tree: Structure) -> list[slice]:
    """The nodes of each depth, from the root's."""
    found = [slice(0, 1)]
    while (start := found[-1].stop) < tree.n_nodes:
        found.append(slice(start, tree.child_start.item(start)))
    return found


def split_at(tree: Structure, node: int) -> Split:
    """That of a node that is no leaf."""
    column, number = tree.feature.item(node), tree.threshold.item(node)
    threshold = None if math.isnan(number) else number
    if tree.sides is None:
        return Split(column, threshold)
    starts, members, rest, missing, saw_missing = tree.sides
    group = tuple(members[starts[node] : starts[node + 1]].tolist())
    return Split(
        column, threshold, group, rest.item(node), missing.item(node), bool(saw_missing[node])
    )


def structure_of(splits: Sequence[Split], branches: Sequence[Sequence[int]] | None) -> Structure:
    """From each node's split, breadth first, and its branches; None for a binary tree."""
    columns, thresholds, groups, *flags = zip(*splits, strict=True)
    sides = None
    if branches is None:
        branches = [(0, 1) if column >= 0 else () for column in columns]
        starts = [0, *accumulate(len(group or ()) for group in groups)]
        members = [code for group in groups for code in group or ()]
        sides = Sides(*map(np.array, (starts, members, *flags)))
    return Structure(
        np.array(columns),
        np.array(thresholds, np.float64),
        np.array(list(accumulate(map(len, branches), initial=1))),
        np.array([-1, *(branch for own in branches for branch in own)]),
        sides,
    )


def frozen(array: Array, dtype: type | None = None) -> Array:
    # An array over a read-only buffer can't be made writable again, and kernels trust these.
    array = np.ascontiguousarray(array, dtype)
    return np.frombuffer(array.data.toreadonly(), array.dtype)


def ranges(starts: Array, sizes: Array) -> Array:
    """The ranges of those starts and sizes, end to end."""
    ends = np.cumsum(sizes)
    result: Array = np.repeat(starts - (ends - sizes), sizes) + np.arange(sizes.sum())
    return result


def starts_of(sizes: Array) -> Array:
    """[0, 2, 2, 5] for [2, 0, 3]"""
    return np.append(0, np.cumsum(sizes))
