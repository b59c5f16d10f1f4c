# Exact pruning of a binary tree: its subtree of least loss for every number of leaves.

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libcpp.pair cimport pair
from libcpp.vector cimport vector

import numpy as np


cdef struct Choice:
    # The best subtree under a node with some number of leaves
    double loss
    double tie_break
    int32_t n_left  # its leaves under the first child


@cython.final
cdef class Path:
    """Takes each node's loss as a leaf. Where sums are within `tolerance`, `tie_breaks` decide."""

    cdef vector[int32_t] child_start
    cdef vector[vector[Choice]] choices  # [node][leaves - 1]

    def __init__(self, const int32_t[::1] child_start, *, const double[::1] losses,
                 const double[::1] tie_breaks, double tolerance):
        cdef Py_ssize_t n_nodes = losses.shape[0], node, first
        cdef StopCheck stop_check = StopCheck()
        if not child_start.shape[0] - 1 == tie_breaks.shape[0] == n_nodes > 0:
            raise ValueError("the shapes do not match")
        self.child_start.assign(&child_start[0], &child_start[0] + n_nodes + 1)
        self.choices.resize(n_nodes)
        with nogil:
            for node in range(n_nodes - 1, -1, -1):
                first = child_start[node]
                self.choices[node].push_back(Choice(losses[node], tie_breaks[node], 0))
                if child_start[node + 1] == first:
                    continue
                if not node < first == child_start[node + 1] - 2 < n_nodes - 1:
                    raise ValueError("the tree is not binary")
                combine(self.choices[first], self.choices[first + 1], tolerance, self.choices[node])
                stop_check.after(self.choices[first].size() * self.choices[first + 1].size())

    def losses(self):
        """By the number of leaves, from 1."""
        cdef Choice choice
        cdef vector[double] losses
        for choice in self.choices[0]:
            losses.push_back(choice.loss)
        return to_array(losses.data(), losses.size(), np.float64)

    def n_left(self, size_t n_leaves):
        return self.choices[0].at(n_leaves - 1).n_left

    def leaves(self, Py_ssize_t n_leaves):
        """The nodes that are the leaves of the best subtree of that size."""
        cdef vector[pair[int32_t, int32_t]] pending
        cdef vector[int32_t] leaves
        cdef int32_t node, size, n_left
        if not 1 <= n_leaves <= <Py_ssize_t>self.choices[0].size():
            raise ValueError("the size is out of range")
        pending.push_back(pair[int32_t, int32_t](0, n_leaves))
        while not pending.empty():
            node, size = pending.back().first, pending.back().second
            pending.pop_back()
            if size == 1:
                leaves.push_back(node)
                continue
            n_left = self.choices[node][size - 1].n_left
            pending.push_back(pair[int32_t, int32_t](self.child_start[node], n_left))
            pending.push_back(pair[int32_t, int32_t](self.child_start[node] + 1, size - n_left))
        return to_array(leaves.data(), leaves.size(), np.int32)


cdef int combine(const vector[Choice]& left, const vector[Choice]& right, double tolerance,
                 vector[Choice]& out) except -1 nogil:
    """Among equals, the one with the fewest leaves on the left stays."""
    cdef Py_ssize_t n_left = left.size(), n_right = right.size(), total, i
    cdef double loss, tie_break
    cdef Choice best
    out.reserve(n_left + n_right)
    for total in range(n_left + n_right - 1):
        best = Choice(INFINITY, 0, 0)
        for i in range(max(total - n_right + 1, 0), min(total + 1, n_left)):
            loss = left[i].loss + right[total - i].loss
            if loss > best.loss + tolerance:
                continue
            tie_break = left[i].tie_break + right[total - i].tie_break
            if best.n_left == 0 or loss < best.loss - tolerance or (
                    tie_break < best.tie_break - tolerance):
                best = Choice(loss, tie_break, i + 1)
        out.push_back(best)
    return 0
