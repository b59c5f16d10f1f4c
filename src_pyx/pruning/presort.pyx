# Sorting an arena by the top levels of a tree, in one pass over the table.


@cython.final
cdef class Presorter:
    cdef RowArena arena
    cdef ShortcutTable top
    cdef vector[RowRange] spans  # by shortcut

    def __init__(self, LinkedTree tree not None, RowArena arena not None):
        """The arena's rows must ascend, and miss no tested column."""
        self.arena, self.top = arena, ShortcutTable(tree, arena.table)
        with nogil:
            self.top.plan(0, MOST_SHORTCUTS, True)
            if self.top.depth > 1:
                self.sort()
            else:
                self.top.plan(0, 1, True)

    cdef int sort(self) except -1 nogil:
        cdef size_t n = self.arena.rows.size(), start = 0, size, i
        cdef bint all_rows = <Py_ssize_t>n == self.arena.table.n_rows
        cdef int32_t* rows = self.arena.rows.data()
        cdef vector[uint16_t] ends
        cdef vector[int32_t] cursors, unsorted
        cdef int32_t[BLOCK] block, places
        cdef int32_t* moved
        ends.resize(n)
        cursors.resize(self.top.shortcuts.size())
        while start < n:
            size = min(n - start, <size_t>BLOCK)
            self.top.route(rows + start, size, ends.data() + start)
            claim_places(ends.data() + start, size, cursors.data(), &places[0])
            start += size
            self.arena.stop_check.after(size * self.top.depth)
        self.lay_out(cursors.data())
        if not all_rows:  # Otherwise a row's number is its position.
            unsorted = self.arena.rows
        start = 0
        while start < n:
            size = min(n - start, <size_t>BLOCK)
            for i in range(size):
                block[i] = start + i
            claim_places(ends.data() + start, size, cursors.data(), &places[0])
            moved = &block[0] if all_rows else unsorted.data() + start
            move_to_places(moved, size, &places[0], rows)
            start += size
        return self.arena.read_weights()

    cdef int lay_out(self, int32_t* counts) except -1 nogil:
        """Give each shortcut a span inside its parent's, and turn its count into its start."""
        cdef const ShortcutNode* shortcuts = self.top.shortcuts.data()
        cdef int32_t n_shortcuts = self.top.shortcuts.size(), h, k
        cdef size_t start
        for h in range(n_shortcuts - 1, -1, -1):
            if self.top.splits(h):
                for k in range(shortcuts[h].first, shortcuts[h].first + shortcuts[h].last + 1):
                    counts[h] += counts[k]
        self.spans.resize(n_shortcuts)
        self.spans[0] = RowRange(0, counts[0])
        for h in range(n_shortcuts):
            start = counts[h] = self.spans[h].start
            if self.top.splits(h):
                for k in range(shortcuts[h].first, shortcuts[h].first + shortcuts[h].last + 1):
                    self.spans[k] = RowRange(start, start + counts[k])
                    start += counts[k]
        return 0

    cdef int list_groups(self, int32_t shortcut) except -1 nogil:
        """What `RowArena.regroup` would do at a shortcut that splits."""
        cdef int32_t branch
        cdef RowRange span
        self.arena.groups.clear()
        for branch in range(self.top.shortcuts[shortcut].last + 1):
            span = self.spans[self.top.shortcuts[shortcut].first + branch]
            if size_of(span):
                self.arena.groups.push_back(Group(branch, span))
        return 0
