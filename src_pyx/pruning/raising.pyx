# Pessimistic pruning with subtree raising, which needs the training rows.
#
# A trial estimates the errors of a node's heaviest child if it took all of the node's rows.
# A *whole* row misses no tested column, so the child's own whole rows go where they went
# before, and their class weights are kept at its leaves. A trial routes only the siblings' whole
# rows, and all the *gappy* ones, whose shares change. The two kinds have an arena each.


cdef double BEYOND_MARGIN = 0.125  # safely over the 0.1 errors by which C4.5 favours a simpler tree
cdef size_t FEWEST_SAMPLED = 128  # rows. With fewer, an exact trial is as quick as a sample.
cdef double ERRORS_IN_ESTIMATE = 0.8  # about the share of a large subtree's estimate that was seen


cdef struct Part:
    # A branch that has a child, rows or both
    int32_t branch
    int32_t node  # or -1
    int32_t shortcut   # the presorter's, or -1
    RowRange whole
    RowRange gappy
    double share  # of the rows that miss the parent's column


cdef struct RaisingFrame:
    # An inner node whose parts are being visited
    Part own
    int32_t previous  # the child last visited, or -1
    bint recount      # whether the node's rows have changed since it grew
    RowRange missing
    size_t first_part
    size_t part       # the next one
    size_t n_gappy    # the size of that arena, without the children's copies


cdef struct WholeRows:
    # Those of one node
    int64_t first_run  # at a leaf: their class weights, among the tree's runs
    int32_t n_runs
    bint mixed         # whether the node has gappy rows too
    double weight


@cython.final
cdef class Raiser:
    cdef Pruner pruner
    cdef LinkedTree tree
    cdef RowArena whole, gappy
    cdef Presorter presorter
    cdef ErrorBound bound
    cdef vector[RaisingFrame] frames, trials
    cdef vector[char] regrouped  # by shortcut: whether its rows have left the presorter's order
    cdef vector[Part] parts      # a stack, shared by both
    cdef vector[WholeRows] kept  # by node; only those that are `mixed` count

    def __init__(self, Pruner pruner not None, RowArena whole not None, RowArena gappy not None):
        if pruner.costs is not None and pruner.costs.n_classes != <size_t>whole.n_classes:
            raise ValueError("the shapes do not match")
        self.pruner, self.tree, self.whole, self.gappy = pruner, pruner.tree, whole, gappy

    def prune(self, double confidence, double z):
        cdef Py_ssize_t node
        self.pruner.set_confidence(confidence, z)
        with nogil:
            for node in range(self.tree.nodes.size() - 1, -1, -1):
                self.settle_without_rows(node)
        if not self.tree.nodes[0].needs_rows:
            return
        self.presorter = Presorter(self.tree, self.whole)
        self.regrouped.resize(self.presorter.top.shortcuts.size())
        self.bound = ErrorBound(self.tree, self.whole, self.pruner.costs)
        with nogil:
            self.enter(Part(0, 0, 0, RowRange(0, self.whole.rows.size()),
                            RowRange(0, self.gappy.rows.size()), 0), False)
            while not self.frames.empty():
                if self.frames.back().part < self.parts.size():
                    self.visit_next_child()
                else:
                    self.leave()

    cdef void settle_without_rows(self, int32_t node) noexcept nogil:
        """Raising a leaf is the same as becoming one, so most nodes never need their rows."""
        cdef LinkedNode* here = &self.tree.nodes[node]
        cdef int32_t child = here.first_child
        here.needs_rows = (child >= 0
                           and self.tree.nodes[self.heaviest_child(node)].first_child >= 0)
        while child >= 0:
            here.needs_rows |= self.tree.nodes[child].needs_rows
            child = self.tree.nodes[child].next_sibling
        if not here.needs_rows:
            self.pruner.settle(node, INFINITY)

    cdef inline int32_t heaviest_child(self, int32_t node) noexcept nogil:
        cdef int32_t heaviest = -1, child = self.tree.nodes[node].first_child
        cdef double most = 0
        while child >= 0:
            if most - self.tree.nodes[child].weight < EPSILON:
                heaviest, most = child, self.tree.nodes[child].weight
            child = self.tree.nodes[child].next_sibling
        return heaviest

    # The walk, which prunes children before their parents

    cdef int enter(self, Part part, bint recount) except -1 nogil:
        cdef LinkedNode* here = &self.tree.nodes[part.node]
        if recount:
            self.count_classes(part, NULL, 0)
            here.first_run, here.n_runs = self.store_tally(), self.whole.tally.size()
            self.tree.weigh(here)
        if here.first_child >= 0 and (recount or here.needs_rows or size_of(part.gappy)):
            self.push_frame(self.frames, part, False)
            self.frames.back().recount = recount
            return 0
        if recount:
            self.pruner.settle(part.node, INFINITY)
        return self.keep(part)

    cdef int visit_next_child(self) except -1 nogil:
        cdef RaisingFrame* frame = &self.frames.back()
        cdef Part part
        cdef bint recount = frame.recount
        cdef int32_t* link
        self.next_part(frame, &part)
        if part.node < 0:  # Raised rows bring a value that had no branch.
            part.node, recount = self.tree.nodes.size(), True
            self.tree.nodes.push_back(LinkedNode(
                column=-1, branch=part.branch, first_child=-1, next_sibling=-1, threshold=0,
                first_run=0, n_runs=0, needs_rows=False, weight=0, errors=0, estimate=0))
            link = (&self.tree.nodes[frame.own.node].first_child if frame.previous < 0
                    else &self.tree.nodes[frame.previous].next_sibling)
            self.tree.nodes[part.node].next_sibling = link[0]
            link[0] = part.node
        frame.previous = part.node
        return self.enter(part, recount)

    cdef int leave(self) except -1 nogil:
        cdef RaisingFrame frame = self.frames.back()
        cdef int32_t heaviest = self.heaviest_child(frame.own.node)
        cdef double as_raised = INFINITY
        self.frames.pop_back()
        self.gappy.truncate(frame.n_gappy)
        if self.tree.nodes[heaviest].first_child >= 0:
            as_raised = self.estimate_raised(&frame, heaviest)
        self.parts.resize(frame.first_part)
        if not self.pruner.settle(frame.own.node, as_raised):
            return self.keep(frame.own)
        self.tree.adopt(frame.own.node, heaviest)
        if frame.own.shortcut >= 0:
            self.regrouped[frame.own.shortcut] = True
        return self.enter(frame.own, True)

    cdef int keep(self, Part part) except -1 nogil:
        """Note a pruned node's whole rows, for the trials above it."""
        if not size_of(part.gappy) and <size_t>part.node >= self.kept.size():
            return 0
        cdef WholeRows* kept = room(self.kept, part.node) + part.node
        kept.mixed = size_of(part.gappy) > 0
        if kept.mixed:
            kept.weight = self.whole.weight_of(part.whole)
            if self.tree.nodes[part.node].first_child < 0:
                self.whole.count_classes(part.whole, NULL, 0)
                kept.first_run, kept.n_runs = self.store_tally(), self.whole.tally.size()
        return 0

    cdef inline WholeRows whole_rows(self, int32_t node) noexcept nogil:
        cdef const LinkedNode* here = &self.tree.nodes[node]
        if <size_t>node < self.kept.size() and self.kept[node].mixed:
            return self.kept[node]
        return WholeRows(here.first_run, here.n_runs, False, here.weight)

    cdef int64_t store_tally(self) except -1 nogil:
        cdef Run run
        for run in self.whole.tally:
            self.tree.runs.push_back(run)
        return self.tree.runs.size() - self.whole.tally.size()

    cdef inline int count_classes(self, Part part, const Run* extra,
                                  int32_t n_extra) except -1 nogil:
        """Set the whole arena's tally to the class weights of both kinds of row, plus `extra`."""
        if size_of(part.gappy):
            self.gappy.count_classes(part.gappy, extra, n_extra)
            extra, n_extra = self.gappy.tally.data(), self.gappy.tally.size()
        return self.whole.count_classes(part.whole, extra, n_extra)

    # Dividing a node's rows among its branches

    cdef int push_frame(self, vector[RaisingFrame]& frames, Part own,
                        bint in_trial) except -1 nogil:
        cdef const LinkedNode* here = &self.tree.nodes[own.node]
        cdef bint presorted = (self.presorter.top.splits(own.shortcut)
                               and not self.regrouped[own.shortcut])
        cdef int32_t child = here.first_child
        cdef size_t w = 0, g = 0
        cdef RaisingFrame frame
        cdef Part part
        if presorted:
            self.presorter.list_groups(own.shortcut)
        else:
            if own.shortcut >= 0:
                self.regrouped[own.shortcut] = True
            self.whole.regroup(own.whole, here.column, here.threshold, &frame.missing)
        self.gappy.regroup(own.gappy, here.column, here.threshold, &frame.missing)
        frame.own, frame.previous, frame.recount = own, -1, False
        frame.n_gappy = self.gappy.rows.size()
        frame.first_part = frame.part = self.parts.size()
        while True:
            part = Part(min(self.whole.branch_of(w), self.gappy.branch_of(g)), -1, -1,
                        RowRange(0, 0), RowRange(0, 0), 0)
            if child >= 0 and self.tree.nodes[child].branch <= part.branch:
                part.branch, part.node = self.tree.nodes[child].branch, child
                child = self.tree.nodes[child].next_sibling
            elif part.branch == INT32_MAX:
                break
            if self.whole.branch_of(w) == part.branch:
                part.whole, w = self.whole.groups[w].span, w + 1
            if self.gappy.branch_of(g) == part.branch:
                part.gappy, g = self.gappy.groups[g].span, g + 1
            if presorted:
                part.shortcut = self.presorter.top.shortcuts[own.shortcut].first + part.branch
            self.parts.push_back(part)
        if size_of(frame.missing):
            self.set_shares(frame.first_part, in_trial)
        frames.push_back(frame)
        return self.whole.stop_check.after(self.parts.size() - frame.first_part)

    cdef void set_shares(self, size_t first_part, bint in_trial) noexcept nogil:
        cdef double known = 0
        cdef Part* part
        cdef size_t p
        for p in range(first_part, self.parts.size()):
            part = &self.parts[p]
            part.share = self.whole.weight_of(part.whole) + self.gappy.weight_of(part.gappy)
            if in_trial and part.node >= 0:
                part.share += self.whole_rows(part.node).weight
            known += part.share
        for p in range(first_part, self.parts.size()):
            part = &self.parts[p]
            part.share = part.share / known if part.share > EPSILON * known else 0

    cdef inline int next_part(self, RaisingFrame* frame, Part* part) except -1 nogil:
        """A branch's own rows, with its share of the missing ones."""
        part[0] = self.parts[frame.part]
        frame.part += 1
        self.gappy.truncate(frame.n_gappy)
        if part.share:
            self.gappy.push(part.gappy, 1)
            self.gappy.push(frame.missing, part.share)
            part.gappy = RowRange(frame.n_gappy, self.gappy.rows.size())
        return 0

    # Trials

    cdef double estimate_raised(self, const RaisingFrame* above, int32_t heaviest) except -1 nogil:
        """The estimate of a raised child, or any figure that `settle` would treat alike."""
        cdef double enough = self.pruner.sum_of_children(above.own.node) + BEYOND_MARGIN
        if self.is_ruled_out(above, heaviest, enough):
            return enough
        return self.run_trial(above, heaviest, enough)

    cdef int is_ruled_out(self, const RaisingFrame* above, int32_t heaviest,
                          double enough) except -1 nogil:
        """Whether a sample of the whole rows already has enough errors."""
        cdef const LinkedNode* child = &self.tree.nodes[heaviest]
        cdef double siblings = self.tree.nodes[above.own.node].weight - child.weight
        cdef size_t n_rows = 0, p, shortcut
        cdef WholeRows kept
        for p in range(above.first_part, self.parts.size()):
            if self.parts[p].branch != child.branch:
                n_rows += size_of(self.parts[p].whole)
        # A sample is worth a try if it would do with a third of the siblings' rows wrong.
        if (n_rows < FEWEST_SAMPLED or ERRORS_IN_ESTIMATE * child.estimate + siblings / 3 < enough
                or not self.bound.start(heaviest, n_rows)):
            return False
        for p in range(above.first_part, self.parts.size()):
            if self.parts[p].branch != child.branch:
                self.offer(self.parts[p].whole, self.parts[p].shortcut)
        for shortcut in range(self.bound.top.shortcuts.size()):
            if self.bound.top.nodes[shortcut] >= 0 and self.bound.is_leaf(shortcut):
                kept = self.whole_rows(self.bound.top.nodes[shortcut])
                self.bound.add_runs(shortcut, self.tree.runs.data() + kept.first_run, kept.n_runs)
        return self.bound.reaches(enough)

    cdef int offer(self, RowRange span, int32_t shortcut) except -1 nogil:
        """Give the bound these rows, as the presorter's smallest spans if it has any."""
        cdef int32_t k
        cdef ShortcutNode here
        if shortcut < 0 or self.regrouped[shortcut]:
            return self.bound.add_span(span, False)
        if not self.presorter.top.splits(shortcut):
            return self.bound.add_span(span, True)
        here = self.presorter.top.shortcuts[shortcut]
        for k in range(here.first, here.first + here.last + 1):
            self.offer(self.presorter.spans[k], k)
        return 0

    cdef double run_trial(self, const RaisingFrame* above, int32_t heaviest,
                          double enough) except -1 nogil:
        """Add up the estimates of the leaves, until they are enough."""
        cdef size_t n_whole = self.whole.rows.size(), n_parts = self.parts.size(), p
        cdef double total = 0
        cdef WholeRows kept
        for p in range(above.first_part, n_parts):
            if self.parts[p].branch != self.tree.nodes[heaviest].branch:
                self.whole.push(self.parts[p].whole, 1)
        cdef Part part = Part(0, heaviest, -1, RowRange(n_whole, self.whole.rows.size()),
                              above.own.gappy, 0)
        self.push_frame(self.trials, part, True)
        while not self.trials.empty() and total < enough:
            if self.trials.back().part == self.parts.size():
                self.parts.resize(self.trials.back().first_part)
                self.trials.pop_back()
                continue
            self.next_part(&self.trials.back(), &part)
            kept = self.whole_rows(part.node) if part.node >= 0 else WholeRows(0, 0, False, 0)
            if (part.node >= 0 and not kept.mixed
                    and size_of(part.whole) + size_of(part.gappy) == 0):
                total += self.tree.nodes[part.node].estimate
            elif part.node >= 0 and self.tree.nodes[part.node].first_child >= 0:
                self.push_frame(self.trials, part, True)
            else:
                self.count_classes(part, self.tree.runs.data() + kept.first_run, kept.n_runs)
                total += self.pruner.runs_estimate(self.whole.tally.data(), self.whole.tally.size())
        self.trials.clear()
        self.parts.resize(n_parts)
        self.whole.truncate(n_whole)
        self.gappy.truncate(above.n_gappy)
        return total
