# The rules for the best cut of a numeric column. lists.pyx and ranked.pyx find the candidates.
#
# A node's known values are a row of steps in ascending order: the items of a sorted list, or
# the ranks that are present. A cut's position is the number of steps below it.


cdef struct Cut:
    double benefit
    double below  # weight
    int32_t position


cdef struct Side:
    # One class on the two sides of the cut that a scan has reached
    double below
    double known
    double phi     # phi(below) + phi(known - below), as of the last cut
    bint changed


@cython.final
cdef class CutChooser:
    """One thread's state for one column of one node at a time.

    A scanner calls `begin`, sets the steps and any missing weight, and calls `set_limits`. It
    then offers the cuts that beat `bar`, from left to right, and calls `best`.
    """

    cdef SplitRules rules
    cdef const int32_t* items   # NULL if the steps are ranks
    cdef const double* weights  # by entry, or NULL; for ranks, by step
    cdef int32_t n_known        # steps
    cdef double known, missing  # weights
    cdef double base            # the benefit of a cut into pure sides
    cdef double min_side
    cdef int32_t sides_needed   # at min_side or more
    cdef double bar             # only a greater benefit is offered
    cdef double step            # by which a later cut must beat an earlier one
    cdef double tolerance       # benefits this close are tied
    cdef vector[Cut] records    # the rising benefits that may yet tie with the best
    cdef vector[Side] sides     # by run

    def __init__(self, SplitRules rules):
        self.rules = rules

    cdef inline int begin(self, const Parent* parent) except -1 nogil:
        cdef int32_t r
        if self.sides.size() < <size_t>parent.n_runs:
            self.sides.resize(parent.n_runs)
        for r in range(parent.n_runs):
            self.sides[r] = Side(0, parent.runs[r].weight, 0, False)
        self.known, self.missing, self.base = parent.weight, 0, parent.info
        self.records.clear()
        return 0

    cdef void set_missing_aside(self, int32_t n_runs) noexcept nogil:
        """Each side's `below` holds that class's missing weight."""
        cdef Side* side
        cdef int32_t r
        for r in range(n_runs):
            side = &self.sides[r]
            self.missing += side.below
            self.base += phi(side.below, 0)
            side.known, side.below = side.known - side.below, 0
        self.known -= self.missing
        self.base -= phi(self.missing, 0)
        if self.rules.shares_missing:
            self.base = self.known_info(n_runs)

    cdef inline int best(self, const Parent* parent, Score* score) except -1 nogil:
        """Leaves `score` as it is if the column is no candidate."""
        cdef Cut cut
        if self.rules.penalises_cuts:
            if not self.records.empty():
                score[0] = self.penalised_score(parent, self.records.back())
            return 0
        if self.records.empty():
            if not self.missing or not self.separates_missing_only():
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

    cdef double known_info(self, int32_t n_runs) noexcept nogil:
        cdef double info = phi(self.known, self.rules.tolerance)
        cdef int32_t r
        for r in range(n_runs):
            info -= phi(self.sides[r].known, self.rules.tolerance)
        return info

    cdef inline bint set_limits(self, const Parent* parent, double gain_to_beat) noexcept nogil:
        """Return whether any cut could qualify. One below `gain_to_beat` may be passed over."""
        cdef double tolerance = self.rules.tolerance, side = self.rules.min_cases, share
        self.min_side = self.rules.min_branch
        if self.rules.min_side_share:
            share = self.rules.min_side_share * self.known / self.rules.n_classes
            if share - side >= tolerance:
                side = share
                if side - self.rules.min_side_cap > tolerance:
                    side = self.rules.min_side_cap
            self.min_side = side - tolerance
        if tolerance:
            self.step, self.tolerance = tolerance * parent.weight, 0
            self.bar = self.step / min(self.known, 1.0)
        else:
            self.step, self.tolerance = 0, TIE * parent.weight
            self.bar = (gain_to_beat - 2 * TIE) * parent.weight
        if self.rules.shares_missing:
            self.sides_needed = 2
            return self.known > 0 and 2 * side - self.known <= tolerance
        # The branch for missing can be one of the two that need min_cases.
        self.sides_needed = 1 if self.missing and self.missing >= self.min_side else 2
        return True

    cdef inline bint qualifies(self, double below) noexcept nogil:
        if self.min_side <= 0:
            return True
        return (below >= self.min_side) + (self.known - below >= self.min_side) >= self.sides_needed

    cdef inline double weight_at(self, int32_t position) noexcept nogil:
        if not self.items:
            return self.weights[position]
        return self.weights[self.items[position] >> FLAG_BITS] if self.weights else 1

    cdef inline bint is_tied(self, int32_t position) noexcept nogil:
        """Whether a step has the value of the one before, so that no cut goes between them."""
        return self.items != NULL and self.items[position] & TIED

    cdef inline int offer(self, double benefit, double below, int32_t position) except -1 nogil:
        if self.qualifies(below):
            if not self.records.empty() and benefit > self.records.back().benefit + self.tolerance:
                self.records.clear()
            self.records.push_back(Cut(benefit, below, position))
            self.bar = benefit + self.step
        return 0

    cdef bint separates_missing_only(self) noexcept nogil:
        """Whether the column has one known value, and missing cells to tell from it."""
        cdef int32_t position
        if min(self.known, self.missing) < self.min_side:
            return False
        for position in range(1, self.n_known):
            if not self.is_tied(position):
                return False
        return True

    cdef void balance(self, Cut* cut) noexcept nogil:
        """Move a cut that gains nothing to the middle, which keeps the tree shallow."""
        cdef double below = 0, least = INFINITY, lean
        cdef int32_t position
        for position in range(1, self.n_known):
            below += self.weight_at(position - 1)
            lean = fabs(2 * below - self.known)
            if (lean < least - CLASS_TIE * self.known and not self.is_tied(position)
                    and self.qualifies(below)):
                least, cut.below, cut.position = lean, below, position

    cdef Score score_of(self, const Parent* parent, Cut cut) noexcept nogil:
        cdef double negligible = self.rules.tolerance
        cdef Score score = make_score(
            self.rules, parent, cut.benefit, self.known,
            phi(cut.below, negligible) + phi(self.known - cut.below, negligible)
            + phi(self.missing, negligible))
        score.cut = cut.position
        return score

    cdef Score penalised_score(self, const Parent* parent, Cut cut) noexcept nogil:
        """Penalise the gain for the number of cuts that were tried."""
        cdef Score score = self.score_of(parent, cut)
        score.gain -= log2(self.count_tried(cut.position, cut.position)) * parent.per_weight
        return score if score.gain >= self.rules.tolerance else no_split()

    cdef int32_t count_tried(self, int32_t latest_first, int32_t earliest_last) noexcept nogil:
        """The cuts with min_side on both sides. The limits keep rounding from losing one."""
        cdef double below = self.weight_at(0), above = self.weight_at(self.n_known - 1)
        cdef Py_ssize_t first = 1, last = self.n_known - 1, position
        cdef int32_t n_tied = 0
        while first < latest_first and below < self.min_side:
            below += self.weight_at(first)
            first += 1
        while last > earliest_last and above < self.min_side:
            last -= 1
            above += self.weight_at(last)
        for position in range(first, last + 1 if self.items else 0):
            n_tied += self.items[position] & TIED
        return last + 1 - first - n_tied
