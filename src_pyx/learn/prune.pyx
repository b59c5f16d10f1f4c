# Cutting a tree back: collapsing, pessimistic pruning with subtree raising, and
# reduced-error pruning. docs/algorithm.md has the rules.

cimport cython
from libc.math cimport INFINITY, pow, sqrt
from libc.stdint cimport int32_t
from libcpp.vector cimport vector


cdef struct PruningFrame:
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
    """Changes a draft in place."""

    cdef Draft draft
    cdef vector[PruningFrame] frames, trials
    cdef double confidence, z
    cdef RowArena arena
    cdef bint any_missing

    def __init__(self, Draft draft not None):
        self.draft = draft

    cdef inline double sum_of_children(self, int32_t node) noexcept nogil:
        cdef int32_t child = self.draft.nodes[node].first_child
        cdef double total = 0
        while child >= 0:
            total += self.draft.nodes[child].estimate
            child = self.draft.nodes[child].next_sibling
        return total

    # The passes below need children to follow their parents, as they do until one is raised.

    def collapse(self):
        """Make a leaf of each subtree that has no fewer training errors than one."""
        cdef Py_ssize_t node
        cdef DraftNode* here
        for node in range(self.draft.nodes.size() - 1, -1, -1):
            here = &self.draft.nodes[node]
            here.estimate = here.errors if here.first_child < 0 else self.sum_of_children(node)
            if here.estimate >= here.errors - 1e-3:
                here.first_child = -1

    def reduce_errors(self, const double[::1] hits_as_leaf, const double[::1] hits_stopping):
        """Make a leaf of each subtree that gets no more held-out rows right than one."""
        cdef Py_ssize_t node
        cdef DraftNode* here
        for node in range(self.draft.nodes.size() - 1, -1, -1):
            here = &self.draft.nodes[node]
            here.estimate = hits_stopping[node] + self.sum_of_children(node)
            if here.estimate <= hits_as_leaf[node] + EPSILON:
                here.first_child, here.estimate = -1, hits_as_leaf[node]

    def prune(self, double confidence, double z):
        """Pessimistic pruning from the stored class weights."""
        cdef Py_ssize_t node
        self.confidence, self.z = confidence, z
        for node in range(self.draft.nodes.size() - 1, -1, -1):
            self.settle(node, INFINITY)

    def prune_and_raise(self, double confidence, double z, RowArena arena not None,
                        bint any_missing):
        """Pessimistic pruning with subtree raising; `arena` has the training rows."""
        self.confidence, self.z, self.arena, self.any_missing = confidence, z, arena, any_missing
        cdef Py_ssize_t node
        with nogil:
            for node in range(self.draft.nodes.size() - 1, -1, -1):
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
        cdef DraftNode* here = &self.draft.nodes[node]
        cdef double as_leaf = self.leaf_estimate(here.weight, here.errors)
        cdef double as_is = self.sum_of_children(node)
        if here.first_child < 0 or (no_worse(as_leaf, as_is) and no_worse(as_leaf, as_raised)):
            here.first_child, here.estimate = -1, as_leaf
            return False
        here.estimate = as_is
        return no_worse(as_raised, as_is)

    cdef int enter(self, int32_t node, Span span, bint recount) except -1 nogil:
        cdef DraftNode* here = &self.draft.nodes[node]
        cdef Run run
        if recount:
            self.arena.count_classes(span, NULL, 0)
            here.first_run, here.n_runs = self.draft.runs.size(), self.arena.tally.size()
            for run in self.arena.tally:
                self.draft.runs.push_back(run)
            self.draft.weigh(here)
        if here.first_child < 0 and recount:
            self.settle(node, INFINITY)
        elif recount or here.needs_rows:
            self.push_frame(self.frames, node, span, recount)
        return 0

    cdef void settle_without_rows(self, int32_t node) noexcept nogil:
        """Raising a leaf is the same as becoming one, so most nodes never need their rows."""
        cdef DraftNode* here = &self.draft.nodes[node]
        cdef int32_t child = here.first_child
        here.needs_rows = (child >= 0
                           and self.draft.nodes[self.heaviest_child(node)].first_child >= 0)
        while child >= 0:
            here.needs_rows |= self.draft.nodes[child].needs_rows
            child = self.draft.nodes[child].next_sibling
        if not here.needs_rows:
            self.settle(node, INFINITY)

    cdef inline int32_t heaviest_child(self, int32_t node) noexcept nogil:
        cdef int32_t heaviest = -1, child = self.draft.nodes[node].first_child
        cdef double most = 0
        while child >= 0:
            if most - self.draft.nodes[child].weight < EPSILON:
                heaviest, most = child, self.draft.nodes[child].weight
            child = self.draft.nodes[child].next_sibling
        return heaviest

    cdef int push_frame(self, vector[PruningFrame]& frames, int32_t node, Span span,
                        bint recount) except -1 nogil:
        cdef size_t top = self.arena.groups.size()
        cdef PruningFrame frame
        frame.node, frame.child, frame.previous = node, self.draft.nodes[node].first_child, -1
        frame.recount, frame.span, frame.arena_size = recount, span, self.arena.rows.size()
        frame.first_group = frame.group = top
        self.arena.regroup(span, self.draft.nodes[node].column, self.draft.nodes[node].threshold,
                           &frame.missing)
        frames.push_back(frame)
        return 0

    cdef int next_branch(self, PruningFrame* frame, int32_t* child, int32_t* branch,
                         Span* span) except -1 nogil:
        """Step to the next branch that has a child, rows or both; return False at the end."""
        cdef bint has_rows = frame.group < self.arena.groups.size()
        self.arena.truncate(frame.arena_size)
        child[0] = -1
        span[0] = Span(0, 0)
        if frame.child >= 0 and (not has_rows or self.draft.nodes[frame.child].branch
                                 <= self.arena.groups[frame.group].branch):
            child[0], branch[0] = frame.child, self.draft.nodes[frame.child].branch
            frame.child = self.draft.nodes[frame.child].next_sibling
        elif has_rows:
            branch[0] = self.arena.groups[frame.group].branch
        else:
            return False
        if has_rows and self.arena.groups[frame.group].branch == branch[0]:
            self.arena.rows_of(self.arena.groups[frame.group], frame.missing, span)
            frame.group += 1
        return True

    cdef int visit_next_child(self) except -1 nogil:
        cdef PruningFrame* frame = &self.frames.back()
        cdef int32_t child, branch
        cdef bint recount = frame.recount
        cdef Span span
        if not self.next_branch(frame, &child, &branch, &span):
            return False
        if child < 0:  # Raised rows bring a value that had no branch.
            child, recount = self.draft.nodes.size(), True
            self.draft.nodes.push_back(DraftNode(
                column=-1, branch=branch, first_child=-1, next_sibling=frame.child, threshold=0,
                first_run=0, n_runs=0, needs_rows=False, weight=0, errors=0, estimate=0))
            if frame.previous < 0:
                self.draft.nodes[frame.node].first_child = child
            else:
                self.draft.nodes[frame.previous].next_sibling = child
        frame.previous = child
        self.enter(child, span, recount)
        return True

    cdef int leave(self) except -1 nogil:
        cdef PruningFrame frame = self.frames.back()
        cdef int32_t heaviest = self.heaviest_child(frame.node)
        cdef double as_raised = INFINITY
        if self.draft.nodes[heaviest].first_child >= 0:
            as_raised = self.estimate_raised(&frame, heaviest)
        self.frames.pop_back()
        self.arena.groups.resize(frame.first_group)
        self.arena.truncate(frame.arena_size)
        if self.settle(frame.node, as_raised):
            self.draft.adopt(frame.node, heaviest)
            self.enter(frame.node, frame.span, True)
        return 0

    cdef double estimate_raised(self, const PruningFrame* above, int32_t heaviest) except -1 nogil:
        """The estimate of a child's subtree if it took all of its parent's rows.

        Without missing values its own rows go where they went before, so only its
        siblings' rows are routed. It stops once the result can't change `settle`.
        """
        cdef bint adding = not self.any_missing
        cdef double enough = self.sum_of_children(above.node) + 1, total = 0, weight, errors
        cdef Span span = above.span
        cdef const DraftNode* here
        cdef int32_t child, branch
        cdef size_t g
        if adding:
            span.start = self.arena.rows.size()
            for g in range(above.first_group, self.arena.groups.size()):
                if self.arena.groups[g].branch != self.draft.nodes[heaviest].branch:
                    self.arena.push(self.arena.groups[g].span, 1)
            span.stop = self.arena.rows.size()
        self.trials.clear()
        self.push_frame(self.trials, heaviest, span, False)
        while not self.trials.empty() and total < enough:
            if not self.next_branch(&self.trials.back(), &child, &branch, &span):
                self.arena.groups.resize(self.trials.back().first_group)
                self.trials.pop_back()
                continue
            here = &self.draft.nodes[child] if child >= 0 else NULL
            if span.start == span.stop:
                total += here.estimate if adding else 0
            elif here and here.first_child >= 0:
                self.push_frame(self.trials, child, span, False)
            else:
                if here and adding:
                    self.arena.count_classes(span, self.draft.runs.data() + here.first_run,
                                             here.n_runs)
                else:
                    self.arena.count_classes(span, NULL, 0)
                weigh_runs(self.arena.tally.data(), self.arena.tally.size(), &weight, &errors)
                total += self.leaf_estimate(weight, errors)
        return total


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
