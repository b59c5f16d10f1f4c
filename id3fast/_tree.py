"""The fitted tree, as flat read-only arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ._types import Array, Floats

CLASS_TIE = 1e-9  # probabilities this close are equal

ARRAY_TYPES = {
    "feature": np.int32,
    "threshold": np.float64,
    "child_start": np.int32,
    "branch": np.int32,
    "class_start": np.int64,
    "class_index": np.int32,
    "class_weight": np.float64,
}


def _frozen(array: Array) -> Array:
    # An array over a read-only buffer can't be made writable again, and kernels trust these.
    return np.frombuffer(array.data.toreadonly(), array.dtype)


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """Nodes are numbered breadth first from the root, 0, and siblings by branch.

    feature       the column that a node tests, or -1 at a leaf
    threshold     where a numeric column is cut; NaN elsewhere
    child_start   node i's children are the nodes from child_start[i] up to child_start[i + 1]
    branch        what leads to a node, or -1 for the root. Under a nominal test, a position
                  in the column's categories, or their number for missing. Under a numeric
                  test, 0 for at most the threshold, 1 for above it and 2 for missing
    class_start   node i's classes are those from class_start[i] up to class_start[i + 1] in:
    class_index   positions in `classes_`, ascending within a node
    class_weight  the training weight of that class at that node; always positive
    """

    n_classes: int
    feature: Array
    threshold: Floats
    child_start: Array
    branch: Array
    class_start: Array
    class_index: Array
    class_weight: Floats

    def __post_init__(self) -> None:
        for name in ARRAY_TYPES:
            object.__setattr__(self, name, _frozen(getattr(self, name)))

    def __reduce__(self) -> tuple[object, ...]:
        return Tree, (self.n_classes, *(getattr(self, name) for name in ARRAY_TYPES))

    def __repr__(self) -> str:
        return f"<Tree of {self.n_nodes} nodes, {self.n_leaves} leaves, depth {self.max_depth}>"

    @property
    def n_nodes(self) -> int:
        return len(self.feature)

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.feature < 0))

    @property
    def max_depth(self) -> int:
        return int(self.depth[-1])

    @cached_property
    def depth(self) -> Array:
        """The number of tests above each node."""
        level_start = [0]
        while level_start[-1] < self.n_nodes:
            level_start.append(int(self.child_start[level_start[-1]]))
        sizes = np.diff(level_start)
        return _frozen(np.repeat(np.arange(len(sizes), dtype=np.int32), sizes))

    @cached_property
    def parent(self) -> Array:
        """Each node's parent, or -1 for the root."""
        nodes = np.arange(-1, self.n_nodes, dtype=np.int32)
        return _frozen(np.repeat(nodes, np.diff(self.child_start, prepend=0)))

    @cached_property
    def weight(self) -> Floats:
        """The training weight at each node: its number of rows, if they had no weights."""
        return _frozen(np.add.reduceat(self.class_weight, self.class_start[:-1]))

    @cached_property
    def label(self) -> Array:
        """Each node's most probable class, as a position in `classes_`."""
        first, n_classes = self.class_start[:-1], np.diff(self.class_start)
        shares = self.class_weight / np.repeat(self.weight, n_classes)
        tied = shares >= np.repeat(np.maximum.reduceat(shares, first), n_classes) - CLASS_TIE
        candidates = np.where(tied, self.class_index, np.int32(self.n_classes))
        return _frozen(np.minimum.reduceat(candidates, first))

    @cached_property
    def errors(self) -> Floats:
        """The training weight at each node that is not of its label."""
        wrong = self.class_index != np.repeat(self.label, np.diff(self.class_start))
        return _frozen(np.add.reduceat(self.class_weight * wrong, self.class_start[:-1]))

    def children(self, node: int) -> range:
        return range(self.child_start[node], self.child_start[node + 1])

    def class_weights(self, nodes: "int | Array | list[int]") -> Floats:
        """The weight of every class at a node, or one such row for each of several nodes."""
        flat = np.arange(self.n_nodes)[nodes] if np.min(nodes, initial=0) < 0 else np.asarray(nodes)
        flat = flat.reshape(-1).astype(np.intp, copy=False)
        first = self.class_start[:-1][flat]
        sizes = self.class_start[1:][flat] - first
        entries = ranges(first, sizes)
        dense = np.zeros((len(flat), self.n_classes))
        dense[np.repeat(np.arange(len(flat)), sizes), self.class_index[entries]] = (
            self.class_weight[entries]
        )
        return dense.reshape((*np.shape(nodes), self.n_classes))


def ranges(starts: Array, sizes: Array) -> Array:
    """The ranges of those starts and sizes, end to end."""
    ends = np.cumsum(sizes)
    result: Array = np.repeat(starts - (ends - sizes), sizes) + np.arange(sizes.sum())
    return result


def importances(tree: Tree, n_columns: int) -> Floats:
    """Each column's share of the entropy that the tree's tests remove."""
    own = tree.class_weight * np.log2(tree.class_weight)
    info = tree.weight * np.log2(tree.weight) - np.add.reduceat(own, tree.class_start[:-1])
    removed = info - np.bincount(tree.parent[1:], info[1:], tree.n_nodes)
    gains = (tree.feature >= 0) & (removed > 1e-12 * tree.weight)
    totals = np.bincount(tree.feature[gains], removed[gains], n_columns).astype(np.float64)
    return totals / totals.sum() if totals.any() else totals
