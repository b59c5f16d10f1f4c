# The settings that decide a split, in the form that the inner loops read.


@cython.final
cdef class SplitRules:
    """A copy of the `MultiwayOptions` of _model/options.py, and what follows from them.

    `averaged` says of each column whether it counts towards the average gain, and
    `n_classes` is the number of classes that have rows.
    """

    cdef bint by_ratio, shares_missing, penalises_cuts
    cdef double min_cases, min_gain, tolerance, average_slack
    cdef double min_side_share, min_side_cap
    cdef double min_branch  # min_cases less its allowance for rounding
    cdef double min_node    # a lighter node can't split
    cdef uint32_t min_rows  # min_branch for rows without weights
    cdef int32_t n_classes
    cdef vector[uint8_t] averaged

    def __init__(self, rules, *, list averaged, int32_t n_classes):
        self.by_ratio, self.shares_missing = rules.by_ratio, rules.shares_missing
        self.penalises_cuts, self.tolerance = rules.penalises_cuts, rules.tolerance
        self.min_cases, self.min_gain = rules.min_cases, rules.min_gain
        self.min_side_share, self.min_side_cap = rules.min_side_share, rules.min_side_cap
        self.average_slack = rules.average_slack
        self.n_classes, self.averaged = n_classes, averaged
        if self.tolerance:
            self.min_branch = self.min_cases - self.tolerance
            self.min_node = 2 * self.min_cases - self.tolerance
        else:
            self.min_branch = self.min_cases * (1 - CLASS_TIE)
            self.min_node = 2 * self.min_branch
        self.min_rows = <uint32_t>min(max(ceil(self.min_branch), 1.0), 2e9)
