# Sending encoded rows down a fitted tree.

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libcpp.pair cimport pair
from libcpp.vector cimport vector

import numpy as np


cdef struct Jump:
    # An inner node's test. A branch's slot holds the next inner node's jump, or the
    # complement of the node where the row stops. Slot `span` is for all later branches.
    int32_t source
    int32_t span  # -1: a cut, with three slots; 0: too sparse for slots
    int64_t first_slot


ctypedef pair[int32_t, double] Visit  # a node, and the part of a row that reaches it


@cython.final
cdef class Router:
    """A checked tree, ready to route. It changes nothing, so threads can share it."""

    cdef const int32_t[::1] feature, child_start, branch, class_index, label
    cdef const double[::1] threshold, class_weight, weight
    cdef const int64_t[::1] class_start
    cdef vector[int32_t] n_categories
    cdef bint shares_missing
    cdef bint only_slots  # whether every jump's span is positive
    cdef vector[Jump] jumps
    cdef vector[int32_t] slots
    cdef vector[int32_t] node_of_jump, slot_of_node
    cdef vector[double] jump_threshold

    def __init__(self, tree, *, thresholds, list n_categories, bint shares_missing):
        self.feature, self.threshold = tree.feature, thresholds
        self.child_start, self.branch = tree.child_start, tree.branch
        self.class_start, self.class_index = tree.class_start, tree.class_index
        self.class_weight, self.weight, self.label = tree.class_weight, tree.weight, tree.label
        self.n_categories, self.shares_missing = n_categories, shares_missing
        self.make_jumps()

    cdef int make_jumps(self) except -1:
        cdef EncodedRows empty = EncodedRows(
            np.empty((0, sum([n >= 0 for n in self.n_categories])), np.uint8),
            np.empty((0, sum([n < 0 for n in self.n_categories]))), self.n_categories)
        cdef int32_t node, child, first, stop, n_slots
        cdef Jump jump
        self.only_slots = True
        for node in range(self.feature.shape[0]):
            self.slot_of_node.push_back(
                ~node if self.feature[node] < 0 else <int32_t>self.node_of_jump.size())
            if self.feature[node] >= 0:
                self.node_of_jump.push_back(node)
        for node in self.node_of_jump:
            first, stop = self.child_start[node], self.child_start[node + 1]
            jump = Jump(empty.source[self.feature[node]], self.branch[stop - 1] + 1,
                        self.slots.size())
            n_slots = jump.span + 1
            if self.n_categories[self.feature[node]] < 0:
                jump.span, n_slots = -1, ABSENT + 1
            elif jump.span > 8 * <int64_t>(stop - first):
                jump.span = n_slots = 0
            self.slots.resize(self.slots.size() + n_slots, ~node)
            if n_slots:
                for child in range(first, stop):
                    self.slots[jump.first_slot + self.branch[child]] = self.slot_of_node[child]
            self.only_slots &= jump.span > 0
            self.jumps.push_back(jump)
            self.jump_threshold.push_back(self.threshold[node])
        return 0

    cdef inline int32_t child(self, int32_t node, int32_t branch) noexcept nogil:
        """The child of an inner node on that branch, or -1."""
        cdef int32_t first = self.child_start[node], n = self.child_start[node + 1] - first, half
        while n > 1:
            half = n // 2
            first += half if self.branch[first + half] <= branch else 0
            n -= half
        return first if self.branch[first] == branch else -1

    cdef int check(self, EncodedRows rows) except -1:
        if rows.n_categories != self.n_categories:
            raise ValueError("the rows were encoded for another tree")
        return 0

    def route(self, EncodedRows rows not None, Py_ssize_t start, int64_t[::1] stops,
              StopCheck stop_check):
        """Set stops[i] to the last node on the path of row start + i."""
        cdef Py_ssize_t done = 0, n
        self.check(rows)
        if not 0 <= start <= rows.n_rows - stops.shape[0]:
            raise ValueError("the rows are out of range")
        with nogil:
            while done < stops.shape[0]:
                n = min(<Py_ssize_t>BLOCK, stops.shape[0] - done)
                stop_check.after(self.route_block(rows, start + done, n, &stops[done]))
                done += n

    cdef int64_t route_block(self, EncodedRows rows, Py_ssize_t start, Py_ssize_t n,
                             int64_t* stops) noexcept nogil:
        # All rows take one step before any takes the next, so their cache misses overlap.
        cdef int32_t[BLOCK] moving, at
        cdef Py_ssize_t n_moving = n, kept, i
        cdef int32_t slot = self.slot_of_node[0]
        cdef int64_t n_steps = 0
        for i in range(n):
            moving[i], at[i] = i, slot
        while n_moving:
            if slot < 0:
                kept = 0
                for i in range(n_moving):
                    stops[moving[i]] = ~at[i]
                    slot = at[i]
                    moving[kept], at[kept] = moving[i], slot
                    kept += slot >= 0
                n_moving = kept
            if self.only_slots and rows.codes.itemsize == 1:
                slot = self.step_on_bytes(rows.codes, start, moving, at, n_moving)
            else:
                slot = self.step(rows, start, moving, at, n_moving)
            n_steps += n_moving
        return n_steps

    cdef int32_t step(self, EncodedRows rows, Py_ssize_t start, const int32_t* moving, int32_t* at,
                      Py_ssize_t n) noexcept nogil:
        """Take each row through its jump. The result is negative if any row has stopped."""
        cdef const Jump* jump
        cdef Py_ssize_t i, row
        cdef int32_t slot, node, signs = 0
        for i in range(n):
            row, jump = start + moving[i], &self.jumps[at[i]]
            if jump.span > 0:
                slot = self.slots[jump.first_slot + min(rows.codes.code(row, jump.source),
                                                        <uint64_t>jump.span)]
            elif jump.span < 0:
                slot = self.slots[jump.first_slot + side_of(rows.numbers.number(row, jump.source),
                                                            self.jump_threshold[at[i]])]
            else:
                node = self.node_of_jump[at[i]]
                slot = self.child(node, rows.branch(row, self.feature[node], 0))
                slot = self.slot_of_node[slot] if slot >= 0 else ~node
            at[i] = slot
            signs |= slot
        return signs

    cdef int32_t step_on_bytes(self, Matrix codes, Py_ssize_t start, const int32_t* moving,
                               int32_t* at, Py_ssize_t n) noexcept nogil:
        """The same, where every jump has slots for codes of one byte."""
        cdef const uint8_t* cells = <uint8_t*>codes.at(start, 0)
        cdef Py_ssize_t row_stride = codes.row_stride, column_stride = codes.column_stride, i
        cdef const Jump* jumps = self.jumps.data()
        cdef const int32_t* slots = self.slots.data()
        cdef const Jump* jump
        cdef int32_t code, signs = 0
        for i in range(n):
            jump = jumps + at[i]
            code = cells[moving[i] * row_stride + jump.source * column_stride]
            at[i] = slots[jump.first_slot + min(code, jump.span)]
            signs |= at[i]
        return signs

    cdef int spread(self, EncodedRows rows, Py_ssize_t row, int32_t start, vector[Visit]& ends,
                    vector[Visit]& pending, StopCheck stop_check) except -1 nogil:
        """Set `ends` to the nodes where the parts of a row stop."""
        cdef int32_t node, column, branch, child, first, stop
        cdef double part, total
        ends.clear()
        pending.push_back(Visit(start, 1.0))
        while not pending.empty():
            node, part = pending.back().first, pending.back().second
            pending.pop_back()
            stop_check.after(4)
            column, child = self.feature[node], -1
            if column >= 0:
                branch = rows.branch(row, column, self.threshold[node])
                if self.shares_missing and branch == rows.missing_branch(column):
                    first, stop, total = self.child_start[node], self.child_start[node + 1], 0
                    for child in range(first, stop):
                        total += self.weight[child]
                    for child in range(first, stop):
                        pending.push_back(Visit(child, part * self.weight[child] / total))
                    continue
                child = self.child(node, branch)
            if child >= 0:
                pending.push_back(Visit(child, part))
            else:
                ends.push_back(Visit(node, part))
        return 0

    def blend(self, EncodedRows rows not None, const int64_t[::1] wanted, double[:, ::1] out):
        """Add the class probabilities of the wanted rows to the rows of `out`."""
        cdef vector[Visit] ends, pending
        cdef StopCheck stop_check = StopCheck()
        cdef Visit end
        cdef Py_ssize_t i, k
        self.check(rows)
        with nogil:
            for i in range(wanted.shape[0]):
                self.spread(rows, wanted[i], 0, ends, pending, stop_check)
                for end in ends:
                    for k in range(self.class_start[end.first], self.class_start[end.first + 1]):
                        out[i, self.class_index[k]] += (
                            end.second * self.class_weight[k] / self.weight[end.first])

    def count_hits(self, EncodedRows rows not None, const int64_t[::1] labels):
        """For each node, the rows of its own class that reach it, and that stop at it."""
        cdef Py_ssize_t n_nodes = self.feature.shape[0], row
        reach_array, stop_array = np.zeros(n_nodes), np.zeros(n_nodes)
        cdef double[::1] reach = reach_array, stop = stop_array
        cdef vector[Visit] ends, pending
        cdef vector[int32_t] parents
        cdef StopCheck stop_check = StopCheck()
        cdef Visit end
        cdef int32_t node, child
        self.check(rows)
        with nogil:
            parents.resize(n_nodes, -1)
            for node in range(n_nodes):
                for child in range(self.child_start[node], self.child_start[node + 1]):
                    parents[child] = node
            for row in range(rows.n_rows):
                self.spread(rows, row, 0, ends, pending, stop_check)
                for end in ends:
                    node = end.first
                    stop[node] += end.second * (self.label[node] == labels[row])
                    while node >= 0:
                        reach[node] += end.second * (self.label[node] == labels[row])
                        node = parents[node]
        return reach_array, stop_array
