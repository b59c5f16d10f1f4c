# Finding the cuts of a ranked column from its histogram.
#
# The steps of a node are the ranks that it has. In a small node a bit is set for each, so
# that the work follows the entries and not the column's range.


cdef enum:
    LANES = 4  # copies of a histogram, so that an addition needn't wait for the one before


cdef inline void count_field(Field field, const double* weights, Py_ssize_t start,
                             Py_ssize_t stop, Py_ssize_t stride, Py_ssize_t lane_stride,
                             amount_t* table) noexcept nogil:
    """Add each entry to table[code * stride], in one of LANES tables `lane_stride` apart."""
    cdef Py_ssize_t i = start, lane, code
    while i + LANES <= stop:
        for lane in range(LANES):
            code = field.words[i + lane] >> field.shift & field.mask
            table[lane * lane_stride + code * stride] += amount_at(weights, i + lane, table)
        i += LANES
    for i in range(i, stop):
        table[(field.words[i] >> field.shift & field.mask) * stride] += amount_at(weights, i, table)


cdef void count_runs(Field field, const double* weights, const Run* runs, Py_ssize_t n_runs,
                     Py_ssize_t lane_stride, amount_t* table) noexcept nogil:
    """Add a node's entries to table[code][run]. `lane_stride` is its size, or 0 to use no lanes."""
    cdef Py_ssize_t start = 0, r, lane, cell
    for r in range(n_runs):
        count_field(field, weights, start, start + runs[r].size, n_runs, lane_stride, table + r)
        start += runs[r].size
    for lane in range(1, LANES):
        for cell in range(lane_stride):
            table[cell] += table[lane * lane_stride + cell]
            table[lane * lane_stride + cell] = 0


cdef inline amount_t amount_at(const double* weights, Py_ssize_t entry,
                               amount_t* _) noexcept nogil:
    if amount_t is double:
        return weights[entry]
    else:
        return 1


@cython.final
cdef class RankScanner:
    """One thread's scratch."""

    cdef vector[uint32_t] counts  # [rank][run]; all zero between uses
    cdef vector[double] sums      # the same, for weights
    cdef uint64_t[64] seen        # a bit for each rank; all zero between uses
    cdef vector[double] memory    # for the rows below, which have an item for each step
    cdef double* step_weights
    cdef double* belows           # the weight up to and including the step
    cdef double* benefits         # of a cut after the step
    cdef double* cells
    cdef double* phi_sides
    cdef vector[int32_t] ranks

    def __init__(self, Layout layout not None):
        cdef Py_ssize_t n = 0
        cdef PackedColumn column
        for column in layout.columns:
            n = max(n, column.n_values + 2 if column.storage == RANKED else 0)
        room(self.ranks, n)
        self.step_weights = room(self.memory, 6 * n)
        self.belows, self.benefits = self.step_weights + n, self.step_weights + 2 * n
        self.phi_sides, self.cells = self.step_weights + 3 * n, self.step_weights + 4 * n

    cdef inline int score(self, CutChooser cuts, const Parent* parent, const PackedColumn* column,
                          Field field, int32_t size, const double* weights, double gain_to_beat,
                          Score* score) except -1 nogil:
        """A column that can't tie with `gain_to_beat` may come out as no candidate."""
        cdef size_t n_cells = LANES * <size_t>(column.n_values + 1) * parent.n_runs
        cdef int32_t n_steps, step
        cdef double best
        cuts.begin(parent)
        if weights:
            n_steps = self.count(cuts, parent, column, field, size, weights,
                                 room(self.sums, n_cells))
            best = self.scan_weights(cuts, parent.n_runs, n_steps)
        else:
            n_steps = self.count(cuts, parent, column, field, size, weights,
                                 room(self.counts, n_cells))
            if parent.n_runs == 2 and size < PHI_TABLE_SIZE:
                best = self.scan_pair(cuts, n_steps)
            else:
                best = self.scan_counts(cuts, parent.n_runs, n_steps)
        score[0] = no_split()
        cuts.items = NULL
        cuts.weights, cuts.n_known = self.step_weights, n_steps
        if n_steps == 0 or not cuts.set_limits(parent, gain_to_beat):
            return 0
        if cuts.min_side <= 0 and not cuts.step:  # Every cut qualifies, so only the best can win.
            cuts.bar = max(cuts.bar, best - 2 * cuts.tolerance)
        for step in range(n_steps - 1 if best > cuts.bar else 0):
            if self.benefits[step] > cuts.bar:
                cuts.offer(self.benefits[step], self.belows[step], step + 1)
        cuts.best(parent, score)
        if score.cut:
            self.ranks[n_steps] = column.n_values
            score.last_below, score.cut = self.ranks[score.cut - 1], self.ranks[score.cut]
        return 0

    cdef inline int32_t count(self, CutChooser cuts, const Parent* parent,
                              const PackedColumn* column, Field field, int32_t size,
                              const double* weights, amount_t* table) noexcept nogil:
        """Fill the table and `ranks`, set the missing aside, and return the number of steps."""
        cdef int32_t n_steps, r
        cdef amount_t* absent = table + <Py_ssize_t>column.n_values * parent.n_runs
        if size > 2 * column.n_values + 16:
            n_steps = self.count_many(parent, field, column.n_values + 1, size, weights, table)
        else:
            n_steps = self.count_few(parent, field, column.n_values < 64, weights, table)
        if self.ranks[n_steps - 1] < column.n_values:
            return n_steps
        for r in range(parent.n_runs):
            cuts.sides[r].below, absent[r] = absent[r], 0
        cuts.set_missing_aside(parent.n_runs)
        return n_steps - 1

    cdef int32_t count_many(self, const Parent* parent, Field field, int32_t n_ranks,
                            int32_t size, const double* weights, amount_t* table) noexcept nogil:
        cdef Py_ssize_t n_runs = parent.n_runs, r
        cdef Py_ssize_t lane_stride = n_ranks * n_runs if size > 16 * n_ranks * n_runs else 0
        cdef int32_t* ranks = self.ranks.data()
        cdef int32_t n_steps = 0, rank
        cdef amount_t total
        count_runs(field, weights, parent.runs, n_runs, lane_stride, table)
        for rank in range(n_ranks):
            total = table[rank * n_runs] + table[rank * n_runs + n_runs - 1]
            for r in range(1, n_runs - 1):
                total += table[rank * n_runs + r]
            ranks[n_steps] = rank
            n_steps += total != 0
        return n_steps

    cdef inline int32_t count_few(self, const Parent* parent, Field field, bint one_word,
                                  const double* weights, amount_t* table) noexcept nogil:
        cdef Py_ssize_t n_runs = parent.n_runs, i = 0, r, stop
        cdef int32_t* ranks = self.ranks.data()
        cdef uint64_t rank, bits = 0, words = 0
        cdef int32_t n_steps = 0, word
        if n_runs == 2:  # One loop for both runs spares a mispredicted end.
            stop = parent.runs[0].size
            for i in range(stop + parent.runs[1].size):
                rank = field.words[i] >> field.shift & field.mask
                table[2 * rank + (i >= stop)] += amount_at(weights, i, table)
                self.mark(rank, one_word, &bits, &words)
        else:
            stop = 0
            for r in range(n_runs):
                for i in range(stop, stop + parent.runs[r].size):
                    rank = field.words[i] >> field.shift & field.mask
                    table[n_runs * rank + r] += amount_at(weights, i, table)
                    self.mark(rank, one_word, &bits, &words)
                stop += parent.runs[r].size
        while bits:
            ranks[n_steps] = lowest_bit(bits)
            n_steps += 1
            bits &= bits - 1
        while words:  # Without an inner loop, whose ends would be mispredicted
            word = lowest_bit(words)
            bits = self.seen[word]
            ranks[n_steps] = 64 * word + lowest_bit(bits)
            n_steps += 1
            self.seen[word] = bits = bits & (bits - 1)
            words &= words - (bits == 0)
        return n_steps

    cdef inline void mark(self, uint64_t rank, bint one_word, uint64_t* bits,
                          uint64_t* words) noexcept nogil:
        if one_word:
            bits[0] |= <uint64_t>1 << rank
        else:
            self.seen[rank >> 6] |= <uint64_t>1 << (rank & 63)
            words[0] |= <uint64_t>1 << (rank >> 6)

    # Each scan empties the table, fills the rows by step, and returns the best benefit.

    cdef inline double scan_pair(self, CutChooser cuts, int32_t n_steps) noexcept nogil:
        """Two classes, whose counts are all in the table of logarithms."""
        cdef uint32_t all_a = <uint32_t>cuts.sides[0].known, all_b = <uint32_t>cuts.sides[1].known
        cdef uint32_t a = 0, b = 0
        cdef uint32_t* cell
        cdef double base = cuts.base, best = -INFINITY, benefit = -INFINITY
        cdef int32_t step
        for step in range(n_steps):
            best = max(best, benefit)  # so that the last step, which is no cut, stays out
            cell = self.counts.data() + 2 * self.ranks[step]
            a += cell[0]
            b += cell[1]
            self.step_weights[step], self.belows[step] = cell[0] + cell[1], a + b
            cell[0] = cell[1] = 0
            self.benefits[step] = benefit = base - (
                (PHI[a + b] - PHI[a] - PHI[b])
                + (PHI[all_a + all_b - a - b] - PHI[all_a - a] - PHI[all_b - b]))
        return best

    cdef double scan_counts(self, CutChooser cuts, Py_ssize_t n_runs,
                            int32_t n_steps) noexcept nogil:
        cdef uint32_t known = <uint32_t>cuts.known, total = 0, below, known_in_run, count
        cdef uint32_t* cell
        cdef Py_ssize_t step, r
        self.clear_rows(n_steps, cuts.base)
        for r in range(n_runs):
            below, known_in_run = 0, <uint32_t>cuts.sides[r].known
            for step in range(n_steps):
                cell = self.counts.data() + n_runs * self.ranks[step] + r
                count, cell[0] = cell[0], 0
                below += count
                self.step_weights[step] += count
                self.benefits[step] += phi_of_count(below) + phi_of_count(known_in_run - below)
        for step in range(n_steps):
            total += <uint32_t>self.step_weights[step]
            self.belows[step] = total
            self.benefits[step] -= phi_of_count(total) + phi_of_count(known - total)
        return self.best_benefit(n_steps)

    cdef double scan_weights(self, CutChooser cuts, Py_ssize_t n_runs,
                             int32_t n_steps) noexcept nogil:
        cdef double total = 0, below, weight
        cdef double* cell
        cdef Py_ssize_t step, r
        self.clear_rows(n_steps, cuts.base)
        for r in range(n_runs):
            below = 0
            for step in range(n_steps):
                cell = self.sums.data() + n_runs * self.ranks[step] + r
                weight, cell[0] = cell[0], 0
                below += weight
                self.step_weights[step] += weight
                self.cells[step] = below
            self.add_sides(cuts, cuts.sides[r].known, n_steps, self.benefits)
        for step in range(n_steps):
            total += self.step_weights[step]
            self.belows[step] = self.cells[step] = total
            self.phi_sides[step] = 0
        self.add_sides(cuts, cuts.known, n_steps, self.phi_sides)
        for step in range(n_steps):
            self.benefits[step] -= self.phi_sides[step]
        return self.best_benefit(n_steps)

    cdef inline void add_sides(self, CutChooser cuts, double known, int32_t n_steps,
                               double* sums) noexcept nogil:
        """Add phi of the weight below each cut, which `cells` has, and of that above it."""
        cdef double* above = self.cells + n_steps
        cdef int32_t step
        for step in range(n_steps):
            above[step] = known - self.cells[step]
        add_phis(self.cells, n_steps - 1, cuts.rules.tolerance, sums)
        add_phis(above, n_steps - 1, cuts.rules.tolerance, sums)

    cdef inline void clear_rows(self, int32_t n_steps, double base) noexcept nogil:
        cdef int32_t step
        for step in range(n_steps):
            self.step_weights[step], self.benefits[step] = 0, base

    cdef inline double best_benefit(self, int32_t n_steps) noexcept nogil:
        cdef double best = -INFINITY
        cdef int32_t step
        for step in range(n_steps - 1):
            best = max(best, self.benefits[step])
        return best
