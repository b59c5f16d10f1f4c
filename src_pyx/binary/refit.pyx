# Refitting: giving each node of a small tree the split that best suits its two subtrees.
#
# A row's regret is what it would lose in the first subtree, less what it would lose in the second.
# The best split has the least regret on side 0, which one histogram of regrets shows:
#
#   bin       0    1    2    3
#   regret   -4   -1   +3   -1      bins 0 and 1 go to side 0, and save 5 errors
#
# This is one sweep of Carreira-Perpinan and Tavallali's tree alternating optimisation.

cdef double BITS_PER_ERROR = 2  # A new split must save an error for every two bits of penalty.


@cython.final
cdef class Refitter:
    """One thread's scratch, for trees on the rows of one table."""

    cdef SplitFinder finder
    cdef Target target, regrets
    cdef Counter counter
    cdef double[:, ::1] amounts  # by row: its weight and its regret
    cdef vector[int32_t] scratch
    cdef vector[int32_t] split_at  # by node, or -1 at a leaf
    cdef const int32_t[::1] answers
    cdef const double[:, ::1] costs

    def __init__(self, BinnedTable table not None, Target target not None,
                 SplitFinder finder not None, const double[:, ::1] costs):
        """`costs` is [actual, predicted] or None."""
        amounts = np.array(target.amount_array) if target.amounts else np.ones((table.n_rows, 2))
        if costs is not None and not costs.shape[0] == costs.shape[1] == target.n_classes:
            raise ValueError("the shapes do not match")
        self.finder, self.target, self.amounts, self.costs = finder, target, amounts, costs
        self.regrets = Target(np.zeros(table.n_rows, np.int32), 1, amounts, by_class=False,
                              is_exact=False, counts_rows=target.counts_rows)
        self.counter = Counter(table, self.regrets)

    def sweep(self, NodeRows rows not None, Splits splits not None, const int32_t[::1] answers,
              bint keeps_root):
        """Refit and apply each split, parents first; return whether any changed.

        `answers` has each node's class. The rows start at node 0.
        """
        cdef Split* split
        cdef size_t n_nodes = answers.shape[0], k
        cdef bint any_changed = False
        self.answers = answers
        self.split_at.assign(n_nodes, -1)
        check_range(rows.table is self.counter.table and 0 <= np.min(answers)
                    and np.max(answers) < self.target.n_classes)
        for k in range(splits.items.size()):
            split = &splits.items[k]
            check_range(0 <= split.node < split.first_child < <Py_ssize_t>n_nodes - 1)
            self.split_at[split.node] = k
        with nogil:
            for k in range(splits.items.size()):
                rows.apply(&splits.items[k])
                if k or not keeps_root:
                    any_changed |= self.refit(rows, splits.items.data(), &splits.items[k])
        return any_changed

    cdef int refit(self, NodeRows rows, const Split* splits, Split* split) except -1 nogil:
        cdef const int32_t* own = rows.first_row(split.node)
        cdef int32_t n = rows.spans[split.node].size, first_child = split.first_child, i
        cdef Histogram histogram
        cdef double regret = 0
        for i in range(n):
            self.amounts[own[i], 1] = 0
        self.scratch.assign(own, own + n)
        self.add_losses(rows, splits, first_child, self.scratch.data(), n, 1)
        self.scratch.assign(own, own + n)
        self.add_losses(rows, splits, first_child + 1, self.scratch.data(), n, -1)
        for i in range(rows.spans[first_child].size):
            regret += self.amounts[own[i], 1]
        histogram.column_start.push_back(0)
        self.counter.count(own, n, &histogram)
        split.score = -BITS_PER_ERROR * regret
        if not lessen_regret(self.finder, &histogram, split):
            return False
        split.first_child = first_child
        rows.apply(split)
        return True

    cdef int add_losses(self, NodeRows rows, const Split* splits, int32_t node, int32_t* own,
                        int32_t n, double sign) except -1 nogil:
        """Of those rows in that node's subtree. They change their order."""
        cdef const Split* split
        cdef int32_t answer = self.answers[node], n_first, label, i
        cdef const double* costs = <const double*>NULL if self.costs is None else &self.costs[0, 0]
        cdef double* amounts = &self.amounts[0, 0]
        if self.split_at[node] >= 0:
            split = splits + self.split_at[node]
            n_first = rows.divide(split, own, n)
            self.add_losses(rows, splits, split.first_child, own, n_first, sign)
            return self.add_losses(rows, splits, split.first_child + 1, own + n_first, n - n_first,
                                   sign)
        for i in range(n):
            label = self.target.labels[own[i]]
            amounts[2 * <size_t>own[i] + 1] += sign * amounts[2 * <size_t>own[i]] * (
                costs[label * self.target.n_classes + answer] if costs
                else <double>(label != answer))
        return 0


cdef int lessen_regret(SplitFinder finder, Histogram* regrets, Split* split) except -1 nogil:
    """Replace the split with any of a better score; return whether one was."""
    cdef double before = split.score
    cdef Py_ssize_t k
    finder.by_class, finder.by_regret, finder.weight, finder.total = False, True, 0, 0
    for k in range(n_cells_of(regrets, 0)):
        finder.weight += regrets.cells[k].weight
    finder.tolerance, finder.loss, finder.dispersion = TIE * finder.weight, ENTROPY, 1
    finder.search(regrets, 0, 0, regrets.column_start.size() - 1, split)
    split.is_coarse = False
    return split.score > before


def restate(SplitFinder finder not None, Splits splits not None, Histograms histograms not None,
            list n_bins):
    """Each split as its node now has it, with the same bins on each side; or else none.

    A bin that the cut divides joins the side with fewer bins, and `refine` divides it again.
    """
    cdef Splits found = Splits()
    cdef vector[uint8_t] scratch
    cdef const uint8_t* sides
    cdef Histogram* histogram
    cdef Split* split
    cdef int32_t side, n_first = 0, k, lead
    cdef size_t at
    for at in range(splits.items.size()):
        split, histogram = &splits.items[at], histograms.items.at(at).get()
        sides = list_sides(split, n_bins[split.column], scratch)
        found.items.push_back(no_split(histogram.node))
        if not finder.enter(histograms, histogram):
            continue
        check_range(<size_t>split.column + 1 < histogram.column_start.size())
        finder.list_bins(histogram, split.column)
        check_range(finder.bins[finder.n_bins - 1].bin < n_bins[split.column])
        finder.direction, finder.missing_bin = finder.monotone.at(split.column), split.missing_bin
        finder.order.clear()
        lead = 0  # of side 0, in bins
        for k in range(finder.n_bins - (finder.bins[finder.n_bins - 1].bin == split.missing_bin)):
            lead += (sides[finder.bins[k].bin] == 0) - (sides[finder.bins[k].bin] == 1)
        if 0 <= split.low == split.high and sides[split.low] == BY_NUMBER:
            scratch[split.low] = lead > 0
        for side in range(2):  # Missing goes first or last.
            n_first = finder.order.size()
            for k in range(finder.n_bins):
                if sides[finder.bins[k].bin] == side:
                    finder.order.insert(
                        finder.order.begin() if finder.bins[k].bin == split.missing_bin and not side
                        else finder.order.end(), k)
        finder.best_score, finder.least_penalty, finder.penalises_size = -INFINITY, 0, False
        if not finder.ordered[split.column] or n_first != 1 or (
                finder.bins[finder.order[0]].bin != split.missing_bin):
            finder.scan(finder.order.data(), max(n_first, 1), min(n_first, finder.n_bins - 1))
        if finder.best_score > -INFINITY:
            finder.describe(split.column, &found.items.back())
    return found
