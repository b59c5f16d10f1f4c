# Searching a batch: count, score and choose at each node, and describe its children.

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

import numpy as np


@cython.final
cdef class Searcher:
    """Holds one thread's scratch, for batches of one layout."""

    cdef Layout layout
    cdef Rules rules
    cdef Pulse pulse
    cdef Counter counter
    cdef Scanner scanner
    cdef CellSorter sorter
    cdef Brood brood
    cdef bint gain_decides  # among one-hot columns, with no limit to check
    cdef vector[Score] scores
    cdef vector[double] margins
    cdef vector[int32_t] present
    cdef vector[uint64_t] branches

    def __init__(self, Layout layout not None, Rules rules not None, Pulse pulse not None):
        self.layout, self.rules, self.pulse = layout, rules, pulse
        self.counter, self.scanner, self.sorter = Counter(layout), Scanner(rules), CellSorter()
        self.brood = Brood()
        self.gain_decides = (layout.only_one_hot and not rules.by_ratio and rules.min_rows == 1
                             and rules.min_gain == 0)
        self.scores.resize(layout.columns.size())
        room(self.margins, layout.largest_code + 1)
        room(self.present, layout.largest_code + 1)

    def search(self, Batch batch not None, bint last_level):
        """Split each node if it can be. On the last level no child stays open."""
        cdef Splits found = Splits()
        cdef size_t i
        self.brood.min_node = INFINITY if last_level else self.rules.min_node
        with nogil:
            found.splits.resize(batch.nodes.size(), Split(-1, 0, 0, -1, -1))
            for i in range(batch.nodes.size()):
                if not self.split_node(batch, &batch.nodes[i], &found.splits[i]):
                    found.settled += batch.nodes[i].weight
            self.brood.hand_over(found)
        return found

    cdef int split_node(self, Batch batch, const Node* node, Split* split) except -1 nogil:
        """Return whether it splits."""
        cdef Parent parent = parent_of(self.rules, batch, node)
        cdef size_t first_child = self.brood.n_children
        cdef const Column* column
        if not self.may_split(&parent):
            return False
        self.count(batch, node)
        if (self.gain_decides and node.n_runs == 2
                and parent.runs[0].size | parent.runs[1].size < PAIR_SIDE):
            split.column = choose_for_small_pair(self.layout, &parent,
                                                 self.counter.bit_counts.data(), self.scores.data())
        if split.column < 0:
            split.column = choose(self.rules, self.scores.data(),
                                  self.score_columns(batch, node, &parent, not self.rules.by_ratio))
        if split.column < 0:
            return False
        column = &self.layout.columns[split.column]
        if column.storage == ONE_HOT:
            self.brood.add_one_hot_children(&parent, column, self.counter.counts_of(column),
                                            64 * self.layout.n_one_hot_planes)
        else:
            if column.storage == SORTED:
                locate_cut(batch, node, column, self.scores[split.column].cut, split)
                room(self.branches, node.size)
            self.counter.list_cells(batch, node,
                                    branch_field(batch, node, split, self.branches.data()))
            self.sorter.arrange(self.counter.cells, max(column.mask, <uint32_t>ABSENT))
            self.brood.add_children(&parent, self.sorter.cells, column.shared, self.layout.weighted)
        split.n_children = self.brood.n_children - first_child
        return True

    cdef inline int count(self, Batch batch, const Node* node) except -1 nogil:
        self.counter.count_one_hot(batch, node)
        return self.pulse.beat(
            <Py_ssize_t>node.size * self.layout.n_one_hot_planes + self.scores.size())

    cdef inline bint may_split(self, const Parent* parent) noexcept nogil:
        cdef double heaviest = 0
        cdef int32_t r
        if parent.n_runs < 2 or parent.weight < self.rules.min_node:
            return False
        if not self.rules.j48:
            return True
        for r in range(parent.n_runs):
            heaviest = max(heaviest, parent.runs[r].weight)
        return parent.weight - heaviest >= EPSILON

    cdef int32_t score_columns(self, Batch batch, const Node* node, const Parent* parent,
                               bint best_gain_only) except -1 nogil:
        """After `count`, fill `scores` and return how many there are.

        With `best_gain_only`, work is skipped that can't change which gain wins.
        """
        cdef const Column* columns = self.layout.columns.data()
        cdef Score* scores = self.scores.data()
        cdef const double* weights = batch.weights_of(node)
        cdef Py_ssize_t stride = 64 * self.layout.n_one_hot_planes
        cdef bint pair = node.n_runs == 2 and node.size < PHI_TABLE_SIZE
        cdef double best = -INFINITY
        # The margin is for rounding: far below TIE, so that no later column could win.
        cdef double entropy = parent.info * parent.per_weight
        cdef double perfect = entropy - 1e-13 if best_gain_only else INFINITY
        cdef const Column* column
        cdef int32_t n_columns = self.layout.columns.size(), j
        self.scanner.start_node()
        for j in range(n_columns):
            column = columns + j
            if column.storage == ONE_HOT:
                if pair:
                    scores[j] = score_one_hot_pair(self.rules, parent, column,
                                                   self.counter.counts_of(column), stride)
                else:
                    scores[j] = score_one_hot(self.rules, parent, column,
                                              self.counter.counts_of(column), stride)
            else:
                if column.storage == BINARY:
                    scores[j] = score_binary(
                        self.rules, parent, column, field_of(batch, node, column), weights,
                        self.counter, self.margins.data(), self.present.data())
                else:
                    self.scanner.score(
                        parent, batch.sorted_list(column.source, node.start), node.size, weights,
                        best if best_gain_only else -INFINITY, scores + j)
                self.pulse.beat(node.size)
            best = max(best, scores[j].gain)
            if best >= perfect:
                return j + 1
        return n_columns

    def score(self, Batch batch not None):
        """Every column's score at every node, in an array of [node, column, field].

        The fields are the gain (-inf for no candidate), the split information, and the
        rows below and above a cut (or -1).
        """
        table_array = np.empty((batch.nodes.size(), self.scores.size(), 4))
        cdef double[:, :, ::1] table = table_array
        cdef const Node* node
        cdef Parent parent
        cdef Split split
        cdef size_t i, j
        with nogil:
            for i in range(batch.nodes.size()):
                node = &batch.nodes[i]
                parent = parent_of(self.rules, batch, node)
                self.count(batch, node)
                self.score_columns(batch, node, &parent, False)
                for j in range(self.scores.size()):
                    split = Split(j, 0, 0, -1, -1)
                    if self.scores[j].cut:
                        locate_cut(batch, node, &self.layout.columns[j], self.scores[j].cut, &split)
                    table[i, j, 0], table[i, j, 1] = self.scores[j].gain, self.scores[j].split_info
                    table[i, j, 2], table[i, j, 3] = split.row_below, split.row_above
        return table_array


cdef inline void locate_cut(Batch batch, const Node* node, const Column* column, int32_t cut,
                            Split* split) noexcept nogil:
    cdef const int32_t* items = batch.sorted_list(column.source, node.start)
    split.cut = cut
    split.row_below = batch.row_of(node.start + (items[cut - 1] >> FLAG_BITS))
    if not items[cut] & MISSING:
        split.row_above = batch.row_of(node.start + (items[cut] >> FLAG_BITS))


def choose_columns(Rules rules not None, const double[:, :, ::1] table):
    """The column that each node of a table from `Searcher.score` splits on, or -1."""
    cdef vector[Score] scores
    cdef vector[int32_t] chosen
    cdef Py_ssize_t i, j
    scores.resize(rules.averaged.size())
    if table.shape[1] != <Py_ssize_t>scores.size() or table.shape[2] < 2:
        raise ValueError("the shapes do not match")
    for i in range(table.shape[0]):
        for j in range(table.shape[1]):
            scores[j] = Score(table[i, j, 0], table[i, j, 1], 0)
        chosen.push_back(choose(rules, scores.data(), scores.size()))
    return to_array(chosen.data(), chosen.size(), np.int32)
