# Sorting the rows by the top levels of a tree, in one pass over the table.
#
# Regrouping a level at a time reads a table of short rows again for each level, in an order
# that is ever more scattered. Here a block of rows takes all its steps while it is in the cache.

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint16_t
from libcpp.vector cimport vector


cdef enum:
    MOST_HOPS = 8192  # Their numbers fit 16 bits, and the sort's cursors stay in the cache.


cdef struct Hop:
    # A row goes on to hop `first + min(cell, last)`. One that ends the way leads to itself.
    Py_ssize_t offset  # of the cell in a row
    int32_t first
    int32_t last


@cython.final
cdef class Presorter:
    """Follows tests of one-byte codes. Hop 0 is the root, and a test has a hop for each value."""

    cdef RowArena arena
    cdef vector[Hop] hops
    cdef vector[Span] spans  # by hop
    cdef int depth

    def __init__(self, Draft draft not None, RowArena arena not None):
        """Sort the arena, whose rows must miss no tested column."""
        self.arena = arena
        with nogil:
            self.plan(draft)
            if self.depth > 1:
                self.sort()
            else:
                self.hops.assign(1, Hop(0, 0, 0))

    cdef int plan(self, Draft draft) except -1 nogil:
        cdef vector[int32_t] nodes  # by hop; -1 for a value with no branch
        cdef size_t start = 0, stop, h
        cdef const DraftNode* here
        cdef int32_t n_values, child, first
        cdef double moving
        nodes.push_back(0)
        self.hops.push_back(Hop(0, 0, 0))
        while self.arena.table.codes.itemsize == 1:
            stop, moving = nodes.size(), 0
            for h in range(start, stop):
                if nodes[h] < 0 or not draft.nodes[nodes[h]].needs_rows:
                    continue
                here, first = &draft.nodes[nodes[h]], nodes.size()
                n_values = self.arena.table.n_categories[here.column]
                if n_values < 1 or first + n_values > MOST_HOPS:
                    continue
                moving += here.weight
                self.hops[h] = Hop(
                    self.arena.table.source[here.column] * self.arena.table.codes.column_stride,
                    first, n_values - 1)
                for child in range(first, first + n_values):
                    nodes.push_back(-1)
                    self.hops.push_back(Hop(0, child, 0))
                child = here.first_child
                while child >= 0:
                    nodes[first + draft.nodes[child].branch] = child
                    child = draft.nodes[child].next_sibling
            if moving <= draft.nodes[0].weight / 4:  # Every row pays for every level.
                self.hops.resize(stop)
                for h in range(start, stop):
                    self.hops[h] = Hop(0, h, 0)
                break
            start = stop
            self.depth += 1
        return 0

    cdef int sort(self) except -1 nogil:
        cdef size_t n = self.arena.rows.size(), start = 0, size, i, h
        cdef vector[uint16_t] ends
        cdef vector[int32_t] cursors, rows
        cdef int32_t k
        ends.resize(n)
        cursors.resize(self.hops.size())
        while start < n:
            size = min(n - start, <size_t>BLOCK)
            self.route(self.arena.rows.data() + start, size, ends.data() + start)
            for i in range(start, start + size):
                cursors[ends[i]] += 1
            start += size
            self.arena.stop_check.after(size * self.depth)
        for h in reversed(range(self.hops.size())):
            if self.splits(h):
                for k in range(self.hops[h].last + 1):
                    cursors[h] += cursors[self.hops[h].first + k]
        self.spans.resize(self.hops.size())
        self.spans[0] = Span(0, n)
        for h in range(self.hops.size()):
            start = cursors[h] = self.spans[h].start
            if self.splits(h):
                for k in range(self.hops[h].first, self.hops[h].first + self.hops[h].last + 1):
                    self.spans[k] = Span(start, start + cursors[k])
                    start += cursors[k]
        rows.reserve(self.arena.rows.capacity())
        rows.resize(n)
        for i in range(n):
            k = cursors[ends[i]]
            rows[k], cursors[ends[i]] = self.arena.rows[i], k + 1
        self.arena.rows.swap(rows)
        self.arena.read_weights()
        return 0

    cdef void route(self, const int32_t* rows, size_t n, uint16_t* ends) noexcept nogil:
        cdef const uint8_t* cells = <const uint8_t*>self.arena.table.codes.data
        cdef Py_ssize_t stride = self.arena.table.codes.row_stride
        cdef const Hop* hops = self.hops.data()
        cdef const Hop* hop
        cdef size_t i
        for _ in range(self.depth):
            for i in range(n):
                hop = hops + ends[i]
                ends[i] = hop.first + min(<int32_t>cells[rows[i] * stride + hop.offset], hop.last)

    cdef inline bint splits(self, int32_t hop) noexcept nogil:
        return hop >= 0 and self.hops[hop].first != hop

    cdef int list_groups(self, int32_t hop) except -1 nogil:
        """What `RowArena.regroup` would do at a hop that splits."""
        cdef int32_t branch
        cdef Span span
        self.arena.groups.clear()
        for branch in range(self.hops[hop].last + 1):
            span = self.spans[self.hops[hop].first + branch]
            if span.stop > span.start:
                self.arena.groups.push_back(Group(branch, span))
        return 0
