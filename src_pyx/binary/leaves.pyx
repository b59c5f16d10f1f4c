# What each node of a binary tree would lose as a leaf of classes.
#
# The smoothing is that of _model/leaves.py, which answers for one finished tree. Pruning needs it
# for six trees and every stage, and here no table of nodes by classes is made.


cdef double LEAST_PROBABILITY = 1e-15  # for log loss
cdef double LEAST_SHARE = 1e-300  # of the smoothing that a node's weight counts as


def class_losses(const int32_t[::1] child_start, Histograms training not None,
                 Histograms held_out, *, double smoothing, bint keeps_majority, bint by_log_loss,
                 const double[:, ::1] costs):
    """From `NodeRows.totals`: the array that `Path` takes, and each node's class.

    `smoothing` is a weight, and `costs` is [actual, predicted] or None.
    """
    cdef Histogram* own = training.items.at(0).get()
    cdef Histogram* held = <Histogram*>NULL if held_out is None else held_out.items.at(0).get()
    cdef Py_ssize_t n_nodes = own.column_start.size() - 1, n = training.n_classes, node, k
    check_shape(child_start, n_nodes)
    if (held and (held.column_start.size() != own.column_start.size() or held_out.n_classes != n)
            or costs is not None and not costs.shape[0] == costs.shape[1] == n):
        raise ValueError("the shapes do not match")
    loss_array, label_array = np.zeros((n_nodes, 4)), np.empty(n_nodes, np.int32)
    cdef double[:, ::1] losses = loss_array
    cdef int32_t[::1] labels = label_array
    cdef Smoother smoother = Smoother(n, smoothing, keeps_majority, costs)
    cdef StopCheck stop_check = StopCheck()
    cdef vector[int32_t] pending
    cdef vector[double] stack  # for each of those nodes, its parent's probabilities
    cdef vector[double] weights
    cdef const Cell* cell
    cdef double* probabilities
    cdef double each
    cdef bint lighter
    with nogil:
        weights.resize(n_nodes)
        for node in range(n_nodes):
            for k in range(n_cells_of(own, node)):
                weights[node] += cells_of(own, node)[k].weight
        pending.push_back(0)
        while not pending.empty():
            node = pending.back()
            pending.pop_back()
            probabilities = room(stack, (pending.size() + 2) * n) + pending.size() * n
            smoother.smooth(cells_of(own, node), n_cells_of(own, node), weights[node], node == 0,
                            probabilities)
            labels[node], losses[node, 1] = smoother.choose(probabilities), weights[node]
            for k in range(n_cells_of(own, node)):
                cell = cells_of(own, node) + k
                losses[node, 0] += cell.weight * smoother.loss(cell.label, by_log_loss)
                losses[node, 1] -= cell.weight * (cell.weight / weights[node])
            for k in range(n_cells_of(held, node) if held else 0):
                cell = cells_of(held, node) + k
                each = smoother.loss(cell.label, by_log_loss)
                losses[node, 2] += cell.weight * each
                losses[node, 3] += cell.total * each * each
            if child_start[node + 1] > child_start[node]:
                # With the lighter child next, the stack stays short.
                lighter = weights[child_start[node] + 1] < weights[child_start[node]]
                pending.push_back(child_start[node] + 1 - lighter)
                pending.push_back(child_start[node] + lighter)
                for k in range(n):
                    probabilities[n + k] = probabilities[k]
            stop_check.after(8 * n)
    return loss_array, label_array


@cython.final
cdef class Smoother:
    cdef Py_ssize_t n_classes
    cdef double smoothing, largest_cost
    cdef bint keeps_majority
    cdef const double* costs
    cdef vector[double] shares, levelled, merits, merits_above
    cdef int32_t label

    def __init__(self, Py_ssize_t n_classes, double smoothing, bint keeps_majority,
                 const double[:, ::1] costs):
        self.n_classes, self.smoothing, self.keeps_majority = n_classes, smoothing, keeps_majority
        if costs is not None:
            self.costs, self.largest_cost = &costs[0, 0], np.max(costs)
        self.levelled.resize(n_classes)

    cdef int smooth(self, const Cell* cells, Py_ssize_t n_cells, double weight, bint is_root,
                    double* probabilities) except -1 nogil:
        """Replace the parent's probabilities with the node's."""
        cdef double pull = 0, top, favoured = -INFINITY
        cdef Py_ssize_t k
        if n_cells == 0:  # Refitting may leave a node with no rows.
            return 0
        self.shares.assign(self.n_classes, 0)
        for k in range(n_cells):
            self.shares[cells[k].label] = cells[k].weight / weight
        if self.smoothing and not is_root:
            pull = self.smoothing / max(weight, self.smoothing * LEAST_SHARE)
        if pull and self.keeps_majority:
            top = self.weigh(self.shares.data(), self.merits)
            self.weigh(probabilities, self.merits_above)
            for k in range(self.n_classes):
                if self.merits[k] >= top - CLASS_TIE:
                    favoured = max(favoured, self.merits_above[k])
            for k in range(self.n_classes):
                if self.merits_above[k] > favoured:
                    pull = min(pull, (top - self.merits[k]) / (self.merits_above[k] - favoured) / 2)
        for k in range(self.n_classes):
            probabilities[k] = (self.shares[k] + pull * probabilities[k]) / (1 + pull)
        return 0

    cdef double weigh(self, const double* shares, vector[double]& merits) except? -2 nogil:
        """Each class's probability, or its negated share of the largest cost. Gives the best."""
        cdef Py_ssize_t n = self.n_classes, actual, k
        cdef double top = -INFINITY
        merits.resize(n)
        for k in range(n):
            merits[k] = 0 if self.costs else shares[k]
        for actual in range(n if self.costs else 0):
            for k in range(n if shares[actual] else 0):
                merits[k] -= shares[actual] * (self.costs[actual * n + k] / self.largest_cost)
        for k in range(n):
            top = max(top, merits[k])
        return top

    cdef int32_t choose(self, const double* probabilities) except -1 nogil:
        """Level the probabilities that tie for the highest, and take the first best class."""
        cdef double top = 0, tied = 0, n_tied = 0
        cdef Py_ssize_t k
        for k in range(self.n_classes):
            top = max(top, probabilities[k])
        for k in range(self.n_classes):
            if probabilities[k] >= top - CLASS_TIE:
                tied += probabilities[k]
                n_tied += 1
        for k in range(self.n_classes):
            self.levelled[k] = (
                tied / n_tied if probabilities[k] >= top - CLASS_TIE else probabilities[k])
        top, self.label = self.weigh(self.levelled.data(), self.merits), 0
        while self.merits[self.label] < top - (CLASS_TIE if self.costs else 0):
            self.label += 1
        return self.label

    cdef inline double loss(self, int32_t actual, bint by_log_loss) noexcept nogil:
        """Of one row, at the node that `choose` last saw."""
        if by_log_loss:
            return -log(max(self.levelled[actual], LEAST_PROBABILITY))
        if self.costs:
            return self.costs[actual * self.n_classes + self.label]
        return actual != self.label
