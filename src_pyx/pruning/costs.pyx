# What a leaf's rows cost, where errors are not all alike.


cdef struct Bill:
    # Of a leaf that takes its cheapest class
    double weight
    double cost
    double errors     # the weight of the other classes
    double per_error  # what one more error would add to the cost


@cython.final
cdef class Costs:
    """Takes the matrix [actual, predicted]. It holds scratch, so threads can't share one."""

    cdef size_t n_classes
    cdef vector[double] matrix
    cdef vector[double] mean_excess  # by predicted class, over the other classes
    cdef vector[double] sums         # by predicted class
    cdef double largest

    def __init__(self, const double[:, ::1] matrix not None):
        cdef size_t n = matrix.shape[0], actual, predicted
        if not 0 < matrix.shape[0] == matrix.shape[1]:
            raise ValueError("the shapes do not match")
        self.n_classes = n
        self.matrix.assign(&matrix[0, 0], &matrix[0, 0] + n * n)
        self.mean_excess.resize(n, 0)
        for actual in range(n):
            for predicted in range(n):
                self.largest = max(self.largest, matrix[actual, predicted])
                if actual != predicted:
                    self.mean_excess[predicted] += self.excess(actual, predicted) / (n - 1)

    cdef inline double excess(self, size_t actual, size_t predicted) noexcept nogil:
        """How much more that answer costs than the right one."""
        cdef const double* row = &self.matrix[actual * self.n_classes]
        return max(row[predicted] - row[actual], 0.0)

    cdef inline void clear(self) noexcept nogil:
        self.sums.assign(self.n_classes, 0)

    cdef inline void add(self, size_t actual, double weight) noexcept nogil:
        cdef const double* row = &self.matrix[actual * self.n_classes]
        cdef size_t predicted
        for predicted in range(self.n_classes):
            self.sums[predicted] += weight * row[predicted]

    cdef inline double least(self) noexcept nogil:
        cdef double found = INFINITY
        cdef size_t predicted
        for predicted in range(self.n_classes):
            found = min(found, self.sums[predicted])
        return found

    cdef double least_of(self, const double* weights) noexcept nogil:
        """The cost of the cheapest class, from the weight of every class."""
        cdef size_t actual
        self.clear()
        for actual in range(self.n_classes):
            if weights[actual]:
                self.add(actual, weights[actual])
        return self.least()

    cdef Bill bill(self, const Run* runs, Py_ssize_t n_runs) noexcept nogil:
        cdef Bill found = Bill(0, 0, 0, 0)
        cdef size_t label = 0
        cdef Py_ssize_t r
        self.clear()
        for r in range(n_runs):
            found.weight += runs[r].weight
            self.add(runs[r].label, runs[r].weight)
        cdef double enough = self.least() + CLASS_TIE * self.largest * found.weight
        while self.sums[label] > enough:
            label += 1
        # One error of average cost joins those seen, so that a pure leaf has a price too.
        found.cost, found.per_error = self.sums[label], self.mean_excess[label]
        for r in range(n_runs):
            if <size_t>runs[r].label != label:
                found.errors += runs[r].weight
                found.per_error += runs[r].weight * self.excess(runs[r].label, label)
        found.per_error /= found.errors + 1
        return found
