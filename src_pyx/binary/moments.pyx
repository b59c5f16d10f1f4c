# The mean of a numeric target at a node, and its spread about that mean.
#
# Spreads are summed about a nearby value and then moved, since the textbook's sum of squares less
# the squared sum loses every digit where the mean is far from 0. For both losses, the rows of a
# node lose this by answering m:  their own loss + their weight * deviance(their mean, m).


cdef inline double deviance(Loss loss, double actual, double answer) noexcept nogil:
    if loss == SQUARED_ERROR:
        return (actual - answer) * (actual - answer)
    if actual <= 0 or answer <= 0:  # An answer of 0 is the mean of rows that are all 0.
        return 2 * answer
    return max(2 * (actual * log(actual / answer) - (actual - answer)), 0.0)


cdef Moments measure(Target target, const int32_t* rows, Py_ssize_t n) noexcept nogil:
    """In one pass. Rows that are all alike have exactly 0 squares."""
    cdef double weight = 0, total = 0, squares = 0, first, own, distance
    cdef Py_ssize_t i
    if not target.values or n == 0:
        return Moments(0, 0, 0)
    first = target.values[rows[0]]
    for i in range(n):
        own, distance = target.amounts[2 * <size_t>rows[i]], target.values[rows[i]] - first
        weight += own
        total += own * distance
        squares += own * distance * distance
    return Moments(weight, first + total / weight, max(squares - total * (total / weight), 0.0))


cdef Moments pooled(Moments one, Moments other) noexcept nogil:
    cdef double weight = one.weight + other.weight, gap = other.mean - one.mean
    if one.weight == 0:
        return other
    return Moments(weight, one.mean + gap * (other.weight / weight),
                   one.squares + other.squares + gap * gap * one.weight * (other.weight / weight))


cdef struct NodeSums:
    # The sum of weight * y comes in two parts. The first is exact, and the second is what rounding
    # took from it. So their sum is the same to the last bit in any order of the rows.
    double weight
    double total
    double remainder
    double loss  # of answering the mean


cdef inline double mean_of(const NodeSums* sums) noexcept nogil:
    return (sums.total + sums.remainder) / sums.weight if sums.weight else 0


cdef NodeSums sum_rows(Target target, const double* weights, const int32_t* rows,
                       Py_ssize_t n) noexcept nogil:
    cdef NodeSums sums = NodeSums(0, 0, 0, 0)
    cdef double weight, total, mean
    cdef Py_ssize_t i
    for i in range(n):
        weight, total = weights[rows[i]] if weights else 1, target.amounts[2 * <size_t>rows[i] + 1]
        sums.weight += weight
        sums.total += total
        sums.remainder += weight * target.values[rows[i]] - total
    mean = mean_of(&sums)
    for i in range(n):
        weight = weights[rows[i]] if weights else 1
        sums.loss += weight * deviance(target.loss, target.values[rows[i]], mean)
    return sums


cdef NodeSums sum_children(Loss loss, const NodeSums* two) noexcept nogil:
    cdef NodeSums sums = NodeSums(two[0].weight + two[1].weight, two[0].total + two[1].total,
                                  two[0].remainder + two[1].remainder, two[0].loss + two[1].loss)
    cdef int side
    for side in range(2):
        sums.loss += two[side].weight * deviance(loss, mean_of(two + side), mean_of(&sums))
    return sums
