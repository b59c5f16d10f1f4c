# Scoring all the narrow nominal columns of a weighted node at once.
#
# Weights have no table of logarithms. So the cells of every column stand side by side in one
# dense row for each class, whose logarithms are taken as a vector.


@cython.final
cdef class DenseScorer:
    """One thread's sums for one node at a time. A column's cells start at its slot."""

    cdef Layout layout
    cdef SplitRules rules
    cdef vector[PackedColumn] narrow
    cdef vector[double] nibbles  # one class's weights: [16 * plane + nibble][its value]
    cdef vector[double] memory   # for the four rows below
    cdef double* cells           # of one class
    cdef double* margins         # the sum of those over the classes
    cdef double* phi_cells       # the sum of their phi; at a shared code, that of the known weight
    cdef double* phi_margins

    def __init__(self, Layout layout not None, SplitRules rules not None):
        cdef PackedColumn column
        self.layout, self.rules = layout, rules
        if not layout.weighted and not layout.scales():
            return
        for column in layout.columns:
            if column.storage == ONE_HOT or column.storage == NIBBLE:
                self.narrow.push_back(column)
        self.nibbles.resize(256 * layout.n_nibbles.size())
        self.cells = room(self.memory, 4 * layout.n_slots)
        self.margins = self.cells + layout.n_slots
        self.phi_cells = self.margins + layout.n_slots
        self.phi_margins = self.phi_cells + layout.n_slots

    cdef void add_up(self, Batch batch, const BatchNode* node, const double* weights,
                     const int32_t* bit_counts) noexcept nogil:
        """From the entries, or in a layout with no weights from its one-hot counts."""
        cdef Py_ssize_t n_slots = self.layout.n_slots, slot
        cdef const Run* runs = batch.runs_of(node)
        cdef int32_t start = 0, r
        memset(self.margins, 0, 3 * n_slots * sizeof(double))
        for r in range(node.n_runs):
            if self.layout.weighted:
                self.count_nibbles(batch, node.start + start, runs[r].size,
                                   weights + start if weights else NULL)
                self.spread_nibbles()
            else:
                self.scale_counts(bit_counts + 64 * <Py_ssize_t>r * self.layout.n_one_hot_planes,
                                  runs[r].size, self.layout.class_scales[runs[r].label])
            for slot in range(n_slots):
                self.margins[slot] += self.cells[slot]
            add_phis(self.cells, n_slots, self.rules.tolerance, self.phi_cells)
            start += runs[r].size
        add_phis(self.margins, n_slots, self.rules.tolerance, self.phi_margins)

    cdef inline void count_nibbles(self, Batch batch, int32_t start, int32_t size,
                                   const double* weights) noexcept nogil:
        cdef const uint64_t* words
        cdef double* table
        cdef double weight
        cdef uint64_t word
        cdef int32_t n_nibbles, i, k
        cdef size_t plane
        for plane in range(self.layout.n_nibbles.size()):
            words, table = batch.plane(plane, start), self.nibbles.data() + 256 * plane
            n_nibbles = self.layout.n_nibbles[plane]
            memset(table, 0, 16 * n_nibbles * sizeof(double))
            for i in range(size):
                word, weight = words[i], weights[i] if weights else 1
                for k in range(16):  # of a fixed length, so that it is unrolled
                    if k == n_nibbles:
                        break
                    table[16 * k + (word >> 4 * k & 15)] += weight

    cdef inline void spread_nibbles(self) noexcept nogil:
        cdef const PackedColumn* column
        cdef const double* table
        cdef double* cells
        cdef double known
        cdef int32_t k
        cdef size_t j
        for j in range(self.narrow.size()):
            column = &self.narrow[j]
            table = self.nibbles.data() + 256 * <Py_ssize_t>column.plane + 16 * (column.shift >> 2)
            cells = self.cells + column.slot
            if column.n_values > 4:
                for k in range(column.n_values):
                    cells[k] = table[k]
            elif column.shift & 2:
                for k in range(4):
                    cells[k] = ((table[4 * k] + table[4 * k + 1])
                                + (table[4 * k + 2] + table[4 * k + 3]))
            else:
                for k in range(4):
                    cells[k] = (table[k] + table[k + 4]) + (table[k + 8] + table[k + 12])
            if column.shared >= 0:
                known = 0
                for k in range(column.shared):
                    known += cells[k]
                cells[column.shared] = known

    cdef inline void scale_counts(self, const int32_t* bit_counts, int32_t size,
                                  double scale) noexcept nogil:
        cdef const PackedColumn* column
        cdef const int32_t* counts
        cdef int32_t rest, k
        cdef size_t j
        for j in range(self.narrow.size()):
            column = &self.narrow[j]
            counts, rest = bit_counts + 64 * <Py_ssize_t>column.plane + column.shift, size
            for k in range(column.n_values - 1):
                self.cells[column.slot + k + 1] = counts[k] * scale
                rest -= counts[k]
            self.cells[column.slot] = rest * scale

    cdef inline Score score(self, const Parent* parent, const PackedColumn* column) noexcept nogil:
        cdef int32_t n_known = column.n_values - (column.shared >= 0), n_heavy = 0, slot
        cdef double phi_cells = 0, phi_branches = 0, known, info
        for slot in range(column.slot, column.slot + n_known):
            phi_cells += self.phi_cells[slot]
            phi_branches += self.phi_margins[slot]
            n_heavy += (self.margins[slot] > 0) & (self.margins[slot] >= self.rules.min_branch)
        if n_heavy < 2:
            return no_split()
        if column.shared < 0:
            return make_score(self.rules, parent, parent.info - phi_branches + phi_cells,
                              parent.weight, phi_branches)
        slot = column.slot + column.shared
        known, info = self.margins[slot], self.phi_margins[slot] - self.phi_cells[slot]
        return make_score(self.rules, parent, info - phi_branches + phi_cells, known,
                          phi_branches + phi(parent.weight - known, self.rules.tolerance))
