# Cutting a tree back: collapsing, pessimistic pruning with subtree raising, and
# reduced-error pruning. docs/algorithm.md has the rules.

cimport cython
from libc.math cimport INFINITY, pow, sqrt
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector


cdef struct Twig:
    # A node of a tree that can change. Siblings are linked in order of branch.
    int32_t column
    int32_t branch
    int32_t first_child  # -1 at a leaf
    int32_t next_sibling
    double threshold
    int64_t first_run
    int32_t n_runs
    bint needs_rows      # whether raising must be tried at it or below it
    double weight
    double errors        # on the training rows, as a leaf
    double estimate      # of the errors of its subtree, once that is pruned


cdef struct Frame:
    # An inner node whose children are being visited
    int32_t node
    int32_t child        # the next one
    int32_t previous     # the one before it, or -1
    bint recount         # whether the node's rows have changed since it grew
    Span span
    Span missing
    size_t first_group
    size_t group         # the next one
    size_t arena_size


@cython.final
cdef class Pruner:
    """Loads a tree, changes it in place, and writes the new one."""

    cdef vector[Twig] twigs
    cdef vector[Run] runs
    cdef vector[Frame] frames, trials
    cdef double confidence, z
    cdef Arena arena
    cdef bint any_missing

    def __init__(self, tree):
        cdef const int32_t[::1] feature = tree.feature, child_start = tree.child_start
        cdef const int32_t[::1] branch = tree.branch, class_index = tree.class_index
        cdef const double[::1] threshold = tree.threshold, class_weight = tree.class_weight
        cdef const int64_t[::1] class_start = tree.class_start
        cdef Py_ssize_t node, k
        self.runs.resize(class_index.shape[0])
        for k in range(class_index.shape[0]):
            self.runs[k] = Run(class_index[k], 0, class_weight[k])
        self.twigs.resize(feature.shape[0])
        for node in range(feature.shape[0] - 1, -1, -1):
            self.twigs[node] = Twig(
                feature[node], branch[node], -1, node + 1, threshold[node], class_start[node],
                class_start[node + 1] - class_start[node], False, 0, 0, 0)
            self.weigh(&self.twigs[node])
            if feature[node] >= 0:
                self.twigs[node].first_child = child_start[node]
                self.twigs[child_start[node + 1] - 1].next_sibling = -1

    cdef inline void weigh(self, Twig* twig) noexcept nogil:
        weigh_runs(self.runs.data() + twig.first_run, twig.n_runs, &twig.weight, &twig.errors)

    cdef inline double sum_of_children(self, int32_t node) noexcept nogil:
        cdef int32_t child = self.twigs[node].first_child
        cdef double total = 0
        while child >= 0:
            total += self.twigs[child].estimate
            child = self.twigs[child].next_sibling
        return total

    # The passes below need children to follow their parents, as they do on loading.

    def collapse(self):
        """Make a leaf of each subtree that has no fewer training errors than one."""
        cdef Py_ssize_t node
        cdef Twig* twig
        for node in range(self.twigs.size() - 1, -1, -1):
            twig = &self.twigs[node]
            twig.estimate = twig.errors if twig.first_child < 0 else self.sum_of_children(node)
            if twig.estimate >= twig.errors - 1e-3:
                twig.first_child = -1

    def reduce_errors(self, const double[::1] hits_as_leaf, const double[::1] hits_stopping):
        """Make a leaf of each subtree that gets no more held-out rows right than one."""
        cdef Py_ssize_t node
        cdef Twig* twig
        for node in range(self.twigs.size() - 1, -1, -1):
            twig = &self.twigs[node]
            twig.estimate = hits_stopping[node] + self.sum_of_children(node)
            if twig.estimate <= hits_as_leaf[node] + EPSILON:
                twig.first_child, twig.estimate = -1, hits_as_leaf[node]

    def prune(self, double confidence, double z):
        """Pessimistic pruning from the stored class weights."""
        cdef Py_ssize_t node
        self.confidence, self.z = confidence, z
        for node in range(self.twigs.size() - 1, -1, -1):
            self.settle(node, INFINITY)

    def prune_and_raise(self, double confidence, double z, Arena arena not None,
                        bint any_missing):
        """Pessimistic pruning with subtree raising; `arena` has the training rows."""
        self.confidence, self.z, self.arena, self.any_missing = confidence, z, arena, any_missing
        cdef Py_ssize_t node
        with nogil:
            for node in range(self.twigs.size() - 1, -1, -1):
                self.settle_without_rows(node)
            self.enter(0, Span(0, arena.rows.size()), False)
            while not self.frames.empty():
                if not self.visit_next_child():
                    self.leave()

    cdef double leaf_estimate(self, double weight, double errors) noexcept nogil:
        if weight < EPSILON:
            return 0
        return errors + added_errors(weight, errors, self.confidence, self.z)

    cdef bint settle(self, int32_t node, double as_raised) noexcept nogil:
        """Keep the subtree or make it a leaf; return True if raising beats both."""
        cdef Twig* twig = &self.twigs[node]
        cdef double as_leaf = self.leaf_estimate(twig.weight, twig.errors)
        cdef double as_is = self.sum_of_children(node)
        if twig.first_child < 0 or (no_worse(as_leaf, as_is) and no_worse(as_leaf, as_raised)):
            twig.first_child, twig.estimate = -1, as_leaf
            return False
        twig.estimate = as_is
        return no_worse(as_raised, as_is)

    cdef int enter(self, int32_t node, Span span, bint recount) except -1 nogil:
        cdef Twig* twig = &self.twigs[node]
        cdef Run run
        if recount:
            self.arena.count_classes(span, NULL, 0)
            twig.first_run, twig.n_runs = self.runs.size(), self.arena.tally.size()
            for run in self.arena.tally:
                self.runs.push_back(run)
            self.weigh(twig)
        if twig.first_child < 0 and recount:
            self.settle(node, INFINITY)
        elif recount or twig.needs_rows:
            self.push_frame(self.frames, node, span, recount)
        return 0

    cdef void settle_without_rows(self, int32_t node) noexcept nogil:
        """Raising a leaf is the same as becoming one, so most nodes never need their rows."""
        cdef Twig* twig = &self.twigs[node]
        cdef int32_t child = twig.first_child
        twig.needs_rows = child >= 0 and self.twigs[self.heaviest_child(node)].first_child >= 0
        while child >= 0:
            twig.needs_rows |= self.twigs[child].needs_rows
            child = self.twigs[child].next_sibling
        if not twig.needs_rows:
            self.settle(node, INFINITY)

    cdef inline int32_t heaviest_child(self, int32_t node) noexcept nogil:
        cdef int32_t heaviest = -1, child = self.twigs[node].first_child
        cdef double most = 0
        while child >= 0:
            if most - self.twigs[child].weight < EPSILON:
                heaviest, most = child, self.twigs[child].weight
            child = self.twigs[child].next_sibling
        return heaviest

    cdef int push_frame(self, vector[Frame]& frames, int32_t node, Span span,
                        bint recount) except -1 nogil:
        cdef size_t top = self.arena.groups.size()
        cdef Frame frame
        frame.node, frame.child, frame.previous = node, self.twigs[node].first_child, -1
        frame.recount, frame.span, frame.arena_size = recount, span, self.arena.rows.size()
        frame.first_group = frame.group = top
        self.arena.regroup(span, self.twigs[node].column, self.twigs[node].threshold,
                           &frame.missing)
        frames.push_back(frame)
        return 0

    cdef int next_branch(self, Frame* frame, int32_t* child, int32_t* branch,
                         Span* span) except -1 nogil:
        """Step to the next branch that has a child, rows or both; return False at the end."""
        cdef bint has_rows = frame.group < self.arena.groups.size()
        self.arena.truncate(frame.arena_size)
        child[0] = -1
        span[0] = Span(0, 0)
        if frame.child >= 0 and (not has_rows or self.twigs[frame.child].branch
                                 <= self.arena.groups[frame.group].branch):
            child[0], branch[0] = frame.child, self.twigs[frame.child].branch
            frame.child = self.twigs[frame.child].next_sibling
        elif has_rows:
            branch[0] = self.arena.groups[frame.group].branch
        else:
            return False
        if has_rows and self.arena.groups[frame.group].branch == branch[0]:
            self.arena.rows_of(self.arena.groups[frame.group], frame.missing, span)
            frame.group += 1
        return True

    cdef int visit_next_child(self) except -1 nogil:
        cdef Frame* frame = &self.frames.back()
        cdef int32_t child, branch
        cdef bint recount = frame.recount
        cdef Span span
        if not self.next_branch(frame, &child, &branch, &span):
            return False
        if child < 0:  # Raised rows bring a value that had no branch.
            child, recount = self.twigs.size(), True
            self.twigs.push_back(Twig(-1, branch, -1, frame.child, 0, 0, 0, False, 0, 0, 0))
            if frame.previous < 0:
                self.twigs[frame.node].first_child = child
            else:
                self.twigs[frame.previous].next_sibling = child
        frame.previous = child
        self.enter(child, span, recount)
        return True

    cdef int leave(self) except -1 nogil:
        cdef Frame frame = self.frames.back()
        cdef int32_t heaviest = self.heaviest_child(frame.node)
        cdef double as_raised = INFINITY
        cdef Twig* twig = &self.twigs[frame.node]
        if self.twigs[heaviest].first_child >= 0:
            as_raised = self.estimate_raised(&frame, heaviest)
        self.frames.pop_back()
        self.arena.groups.resize(frame.first_group)
        self.arena.truncate(frame.arena_size)
        if self.settle(frame.node, as_raised):
            twig.column = self.twigs[heaviest].column
            twig.threshold = self.twigs[heaviest].threshold
            twig.first_child = self.twigs[heaviest].first_child
            self.enter(frame.node, frame.span, True)
        return 0

    cdef double estimate_raised(self, const Frame* above, int32_t heaviest) except -1 nogil:
        """The estimate of a child's subtree if it took all of its parent's rows.

        Without missing values its own rows go where they went before, so only its
        siblings' rows are routed. It stops once the result can't change `settle`.
        """
        cdef bint adding = not self.any_missing
        cdef double enough = self.sum_of_children(above.node) + 1, total = 0, weight, errors
        cdef Span span = above.span
        cdef const Twig* twig
        cdef int32_t child, branch
        cdef size_t g
        if adding:
            span.start = self.arena.rows.size()
            for g in range(above.first_group, self.arena.groups.size()):
                if self.arena.groups[g].branch != self.twigs[heaviest].branch:
                    self.arena.push(self.arena.groups[g].span, 1)
            span.stop = self.arena.rows.size()
        self.trials.clear()
        self.push_frame(self.trials, heaviest, span, False)
        while not self.trials.empty() and total < enough:
            if not self.next_branch(&self.trials.back(), &child, &branch, &span):
                self.arena.groups.resize(self.trials.back().first_group)
                self.trials.pop_back()
                continue
            twig = &self.twigs[child] if child >= 0 else NULL
            if span.start == span.stop:
                total += twig.estimate if adding else 0
            elif twig and twig.first_child >= 0:
                self.push_frame(self.trials, child, span, False)
            else:
                if twig and adding:
                    self.arena.count_classes(span, self.runs.data() + twig.first_run, twig.n_runs)
                else:
                    self.arena.count_classes(span, NULL, 0)
                weigh_runs(self.arena.tally.data(), self.arena.tally.size(), &weight, &errors)
                total += self.leaf_estimate(weight, errors)
        return total

    def arrays(self, double least_weight):
        """The arrays of the tree as it now is, without branches lighter than that."""
        cdef vector[int32_t] order, n_children
        cdef int64_t n_weights = 0
        cdef const Twig* twig
        cdef int32_t child
        cdef size_t i = 0
        order.push_back(0)
        while i < order.size():
            n_weights += self.twigs[order[i]].n_runs
            n_children.push_back(0)
            child = self.twigs[order[i]].first_child
            while child >= 0:
                if self.twigs[child].weight >= least_weight:
                    order.push_back(child)
                    n_children[i] += 1
                child = self.twigs[child].next_sibling
            i += 1
        cdef TreeWriter writer = TreeWriter(order.size(), n_weights)
        for i in range(order.size()):
            twig = &self.twigs[order[i]]
            writer.add(twig.branch, twig.n_runs)
            writer.add_weights(self.runs.data() + twig.first_run, twig.n_runs)
            if n_children[i]:
                writer.split(i, twig.column, n_children[i])
                writer.threshold[i] = twig.threshold
        writer.finish(1)
        return writer.arrays


cdef inline void weigh_runs(const Run* runs, Py_ssize_t n, double* weight,
                            double* errors) noexcept nogil:
    cdef double heaviest = 0
    cdef Py_ssize_t r
    weight[0] = 0
    for r in range(n):
        weight[0] += runs[r].weight
        heaviest = max(heaviest, runs[r].weight)
    errors[0] = weight[0] - heaviest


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
