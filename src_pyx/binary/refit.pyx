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
        if not self.finder.lessen_regret(&histogram, split):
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
