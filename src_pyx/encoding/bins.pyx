# From a column's numbers to the compact tree's bins, and from bins to a hash of each row.
#
# Each cell first gets a position in a short list: its offset from the least if all are whole, or
# else its value's place in a hash table, or else its place among a sample. A table by position
# then gives the bins.


cdef enum:
    SAMPLE_SIZE = 4095   # distinct values, beside the least
    MOST_OFFSETS = 65535
    SEARCHES_AT_ONCE = 8

cdef double ROUNDING = 1e-9  # of a bin. A value on a border mustn't depend on the order of a sum.


def bin_numbers(numbers, const double[::1] weights, size_t max_bins, out, bint with_ranks):
    """Set `out` to the cells' bins, with the one for NaN last.

    Returns the number of sampled values, whether any cell is NaN, the bins' edges, and perhaps
    each cell's rank: `with_ranks`, if the sample has all values and a bin has several.
    """
    cdef Matrix column = Matrix(numbers[:, None], "f")
    cdef vector[double] sample, sums, by_position, edges
    cdef vector[uint32_t] rank_at, bin_at
    cdef vector[int32_t] order  # the positions, by value
    cdef const double[::1] values
    cdef bint any_missing = False
    cdef size_t n = 0, k
    if len(out) != column.n_rows or weights is not None and weights.shape[0] != column.n_rows:
        raise ValueError("the shapes do not match")
    positions = np.empty(column.n_rows, np.uint16)
    if (listed := offsets_of(column, positions)) is not None:
        by_position = sum_weights(positions, weights, len(listed), <size_t>len(listed) <= max_bins)
        for k in range(by_position.size()):
            if by_position[k] > 0:
                order.push_back(k)
    if listed is None or order.size() > SAMPLE_SIZE:
        if (listed := hashed_values(column, numbers, positions)) is None:
            edges_of_sample = sample_distinct(numbers)
            listed, positions[:] = np.append(edges_of_sample, NAN), 0
            if len(edges_of_sample):
                find_bins(numbers, edges_of_sample, positions)
        order = as_vector(listed.argsort())
        by_position = sum_weights(positions, weights, order.size(), order.size() <= max_bins)
    values = listed
    rank_at.resize(values.shape[0])
    for k in order:
        if isnan(values[k]):
            any_missing |= by_position[k] > 0
        elif n == 0 or values[k] > sample.back():
            sample.push_back(values[k] + 0.0)  # -0.0 becomes 0.0.
            sums.push_back(by_position[k])
            n += 1
        else:
            sums[n - 1] += by_position[k]
        rank_at[k] = n - (not isnan(values[k]))
    if n <= max_bins:
        look_up_positions(positions, rank_at, out)
        return n, any_missing, to_array(sample.data(), n, np.float64), None
    bin_at = group_by_mass(sample.data(), sums.data(), n, max_bins, edges)
    ranks = None
    if with_ranks and n <= SAMPLE_SIZE:
        look_up_positions(positions, rank_at, ranks := np.empty_like(positions))
    for k in range(rank_at.size()):
        rank_at[k] = bin_at[rank_at[k]]
    look_up_positions(positions, rank_at, out)
    return n, any_missing, to_array(edges.data(), edges.size(), np.float64), ranks


cdef vector[int32_t] as_vector(const Py_ssize_t[::1] items):
    cdef vector[int32_t] found
    found.assign(&items[0], &items[0] + items.shape[0])
    return found


cdef object offsets_of(Matrix column, uint16_t[::1] out):
    """The value at each offset, with NaN last; None unless all are whole and close together."""
    cdef int32_t[BLOCK] whole
    cdef int32_t low = INT32_MAX, high = INT32_MIN
    cdef int64_t most = min(<int64_t>MOST_OFFSETS, 256 + column.n_rows)
    cdef uint16_t* offsets = &out[0]
    cdef Py_ssize_t row = 0, n, i
    cdef vector[Py_ssize_t] gaps
    cdef bint is_whole = True
    with nogil:
        while is_whole and row < column.n_rows:
            n = min(<Py_ssize_t>BLOCK, column.n_rows - row)
            if column.itemsize == 4:
                is_whole = as_whole(<const float*>column.at(row, 0), column.row_stride, n, whole)
            else:
                is_whole = as_whole(<const double*>column.at(row, 0), column.row_stride, n, whole)
            if is_whole:
                widen_range(whole, n, &low, &high)
            else:
                is_whole = True
                for i in range(n):
                    if isnan(column.number(row + i, 0)):
                        gaps.push_back(row + i)
                    elif whole[i] != column.number(row + i, 0):
                        is_whole = False
                    else:
                        low, high = min(low, whole[i]), max(high, whole[i])
            for i in range(n):
                offsets[row + i] = <uint16_t>whole[i]
            is_whole &= <int64_t>high - low < most
            row += n
        is_whole &= low <= high
        for i in range(column.n_rows if is_whole and low else 0):
            offsets[i] -= <uint16_t>low
        for i in gaps:
            offsets[i] = <int64_t>high - low + 1
    if not is_whole:
        return None
    values = np.arange(low, <int64_t>high + 2, dtype=np.float64)
    values[len(values) - 1] = NAN
    return values


cdef object hashed_values(Matrix column, numbers, uint16_t[::1] out):
    """The distinct values as they first appear; None if a sample can't have them all."""
    cdef Ranks found = Ranks()
    cdef StopCheck stop_check = StopCheck()
    cdef bint few
    with nogil:
        few = found.number_cells(column, 0, SAMPLE_SIZE, stop_check)
    if not few:
        return None
    memcpy(&out[0], found.of_row.data(), 2 * found.of_row.size())
    rows = to_array(found.first_rows.data(), found.first_rows.size(), np.int32)
    return numbers.take(rows).astype(np.float64, copy=False)


def sample_distinct(numbers):
    """A column's least value, and the SAMPLE_SIZE others of least hash; ascending.

    The sample of joined samples is that of the joined columns.
    """
    cdef Matrix column = Matrix(numbers[:, None], "f")
    cdef double share = min(2.0 * SAMPLE_SIZE / max(column.n_rows, 1), 1.0), least = NAN, value
    cdef vector[uint64_t] low_hashes
    cdef vector[double] sample
    cdef const uint64_t[::1] hashes
    cdef uint64_t bits = 0, limit
    cdef Py_ssize_t n, i
    while sample.size() < SAMPLE_SIZE and share < 4:
        limit, n = <uint64_t>(share * 2.0 ** 64) if share < 1 else UINT64_MAX, 0
        with nogil:
            for i in range(column.n_rows):
                value = column.number(i, 0) + 0.0
                if not isnan(value):
                    least = least if least <= value else value
                    memcpy(&bits, &value, 8)
                    room(low_hashes, n)[n] = bits = mix(bits)
                    n += bits <= limit
        hashes, share = np.sort(to_array(low_hashes.data(), n, np.uint64)), 4 * share
        sample.clear()
        for i in range(n):
            bits = unmix(hashes[i])
            memcpy(&value, &bits, 8)
            if (sample.size() < SAMPLE_SIZE and value > least
                    and (i == 0 or hashes[i - 1] < hashes[i])):
                sample.push_back(value)
    if not isnan(least):
        sample.push_back(least)
    return np.sort(to_array(sample.data(), sample.size(), np.float64))


def edges_by_mass(const double[::1] sample, const double[::1] weights, size_t max_bins):
    """From the weights of the rows up to each sampled value: the greatest cell of each bin."""
    cdef vector[double] edges
    if not sample.shape[0] == weights.shape[0] > 0:
        raise ValueError("the shapes do not match")
    group_by_mass(&sample[0], &weights[0], sample.shape[0], max_bins, edges)
    return to_array(edges.data(), edges.size(), np.float64)


cdef vector[uint32_t] group_by_mass(const double* sample, const double* weights, size_t n,
                                    size_t max_bins, vector[double]& edges):
    """Each value's bin, and then that for NaN.

    Half of a value's mass is its share of the rows, so that a common one has a bin to itself. The
    other half is the same for all, so that a long tail has many bins too. For 4 bins:

        value        0     1     2     3     9
        rows       70%   20%    5%    3%    2%
        mass       .45   .20  .125  .115   .11
        middle    .225   .55   .71   .83   .95     times 4: 0, 2, 2, 3, 3, which are bins 0, 1, 2
    """
    cdef vector[uint32_t] bins
    cdef double total = 0, before = 0, mass
    cdef size_t place, last = 0, k
    for k in range(n):
        total += weights[k]
    for k in range(n):
        mass = (weights[k] / total + 1.0 / n) / 2
        place = <size_t>((before + mass / 2) * max_bins + ROUNDING)
        if k and place > last:
            edges.push_back(sample[k - 1])
        bins.push_back(edges.size())
        before, last = before + mass, place
    edges.push_back(INFINITY)
    bins.push_back(edges.size())
    return bins


def weigh_positions(positions, weights, size_t n):
    """As `bincount`, but any position from n up is left out."""
    cdef vector[double] sums = sum_weights(positions, weights, n, False)
    return to_array(sums.data(), n, np.float64)


cdef vector[double] sum_weights(const uint16_t[::1] positions, const double[::1] weights, size_t n,
                                bint only_marks):
    """`only_marks` gives 1 for each position that occurs, which is quicker."""
    cdef vector[double] sums = vector[double](n + 1)
    cdef vector[uint32_t] lanes = vector[uint32_t](4 * n + 4)  # Four, so that fewer counts wait.
    cdef bint has_weights = weights is not None
    cdef uint32_t* counts = lanes.data()
    cdef const uint16_t* at = &positions[0]
    cdef Py_ssize_t n_rows = positions.shape[0], i
    if has_weights and weights.shape[0] != n_rows:
        raise ValueError("the shapes do not match")
    with nogil:
        if only_marks:
            for i in range(n_rows):
                counts[4 * <size_t>at[i]] = 1
        elif has_weights:
            for i in range(n_rows):
                sums[min(<size_t>at[i], n)] += weights[i]
        else:
            for i in range(n_rows):
                counts[4 * min(<size_t>at[i], n) + (i & 3)] += 1
        sums.pop_back()
        for i in range(<Py_ssize_t>n):
            sums[i] += counts[4 * i] + counts[4 * i + 1] + counts[4 * i + 2] + counts[4 * i + 3]
    return sums


cdef int look_up_positions(const uint16_t[::1] positions, vector[uint32_t]& table, out) except -1:
    cdef Matrix target = Matrix(out[:, None], "u")
    cdef const uint16_t* at = &positions[0]
    cdef const uint32_t* items = table.data()
    cdef Py_ssize_t n = target.n_rows, i
    cdef char* to = target.data
    if target.itemsize > 4 or target.row_stride != target.itemsize and n > 1:
        raise ValueError("the bins must be contiguous")
    with nogil:
        for i in range(n if target.itemsize == 1 else 0):
            (<uint8_t*>to)[i] = items[at[i]]
        for i in range(n if target.itemsize == 2 else 0):
            (<uint16_t*>to)[i] = items[at[i]]
        for i in range(n if target.itemsize == 4 else 0):
            (<uint32_t*>to)[i] = items[at[i]]
    return 0


def find_bins(numbers, const double[::1] edges, unsigned_t[::1] out):
    """Set out[row] to the first edge not below its cell, or else the last; past that for NaN."""
    cdef Matrix column = Matrix(numbers[:, None], "f")
    cdef StopCheck stop_check = StopCheck()
    cdef double[SEARCHES_AT_ONCE] cells
    cdef Py_ssize_t[SEARCHES_AT_ONCE] bins
    cdef Py_ssize_t row = 0, n = column.n_rows, left, half, i
    if out.shape[0] != n or not edges.shape[0]:
        raise ValueError("the shapes do not match")
    cdef const double* own = &edges[0]
    with nogil:
        while row < n:
            left = edges.shape[0]
            for i in range(SEARCHES_AT_ONCE):
                cells[i], bins[i] = column.number(min(row + i, n - 1), 0), 0
            while left > 1:  # The searches take each step together, without a jump.
                half = left // 2
                for i in range(SEARCHES_AT_ONCE):
                    bins[i] += half & -<Py_ssize_t>(own[bins[i] + half - 1] < cells[i])
                left -= half
            for i in range(SEARCHES_AT_ONCE):
                out[min(row + i, n - 1)] = <unsigned_t>(
                    edges.shape[0] if isnan(cells[i]) else bins[i])
            stop_check.after(8 * SEARCHES_AT_ONCE)
            row += SEARCHES_AT_ONCE


cdef inline uint64_t unmix(uint64_t word) noexcept nogil:
    """The inverse of `mix`."""
    word = (word ^ word >> 31 ^ word >> 62) * 0x319642B2D24D8EC3ULL
    word = (word ^ word >> 27 ^ word >> 54) * 0x96DE1B173F119089ULL
    return word ^ word >> 30 ^ word >> 60


def mixed_bits(const uint64_t[::1] words):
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
