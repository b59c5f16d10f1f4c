# Finding the cuts of a numeric column by scanning its sorted list.

cimport cython
from libc.stdint cimport int32_t, uint32_t
from libcpp.vector cimport vector


cdef enum:
    CUT_BLOCK = 32


@cython.final
cdef class ListScanner:
    """One thread's scratch."""

    cdef vector[int32_t] run_of, changed
    cdef bint runs_marked

    cdef inline void start_node(self) noexcept nogil:
        self.runs_marked = False

    cdef int score(self, CutChooser cuts, const Parent* parent, const int32_t* items,
                   int32_t size, const double* weights, double gain_to_beat,
                   Score* score) except -1 nogil:
        """A column that can't tie with `gain_to_beat` may come out as no candidate."""
        cdef int32_t entry
        score[0] = no_split()
        cuts.begin(parent)
        cuts.items, cuts.weights, cuts.n_known = items, weights, size
        if items[size - 1] & MISSING:
            self.mark_runs(parent)
            while cuts.n_known and items[cuts.n_known - 1] & MISSING:
                cuts.n_known -= 1
                entry = items[cuts.n_known] >> FLAG_BITS
                cuts.sides[self.run_of[entry]].below += weights[entry] if weights else 1
            cuts.set_missing_aside(parent.n_runs)
        if cuts.n_known == 0 or not cuts.set_limits(parent, gain_to_beat):
            return 0
        if parent.n_runs == 2 and weights:
            self.scan_pair(cuts, parent.runs[0].size, cuts.sides[0].known, cuts.sides[1].known)
        elif parent.n_runs == 2:
            self.scan_pair(cuts, parent.runs[0].size, <uint32_t>cuts.sides[0].known,
                           <uint32_t>cuts.sides[1].known)
        else:
            self.mark_runs(parent)
            self.scan(cuts, parent.n_runs)
        return cuts.best(parent, score)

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

    cdef int scan(self, CutChooser cuts, int32_t n_runs) except -1 nogil:
        """Any classes and weights. A cut costs only the classes met since the last one."""
        cdef const int32_t* items = cuts.items
        cdef const int32_t* run_of = self.run_of.data()
        cdef int32_t* changed = room(self.changed, n_runs)
        cdef Side* sides = cuts.sides.data()
        cdef Side* side
        cdef double negligible = cuts.policy.tolerance, below = 0, phi_cells = 0
        cdef double weight, fresh, benefit
        cdef int32_t n_changed = 0, position, r
        for r in range(n_runs):
            sides[r].phi = phi(sides[r].known, negligible)
            phi_cells += sides[r].phi
        for position in range(1, cuts.n_known):
            r = run_of[items[position - 1] >> FLAG_BITS]
            weight = cuts.weight_at(position - 1)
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
            benefit = (cuts.base + phi_cells - phi(below, negligible)
                       - phi(cuts.known - below, negligible))
            if benefit > cuts.bar:
                cuts.offer(benefit, below, position)
        return 0

    cdef int scan_pair(self, CutChooser cuts, int32_t first_run_size, amount_t all_a,
                       amount_t all_b) except -1 nogil:
        """Two classes, of those known weights.

        The cuts of a block have class weights inside a box. The benefit is convex in
        those weights, so a block whose four corners stay under the bar is skipped.
        """
        cdef const int32_t* items = cuts.items
        cdef const double* weights = cuts.weights
        cdef int32_t first_b = first_run_size << FLAG_BITS  # items from here up are class b
        cdef int32_t start = 0, stop, n_tied, i
        cdef amount_t a = 0, b = 0, next_a, next_b, weight, in_b
        cdef double zero = cuts.policy.tolerance
        # With a tolerance, phi is convex only up to the terms that it neglects.
        cdef double base = cuts.base, slack = 200 * zero if amount_t is double else 0
        cdef double entering = -1, leaving, least, benefit  # the first three are pair_info
        while start < cuts.n_known - 1:
            stop = min(start + CUT_BLOCK, cuts.n_known - 1)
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
                for i in range(start, stop if base - least + slack > cuts.bar else start):
                    weight = amount_of(items[i], weights, a)
                    in_b = weight * (items[i] >= first_b)
                    a += weight - in_b
                    b += in_b
                    if not items[i + 1] & TIED and cuts.qualifies(a + b):
                        benefit = base - pair_info(a, b, all_a, all_b, zero)
                        if benefit > cuts.bar:
                            cuts.offer(benefit, a + b, i + 1)
            start, a, b, entering = stop, next_a, next_b, leaving
        return 0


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
