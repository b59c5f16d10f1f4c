# Finding the cuts of a ranked column from its histogram.
#
# The levels of a node are the ranks that it has. In a small node a bit is set for each, so
# that the work follows the entries and not the column's range.

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libcpp.vector cimport vector


cdef enum:
    LANES = 4  # copies of a histogram, so that an addition needn't wait for the one before


cdef inline void count_field(Field field, const double* weights, Py_ssize_t start,
                             Py_ssize_t stop, Py_ssize_t step, Py_ssize_t lane_step,
                             amount_t* table) noexcept nogil:
    """Add each entry to table[code * step], in one of LANES tables that are `lane_step` apart."""
    cdef Py_ssize_t i = start, lane, code
    while i + LANES <= stop:
        for lane in range(LANES):
            code = field.words[i + lane] >> field.shift & field.mask
            table[lane * lane_step + code * step] += amount_at(weights, i + lane, table)
        i += LANES
    for i in range(i, stop):
        table[(field.words[i] >> field.shift & field.mask) * step] += amount_at(weights, i, table)


cdef void count_runs(Field field, const double* weights, const Run* runs, Py_ssize_t n_runs,
                     Py_ssize_t lane_step, amount_t* table) noexcept nogil:
    """Add a node's entries to table[code][run]. `lane_step` is its size, or 0 to use no lanes."""
    cdef Py_ssize_t start = 0, r, lane, cell
    for r in range(n_runs):
        count_field(field, weights, start, start + runs[r].size, n_runs, lane_step, table + r)
        start += runs[r].size
    for lane in range(1, LANES):
        for cell in range(lane_step):
            table[cell] += table[lane * lane_step + cell]
            table[lane * lane_step + cell] = 0


cdef inline amount_t amount_at(const double* weights, Py_ssize_t entry,
                               amount_t* _) noexcept nogil:
    if amount_t is double:
        return weights[entry]
    else:
        return 1


@cython.final
cdef class LevelScanner:
    """One thread's scratch."""

    cdef vector[uint32_t] counts  # [rank][run]; all zero between uses
    cdef vector[double] sums      # the same, for weights
    cdef uint64_t[64] seen        # a bit for each rank; all zero between uses
    cdef vector[double] memory    # for the rows below, which have an item for each level
    cdef double* level_weights
    cdef double* belows           # the weight up to and including the level
    cdef double* benefits         # of a cut after the level
    cdef double* cells
    cdef double* phi_sides
    cdef vector[int32_t] ranks

    def __init__(self, Layout layout not None):
        cdef Py_ssize_t n = 0
        cdef Column column
        for column in layout.columns:
            n = max(n, column.n_values + 2 if column.storage == RANKED else 0)
        room(self.ranks, n)
        self.level_weights = room(self.memory, 6 * n)
        self.belows, self.benefits = self.level_weights + n, self.level_weights + 2 * n
        self.phi_sides, self.cells = self.level_weights + 3 * n, self.level_weights + 4 * n

    cdef inline int score(self, CutChooser cuts, const Parent* parent, const Column* column,
                          Field field, int32_t size, const double* weights, double gain_to_beat,
                          Score* score) except -1 nogil:
        """A column that can't tie with `gain_to_beat` may come out as no candidate."""
        cdef size_t n_cells = LANES * <size_t>(column.n_values + 1) * parent.n_runs
        cdef int32_t n_levels, level
        cdef double best
        cuts.begin(parent)
        if weights:
            n_levels = self.count(cuts, parent, column, field, size, weights,
                                  room(self.sums, n_cells))
            best = self.scan_weights(cuts, parent.n_runs, n_levels)
        else:
            n_levels = self.count(cuts, parent, column, field, size, weights,
                                  room(self.counts, n_cells))
            if parent.n_runs == 2 and size < PHI_TABLE_SIZE:
                best = self.scan_pair(cuts, n_levels)
            else:
                best = self.scan_counts(cuts, parent.n_runs, n_levels)
        score[0] = no_split()
        cuts.items = NULL
        cuts.weights, cuts.n_known = self.level_weights, n_levels
        if n_levels == 0 or not cuts.set_limits(parent, gain_to_beat):
            return 0
        if cuts.min_side <= 0 and not cuts.step:  # Every cut qualifies, so only the best can win.
            cuts.bar = max(cuts.bar, best - 2 * cuts.tolerance)
        for level in range(n_levels - 1 if best > cuts.bar else 0):
            if self.benefits[level] > cuts.bar:
                cuts.offer(self.benefits[level], self.belows[level], level + 1)
        cuts.best(parent, score)
        if score.cut:
            self.ranks[n_levels] = column.n_values
            score.last_below, score.cut = self.ranks[score.cut - 1], self.ranks[score.cut]
        return 0

    cdef inline int32_t count(self, CutChooser cuts, const Parent* parent, const Column* column,
                              Field field, int32_t size, const double* weights,
                              amount_t* table) noexcept nogil:
        """Fill the table and `ranks`, set the missing aside, and return the number of levels."""
        cdef int32_t n_levels, r
        cdef amount_t* absent = table + <Py_ssize_t>column.n_values * parent.n_runs
        if size > 2 * column.n_values + 16:
            n_levels = self.count_many(parent, field, column.n_values + 1, size, weights, table)
        else:
            n_levels = self.count_few(parent, field, column.n_values < 64, weights, table)
        if self.ranks[n_levels - 1] < column.n_values:
            return n_levels
        for r in range(parent.n_runs):
            cuts.sides[r].below, absent[r] = absent[r], 0
        cuts.set_missing_aside(parent.n_runs)
        return n_levels - 1

    cdef int32_t count_many(self, const Parent* parent, Field field, int32_t n_ranks,
                            int32_t size, const double* weights, amount_t* table) noexcept nogil:
        cdef Py_ssize_t n_runs = parent.n_runs, r
        cdef Py_ssize_t lane_step = n_ranks * n_runs if size > 16 * n_ranks * n_runs else 0
        cdef int32_t* ranks = self.ranks.data()
        cdef int32_t n_levels = 0, rank
        cdef amount_t total
        count_runs(field, weights, parent.runs, n_runs, lane_step, table)
        for rank in range(n_ranks):
            total = table[rank * n_runs] + table[rank * n_runs + n_runs - 1]
            for r in range(1, n_runs - 1):
                total += table[rank * n_runs + r]
            ranks[n_levels] = rank
            n_levels += total != 0
        return n_levels

    cdef inline int32_t count_few(self, const Parent* parent, Field field, bint one_word,
                                  const double* weights, amount_t* table) noexcept nogil:
        cdef Py_ssize_t n_runs = parent.n_runs, i = 0, r, stop
        cdef int32_t* ranks = self.ranks.data()
        cdef uint64_t rank, bits = 0, words = 0
        cdef int32_t n_levels = 0, word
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
            ranks[n_levels] = lowest_bit(bits)
            n_levels += 1
            bits &= bits - 1
        while words:  # Without an inner loop, whose ends would be mispredicted
            word = lowest_bit(words)
            bits = self.seen[word]
            ranks[n_levels] = 64 * word + lowest_bit(bits)
            n_levels += 1
            self.seen[word] = bits = bits & (bits - 1)
            words &= words - (bits == 0)
        return n_levels

    cdef inline void mark(self, uint64_t rank, bint one_word, uint64_t* bits,
                          uint64_t* words) noexcept nogil:
        if one_word:
            bits[0] |= <uint64_t>1 << rank
        else:
            self.seen[rank >> 6] |= <uint64_t>1 << (rank & 63)
            words[0] |= <uint64_t>1 << (rank >> 6)

    # Each scan empties the table, fills the rows by level, and returns the best benefit.

    cdef inline double scan_pair(self, CutChooser cuts, int32_t n_levels) noexcept nogil:
        """Two classes, whose counts are all in the table of logarithms."""
        cdef uint32_t all_a = <uint32_t>cuts.sides[0].known, all_b = <uint32_t>cuts.sides[1].known
        cdef uint32_t a = 0, b = 0
        cdef uint32_t* cell
        cdef double base = cuts.base, best = -INFINITY, benefit = -INFINITY
        cdef int32_t level
        for level in range(n_levels):
            best = max(best, benefit)  # so that the last level, which is no cut, stays out
            cell = self.counts.data() + 2 * self.ranks[level]
            a += cell[0]
            b += cell[1]
            self.level_weights[level], self.belows[level] = cell[0] + cell[1], a + b
            cell[0] = cell[1] = 0
            self.benefits[level] = benefit = base - (
                (PHI[a + b] - PHI[a] - PHI[b])
                + (PHI[all_a + all_b - a - b] - PHI[all_a - a] - PHI[all_b - b]))
        return best

    cdef double scan_counts(self, CutChooser cuts, Py_ssize_t n_runs,
                            int32_t n_levels) noexcept nogil:
        cdef uint32_t known = <uint32_t>cuts.known, total = 0, below, known_in_run, count
        cdef uint32_t* cell
        cdef Py_ssize_t level, r
        self.clear_rows(n_levels, cuts.base)
        for r in range(n_runs):
            below, known_in_run = 0, <uint32_t>cuts.sides[r].known
            for level in range(n_levels):
                cell = self.counts.data() + n_runs * self.ranks[level] + r
                count, cell[0] = cell[0], 0
                below += count
                self.level_weights[level] += count
                self.benefits[level] += phi_of_count(below) + phi_of_count(known_in_run - below)
        for level in range(n_levels):
            total += <uint32_t>self.level_weights[level]
            self.belows[level] = total
            self.benefits[level] -= phi_of_count(total) + phi_of_count(known - total)
        return self.best_benefit(n_levels)

    cdef double scan_weights(self, CutChooser cuts, Py_ssize_t n_runs,
                             int32_t n_levels) noexcept nogil:
        cdef double total = 0, below, weight
        cdef double* cell
        cdef Py_ssize_t level, r
        self.clear_rows(n_levels, cuts.base)
        for r in range(n_runs):
            below = 0
            for level in range(n_levels):
                cell = self.sums.data() + n_runs * self.ranks[level] + r
                weight, cell[0] = cell[0], 0
                below += weight
                self.level_weights[level] += weight
                self.cells[level] = below
            self.add_sides(cuts, cuts.sides[r].known, n_levels, self.benefits)
        for level in range(n_levels):
            total += self.level_weights[level]
            self.belows[level] = self.cells[level] = total
            self.phi_sides[level] = 0
        self.add_sides(cuts, cuts.known, n_levels, self.phi_sides)
        for level in range(n_levels):
            self.benefits[level] -= self.phi_sides[level]
        return self.best_benefit(n_levels)

    cdef inline void add_sides(self, CutChooser cuts, double known, int32_t n_levels,
                               double* sums) noexcept nogil:
        """Add phi of the weight below each cut, which `cells` has, and of that above it."""
        cdef double* above = self.cells + n_levels
        cdef int32_t level
        for level in range(n_levels):
            above[level] = known - self.cells[level]
        add_phis(self.cells, n_levels - 1, cuts.rules.tolerance, sums)
        add_phis(above, n_levels - 1, cuts.rules.tolerance, sums)

    cdef inline void clear_rows(self, int32_t n_levels, double base) noexcept nogil:
        cdef int32_t level
        for level in range(n_levels):
            self.level_weights[level], self.benefits[level] = 0, base

    cdef inline double best_benefit(self, int32_t n_levels) noexcept nogil:
        cdef double best = -INFINITY
        cdef int32_t level
        for level in range(n_levels - 1):
            best = max(best, self.benefits[level])
        return best
