# Cutting a tree back: collapsing, and pessimistic pruning.
# raising.pyx adds subtree raising, and docs/algorithm.md has the rules.


cdef enum:
    # Most leaves of a noisy tree have whole weights and errors below these.
    FEW_ROWS = 128
    FEW_ERRORS = 16


@cython.final
cdef class Pruner:
    """Changes a tree in place. With `costs`, [actual, predicted], they stand for errors."""

    cdef LinkedTree tree
    cdef Costs costs  # or None
    cdef double confidence, z
    cdef vector[double] known_estimates  # of such leaves; zero until first needed

    def __init__(self, LinkedTree tree not None, costs=None):
        cdef Run run
        self.tree = tree
        if costs is not None:
            self.costs = Costs(costs)
            for run in tree.runs:
                if <size_t>run.label >= self.costs.n_classes:
                    raise ValueError("a class is out of range")

    cdef inline const Run* runs_of(self, const LinkedNode* node) noexcept nogil:
        return self.tree.runs.data() + node.first_run

    cdef inline double sum_of_children(self, int32_t node) noexcept nogil:
        cdef int32_t child = self.tree.nodes[node].first_child
        cdef double total = 0
        while child >= 0:
            total += self.tree.nodes[child].estimate
            child = self.tree.nodes[child].next_sibling
        return total

    # The passes below need children to follow their parents, as they do in a new tree.

    def collapse(self):
        """Make a leaf of each subtree that has no fewer training errors than one."""
        cdef Py_ssize_t node
        cdef LinkedNode* here
        cdef double as_leaf
        for node in range(self.tree.nodes.size() - 1, -1, -1):
            here = &self.tree.nodes[node]
            as_leaf = (here.errors if self.costs is None
                       else self.costs.bill(self.runs_of(here), here.n_runs).cost)
            here.estimate = as_leaf if here.first_child < 0 else self.sum_of_children(node)
            if here.estimate >= as_leaf - 1e-3:
                here.first_child = -1

    def prune(self, double confidence, double z):
        """Pessimistic pruning from the stored class weights."""
        cdef Py_ssize_t node
        self.set_confidence(confidence, z)
        for node in range(self.tree.nodes.size() - 1, -1, -1):
            self.settle(node, INFINITY)

    cdef int set_confidence(self, double confidence, double z) except -1:
        self.confidence, self.z = confidence, z
        self.known_estimates.assign(FEW_ROWS * FEW_ERRORS, 0)
        return 0

    cdef double leaf_estimate(self, double weight, double errors) noexcept nogil:
        cdef double unknown = 0
        cdef double* estimate = &unknown
        if weight < EPSILON:
            return 0
        if (weight < FEW_ROWS and errors < FEW_ERRORS
                and <int>weight == weight and <int>errors == errors):
            estimate = &self.known_estimates[<int>errors * FEW_ROWS + <int>weight]
        if estimate[0] == 0:
            estimate[0] = errors + added_errors(weight, errors, self.confidence, self.z)
        return estimate[0]

    cdef double cost_estimate(self, const Run* runs, Py_ssize_t n_runs) noexcept nogil:
        cdef Bill bill = self.costs.bill(runs, n_runs)
        if bill.weight < EPSILON:
            return bill.cost
        return bill.cost + bill.per_error * (
            self.leaf_estimate(bill.weight, bill.errors) - bill.errors)

    cdef inline double runs_estimate(self, const Run* runs, Py_ssize_t n_runs) noexcept nogil:
        """Of a leaf with those class weights."""
        cdef double weight, errors
        if self.costs is not None:
            return self.cost_estimate(runs, n_runs)
        weigh_runs(runs, n_runs, &weight, &errors)
        return self.leaf_estimate(weight, errors)

    cdef bint settle(self, int32_t node, double as_raised) noexcept nogil:
        """Keep the subtree or make it a leaf; return True if raising beats both."""
        cdef LinkedNode* here = &self.tree.nodes[node]
        cdef double as_leaf = (self.leaf_estimate(here.weight, here.errors) if self.costs is None
                               else self.cost_estimate(self.runs_of(here), here.n_runs))
        cdef double as_is = self.sum_of_children(node)
        if here.first_child < 0 or (no_worse(as_leaf, as_is) and no_worse(as_leaf, as_raised)):
            here.first_child, here.estimate = -1, as_leaf
            return False
        here.estimate = as_is
        return no_worse(as_raised, as_is)


cdef inline bint no_worse(double simpler, double estimate) noexcept nogil:
    return simpler - (estimate + 0.1) < EPSILON


cdef double added_errors(double n, double errors, double confidence, double z) noexcept nogil:
    """How far the upper confidence limit of a leaf's errors is above those seen."""
    cdef double at_none, f
    if confidence > 0.5:
        return 0
    if errors < 1:
        at_none = n * (1 - pow(confidence, 1 / n))
        if errors == 0:
            return at_none
        return at_none + errors * (added_errors(n, 1, confidence, z) - at_none)
    if errors + 0.5 >= n:
        return max(n - errors, 0.0)
    f = (errors + 0.5) / n
    return n * (f + z * z / (2 * n) + z * sqrt(f * (1 - f) / n + z * z / (4 * n * n))) / (
        1 + z * z / n) - errors
