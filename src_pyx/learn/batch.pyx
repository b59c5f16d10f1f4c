# How the rows of a batch of nodes are stored.
#
# An entry is one row at one node. A node's entries are adjacent and sorted by class,
# so they form one run for each class, and counting never reads a label. An entry has:
#
#   words    its nominal cells, packed; word p of every entry makes up plane p
#   weight   only if the layout is weighted
#   items    one in the sorted list of each numeric column
#
# A node's stretch of a sorted list holds its entries in order of value, missing ones
# last. An item is the entry's number within the node, shifted past two flags: TIED
# (the same value as the item before) and MISSING.

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libcpp.vector cimport vector

import numpy as np


cdef enum Storage:
    ONE_HOT    # a bit for each code but 0; counted by positional popcount
    HISTOGRAM  # the code itself; counted one entry at a time
    SORTED     # a sorted list


cdef enum:
    MOST_ONE_HOT_VALUES = 16
    LIST_PADDING = 8  # for split_list, which writes whole vectors


cdef struct Column:
    Storage storage
    int32_t source    # its place among the nominal columns, or among the numeric ones
    int32_t n_values
    int32_t shared    # the code whose rows go down every branch, or -1
    int32_t plane
    int32_t shift
    uint32_t mask


cdef struct Node:
    int32_t start
    int32_t size
    int32_t first_run
    int32_t n_runs
    double weight


@cython.final
cdef class Layout:
    """Where each column is in an entry.

    `n_values` is -1 for a numeric column. `shared` marks the columns whose missing
    cells, which have the last code, go down every branch.
    """

    cdef vector[Column] columns
    cdef Column row_number  # kept only beside sorted lists, to look thresholds up
    cdef int32_t n_planes, n_one_hot_planes, n_lists, free_bits
    cdef uint32_t largest_code  # of a histogram column
    cdef uint32_t largest_field  # of any
    cdef bint only_one_hot
    cdef readonly bint weighted

    def __init__(self, list n_values, *, list shared, bint weighted):
        cdef Column* column
        cdef int32_t n_nominal = 0
        cdef size_t j
        self.weighted = weighted
        self.largest_code = MOST_ONE_HOT_VALUES
        self.columns.resize(len(n_values))
        for j in range(self.columns.size()):
            column = &self.columns[j]
            column.n_values = n_values[j]
            if shared[j] and not weighted:
                raise ValueError("shared rows need weights")
            if column.n_values < 0:
                column.storage, column.source = SORTED, self.n_lists
                column.shared = ABSENT if shared[j] else -1
                self.n_lists += 1
                continue
            column.storage, column.source = HISTOGRAM, n_nominal
            column.shared = column.n_values - 1 if shared[j] else -1
            n_nominal += 1
            if not weighted and column.n_values <= MOST_ONE_HOT_VALUES:
                column.storage = ONE_HOT
                self.place(column, max(column.n_values - 1, 0))
        self.n_one_hot_planes = self.n_planes
        self.free_bits = 0
        for j in range(self.columns.size()):
            column = &self.columns[j]
            if column.storage == HISTOGRAM:
                self.place(column, int(max(column.n_values - 1, 0)).bit_length())
                self.largest_code = max(self.largest_code, column.mask)
        self.only_one_hot = self.n_planes == self.n_one_hot_planes and not self.n_lists
        self.largest_field = self.largest_code
        for j in range(self.columns.size()):
            self.largest_field = max(self.largest_field, self.columns[j].mask)
        if self.n_lists:
            self.place(&self.row_number, 31 - FLAG_BITS)

    cdef void place(self, Column* column, int32_t n_bits) noexcept:
        if n_bits > self.free_bits or self.n_planes == 0:
            self.n_planes += 1
            self.free_bits = 64
        column.plane = self.n_planes - 1
        column.shift = 64 - self.free_bits if n_bits else 0
        column.mask = (<uint64_t>1 << n_bits) - 1
        self.free_bits -= n_bits

    @property
    def entry_bytes(self):
        return 8 * (self.n_planes + self.weighted) + 4 * self.n_lists


@cython.final
cdef class RunList:
    cdef vector[Run] items


@cython.final
cdef class Batch:
    """Nodes of one depth that may still split, with their entries."""

    cdef readonly Layout layout
    cdef readonly Py_ssize_t n_entries
    cdef vector[Node] nodes
    cdef RunList run_list  # shared with the search that found these nodes
    cdef object memory  # owns the three below; the slices of a batch share it
    cdef uint64_t* words
    cdef double* weights
    cdef int32_t* lists
    cdef Py_ssize_t stride

    cdef int allocate(self, Py_ssize_t n_entries) except -1:
        self.stride = n_entries + LIST_PADDING
        self.memory = np.empty(self.stride * self.layout.entry_bytes // 8 + 1, np.uint64)
        cdef uint64_t[::1] memory = self.memory
        self.words = &memory[0]
        cdef uint64_t* rest = self.words + self.layout.n_planes * self.stride
        self.weights = <double*>rest if self.layout.weighted else NULL
        self.lists = <int32_t*>(rest + self.layout.weighted * self.stride)
        return 0

    cdef inline const Run* runs_of(self, const Node* node) noexcept nogil:
        return self.run_list.items.data() + node.first_run

    cdef inline uint64_t* plane(self, Py_ssize_t plane, Py_ssize_t start) noexcept nogil:
        return self.words + plane * self.stride + start

    cdef inline int32_t* sorted_list(self, Py_ssize_t source, Py_ssize_t start) noexcept nogil:
        return self.lists + source * self.stride + start

    cdef inline const double* weights_of(self, const Node* node) noexcept nogil:
        """NULL if they are all 1, as in C4.5 above any test of a column with gaps."""
        cdef int32_t entry
        for entry in range(node.start, node.start + node.size if self.weights else 0):
            if self.weights[entry] != 1:
                return self.weights + node.start
        return NULL

    cdef inline int32_t row_of(self, Py_ssize_t entry) noexcept nogil:
        cdef const Column* number = &self.layout.row_number
        return self.plane(number.plane, entry)[0] >> number.shift & number.mask

    @property
    def n_root_classes(self):
        """The classes that have rows at the first node."""
        return self.nodes[0].n_runs

    def slices(self, int64_t most_entries):
        """Cut between nodes, without copying; return (first node, batch) pairs."""
        cdef Batch piece = None
        cdef Node* node
        cdef size_t i
        pieces = []
        for i in range(self.nodes.size()):
            node = &self.nodes[i]
            if piece is None or piece.n_entries + node.size > most_entries:
                piece = empty_batch(self.layout, self.run_list)
                piece.memory, piece.stride = self.memory, self.stride
                piece.words, piece.weights, piece.lists = self.words, self.weights, self.lists
                pieces.append((i, piece))
            piece.nodes.push_back(node[0])
            piece.n_entries += node.size
        return pieces


cdef Batch empty_batch(Layout layout, RunList run_list):
    cdef Batch batch = Batch.__new__(Batch)
    batch.layout, batch.run_list = layout, run_list
    return batch
