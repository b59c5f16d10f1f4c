# The training rows, regrouped by branch as subtree raising walks down a tree.
#
# A node's rows are a range of one arena, and its children's are that range, permuted.
# Only a child that also takes shared rows needs a copy, which goes on top of the arena
# and is dropped when the child is done.

cimport cython
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector


cdef struct Span:
    size_t start
    size_t stop


cdef struct Group:
    int32_t branch
    Span span
    double share  # its part of the rows that miss the column


@cython.final
cdef class RowArena:
    cdef EncodedRows table
    cdef Matrix labels
    cdef StopCheck stop_check
    cdef bint weighted
    cdef vector[int32_t] rows, spare_rows
    cdef vector[double] weights, spare_weights  # empty unless weighted
    cdef vector[Group] groups                   # a stack, like the copies
    cdef vector[int32_t] branches, present
    cdef vector[int32_t] cursors                # by branch; all zero between uses
    cdef vector[double] sums                    # by class; all zero between uses
    cdef vector[Run] tally

    def __init__(self, EncodedRows table not None, labels, const double[::1] weights,
                 bint any_missing, int32_t n_classes):
        cdef Py_ssize_t row
        self.table, self.labels, self.stop_check = table, Matrix(labels[:, None], "u"), StopCheck()
        self.weighted = any_missing or weights is not None
        self.rows.resize(table.n_rows)
        for row in range(table.n_rows):
            self.rows[row] = row
        if self.weighted:
            self.weights.resize(table.n_rows, 1)
        if weights is not None:
            memcpy(self.weights.data(), &weights[0], table.n_rows * sizeof(double))
        n_branches = max(max(list(table.n_categories)), ABSENT) + 2
        room(self.cursors, n_branches)
        room(self.present, max(n_branches, n_classes))
        room(self.sums, n_classes)

    cdef int regroup(self, Span span, int32_t column, double threshold,
                     Span* missing) except -1 nogil:
        """Sort a span by branch, and push a group for each branch that has rows."""
        cdef size_t n = span.stop - span.start, first_group = self.groups.size(), i
        cdef int32_t* rows = self.rows.data() + span.start
        cdef int32_t* branches = room(self.branches, n)
        cdef int32_t* spare = room(self.spare_rows, n)
        cdef int32_t* cursors = self.cursors.data()
        cdef int32_t* present = self.present.data()
        cdef int32_t n_present, start = 0, branch, k
        cdef Span part
        missing[0] = Span(0, 0)
        if n == 0:
            return 0
        # Reading the cells is a loop of its own, so that its cache misses overlap.
        self.table.read_branches(rows, n, column, threshold, branches)
        n_present = self.count_branches(n, self.table.missing_branch(column) + 2)
        for k in range(n_present):
            branch = present[k]
            part = Span(span.start + start, span.start + start + cursors[branch])
            start, cursors[branch] = start + cursors[branch], start
            if branch == self.table.missing_branch(column):
                missing[0] = part
            else:
                self.groups.push_back(Group(branch, part, 0))
        for i in range(n):
            branch = branches[i]
            branches[i] = cursors[branch]
            cursors[branch] += 1
            spare[branches[i]] = rows[i]
        memcpy(rows, spare, n * sizeof(int32_t))
        for k in range(n_present):
            cursors[present[k]] = 0
        if self.weighted:
            room(self.spare_weights, n)
            for i in range(n):
                self.spare_weights[branches[i]] = self.weights[span.start + i]
            memcpy(&self.weights[span.start], self.spare_weights.data(), n * sizeof(double))
        if missing.stop:
            self.set_shares(first_group)
        return self.stop_check.after(n)

    cdef int32_t count_branches(self, size_t n, int32_t n_branches) noexcept nogil:
        """Count `branches` into `cursors`, and list those that occur, ascending, in `present`."""
        cdef const int32_t* branches = self.branches.data()
        cdef int32_t* cursors = self.cursors.data()
        cdef int32_t* present = self.present.data()
        cdef int32_t n_present = 0, branch, count
        cdef size_t i
        if n_branches <= 8:  # A vectorised pass for each is then quicker.
            for branch in range(n_branches):
                count = 0
                for i in range(n):
                    count += branches[i] == branch
                present[n_present], cursors[branch] = branch, count
                n_present += count > 0
            return n_present
        for i in range(n):
            present[n_present] = branches[i]
            n_present += cursors[branches[i]] == 0
            cursors[branches[i]] += 1
        sort(present, present + n_present)
        return n_present

    cdef void set_shares(self, size_t first_group) noexcept nogil:
        cdef double known = 0
        cdef Group* group
        cdef size_t g, i
        for g in range(first_group, self.groups.size()):
            group = &self.groups[g]
            for i in range(group.span.start, group.span.stop):
                group.share += self.weights[i]
            known += group.share
        for g in range(first_group, self.groups.size()):
            group = &self.groups[g]
            group.share = group.share / known if group.share > EPSILON * known else 0

    cdef int rows_of(self, Group group, Span missing, Span* span) except -1 nogil:
        """A branch's own rows, with its part of the missing ones."""
        span[0] = group.span
        if group.share:
            span.start = self.rows.size()
            self.push(group.span, 1)
            self.push(missing, group.share)
            span.stop = self.rows.size()
        return 0

    cdef int push(self, Span span, double share) except -1 nogil:
        cdef size_t top = self.rows.size(), n = span.stop - span.start, i
        self.truncate(top + n)
        for i in range(n):
            self.rows[top + i] = self.rows[span.start + i]
        if self.weighted:
            for i in range(n):
                self.weights[top + i] = part_of(self.weights[span.start + i], share)
        return 0

    cdef inline int truncate(self, size_t size) except -1 nogil:
        self.rows.resize(size)
        if self.weighted:
            self.weights.resize(size)
        return 0

    cdef int count_classes(self, Span span, const Run* extra, int32_t n_extra) except -1 nogil:
        """Set `tally` to the class weights of a span plus `extra`, in order of class."""
        cdef double* sums = self.sums.data()
        cdef int32_t* present = self.present.data()
        cdef int32_t n_present = n_extra, k
        cdef uint32_t label
        cdef size_t i
        for k in range(n_extra):
            present[k], sums[extra[k].label] = extra[k].label, extra[k].weight
        for i in range(span.start, span.stop):
            label = self.labels.code(self.rows[i], 0)
            if sums[label] == 0:
                present[n_present] = label
                n_present += 1
            sums[label] += self.weights[i] if self.weighted else 1
        sort(present, present + n_present)
        self.tally.clear()
        for k in range(n_present):
            self.tally.push_back(Run(present[k], 0, sums[present[k]]))
            sums[present[k]] = 0
        return self.stop_check.after(span.stop - span.start)
