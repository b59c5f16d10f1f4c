# Finding the best cut of a numeric column by scanning its sorted list.

cimport cython
from libc.math cimport INFINITY, fabs, log2
from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector


cdef enum:
    CUT_BLOCK = 32


ctypedef fused amount_t:  # of rows: a count, or a weight
    uint32_t
    double


cdef struct Cut:
    double benefit
    double below       # weight
    int32_t position   # items below


cdef struct Side:
    # One class on the two sides of the cut that a scan has reached
    double below
    double known
    double phi     # phi(below) + phi(known - below), as of the last cut
    bint changed


@cython.final
cdef class CutScanner:
    """One thread's state for one column of one node at a time."""

    cdef SplitPolicy policy
    cdef const int32_t* items
    cdef const double* weights
    cdef int32_t n_known
    cdef double known, missing  # weights
    cdef double base            # the benefit of a cut into pure sides
    cdef double min_side
    cdef int32_t sides_needed   # at min_side or more
    cdef double bar             # only a greater benefit is offered
    cdef double step            # by which a later cut must beat an earlier one
    cdef double tolerance       # benefits this close are tied
    cdef vector[Cut] records    # the rising benefits that may yet tie with the best
    cdef vector[Side] sides
    cdef vector[int32_t] run_of, changed
    cdef bint runs_marked

    def __init__(self, SplitPolicy policy):
        self.policy = policy

    cdef inline void start_node(self) noexcept nogil:
        self.runs_marked = False

    cdef int score(self, const Parent* parent, const int32_t* items, int32_t size,
                   const double* weights, double gain_to_beat, Score* score) except -1 nogil:
        """A column that can't tie with `gain_to_beat` may come out as no candidate."""
        cdef Cut cut
        score[0] = no_split()
        self.items, self.weights = items, weights
        self.set_missing_aside(parent, size)
        if self.n_known == 0 or not self.set_limits(parent, gain_to_beat):
            return 0
        self.records.clear()
        if parent.n_runs == 2 and weights:
            self.scan_pair(parent.runs[0].size, self.sides[0].known, self.sides[1].known)
        elif parent.n_runs == 2:
            self.scan_pair(parent.runs[0].size, <uint32_t>self.sides[0].known,
                           <uint32_t>self.sides[1].known)
        else:
            self.mark_runs(parent)
            self.scan(parent.n_runs)
        if self.policy.charges_for_cuts:
            if not self.records.empty():
                score[0] = self.charged_score(parent, self.records.back())
            return 0
        if self.records.empty():
            if not self.separates_missing_only(size):
                return 0
            self.records.push_back(Cut(self.base - self.known_info(parent.n_runs), self.known,
                                       self.n_known))
        for cut in self.records:
            if cut.benefit >= self.records.back().benefit - self.tolerance:
                break
        cut.benefit = self.records.back().benefit
        if cut.benefit <= self.tolerance and cut.position < self.n_known:
            self.balance(&cut)
        score[0] = self.score_of(parent, cut)
        return 0

    cdef int set_missing_aside(self, const Parent* parent, int32_t size) except -1 nogil:
        cdef int32_t entry, r
        cdef double weight
        cdef Side* side
        if self.sides.size() < <size_t>parent.n_runs:
            self.sides.resize(parent.n_runs)
        for r in range(parent.n_runs):
            self.sides[r] = Side(0, parent.runs[r].weight, 0, False)
        self.n_known, self.missing, self.base = size, 0, parent.info
        self.known = parent.weight
        if not self.items[size - 1] & MISSING:
            return 0
        self.mark_runs(parent)
        while self.n_known and self.items[self.n_known - 1] & MISSING:
            self.n_known -= 1
            entry = self.items[self.n_known] >> FLAG_BITS
            weight = self.weights[entry] if self.weights else 1
            self.sides[self.run_of[entry]].below += weight
            self.missing += weight
        self.known -= self.missing
        self.base -= phi(self.missing, 0)
        for r in range(parent.n_runs):
            side = &self.sides[r]
            self.base += phi(side.below, 0)
            side.known, side.below = side.known - side.below, 0
        if self.policy.shares_missing:
            self.base = self.known_info(parent.n_runs)
        return 0

    cdef double known_info(self, int32_t n_runs) noexcept nogil:
        cdef double info = phi(self.known, self.policy.tolerance)
        cdef int32_t r
        for r in range(n_runs):
            info -= phi(self.sides[r].known, self.policy.tolerance)
        return info

    cdef inline bint set_limits(self, const Parent* parent, double gain_to_beat) noexcept nogil:
        """Return whether any cut could qualify."""
        cdef double tolerance = self.policy.tolerance, side = self.policy.min_cases, share
        self.min_side = self.policy.min_branch
        if self.policy.min_side_share:
            share = self.policy.min_side_share * self.known / self.policy.n_classes
            if share - side >= tolerance:
                side = share
                if side - self.policy.min_side_cap > tolerance:
                    side = self.policy.min_side_cap
            self.min_side = side - tolerance
        if tolerance:
            self.step, self.tolerance = tolerance * parent.weight, 0
            self.bar = self.step / min(self.known, 1.0)
        else:
            self.step, self.tolerance = 0, TIE * parent.weight
            self.bar = (gain_to_beat - 2 * TIE) * parent.weight
        if self.policy.shares_missing:
            self.sides_needed = 2
            return self.known > 0 and 2 * side - self.known <= tolerance
        # The branch for missing can be one of the two that need min_cases.
        self.sides_needed = 1 if self.missing and self.missing >= self.min_side else 2
        return True

    cdef int mark_runs(self, const Parent* parent) except -1 nogil:
        cdef int32_t entry = 0, r, stop
        cdef int32_t* run_of
        if not self.runs_marked:
            for r in range(parent.n_runs):
                stop = entry + parent.runs[r].size
                run_of = room(self.run_of, stop)
                while entry < stop:
                    run_of[entry] = r
                    entry += 1
            self.runs_marked = True
        return 0

    cdef inline bint qualifies(self, double below) noexcept nogil:
        if self.min_side <= 0:
            return True
        return (below >= self.min_side) + (self.known - below >= self.min_side) >= self.sides_needed

    cdef inline double weight_at(self, int32_t position) noexcept nogil:
        return self.weights[self.items[position] >> FLAG_BITS] if self.weights else 1

    cdef int offer(self, double benefit, double below, int32_t position) except -1 nogil:
        if self.qualifies(below):
            if not self.records.empty() and benefit > self.records.back().benefit + self.tolerance:
                self.records.clear()
            self.records.push_back(Cut(benefit, below, position))
            self.bar = benefit + self.step
        return 0

    cdef int scan(self, int32_t n_runs) except -1 nogil:
        """Any classes and weights. A cut costs only the classes met since the last one."""
        cdef const int32_t* items = self.items
        cdef const int32_t* run_of = self.run_of.data()
        cdef int32_t* changed = room(self.changed, n_runs)
        cdef Side* sides = self.sides.data()
        cdef Side* side
        cdef double negligible = self.policy.tolerance, below = 0, phi_cells = 0
        cdef double weight, fresh, benefit
        cdef int32_t n_changed = 0, position, r
        for r in range(n_runs):
            sides[r].phi = phi(sides[r].known, negligible)
            phi_cells += sides[r].phi
        for position in range(1, self.n_known):
            r = run_of[items[position - 1] >> FLAG_BITS]
            weight = self.weight_at(position - 1)
            below += weight
            sides[r].below += weight
            changed[n_changed] = r
            n_changed += not sides[r].changed
            sides[r].changed = True
            if items[position] & TIED:
                continue
            while n_changed:
                n_changed -= 1
                side = sides + changed[n_changed]
                fresh = phi(side.below, negligible) + phi(side.known - side.below, negligible)
                phi_cells += fresh - side.phi
                side.phi, side.changed = fresh, False
            benefit = (self.base + phi_cells - phi(below, negligible)
                       - phi(self.known - below, negligible))
            if benefit > self.bar:
                self.offer(benefit, below, position)
        return 0

    cdef int scan_pair(self, int32_t first_run_size, amount_t all_a,
                       amount_t all_b) except -1 nogil:
        """Two classes, of those known weights.

        The cuts of a block have class weights inside a box. The benefit is convex in
        those weights, so a block whose four corners stay under the bar is skipped.
        """
        cdef const int32_t* items = self.items
        cdef const double* weights = self.weights
        cdef int32_t first_b = first_run_size << FLAG_BITS  # items from here up are class b
        cdef int32_t start = 0, stop, n_tied, i
        cdef amount_t a = 0, b = 0, next_a, next_b, weight, in_b
        cdef double zero = self.policy.tolerance
        # With a tolerance, phi is convex only up to the terms that it neglects.
        cdef double base = self.base, slack = 200 * zero if amount_t is double else 0
        cdef double entering = -1, leaving, least, benefit  # the first three are pair_info
        while start < self.n_known - 1:
            stop = min(start + CUT_BLOCK, self.n_known - 1)
            next_a, next_b, n_tied, leaving = a, b, 0, -1
            for i in range(start, stop):
                weight = amount_of(items[i], weights, a)
                in_b = weight * (items[i] >= first_b)
                next_a += weight - in_b
                next_b += in_b
                n_tied += items[i + 1] & TIED
            if n_tied < stop - start:
                least = 0
                if n_tied < stop - start - 4:  # Otherwise the cuts are fewer than the corners.
                    if entering == -1:
                        entering = pair_info(a, b, all_a, all_b, zero)
                    leaving = pair_info(next_a, next_b, all_a, all_b, zero)
                    least = min(entering, leaving, pair_info(a, next_b, all_a, all_b, zero),
                                pair_info(next_a, b, all_a, all_b, zero))
                for i in range(start, stop if base - least + slack > self.bar else start):
                    weight = amount_of(items[i], weights, a)
                    in_b = weight * (items[i] >= first_b)
                    a += weight - in_b
                    b += in_b
                    if not items[i + 1] & TIED and self.qualifies(a + b):
                        benefit = base - pair_info(a, b, all_a, all_b, zero)
                        if benefit > self.bar:
                            self.offer(benefit, a + b, i + 1)
            start, a, b, entering = stop, next_a, next_b, leaving
        return 0

    cdef bint separates_missing_only(self, int32_t size) noexcept nogil:
        """Whether the column has one known value, and missing cells to tell from it."""
        cdef int32_t position
        if self.n_known == size or min(self.known, self.missing) < self.min_side:
            return False
        for position in range(1, self.n_known):
            if not self.items[position] & TIED:
                return False
        return True

    cdef void balance(self, Cut* cut) noexcept nogil:
        """Move a cut that gains nothing to the middle, which keeps the tree shallow."""
        cdef double below = 0, least = INFINITY, lean
        cdef int32_t position
        for position in range(1, self.n_known):
            below += self.weight_at(position - 1)
            lean = fabs(2 * below - self.known)
            if (lean < least - CLASS_TIE * self.known and not self.items[position] & TIED
                    and self.qualifies(below)):
                least, cut.below, cut.position = lean, below, position

    cdef Score score_of(self, const Parent* parent, Cut cut) noexcept nogil:
        cdef double negligible = self.policy.tolerance
        cdef Score score = make_score(
            self.policy, parent, cut.benefit, self.known,
            phi(cut.below, negligible) + phi(self.known - cut.below, negligible)
            + phi(self.missing, negligible))
        score.cut = cut.position
        return score

    cdef Score charged_score(self, const Parent* parent, Cut cut) noexcept nogil:
        """Charge the gain for the number of cuts that were tried."""
        cdef Score score = self.score_of(parent, cut)
        cdef double below = self.weight_at(0), above = self.weight_at(self.n_known - 1)
        cdef int32_t first = 1, last = self.n_known - 1, n_tried = 0, position
        while first < cut.position and below < self.min_side:
            below += self.weight_at(first)
            first += 1
        while last > cut.position and above < self.min_side:
            last -= 1
            above += self.weight_at(last)
        for position in range(first, last + 1):
            n_tried += ~self.items[position] & TIED
        score.gain -= log2(n_tried) * parent.per_weight
        return score if score.gain >= self.policy.tolerance else no_split()


cdef inline amount_t amount_of(int32_t item, const double* weights, amount_t _) noexcept nogil:
    if amount_t is double:
        return weights[item >> FLAG_BITS]
    else:
        return 1


cdef inline double pair_info(amount_t a, amount_t b, amount_t all_a, amount_t all_b,
                             double negligible) noexcept nogil:
    """Weight times entropy, over both sides of a cut with weights a and b below it."""
    cdef amount_t rest_a = all_a - a, rest_b = all_b - b
    if amount_t is uint32_t:
        if all_a + all_b < PHI_TABLE_SIZE:
            return ((PHI[a + b] - PHI[a] - PHI[b])
                    + (PHI[rest_a + rest_b] - PHI[rest_a] - PHI[rest_b]))
    return ((phi(a + b, negligible) - phi(a, negligible) - phi(b, negligible))
            + (phi(rest_a + rest_b, negligible) - phi(rest_a, negligible)
               - phi(rest_b, negligible)))
