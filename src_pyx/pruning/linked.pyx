# A tree whose nodes are linked, so that pruning can cut and raise subtrees in place.


cdef struct LinkedNode:
    # Siblings are linked in order of branch.
    int32_t column
    int32_t branch
    int32_t first_child  # -1 at a leaf
    int32_t next_sibling
    double threshold
    int64_t first_run    # its class weights, among the tree's runs
    int32_t n_runs
    bint needs_rows      # for the pruner: whether raising must be tried at it or below it
    double weight
    double errors        # on the training rows, as a leaf
    double estimate      # for the pruner: of the errors of its subtree, once that is pruned


@cython.final
cdef class LinkedTree:
    """A node keeps its number for good. One that is cut off stays, but is never written."""

    cdef vector[LinkedNode] nodes
    cdef vector[Run] runs

    def __init__(self, arrays):
        cdef const int32_t[::1] feature = arrays.feature, child_start = arrays.child_start
        cdef const int32_t[::1] branch = arrays.branch, class_index = arrays.class_index
        cdef const double[::1] threshold = arrays.threshold, class_weight = arrays.class_weight
        cdef const int64_t[::1] class_start = arrays.class_start
        cdef Py_ssize_t node, k
        # Room for what pruning adds, which would otherwise move everything
        self.nodes.reserve(feature.shape[0] + feature.shape[0] // 4)
        self.runs.reserve(2 * class_index.shape[0])
        self.runs.resize(class_index.shape[0])
        for k in range(class_index.shape[0]):
            self.runs[k] = Run(class_index[k], 0, class_weight[k])
        self.nodes.resize(feature.shape[0])
        cdef LinkedNode* added = self.nodes.data()
        for node in range(feature.shape[0] - 1, -1, -1):
            added[node] = LinkedNode(
                column=feature[node], branch=branch[node], first_child=-1,
                next_sibling=node + 1, threshold=threshold[node], first_run=class_start[node],
                n_runs=class_start[node + 1] - class_start[node],
                needs_rows=False, weight=0, errors=0, estimate=0)
            self.weigh(added + node)
            if feature[node] >= 0:
                added[node].first_child = child_start[node]
                added[child_start[node + 1] - 1].next_sibling = -1

    cdef inline void weigh(self, LinkedNode* node) noexcept nogil:
        weigh_runs(self.runs.data() + node.first_run, node.n_runs, &node.weight, &node.errors)

    cdef inline void adopt(self, size_t node, size_t donor) noexcept nogil:
        """Give a node the split and the children of another. Its class weights stay."""
        self.nodes[node].column = self.nodes[donor].column
        self.nodes[node].threshold = self.nodes[donor].threshold
        self.nodes[node].first_child = self.nodes[donor].first_child

    def flatten(self, double least_weight):
        """The tree's arrays, less branches lighter than that."""
        cdef vector[int32_t] order, n_children
        cdef int64_t n_weights = 0
        cdef const LinkedNode* node
        cdef int32_t child
        cdef size_t i = 0
        order.push_back(0)
        while i < order.size():
            n_weights += self.nodes[order[i]].n_runs
            n_children.push_back(0)
            child = self.nodes[order[i]].first_child
            while child >= 0:
                if self.nodes[child].weight >= least_weight:
                    order.push_back(child)
                    n_children[i] += 1
                child = self.nodes[child].next_sibling
            i += 1
        cdef TreeWriter writer = TreeWriter(order.size(), n_weights)
        for i in range(order.size()):
            node = &self.nodes[order[i]]
            writer.add(node.branch, node.n_runs)
            writer.add_weights(self.runs.data() + node.first_run, node.n_runs)
            if n_children[i]:
                writer.split(i, node.column, n_children[i])
                writer.threshold[i] = node.threshold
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
