# The training rows, regrouped by branch as subtree raising walks down a tree.
#
# A node's rows are a range of one arena, and its children's are that range, permuted.
# Only a child that also takes shared rows needs a copy, which goes on top of the arena
# and is dropped when the child is done.


cdef struct RowRange:
    size_t start
    size_t stop


cdef struct Group:
    int32_t branch
    RowRange span


cdef inline size_t size_of(RowRange span) noexcept nogil:
    return span.stop - span.start


ctypedef fused bucket_t:
    uint16_t
    int32_t


ctypedef fused moved_t:
    int32_t
    double


cdef enum:
    # These loops load this many items before they store any, because a load can have to wait
    # until the addresses of all earlier stores are known.
    AT_ONCE = 8


cdef inline void claim_places(const bucket_t* keys, size_t n, int32_t* cursors,
                              int32_t* places) noexcept nogil:
    """Give each item its key's cursor, which then moves on. `places` may be `keys`."""
    cdef bucket_t[AT_ONCE] held
    cdef size_t step, i, j, tail = n - n % AT_ONCE
    cdef int32_t place
    for step in range(n // AT_ONCE):
        i = step * AT_ONCE
        for j in range(<size_t>AT_ONCE):
            held[j] = keys[i + j]
        for j in range(<size_t>AT_ONCE):
            place = cursors[held[j]]
            cursors[held[j]], places[i + j] = place + 1, place
    for i in range(tail, n):
        place = cursors[keys[i]]
        cursors[keys[i]] = place + 1
        places[i] = place


cdef inline void move_to_places(const moved_t* items, size_t n, const int32_t* places,
                                moved_t* out) noexcept nogil:
    cdef int32_t[AT_ONCE] held
    cdef size_t step, i, j, tail = n - n % AT_ONCE
    for step in range(n // AT_ONCE):
        i = step * AT_ONCE
        for j in range(<size_t>AT_ONCE):
            held[j] = places[i + j]
        for j in range(<size_t>AT_ONCE):
            out[held[j]] = items[i + j]
    for i in range(tail, n):
        out[places[i]] = items[i]


@cython.final
cdef class RowArena:
    cdef EncodedRows table
    cdef Matrix labels
    cdef StopCheck stop_check
    cdef bint weighted
    cdef int32_t n_classes
    cdef const double[::1] row_weights          # the table's, or None
    cdef vector[int32_t] rows, spare_rows
    cdef vector[double] weights, spare_weights  # empty unless weighted
    cdef vector[Group] groups                   # of the last regrouping, in order of branch
    cdef vector[int32_t] branches, present
    cdef vector[int32_t] cursors                # by branch; all zero between uses
    cdef vector[double] sums                    # by class; all zero between uses
    cdef vector[Run] tally

    def __init__(self, EncodedRows table not None, labels, const double[::1] weights,
                 int32_t n_classes, const uint8_t[::1] gaps, bint gappy):
        """Take the rows that `gaps` marks, or else the others. None marks no row."""
        cdef int32_t row, n = 0
        self.table, self.labels, self.stop_check = table, Matrix(labels[:, None], "u"), StopCheck()
        self.weighted, self.row_weights = gappy or weights is not None, weights
        if gaps is not None or not gappy:
            self.rows.reserve(2 * table.n_rows)  # so that a trial's copies move nothing
        if gaps is not None:
            for row in range(table.n_rows):
                if gaps[row] == gappy:
                    self.rows.push_back(row)
        elif not gappy:
            n = table.n_rows
            self.rows.resize(n)
            for row in range(n):
                self.rows[row] = row
        self.read_weights()
        self.n_classes = n_classes
        n_branches = max(max(list(table.n_categories)), ABSENT) + 2
        room(self.cursors, n_branches)
        room(self.present, max(n_branches, n_classes))
        room(self.sums, n_classes)

    cdef int read_weights(self) except -1 nogil:
        cdef size_t i
        if self.weighted:
            self.weights.resize(self.rows.size(), 1)
        if self.row_weights is not None:
            for i in range(self.rows.size()):
                self.weights[i] = self.row_weights[self.rows[i]]
        return 0

    cdef inline int regroup(self, RowRange span, int32_t column, double threshold,
                            RowRange* missing) except -1 nogil:
        """Sort a span by branch, and list a group for each branch that has rows."""
        self.groups.clear()
        missing[0] = RowRange(0, 0)
        if size_of(span) == 0:
            return 0
        if self.weighted or self.table.n_categories[column] >= 0:
            self.sort_by_branch(span, column, threshold, missing)
        else:
            self.cut(span, column, threshold)
        return self.stop_check.after(size_of(span))

    cdef inline int32_t branch_of(self, size_t group) noexcept nogil:
        return self.groups[group].branch if group < self.groups.size() else INT32_MAX

    cdef int cut(self, RowRange span, int32_t column, double threshold) except -1 nogil:
        """Two branches and no missing cell need no counting."""
        cdef size_t n = size_of(span), n_below = 0, step, i, j
        cdef int32_t* rows = self.rows.data() + span.start
        cdef int32_t* sides = room(self.branches, n)
        cdef int32_t* above = room(self.spare_rows, n)
        cdef int32_t[AT_ONCE] held
        cdef int32_t row
        self.table.read_branches(rows, n, column, threshold, sides)
        for step in range(n // AT_ONCE):
            i = step * AT_ONCE
            for j in range(<size_t>AT_ONCE):
                held[j] = sides[i + j]
            for j in range(<size_t>AT_ONCE):
                row = rows[i + j]
                rows[n_below], above[i + j - n_below] = row, row
                n_below += held[j] == BELOW
        for i in range(n - n % AT_ONCE, n):
            row = rows[i]
            rows[n_below], above[i - n_below] = row, row
            n_below += sides[i] == BELOW
        memcpy(rows + n_below, above, (n - n_below) * sizeof(int32_t))
        if n_below:
            self.groups.push_back(Group(BELOW, RowRange(span.start, span.start + n_below)))
        if n_below < n:
            self.groups.push_back(Group(ABOVE, RowRange(span.start + n_below, span.stop)))
        return 0

    cdef int sort_by_branch(self, RowRange span, int32_t column, double threshold,
                            RowRange* missing) except -1 nogil:
        cdef size_t n = size_of(span)
        cdef int32_t* rows = self.rows.data() + span.start
        cdef int32_t* branches = room(self.branches, n)
        cdef int32_t* spare = room(self.spare_rows, n)
        cdef int32_t* cursors = self.cursors.data()
        cdef int32_t* present = self.present.data()
        cdef int32_t n_present, start = 0, branch, k
        cdef RowRange part
        # Reading the cells is a loop of its own, so that its cache misses overlap.
        self.table.read_branches(rows, n, column, threshold, branches)
        n_present = self.count_branches(n, self.table.missing_branch(column) + 1)
        for k in range(n_present):
            branch = present[k]
            part = RowRange(span.start + start, span.start + start + cursors[branch])
            start, cursors[branch] = start + cursors[branch], start
            if branch == self.table.missing_branch(column):
                missing[0] = part
            else:
                self.groups.push_back(Group(branch, part))
        claim_places(branches, n, cursors, branches)
        move_to_places(rows, n, branches, spare)
        memcpy(rows, spare, n * sizeof(int32_t))
        for k in range(n_present):
            cursors[present[k]] = 0
        if self.weighted:
            move_to_places(&self.weights[span.start], n, branches, room(self.spare_weights, n))
            memcpy(&self.weights[span.start], self.spare_weights.data(), n * sizeof(double))
        return 0

    cdef int32_t count_branches(self, size_t n, int32_t n_branches) noexcept nogil:
        """Count `branches` into `cursors`, and list those that occur, ascending, in `present`."""
        cdef const int32_t* branches = self.branches.data()
        cdef int32_t* cursors = self.cursors.data()
        cdef int32_t* present = self.present.data()
        cdef int32_t n_present = 0, branch, count
        cdef size_t i
        if n_branches <= 5:  # A vectorised pass for each is then quicker.
            for branch in range(n_branches):
                count = 0
                for i in range(n):
                    count += branches[i] == branch
                present[n_present], cursors[branch] = branch, count
                n_present += count > 0
            return n_present
        if <size_t>n_branches <= 4 * n:  # Scanning the counts is then quicker than sorting.
            for i in range(n):
                cursors[branches[i]] += 1
            for branch in range(n_branches):
                present[n_present] = branch
                n_present += cursors[branch] > 0
            return n_present
        for i in range(n):
            present[n_present] = branches[i]
            n_present += cursors[branches[i]] == 0
            cursors[branches[i]] += 1
        sort(present, present + n_present)
        return n_present

    cdef double weight_of(self, RowRange span) noexcept nogil:
        cdef double total = 0
        cdef size_t i
        if not self.weighted:
            return size_of(span)
        for i in range(span.start, span.stop):
            total += self.weights[i]
        return total

    cdef inline int push(self, RowRange span, double share) except -1 nogil:
        """Copy rows to the top, with that share of their weights."""
        cdef size_t top = self.rows.size(), n = size_of(span), i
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

    cdef int count_classes(self, RowRange span, const Run* extra, int32_t n_extra) except -1 nogil:
        """Set `tally` to the class weights of a span plus `extra`, in order of class."""
        cdef double* sums = self.sums.data()
        cdef int32_t* present = self.present.data()
        cdef int32_t n_present = n_extra, k
        cdef uint32_t label
        cdef size_t i
        for k in range(n_extra):
            present[k], sums[extra[k].label] = extra[k].label, extra[k].weight
        if self.n_classes == 2 and self.labels.itemsize == 1:
            self.count_two_classes(span)
            present[0], present[1] = sums[0] == 0, 1
            return self.list_tally((sums[0] > 0) + (sums[1] > 0), size_of(span))
        for i in range(span.start, span.stop):
            label = self.labels.code(self.rows[i], 0)
            if sums[label] == 0:
                present[n_present] = label
                n_present += 1
            sums[label] += self.weights[i] if self.weighted else 1
        sort(present, present + n_present)
        return self.list_tally(n_present, size_of(span))

    cdef inline void count_two_classes(self, RowRange span) noexcept nogil:
        cdef double first = 0, second = 0, part
        cdef size_t n_second = 0, i
        if self.weighted:
            for i in range(span.start, span.stop):
                part = self.weights[i] * <uint8_t>self.labels.at(self.rows[i], 0)[0]
                first += self.weights[i] - part
                second += part
        else:
            for i in range(span.start, span.stop):
                n_second += <uint8_t>self.labels.at(self.rows[i], 0)[0]
            first, second = size_of(span) - n_second, n_second
        self.sums[0] += first
        self.sums[1] += second

    cdef inline int list_tally(self, int32_t n_present, size_t work) except -1 nogil:
        cdef double* sums = self.sums.data()
        cdef const int32_t* present = self.present.data()
        cdef int32_t k
        self.tally.clear()
        for k in range(n_present):
            self.tally.push_back(Run(present[k], 0, sums[present[k]]))
            sums[present[k]] = 0
        return self.stop_check.after(work)
