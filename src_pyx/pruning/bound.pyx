# Showing from a sample of rows that a subtree would make too many errors.
#
# A leaf's errors only grow as rows are added, and its estimate is never below them. So the
# errors on any part of the rows are a lower bound on the estimate with all of them. The same
# holds for the cost of a leaf's cheapest class.


cdef enum:
    SLICES = 32       # The rows are added in this many slices, each spread over all of them.
    MOST_SLICES = 24  # With more, an exact trial is as quick.


cdef struct Offer:
    # A slice is `width` neighbouring rows out of every SLICES times as many.
    RowRange span
    size_t width


@cython.final
cdef class ErrorBound:
    cdef RowArena arena
    cdef ShortcutTable top
    cdef Costs costs  # or None
    cdef vector[double] cells  # class weights, by shortcut and class
    cdef vector[Offer] offers  # the rows to add

    def __init__(self, LinkedTree tree not None, RowArena arena not None, Costs costs):
        self.arena, self.top, self.costs = arena, ShortcutTable(tree, arena.table), costs

    cdef int start(self, int32_t root, size_t n_rows) except -1 nogil:
        """Begin with empty leaves; return False if so few rows would not repay the table."""
        self.top.plan(
            root, min(n_rows // (4 * <size_t>self.arena.n_classes), <size_t>MOST_SHORTCUTS), False)
        self.cells.assign(self.top.shortcuts.size() * self.arena.n_classes, 0)
        self.offers.clear()
        return self.top.depth > 0

    cdef inline bint is_leaf(self, size_t shortcut) noexcept nogil:
        cdef int32_t node = self.top.nodes[shortcut]
        return node < 0 or self.top.tree.nodes[node].first_child < 0

    cdef void add_runs(self, size_t shortcut, const Run* runs, int32_t n) noexcept nogil:
        cdef int32_t r
        for r in range(n):
            self.cells[shortcut * self.arena.n_classes + runs[r].label] += runs[r].weight

    cdef int add_span(self, RowRange span, bint ascending) except -1 nogil:
        """Every sample takes ascending rows from the top of the table, which stays in the cache."""
        cdef size_t n = size_of(span)
        cdef size_t width = n // SLICES if ascending else min(n // 2048, <size_t>15)
        self.offers.push_back(Offer(span, width + 1))
        return 0

    cdef int reaches(self, double enough) except -1 nogil:
        """Add slices until there are that many errors, or they grow too slowly to get there."""
        cdef double errors = self.errors(), before
        cdef size_t k
        for k in range(<size_t>MOST_SLICES):
            self.add_slice(k)
            before, errors = errors, self.errors()
            if errors >= enough:
                return True
            if errors + (errors - before) * (SLICES - k) < enough:
                break
        return False

    cdef int add_slice(self, size_t k) except -1 nogil:
        cdef size_t[BLOCK] places
        cdef size_t n = 0, o, start, i
        cdef const Offer* offer
        for o in range(self.offers.size()):
            offer = &self.offers[o]
            start = offer.span.start + k * offer.width
            while start < offer.span.stop:
                for i in range(start, min(start + offer.width, offer.span.stop)):
                    places[n] = i
                    n += 1
                    if n == BLOCK:
                        self.add_rows(places, n)
                        n = 0
                start += SLICES * offer.width
        return self.add_rows(places, n) if n else 0

    cdef int add_rows(self, const size_t* places, size_t n) except -1 nogil:
        cdef int32_t[BLOCK] rows, cells
        cdef uint16_t[BLOCK] ends
        cdef size_t i
        for i in range(n):
            rows[i] = self.arena.rows[places[i]]
        self.top.route(rows, n, ends)
        for i in range(n):
            cells[i] = ends[i] * self.arena.n_classes + self.arena.labels.code(rows[i], 0)
        for i in range(n):
            self.cells[cells[i]] += self.arena.weights[places[i]] if self.arena.weighted else 1
        return self.arena.stop_check.after(n * self.top.depth)

    cdef double errors(self) noexcept nogil:
        """Rows that end at an inner node might all be right, so they don't count."""
        cdef size_t n_classes = self.arena.n_classes, shortcut, c
        cdef double total = 0, weight, most
        for shortcut in range(self.top.shortcuts.size()):
            if not self.is_leaf(shortcut):
                continue
            if self.costs is not None:
                total += self.costs.least_of(&self.cells[shortcut * n_classes])
            else:
                weight = most = 0
                for c in range(shortcut * n_classes, (shortcut + 1) * n_classes):
                    weight += self.cells[c]
                    most = max(most, self.cells[c])
                total += weight - most
        return total
