# Choosing among the scored columns of a node.


cdef double ROUNDING_OF_GAIN = 3e-14  # in bits: about 100 units in the last place of an entropy


cdef inline double ratio_of(const Score* score) noexcept nogil:
    return score.gain / score.split_info if score.split_info > TIE else 0


cdef inline double doubt_of(const Score* score) noexcept nogil:
    """How far rounding can move a ratio, which matters where one branch has nearly all."""
    return ROUNDING_OF_GAIN / score.split_info if score.split_info > TIE else 0


cdef inline int32_t choose(SplitRules rules, const Score* scores, int32_t n) noexcept nogil:
    """The column to split on, or -1."""
    cdef double best = -INFINITY
    cdef int32_t j
    if rules.by_ratio:
        return choose_by_ratio(rules, scores, n)
    for j in range(n):
        best = max(best, scores[j].gain)
    if best < rules.min_gain - TIE:
        return -1
    j = 0
    while scores[j].gain < best - TIE:
        j += 1
    return j


cdef int32_t choose_by_ratio(SplitRules rules, const Score* scores, int32_t n) noexcept nogil:
    cdef double total = 0, best = 0, least_gain
    cdef int32_t n_averaged = 0, chosen = -1, j
    for j in range(n):
        if scores[j].gain > -INFINITY and rules.averaged[j]:
            total += scores[j].gain
            n_averaged += 1
    if n_averaged == 0:
        return -1
    least_gain = total / n_averaged - rules.average_slack
    if rules.tolerance:  # A later column must win by more than that.
        for j in range(n):
            if scores[j].gain >= least_gain and ratio_of(scores + j) - best > rules.tolerance:
                best, chosen = ratio_of(scores + j), j
        return chosen
    least_gain = max(least_gain, rules.min_gain) - TIE
    best = -INFINITY
    for j in range(n):
        if scores[j].gain >= least_gain:
            best = max(best, ratio_of(scores + j) - doubt_of(scores + j))
    for j in range(n):
        if scores[j].gain >= least_gain and (
                ratio_of(scores + j) + doubt_of(scores + j) >= best - TIE):
            return j
    return -1


def choose_columns(SplitRules rules not None, const double[:, :, ::1] table):
    """The column that each node of a table from `Scorer.score` splits on, or -1."""
    cdef vector[Score] scores
    cdef vector[int32_t] chosen
    cdef Py_ssize_t i, j
    scores.resize(rules.averaged.size())
    if table.shape[1] != <Py_ssize_t>scores.size() or table.shape[2] < 2:
        raise ValueError("the shapes do not match")
    for i in range(table.shape[0]):
        for j in range(table.shape[1]):
            scores[j] = Score(table[i, j, 0], table[i, j, 1], 0, 0)
        chosen.push_back(choose(rules, scores.data(), scores.size()))
    return to_array(chosen.data(), chosen.size(), np.int32)
