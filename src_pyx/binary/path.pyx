# Exact pruning of a binary tree: its subtree of least loss for every number of leaves.
#
# A node's best subtree of n leaves is the node itself for n = 1, and otherwise its children's
# best subtrees of i and n - i leaves, for the best i.


cdef struct Subtree:
    # The sums over its leaves
    double loss
    double tie_break  # decides where losses are within the tolerance
    double held_out
    double held_out_squares
    int32_t n_left  # its leaves under the first child


@cython.final
cdef class Path:
    """`losses` has a row for each node as a leaf: the first four fields of a `Subtree`."""

    cdef vector[int32_t] child_start
    cdef vector[Subtree] subtrees
    cdef vector[Span] spans  # by node: its subtrees, by the number of leaves from 1
    cdef double tolerance

    def __init__(self, const int32_t[::1] child_start, const double[:, ::1] losses,
                 double tolerance):
        cdef Py_ssize_t n_nodes = losses.shape[0], node, first
        cdef StopCheck stop_check = StopCheck()
        cdef int32_t n_subtrees = 0, size
        check_shape(child_start, n_nodes if losses.shape[1] == 4 else 0)
        self.child_start.assign(&child_start[0], &child_start[0] + n_nodes + 1)
        self.spans.resize(n_nodes)
        self.tolerance = tolerance
        with nogil:
            for node in range(n_nodes - 1, -1, -1):
                first, size = child_start[node], 1
                if first < child_start[node + 1]:
                    size = self.spans[first].size + self.spans[first + 1].size
                self.spans[node] = Span(n_subtrees, size)
                n_subtrees += size
            self.subtrees.resize(n_subtrees)
            for node in range(n_nodes - 1, -1, -1):
                self.under(node)[0] = Subtree(losses[node, 0], losses[node, 1], losses[node, 2],
                                              losses[node, 3], 0)
                if self.spans[node].size > 1:
                    self.combine(node)
                    stop_check.after(self.spans[node].size * self.spans[child_start[node]].size)

    cdef inline Subtree* under(self, int32_t node) noexcept nogil:
        return self.subtrees.data() + self.spans[node].start

    cdef void combine(self, int32_t node) noexcept nogil:
        """Among equals, the one with the fewest leaves on the left stays."""
        cdef int32_t first = self.child_start[node], total, i, best
        cdef int32_t n_left = self.spans[first].size, n_right = self.spans[first + 1].size
        cdef const Subtree* left = self.under(first)
        cdef const Subtree* right = self.under(first + 1)
        cdef double tolerance = self.tolerance, loss, tie_break, least, least_tie_break
        for total in range(n_left + n_right - 1):
            best, least, least_tie_break = -1, INFINITY, 0
            for i in range(max(total - n_right + 1, 0), min(total + 1, n_left)):
                loss = left[i].loss + right[total - i].loss
                if loss > least + tolerance:
                    continue
                tie_break = left[i].tie_break + right[total - i].tie_break
                if best < 0 or loss < least - tolerance or tie_break < least_tie_break - tolerance:
                    best, least, least_tie_break = i, loss, tie_break
            self.under(node)[total + 1] = Subtree(
                least, least_tie_break, left[best].held_out + right[total - best].held_out,
                left[best].held_out_squares + right[total - best].held_out_squares, best + 1)

    def losses(self):
        """[size - 1]: the training loss, the held-out loss, and the sum of the latter's squares."""
        array = np.empty((3, self.spans[0].size))
        cdef double[:, ::1] losses = array
        cdef const Subtree* best = self.under(0)
        cdef Py_ssize_t k
        for k in range(self.spans[0].size):
            losses[0, k], losses[1, k] = best[k].loss, best[k].held_out
            losses[2, k] = best[k].held_out_squares
        return array

    def sizes_at(self, const double[::1] costs):
        """For each cost of a leaf, the fewest leaves that have the least loss plus costs."""
        cdef vector[Py_ssize_t] sizes
        cdef const Subtree* best = self.under(0)
        cdef double least
        cdef Py_ssize_t at, k
        for at in range(costs.shape[0]):
            least = INFINITY
            for k in range(self.spans[0].size):
                least = min(least, best[k].loss + costs[at] * k)
            k = 0
            while best[k].loss + costs[at] * k > least + self.tolerance:
                k += 1
            sizes.push_back(k + 1)
        return to_array(sizes.data(), sizes.size(), np.intp)

    def subtree(self, int32_t n_leaves):
        """The nodes of the best subtree of that size, ascending, and the leaves under each."""
        cdef vector[int32_t] nodes, sizes
        cdef int32_t n_left
        cdef size_t at = 0
        if not 1 <= n_leaves <= self.spans[0].size:
            raise ValueError("the size is out of range")
        nodes.push_back(0)
        sizes.push_back(n_leaves)
        while at < nodes.size():
            if sizes[at] > 1:
                n_left = self.under(nodes[at])[sizes[at] - 1].n_left
                nodes.push_back(self.child_start[nodes[at]])
                nodes.push_back(nodes.back() + 1)
                sizes.push_back(n_left)
                sizes.push_back(sizes[at] - n_left)
            at += 1
        return to_array(nodes.data(), at, np.int32), to_array(sizes.data(), at, np.int32)
