# Joining the splits of all batches into the arrays of a tree; see _tree.py.

cimport cython
from libc.math cimport NAN
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libcpp.vector cimport vector

import numpy as np


@cython.final
cdef class TreeWriter:
    """Takes nodes in breadth-first order. Each starts as a leaf."""

    cdef readonly tuple arrays
    cdef int32_t[::1] feature, child_start, branch, class_index
    cdef double[::1] threshold, class_weight
    cdef int64_t[::1] class_start
    cdef Py_ssize_t n_nodes, n_weights

    def __init__(self, int64_t n_nodes, int64_t n_weights):
        if n_nodes >= INT32_MAX:
            raise ValueError(
                f"the tree would have {n_nodes:,} nodes; the limit is {INT32_MAX - 1:,}")
        self.arrays = (
            np.empty(n_nodes, np.int32), np.empty(n_nodes), np.empty(n_nodes + 1, np.int32),
            np.empty(n_nodes, np.int32), np.empty(n_nodes + 1, np.int64),
            np.empty(n_weights, np.int32), np.empty(n_weights),
        )
        (self.feature, self.threshold, self.child_start, self.branch,
         self.class_start, self.class_index, self.class_weight) = self.arrays
        self.class_start[0] = 0

    cdef inline void add(self, int32_t branch, int32_t n_weights) noexcept nogil:
        cdef Py_ssize_t node = self.n_nodes
        self.feature[node], self.threshold[node], self.branch[node] = -1, NAN, branch
        self.child_start[node + 1] = 0
        self.class_start[node + 1] = self.class_start[node] + n_weights
        self.n_nodes += 1

    cdef void add_weights(self, const Run* runs, Py_ssize_t n) noexcept nogil:
        cdef Py_ssize_t r
        for r in range(n):
            self.class_index[self.n_weights + r] = runs[r].label
            self.class_weight[self.n_weights + r] = runs[r].weight
        self.n_weights += n

    cdef inline void split(self, Py_ssize_t node, int32_t column,
                           int32_t n_children) noexcept nogil:
        self.feature[node], self.child_start[node + 1] = column, n_children

    cdef void finish(self, int32_t n_roots) noexcept nogil:
        cdef Py_ssize_t node
        self.child_start[0] = n_roots
        for node in range(self.n_nodes):
            self.child_start[node + 1] += self.child_start[node]


def roots_of(Batch batch not None):
    """The nodes of a first batch, as the children of nothing."""
    cdef Splits above = Splits()
    cdef Node node
    above.run_list = batch.run_list
    for node in batch.nodes:
        above.children.push_back(Child(-1, node.n_runs, node.size, True, node.weight))
    return above


def assemble(list pieces):
    """Return the tree's arrays, and rows of (node, row below, row above) for its cuts.

    The pieces are `roots_of`, then every search's result by depth and from left to
    right. Their splits are thus those of their open children, in the same order.
    """
    cdef Splits piece
    cdef int64_t n_nodes = 0, n_weights = 0
    cdef vector[int32_t] open_nodes, cuts
    cdef size_t n_open = 0, n_split = 0
    cdef Split split
    cdef Child child
    for piece in pieces:
        n_nodes += piece.children.size()
        n_weights += piece.run_list.items.size()
    cdef TreeWriter writer = TreeWriter(n_nodes, n_weights)
    for piece in pieces:
        for split in piece.splits:
            writer.split(open_nodes[n_split], split.column, split.n_children)
            if split.cut:
                cuts.push_back(open_nodes[n_split])
                cuts.push_back(split.row_below)
                cuts.push_back(split.row_above)
            n_split += 1
        room(open_nodes, n_open + piece.children.size())
        for child in piece.children:
            open_nodes[n_open] = writer.n_nodes
            n_open += child.open
            writer.add(child.branch, child.n_runs)
        writer.add_weights(piece.run_list.items.data(), piece.run_list.items.size())
    writer.finish((<Splits>pieces[0]).children.size())
    return writer.arrays, to_array(cuts.data(), cuts.size(), np.int32).reshape(-1, 3)
