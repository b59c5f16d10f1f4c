# A fitted tree as one table of "code or side -> child", which is all that routing reads.


cdef enum:
    # A jump is an inner node's split: some adjacent words, so that a step misses the cache once.
    # A slot holds the position of the next jump, or the complement of the node where a row stops.
    JUMP_SOURCE = 0  # the column, as a position among the tested ones
    JUMP_SPAN = 1
    JUMP_NODE = 2
    JUMP_SLOTS = 3
    # By the span, the slots are:
    #   0   a cut's three sides, and then its threshold
    #   n   one for each code below n, and one for all other codes
    #   -n  one for all other codes, then n ascending codes, then their n slots
    JUMP_THRESHOLD = 6
    CUT_WORDS = 8


ctypedef pair[int32_t, int32_t] Way  # a code or a side, and the child that it leads to


cdef inline double threshold_of(const int32_t* jump) noexcept nogil:
    """Any jump can be asked, but only a cut's answer means anything."""
    cdef double threshold
    memcpy(&threshold, jump + <int>JUMP_THRESHOLD, 8)
    return threshold


cdef inline int32_t slot_for(const int32_t* jump, int32_t branch) noexcept nogil:
    """Where a code or a side leads."""
    cdef const int32_t* slots = jump + <int>JUMP_SLOTS
    cdef int32_t span = jump[<int>JUMP_SPAN], first = 1, n = -span, half
    if span >= 0:
        return slots[min(branch, span) if span else branch]
    while n > 1:
        half = n // 2
        first += half if slots[first + half] <= branch else 0
        n -= half
    return slots[first - span] if slots[first] == branch else slots[0]


@cython.final
cdef class Jumps:
    cdef const int32_t[::1] feature, child_start, branch
    cdef vector[int32_t] n_categories  # by column of the table
    cdef vector[int32_t] tested  # the columns, ascending
    cdef vector[int32_t] words, slot_of_node
    cdef bint any_sparse
    cdef bint has_sides  # if so, these are the tree's `Sides`:
    cdef const int64_t[::1] member_start
    cdef const int32_t[::1] members
    cdef const int8_t[::1] rest, missing

    def __init__(self, tree, const double[::1] thresholds, list n_categories):
        cdef vector[int32_t] source
        cdef vector[Way] ways
        cdef int32_t node, column, span
        cdef int64_t n_words = 0
        self.feature, self.child_start, self.branch = tree.feature, tree.child_start, tree.branch
        self.n_categories, self.has_sides = n_categories, tree.sides is not None
        if self.has_sides:
            self.member_start, self.members, self.rest, self.missing, _ = tree.sides
        source.resize(self.n_categories.size(), -1)
        for node in range(self.feature.shape[0]):
            self.slot_of_node.push_back(~node if self.feature[node] < 0 else <int32_t>n_words)
            if self.feature[node] >= 0:
                source[self.feature[node]] = 0
                self.list_ways(node, ways)
                span = self.span_for(node, ways)
                n_words += (CUT_WORDS if span == 0
                            else JUMP_SLOTS + 1 + (span if span > 0 else -2 * <int64_t>span))
                if n_words > 0x7FFFFFF0:
                    raise MemoryError("the tree is too large to route")
        for column in range(<int32_t>source.size()):
            if source[column] == 0:
                source[column] = self.tested.size()
                self.tested.push_back(column)
        self.words.resize(n_words + CUT_WORDS)  # so that `threshold_of` stays inside
        for node in range(self.feature.shape[0]):
            if self.feature[node] >= 0:
                self.write(node, source[self.feature[node]], thresholds[node], ways)

    cdef int32_t list_ways(self, int32_t node, vector[Way]& ways) except -1:
        """The one place that says what a split means.

        Sets `ways` to at least one code or side, ascending, each with its child; several may have
        the same child. Returns where any other cell goes: a child, or the node itself to stop.
        """
        cdef int32_t child
        ways.clear()
        if self.has_sides:
            return self.list_sides(node, ways)
        for child in range(self.child_start[node], self.child_start[node + 1]):
            ways.push_back(Way(self.branch[child], child))
        return node

    cdef int32_t list_sides(self, int32_t node, vector[Way]& ways) except -1:
        cdef int32_t first = self.child_start[node], n = self.n_categories[self.feature[node]]
        cdef Py_ssize_t k
        if n < 0:
            ways.push_back(Way(BELOW, first))
            ways.push_back(Way(ABOVE, first + 1))
        for k in range(self.member_start[node], self.member_start[node + 1]):
            ways.push_back(Way(self.members[k], first + 1 - self.rest[node]))
        ways.push_back(Way(ABSENT if n < 0 else n, first + self.missing[node]))
        return first + self.rest[node]

    cdef int32_t span_for(self, int32_t node, vector[Way]& ways) noexcept:
        cdef int32_t span = ways.back().first + 1
        if self.n_categories[self.feature[node]] < 0:
            return 0
        if span <= 256 and self.feature.shape[0] <= 4096:  # A small tree can afford empty slots.
            return span
        return span if span <= 8 * <int64_t>ways.size() else -<int32_t>ways.size()

    cdef int write(self, int32_t node, int32_t source, double threshold,
                   vector[Way]& ways) except -1:
        cdef int32_t otherwise = self.list_ways(node, ways), span = self.span_for(node, ways), i
        cdef int32_t* jump = &self.words[self.slot_of_node[node]]
        cdef int32_t* slots = jump + <int>JUMP_SLOTS
        jump[<int>JUMP_SOURCE], jump[<int>JUMP_SPAN], jump[<int>JUMP_NODE] = source, span, node
        for i in range(ABSENT + 1 if span == 0 else max(span, 0) + 1):
            slots[i] = ~node if otherwise == node else self.slot_of_node[otherwise]
        for i in range(<int32_t>ways.size()):
            if span < 0:
                slots[1 + i], slots[1 + i - span] = ways[i].first, self.slot_of_node[ways[i].second]
            else:
                slots[ways[i].first] = self.slot_of_node[ways[i].second]
        if span == 0:
            memcpy(jump + <int>JUMP_THRESHOLD, &threshold, 8)
        self.any_sparse |= span < 0
        return 0

    cdef inline int32_t node_of(self, int32_t slot) noexcept nogil:
        return ~slot if slot < 0 else self.words[slot + JUMP_NODE]
