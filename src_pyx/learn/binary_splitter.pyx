# Splitting a batch by binary tests: the scorer finds each, and its cells give the children.

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

import numpy as np


@cython.final
cdef class BinarySplitter:
    """Holds one thread's scratch, for batches of one layout."""

    cdef BinaryScorer scorer
    cdef ChildLister lister
    cdef vector[Cell] side_cells  # [side][run]

    def __init__(self, BinaryScorer scorer not None):
        self.scorer, self.lister = scorer, ChildLister(scorer.counter, scorer.stop_check)

    def split(self, Batch batch not None, *, bint last_level, const int32_t[:, ::1] wanted=None,
              const double[:, ::1] sizes=None):
        """Split each node by its best test; return the `Splits`, and the tests' scores.

        A row of `wanted` has the only column to try at a node, or -1, and the third of its
        cuts to try, or 0. `sizes` has the rows of each [node, code], where the one column's
        entries are summed counts.
        """
        cdef Splits found = Splits()
        cdef bint is_free = wanted is None
        cdef BinaryTest test
        cdef size_t i
        if not (is_free or wanted.shape[0] == <Py_ssize_t>batch.nodes.size()
                and wanted.shape[1] == 2) or batch.layout is not self.scorer.layout:
            raise ValueError("the shapes do not match")
        cdef bint has_sizes = sizes is not None
        if has_sizes and not (sizes.shape[0] == <Py_ssize_t>batch.nodes.size()
                              and batch.layout.columns.size() == 1
                              and sizes.shape[1] == batch.layout.columns[0].n_values):
            raise ValueError("the shapes do not match")
        score_array = np.empty(batch.nodes.size())
        cdef double[::1] scores = score_array
        self.lister.min_node = INFINITY if last_level else (
            0 if self.scorer.counts_rows else 2 * self.scorer.min_leaf)
        with nogil:
            found.splits.resize(batch.nodes.size(), Split(-1, 0, 0, -1, -1))
            found.member_start.push_back(0)
            for i in range(batch.nodes.size()):
                self.scorer.given_sizes = &sizes[i, 0] if has_sizes else <const double*>NULL
                self.scorer.find_test(batch, &batch.nodes[i], -1 if is_free else wanted[i, 0],
                                      0 if is_free else wanted[i, 1], &test)
                scores[i] = test.score
                if test.column >= 0:
                    found.splits[i] = Split(test.column, 2, 0, -1, -1)
                    self.apply_test(batch, &batch.nodes[i], test.n_first, found)
                found.member_start.push_back(found.members.size())
            self.lister.hand_over(found)
        return found, score_array

    cdef int apply_test(self, Batch batch, const Node* node, int32_t n_first,
                        Splits found) except -1 nogil:
        """List the members and the children of the test that the scorer has just found."""
        cdef size_t first_member = found.members.size(), n_kept = 0
        cdef Py_ssize_t n_runs = node.n_runs, k, at
        cdef const Level* level
        cdef const Cell* cell
        cdef Cell* total
        cdef int32_t side
        found.members.resize(first_member + self.scorer.n_best_levels)
        self.side_cells.resize(2 * n_runs)
        for k in range(2 * n_runs):
            self.side_cells[k] = Cell(k // n_runs, k % n_runs, 0, 0)
        for k in range(self.scorer.n_best_levels):
            level, side = &self.scorer.best_levels[self.scorer.best_order[k]], k >= n_first
            found.members[first_member + self.scorer.best_order[k]] = 2 * level.code + side
            for at in range(level.first_cell, level[1].first_cell):
                cell = &self.scorer.best_cells[at]
                total = &self.side_cells[side * n_runs + cell.run]
                total.size += cell.size
                total.weight += cell.weight
        for k in range(2 * n_runs):
            self.side_cells[n_kept] = self.side_cells[k]
            n_kept += self.side_cells[k].size > 0
        self.side_cells.resize(n_kept)
        return self.lister.add_children(batch.runs_of(node), n_runs, self.side_cells, -1,
                                        batch.layout.weighted)
