# The top levels of a tree's subtree as a table, down which a block of rows goes with no branch.
#
# Regrouping a level at a time reads a table of short rows again for each level, in an order
# that is ever more scattered. Here a block takes all its steps while it is in the cache.


cdef enum:
    MOST_SHORTCUTS = 8192  # Their numbers fit 16 bits, and a count for each stays in the cache.


cdef struct ShortcutNode:
    # A row goes on to shortcut `first + min(branch, last)`. One that ends the way leads to itself.
    Py_ssize_t offset  # of a one-byte code in its row
    int32_t first
    int32_t last


@cython.final
cdef class ShortcutTable:
    """Node 0 is the root, and a split has one for each value. Rows must miss no column of those."""

    cdef LinkedTree tree
    cdef EncodedRows table
    cdef vector[ShortcutNode] shortcuts
    cdef vector[int32_t] nodes  # by shortcut; -1 for a value with no branch
    cdef int depth
    cdef bint only_bytes        # whether every split is of a one-byte code

    def __init__(self, LinkedTree tree not None, EncodedRows table not None):
        self.tree, self.table = tree, table

    cdef int plan(self, int32_t root, size_t most, bint for_sorting) except -1 nogil:
        """Sorting follows only one-byte codes, at nodes that need their rows."""
        cdef size_t start = 0, stop, h
        cdef double moving
        cdef bint only_bytes
        self.nodes.assign(1, root)
        self.shortcuts.assign(1, ShortcutNode(0, 0, 0))
        self.depth, self.only_bytes = 0, True
        while True:
            stop, moving, only_bytes = self.shortcuts.size(), 0, self.only_bytes
            for h in range(start, stop):
                if self.nodes[h] >= 0 and self.split(h, most, for_sorting):
                    moving += self.tree.nodes[self.nodes[h]].weight
            if moving <= self.tree.nodes[root].weight / 4:  # Every row pays for every level.
                break
            start = stop
            self.depth += 1
        self.shortcuts.resize(stop)
        self.only_bytes = only_bytes
        for h in range(start, stop):
            self.shortcuts[h] = ShortcutNode(0, h, 0)
        return 0

    cdef int split(self, size_t shortcut, size_t most, bint for_sorting) except -1 nogil:
        """Add shortcuts for a node's branches, if it may have them; return whether it did."""
        cdef const LinkedNode* here = &self.tree.nodes[self.nodes[shortcut]]
        cdef int32_t first = self.shortcuts.size(), child = here.first_child, k
        if child < 0:
            return False
        cdef int32_t n_values = self.table.missing_branch(here.column)
        cdef bint of_bytes = (self.table.n_categories[here.column] >= 0
                              and self.table.codes.itemsize == 1)
        if <size_t>(first + n_values) > most or (
                for_sorting and not (of_bytes and here.needs_rows)):
            return False
        self.only_bytes &= of_bytes
        self.shortcuts[shortcut] = ShortcutNode(
            self.table.source[here.column] * self.table.codes.column_stride, first, n_values - 1)
        for k in range(first, first + n_values):
            self.nodes.push_back(-1)
            self.shortcuts.push_back(ShortcutNode(0, k, 0))
        while child >= 0:
            self.nodes[first + self.tree.nodes[child].branch] = child
            child = self.tree.nodes[child].next_sibling
        return True

    cdef inline bint splits(self, int32_t shortcut) noexcept nogil:
        return shortcut >= 0 and self.shortcuts[shortcut].first != shortcut

    cdef void route(self, const int32_t* rows, size_t n, uint16_t* ends) noexcept nogil:
        """Find the shortcut where each of at most BLOCK rows ends. The depth must not be 0."""
        cdef const uint8_t* cells[BLOCK]
        cdef const ShortcutNode* shortcuts = self.shortcuts.data()
        cdef const ShortcutNode* shortcut
        cdef const LinkedNode* here
        cdef ShortcutNode root = shortcuts[0]
        cdef Py_ssize_t ahead = 0
        cdef size_t i
        if <size_t>(rows[n - 1] - rows[0]) < 2 * n:  # The next block is likely to follow on.
            ahead = n * self.table.codes.row_stride
        if self.only_bytes:
            for i in range(n):
                cells[i] = <const uint8_t*>self.table.codes.at(rows[i], 0)
            for i in range(n):
                ends[i] = root.first + min(<int32_t>cells[i][root.offset], root.last)
            for _ in range(self.depth - 1):
                for i in range(n):
                    shortcut = shortcuts + ends[i]
                    prefetch(cells[i], ahead)
                    ends[i] = shortcut.first + min(<int32_t>cells[i][shortcut.offset],
                                                   shortcut.last)
            return
        for i in range(n):
            ends[i] = 0
        for _ in range(self.depth):
            for i in range(n):
                shortcut = shortcuts + ends[i]
                if shortcut.first != ends[i]:
                    here = &self.tree.nodes[self.nodes[ends[i]]]
                    ends[i] = shortcut.first + min(
                        self.table.branch(rows[i], here.column, here.threshold), shortcut.last)
