# Scoring nominal columns from their counts.
#
# Sums stay in bits times weight until a score is made. A split's benefit is its
# gain times the node's weight.


cdef enum:
    PAIR_SIDE = 128


cdef struct Score:
    double gain         # -INFINITY if the column is no candidate
    double split_info
    int32_t cut         # how many items of a sorted list go below, or the first rank above
    int32_t last_below  # of a ranked column: the last rank that goes below


cdef struct Parent:
    # What every column's score at one node starts from
    const Run* runs
    int32_t n_runs
    double weight
    double per_weight  # 1 / weight
    double phi         # phi(weight)
    double info        # weight times entropy


cdef inline Score no_split() noexcept nogil:
    return Score(-INFINITY, 0, 0, 0)


cdef inline Parent parent_of(SplitRules rules, Batch batch, const BatchNode* node) noexcept nogil:
    cdef double whole = phi(node.weight, rules.tolerance)
    cdef Parent parent = Parent(batch.runs_of(node), node.n_runs, node.weight,
                                1 / node.weight, whole, whole)
    cdef int32_t r
    for r in range(node.n_runs):
        parent.info -= phi(parent.runs[r].weight, rules.tolerance)
    return parent


cdef inline Score make_score(SplitRules rules, const Parent* parent, double benefit, double known,
                             double phi_branches) noexcept nogil:
    cdef double split = parent.phi - phi_branches
    if rules.tolerance:
        if fabs(benefit * known * parent.per_weight) < rules.tolerance:
            benefit = 0
        if fabs(split) < rules.tolerance:
            split = 0
    return Score(benefit * parent.per_weight, split * parent.per_weight, 0, 0)


cdef inline Score score_one_hot(SplitRules rules, const Parent* parent, const PackedColumn* column,
                                const int32_t* counts, Py_ssize_t stride) noexcept nogil:
    """`counts` has one row a run, `stride` apart, and leaves code 0 out."""
    cdef uint32_t[MOST_NARROW_VALUES] margins
    cdef int32_t n_bits = column.n_values - 1, n_heavy = 0, r, k
    cdef uint32_t rest
    cdef double phi_cells = 0, phi_branches = 0
    for k in range(MOST_NARROW_VALUES):
        margins[k] = 0
    for r in range(parent.n_runs):
        rest = parent.runs[r].size
        for k in range(n_bits):
            phi_cells += phi_of_count(counts[k])
            margins[k + 1] += counts[k]
            rest -= counts[k]
        phi_cells += phi_of_count(rest)
        margins[0] += rest
        counts += stride
    for k in range(n_bits + 1):
        phi_branches += phi_of_count(margins[k])
        n_heavy += margins[k] >= rules.min_rows
    if n_heavy < 2:
        return no_split()
    return make_score(rules, parent, parent.info - phi_branches + phi_cells, parent.weight,
                      phi_branches)


cdef inline Score score_one_hot_pair(SplitRules rules, const Parent* parent,
                                     const PackedColumn* column, const int32_t* counts,
                                     Py_ssize_t stride) noexcept nogil:
    """The same for two classes and fewer than PHI_TABLE_SIZE entries: nearly every node."""
    cdef uint32_t rest_a = parent.runs[0].size, rest_b = parent.runs[1].size, a, b
    cdef uint32_t min_rows = rules.min_rows
    cdef int32_t n_heavy = 0
    cdef Py_ssize_t k
    cdef double phi_cells = 0, phi_branches = 0
    for k in range(column.n_values - 1):
        a, b = counts[k], counts[k + stride]
        phi_cells += PHI[a] + PHI[b]
        phi_branches += PHI[a + b]
        n_heavy += a + b >= min_rows
        rest_a -= a
        rest_b -= b
    if n_heavy + (rest_a + rest_b >= min_rows) < 2:
        return no_split()
    phi_cells += PHI[rest_a] + PHI[rest_b]
    phi_branches += PHI[rest_a + rest_b]
    return make_score(rules, parent, parent.info - phi_branches + phi_cells, parent.weight,
                      phi_branches)


cdef double[PAIR_SIDE * PAIR_SIDE] PAIR_INFO  # size times entropy, at a * PAIR_SIDE + b


cdef void fill_pair_info() noexcept:
    cdef int a, b
    for a in range(PAIR_SIDE):
        for b in range(PAIR_SIDE):
            PAIR_INFO[a * PAIR_SIDE + b] = PHI[a + b] - PHI[a] - PHI[b]


fill_pair_info()


cdef int fill_scaled_pair_info(const double* scales, vector[double]& table) except -1:
    """The same table where the rows of each class have one weight."""
    cdef double[PAIR_SIDE] second, both, phi_first, phi_second
    cdef int a, b
    table.assign(PAIR_SIDE * PAIR_SIDE, 0)
    for a in range(PAIR_SIDE):
        both[a], second[a], phi_first[a], phi_second[a] = a * scales[0], a * scales[1], 0, 0
    add_phis(both, PAIR_SIDE, 0, phi_first)
    add_phis(second, PAIR_SIDE, 0, phi_second)
    for a in range(PAIR_SIDE):
        for b in range(PAIR_SIDE):
            both[b] = a * scales[0] + second[b]
            table[a * PAIR_SIDE + b] = -phi_first[a] - phi_second[b]
        add_phis(both, PAIR_SIDE, 0, &table[a * PAIR_SIDE])
    return 0


cdef inline Score score_small_pair(const Parent* parent, const PackedColumn* column,
                                   const double* pair_infos, const int32_t* counts,
                                   Py_ssize_t stride) noexcept nogil:
    """The gain alone of a one-hot column that varies, for two classes of few entries."""
    cdef uint32_t rest = parent.runs[0].size * PAIR_SIDE + parent.runs[1].size, place
    cdef double info = 0
    cdef Py_ssize_t k
    for k in range(column.n_values - 1):
        place = counts[k] * PAIR_SIDE + counts[k + stride]
        info += pair_infos[place]
        rest -= place
    return Score((parent.info - info - pair_infos[rest]) * parent.per_weight, 0, 0, 0)


cdef inline int32_t choose_for_small_pair(Layout layout, const Parent* parent,
                                          const double* pair_infos, const int32_t* counts,
                                          Score* scratch) noexcept nogil:
    """The one-hot column that gains most, or -1 if none clearly gains.

    For two classes of fewer than PAIR_SIDE entries, which is most nodes of a noisy tree.
    A branch costs one look-up, and the place of code 0's follows from the others'.
    """
    cdef const PackedColumn* columns = layout.columns.data()
    cdef const int32_t* cell
    cdef Py_ssize_t stride = 64 * layout.n_planes, j, k
    cdef uint32_t whole = parent.runs[0].size * PAIR_SIDE + parent.runs[1].size, place, rest
    cdef double least = INFINITY, info
    for j in range(<Py_ssize_t>layout.columns.size()):
        cell = counts + 64 * columns[j].plane + columns[j].shift
        rest, info = whole, 0
        for k in range(columns[j].n_values - 1):
            place = cell[k] * PAIR_SIDE + cell[k + stride]
            info += pair_infos[place]
            rest -= place
        info += pair_infos[rest]
        if info < TIE:
            return j
        scratch[j].gain = -info
        least = min(least, info)
    if least > parent.info - EPSILON - 2 * TIE * parent.weight:
        return -1
    j = 0
    while scratch[j].gain < -least - TIE * parent.weight:
        j += 1
    return j


cdef Score score_histogram(SplitRules rules, const Parent* parent, const PackedColumn* column,
                           Field field, const double* weights, CellCounter counter, double* margins,
                           int32_t* present) noexcept nogil:
    """Count and score run by run. `margins` is all zero before and after."""
    cdef double* histogram = counter.histogram.data()
    cdef const int32_t* touched = counter.touched.data()
    cdef double negligible = rules.tolerance, known = 0, known_in_run, weight
    cdef double phi_cells = 0, phi_branches = 0, phi_classes = 0, info = parent.info
    cdef int32_t start = 0, n_present = 0, n_heavy = 0, r, k, code
    for r in range(parent.n_runs):
        known_in_run = 0
        for k in range(counter.count_run(field, weights, start, start + parent.runs[r].size)):
            code = touched[k]
            weight, histogram[code] = histogram[code], 0
            if code != column.shared:
                phi_cells += phi(weight, negligible)
                known_in_run += weight
                present[n_present] = code
                n_present += margins[code] == 0
                margins[code] += weight
        if column.shared >= 0:
            phi_classes += phi(known_in_run, negligible)
        known += known_in_run
        start += parent.runs[r].size
    for k in range(n_present):
        weight, margins[present[k]] = margins[present[k]], 0
        phi_branches += phi(weight, negligible)
        n_heavy += weight >= rules.min_branch
    if n_heavy < 2:
        return no_split()
    if column.shared < 0:
        return make_score(rules, parent, info - phi_branches + phi_cells, known, phi_branches)
    info = phi(known, negligible) - phi_classes
    return make_score(rules, parent, info - phi_branches + phi_cells, known,
                      phi_branches + phi(parent.weight - known, negligible))
