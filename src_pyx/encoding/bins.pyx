# From numbers to the compact tree's bins, and from bins to a hash of each row.


def number_values(numbers, size_t most):
    """A column's distinct values as they first appear, and each cell's position among them.

    None if there are more than `most`. NaN is a value, and so is each kind of zero and of NaN.
    """
    cdef Matrix matrix = Matrix(numbers[:, None], "f")
    cdef Ranks found = Ranks()
    cdef StopCheck stop_check = StopCheck()
    cdef bint few
    with nogil:
        few = found.number_cells(matrix, 0, min(most, <size_t>MOST_RANKS), stop_check)
    if not few:
        return None
    rows = to_array(found.first_rows.data(), found.first_rows.size(), np.int32)
    return numbers[rows], to_array(found.of_row.data(), found.of_row.size(), np.uint16)


def weigh_positions(const uint16_t[::1] positions, const double[::1] weights, size_t n):
    """As `bincount`, but any position from n up is left out."""
    cdef vector[double] sums = vector[double](4 * (n + 1))  # in four lanes, so that no sum waits
    cdef bint has_weights = weights is not None
    cdef Py_ssize_t i
    if has_weights and weights.shape[0] != positions.shape[0]:
        raise ValueError("the shapes do not match")
    with nogil:
        for i in range(positions.shape[0]):
            sums[4 * min(<size_t>positions[i], n) + (i & 3)] += weights[i] if has_weights else 1
        for i in range(<Py_ssize_t>n):
            sums[i] = sums[4 * i] + sums[4 * i + 1] + sums[4 * i + 2] + sums[4 * i + 3]
    return to_array(sums.data(), n, np.float64)


def look_up_positions(const uint16_t[::1] positions, const unsigned_t[::1] table,
                      unsigned_t[::1] out):
    """As `take`, with the last item for any position past it."""
    cdef size_t last = table.shape[0] - 1
    cdef Py_ssize_t i
    if out.shape[0] != positions.shape[0] or not table.shape[0]:
        raise ValueError("the shapes do not match")
    cdef const uint16_t* at = &positions[0]
    cdef const unsigned_t* items = &table[0]
    cdef unsigned_t* to = &out[0]
    cdef Py_ssize_t n = out.shape[0]
    with nogil:
        for i in range(n):
            to[i] = items[min(<size_t>at[i], last)]


def find_bins(numbers, Py_ssize_t source, const double[::1] edges, unsigned_t[::1] out):
    """Set out[row] to the first edge not below its cell, or past the last if it is NaN."""
    cdef Matrix matrix = Matrix(numbers, "f")
    cdef StopCheck stop_check = StopCheck()
    cdef double[BLOCK] cells
    cdef Py_ssize_t[BLOCK] bins
    cdef Py_ssize_t row = 0, n, left, half, i
    if not (0 <= source < matrix.n_columns and out.shape[0] == matrix.n_rows and edges.shape[0]):
        raise ValueError("the shapes do not match")
    with nogil:
        while row < matrix.n_rows:
            n, left = min(<Py_ssize_t>BLOCK, matrix.n_rows - row), edges.shape[0]
            for i in range(n):
                cells[i], bins[i] = matrix.number(row + i, source), 0
            while left > 1:  # All the searches take one step together, without a jump.
                half = left // 2
                for i in range(n):
                    bins[i] += half & -<Py_ssize_t>(edges[bins[i] + half - 1] < cells[i])
                left -= half
            for i in range(n):
                out[row + i] = <unsigned_t>(edges.shape[0] if isnan(cells[i]) else bins[i])
            stop_check.after(8 * n)
            row += n


cdef inline uint64_t mix(uint64_t word) noexcept nogil:
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9ULL
    word = (word ^ word >> 27) * 0x94D049BB133111EBULL
    return word ^ word >> 31


def mixed_bits(const uint64_t[::1] words):
    """A hash of each, one to one: the finaliser of SplitMix64."""
    array = np.empty(words.shape[0], np.uint64)
    cdef uint64_t[::1] out = array
    cdef Py_ssize_t i
    with nogil:
        for i in range(words.shape[0]):
            out[i] = mix(words[i])
    return array


def hash_rows(list columns, const uint64_t[::1] factors, Py_ssize_t n_rows):
    """`mixed_bits` of the sum of each row's unsigned cells, each times its column's factor."""
    cdef list matrices = [Matrix(one[:, None], "u") for one in columns]
    cdef Matrix matrix
    cdef uint64_t[BLOCK] cells
    cdef uint64_t factor
    cdef Py_ssize_t j, row, n, i
    if factors.shape[0] != len(columns) or any([len(one) != n_rows for one in columns]):
        raise ValueError("the shapes do not match")
    array = np.zeros(n_rows, np.uint64)
    cdef uint64_t[::1] sums = array
    for j, matrix in enumerate(matrices):
        row, factor = 0, factors[j]
        with nogil:
            while row < n_rows:
                n = min(<Py_ssize_t>BLOCK, n_rows - row)
                matrix.read_codes(row, 0, n, cells)
                for i in range(n):
                    sums[row + i] += cells[i] * factor
                row += n
    with nogil:
        for i in range(n_rows):
            sums[i] = mix(sums[i])
    return array
