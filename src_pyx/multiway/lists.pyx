# Finding the cuts of a numeric column by scanning its sorted list.


cdef enum:
    CUT_BLOCK = 24


@cython.final
cdef class ListScanner:
    """One thread's scratch."""

    cdef vector[int32_t] run_of, changed
    cdef vector[double] sums  # by block of a list: the weights of two classes before it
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
        if parent.n_runs == 2:
            if weights:
                self.search_pair(cuts, parent.runs[0].size, cuts.sides[0].known,
                                 cuts.sides[1].known)
            else:
                self.search_pair(cuts, parent.runs[0].size, <uint32_t>cuts.sides[0].known,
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
        cdef double negligible = cuts.rules.tolerance, below = 0, phi_cells = 0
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

    cdef int search_pair(self, CutChooser cuts, int32_t first_run_size, amount_t all_a,
                         amount_t all_b) except -1 nogil:
        """Two classes, of those known weights. The higher the bar, the less is scanned."""
        cdef int32_t first_b = first_run_size << FLAG_BITS  # items from here up are class b
        cdef int32_t n_cuts = cuts.n_known - 1, n_blocks = (n_cuts + CUT_BLOCK - 1) // CUT_BLOCK
        cdef amount_t none = 0
        cdef double bar = cuts.bar
        if n_blocks <= 1:
            return self.scan_block(cuts, first_b, 0, n_cuts, none, none, all_a, all_b)
        room(self.sums, 2 * n_blocks + 2)
        self.sum_blocks(cuts, first_b, n_cuts, all_a)
        if cuts.rules.penalises_cuts:
            # Most columns have no cut that pays its penalty, which a high bar shows quickly.
            cuts.bar = log2(max(cuts.count_tried(n_cuts, 1) - 2, 1))
            self.scan_pair(cuts, first_b, n_blocks, all_a, all_b, True)
            if cuts.records.empty():
                return 0
            cuts.records.clear()
            cuts.bar = bar
        elif n_blocks > 16 and not cuts.step:
            self.raise_bar(cuts, n_blocks, all_a, all_b)
        return self.scan_pair(cuts, first_b, n_blocks, all_a, all_b, False)

    cdef int scan_pair(self, CutChooser cuts, int32_t first_b, int32_t n_blocks, amount_t all_a,
                       amount_t all_b, bint any_will_do) except -1 nogil:
        """The cuts of a stretch of blocks have class weights inside a box.

        The benefit is convex in those weights, so a stretch whose four corners stay under the bar
        is skipped. The next stretch is twice as long after a skip, and half as long otherwise.
        """
        cdef const double* sums = self.sums.data()
        cdef int32_t n_cuts = cuts.n_known - 1
        cdef amount_t a, b, next_a, next_b
        # With a tolerance, phi is convex only up to the terms that it neglects.
        cdef double zero = cuts.rules.tolerance, slack = 200 * zero if amount_t is double else 0
        cdef double entering = pair_info(<amount_t>0, <amount_t>0, all_a, all_b, zero)
        cdef double leaving, least
        cdef int32_t block = 0, length = 1, stop
        while block < n_blocks and (cuts.records.empty() or not any_will_do):
            stop = min(block + length, n_blocks)
            a, b = <amount_t>sums[2 * block], <amount_t>sums[2 * block + 1]
            next_a, next_b = <amount_t>sums[2 * stop], <amount_t>sums[2 * stop + 1]
            leaving = pair_info(next_a, next_b, all_a, all_b, zero)
            least = min(entering, leaving, pair_info(a, next_b, all_a, all_b, zero),
                        pair_info(next_a, b, all_a, all_b, zero))
            if cuts.base - least + slack <= cuts.bar:
                length = min(2 * length, n_blocks)
            elif length > 1:
                length //= 2
                continue
            else:
                self.scan_block(cuts, first_b, block * CUT_BLOCK, min(stop * CUT_BLOCK, n_cuts),
                                a, b, all_a, all_b)
            block, entering = stop, leaving
        return 0

    cdef inline void sum_blocks(self, CutChooser cuts, int32_t first_b, int32_t n_cuts,
                                amount_t kind) noexcept nogil:
        """Set `sums` to the weights of both classes before each block, and after the last."""
        cdef const int32_t* items = cuts.items
        cdef double* sums = self.sums.data()
        cdef amount_t a = 0, b = 0, weight, in_b, block_a, block_b
        cdef Py_ssize_t start = 0, i
        sums[0] = sums[1] = 0
        while start < n_cuts:
            block_a = block_b = 0
            if amount_t is uint32_t and start + CUT_BLOCK <= n_cuts:
                for i in range(CUT_BLOCK):  # of a fixed length, so that it is vectorised
                    block_b += items[start + i] >= first_b
                block_a = CUT_BLOCK - block_b
            else:
                for i in range(start, min(start + CUT_BLOCK, <Py_ssize_t>n_cuts)):
                    weight = amount_of(items[i], cuts.weights, kind)
                    in_b = weight * (items[i] >= first_b)
                    block_a += weight - in_b
                    block_b += in_b
            a, b, start, sums = a + block_a, b + block_b, start + CUT_BLOCK, sums + 2
            sums[0], sums[1] = a, b

    cdef inline void raise_bar(self, CutChooser cuts, int32_t n_blocks, amount_t all_a,
                               amount_t all_b) noexcept nogil:
        """A few cuts from all over show how good the best is, which spares the climb to it."""
        cdef amount_t a, b
        cdef int32_t k, block
        for k in range(1, 16):
            block = <Py_ssize_t>k * n_blocks // 16
            a, b = <amount_t>self.sums[2 * block], <amount_t>self.sums[2 * block + 1]
            if not cuts.is_tied(block * CUT_BLOCK) and cuts.qualifies(a + b):
                cuts.bar = max(cuts.bar, cuts.base - pair_info(a, b, all_a, all_b, 0)
                               - 2 * cuts.tolerance)

    cdef inline int scan_block(self, CutChooser cuts, int32_t first_b, int32_t start, int32_t stop,
                               amount_t a, amount_t b, amount_t all_a,
                               amount_t all_b) except -1 nogil:
        """The cuts after each of those items, which have weights a and b before them."""
        cdef const int32_t* items = cuts.items
        cdef amount_t weight, in_b
        cdef double benefit
        cdef int32_t i
        for i in range(start, stop):
            weight = amount_of(items[i], cuts.weights, a)
            in_b = weight * (items[i] >= first_b)
            a += weight - in_b
            b += in_b
            if not items[i + 1] & TIED and cuts.qualifies(a + b):
                benefit = cuts.base - pair_info(a, b, all_a, all_b, cuts.rules.tolerance)
                if benefit > cuts.bar:
                    cuts.offer(benefit, a + b, i + 1)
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
