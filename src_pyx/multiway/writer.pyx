# Writing the flat arrays of a tree, which id3fast/tree.py describes.


@cython.final
cdef class TreeWriter:
    """Takes nodes in breadth-first order. Each starts as a leaf."""

    def __init__(self, int64_t n_nodes, int64_t n_weights):
        if n_nodes >= INT32_MAX:
            raise ValueError(
                f"the tree would have {n_nodes:,} nodes; the limit is {INT32_MAX - 1:,}")
        self.arrays = (
            np.empty(n_nodes, np.int32), np.empty(n_nodes), np.empty(n_nodes + 1, np.int32),
            np.empty(n_nodes, np.int32), np.empty(n_nodes + 1, np.int64),
            np.empty(n_weights, np.int32), np.empty(n_weights),
        )
        (self.feature, self.threshold, self.child_start, self.branch,
         self.class_start, self.class_index, self.class_weight) = self.arrays
        self.class_start[0] = 0

    cdef void add(self, int32_t branch, int32_t n_weights) noexcept nogil:
        cdef Py_ssize_t node = self.n_nodes
        self.feature[node], self.threshold[node], self.branch[node] = -1, NAN, branch
        self.child_start[node + 1] = 0
        self.class_start[node + 1] = self.class_start[node] + n_weights
        self.n_nodes += 1

    cdef void add_weights(self, const Run* runs, Py_ssize_t n) noexcept nogil:
        cdef Py_ssize_t r
        for r in range(n):
            self.class_index[self.n_weights + r] = runs[r].label
            self.class_weight[self.n_weights + r] = runs[r].weight
        self.n_weights += n

    cdef void split(self, Py_ssize_t node, int32_t column, int32_t n_children) noexcept nogil:
        self.feature[node], self.child_start[node + 1] = column, n_children

    cdef void finish(self, int32_t n_roots) noexcept nogil:
        cdef Py_ssize_t node
        self.child_start[0] = n_roots
        for node in range(self.n_nodes):
            self.child_start[node + 1] += self.child_start[node]
