# Growing best first: which nodes to split next.
#
# A split's priority is the least score on the way to it, so it never ranks before its parent's.
# The tree of n leaves has the n - 1 splits that rank first. Later ones can only push earlier ones
# out of that set, so the result is the same however many are made at a time.
#
# For a number, a bit is worth more where the target varies more, so scores count by dispersion.


cdef double SCORE_STEP = 1e-9  # of the root's weight. Whole steps keep rounding out of the ranks.


cdef struct GrownNode:
    int32_t parent
    int32_t depth
    uint64_t key  # a hash of the seed and the way to the node, from which its columns are drawn
    double priority
    bint is_planned
    bint is_split  # whether its rows have gone to its children
    Split split


@cython.final
cdef class GrownTree:
    """Nodes are numbered as they come. The splits of a `plan` go before all others."""

    cdef vector[GrownNode] nodes
    cdef vector[int32_t] ranked  # the nodes that have a split
    cdef Py_ssize_t max_depth
    cdef double step

    def __init__(self, Py_ssize_t max_depth, Splits plan=None, uint64_t seed=0):
        cdef GrownNode* node
        cdef size_t k
        self.max_depth = max_depth
        self.add_node(-1)
        self.nodes[0].key = mix(seed + 1)
        for k in range(0 if plan is None else plan.items.size()):
            if <size_t>plan.items[k].first_child != self.nodes.size():
                raise ValueError("a plan must number its nodes as they come")
            node = &self.nodes.at(plan.items[k].node)
            node.split, node.is_planned = plan.items[k], True
            self.add_node(plan.items[k].node)
            self.add_node(plan.items[k].node)

    cdef int add_node(self, int32_t parent) except -1:
        cdef GrownNode node
        node.parent, node.depth = parent, 0 if parent < 0 else self.nodes[parent].depth + 1
        # Siblings come together, and the first has an odd number.
        node.key = 0 if parent < 0 else mix(self.nodes[parent].key - 1 - self.nodes.size() % 2)
        node.priority, node.is_planned, node.is_split = INFINITY, False, False
        node.split = no_split(self.nodes.size())
        self.nodes.push_back(node)
        return 0

    cdef inline bint ranks_before(self, int32_t one, int32_t other) noexcept:
        """Among equal priorities the shallowest goes first, and then the leftmost."""
        cdef const GrownNode* nodes = self.nodes.data()
        if nodes[one].priority != nodes[other].priority:
            return nodes[one].priority > nodes[other].priority
        if nodes[one].depth != nodes[other].depth:
            return nodes[one].depth < nodes[other].depth
        while nodes[one].parent != nodes[other].parent:
            one, other = nodes[one].parent, nodes[other].parent
        return one < other

    def offer(self, Splits found not None):
        """Take the best splits of the root, or of the children of the last splits."""
        cdef GrownNode* node
        cdef size_t k, low, high, middle
        for k in range(found.items.size()):
            node = &self.nodes.at(found.items[k].node)
            if not node.is_planned:
                node.split = found.items[k]
            if node.split.column < 0 or node.depth == self.max_depth:
                continue
            if node.parent < 0:
                self.step = SCORE_STEP * (node.split.first_weight + node.split.second_weight)
                self.step *= node.split.dispersion
            if not node.is_planned:
                node.priority = min(
                    floor(node.split.score * node.split.dispersion / self.step + 0.5),
                    self.nodes[max(node.parent, 0)].priority)
            low, high = 0, self.ranked.size()
            while low < high:
                middle = (low + high) // 2
                if self.ranks_before(self.ranked[middle], node.split.node):
                    low = middle + 1
                else:
                    high = middle
            self.ranked.insert(self.ranked.begin() + low, node.split.node)

    def next_splits(self, size_t most_leaves, size_t at_most):
        """The best that a tree of so many leaves still lacks, with numbers for their children."""
        cdef Splits batch = Splits.__new__(Splits)
        cdef int32_t node
        cdef size_t k
        for k in range(min(self.ranked.size(), most_leaves - 1)):
            node = self.ranked[k]
            if self.nodes[node].is_split or batch.items.size() == at_most:
                continue
            if not self.nodes[node].is_planned:
                self.nodes[node].split.first_child = self.nodes.size()
                self.add_node(node)
                self.add_node(node)
            self.nodes[node].is_split = True
            self.nodes[node].split.is_last = self.nodes[node].depth + 1 == self.max_depth
            batch.items.push_back(self.nodes[node].split)
        return batch

    def update(self, Splits refined not None):
        cdef size_t k
        for k in range(refined.items.size()):
            if self.nodes.at(refined.items[k].node).split.first_child != (
                    refined.items[k].first_child):
                raise ValueError("the split is of another tree")
            self.nodes[refined.items[k].node].split = refined.items[k]

    def shape(self, size_t most_leaves):
        """Once it lacks none: the nodes of that tree, breadth first, and their `child_start`."""
        cdef vector[uint8_t] is_among
        cdef vector[int32_t] nodes, child_start
        cdef size_t k
        is_among.resize(self.nodes.size())
        for k in range(min(self.ranked.size(), most_leaves - 1)):
            is_among[self.ranked[k]] = self.nodes[self.ranked[k]].is_split
        nodes.push_back(0)
        child_start.push_back(1)
        while child_start.size() <= nodes.size():
            k = nodes[child_start.size() - 1]
            if is_among[k]:
                nodes.push_back(self.nodes[k].split.first_child)
                nodes.push_back(self.nodes[k].split.first_child + 1)
            child_start.push_back(nodes.size())
        return (to_array(nodes.data(), nodes.size(), np.int32),
                to_array(child_start.data(), child_start.size(), np.int32))

    def records(self, list nodes):
        return [self.nodes.at(node).split for node in nodes]
