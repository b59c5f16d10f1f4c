# Where each column is in an entry, and so how it is counted.


cdef enum Storage:
    # Nominal columns
    ONE_HOT    # few values: a bit for each code but 0, counted by positional popcount
    NIBBLE     # few values and weights: the code within four bits, which are counted together
    HISTOGRAM  # many values: the code, counted one entry at a time
    # Numeric columns
    RANKED     # few values: the rank, counted as a histogram
    SORTED     # many values: a sorted list


cdef enum:
    MOST_NARROW_VALUES = 16  # of a one-hot or nibble column


cdef struct PackedColumn:
    Storage storage
    int32_t source    # its place among the nominal columns, or among the numeric ones
    int32_t n_values  # its codes, or its ranks without the one for missing
    int32_t shared    # the branch whose rows go down every other branch, or -1
    int32_t slot      # a narrow column's first cell in a dense row; a sorted one's list
    int32_t plane
    int32_t shift
    uint32_t mask


@cython.final
cdef class Layout:
    """`n_values` is -1 for a numeric column, and `ranks` has a `Ranks` or None for each of those.

    `shared` marks the columns whose missing cells, which have the last code, go down every
    branch. Entries have weights of their own if `weighted`. Otherwise each weighs its class's
    item of `class_scales`, or 1.
    """

    cdef vector[PackedColumn] columns
    cdef PackedColumn row_number  # kept only beside sorted lists, to look thresholds up
    cdef vector[vector[int32_t]] first_rows  # by numeric column, as in its `Ranks`
    cdef vector[double] class_scales
    cdef vector[int32_t] free_bits           # by plane
    cdef vector[uint64_t] one_hot_bits       # by plane
    cdef vector[int32_t] n_nibbles           # by plane, from its first bit
    cdef int32_t n_planes, n_one_hot_planes, n_nominal, n_slots
    cdef readonly int32_t n_lists
    cdef uint32_t largest_code   # of a histogram column
    cdef uint32_t largest_field  # of any nominal one
    cdef bint only_one_hot
    cdef readonly bint weighted

    def __init__(self, list n_values, *, list shared, list ranks, bint weighted,
                 class_scales=None):
        cdef PackedColumn* column
        cdef Ranks ranked
        cdef size_t j
        if (any(shared) and not weighted) or (weighted and class_scales is not None):
            raise ValueError("these rows need other weights")
        self.weighted, self.only_one_hot = weighted, True
        self.class_scales = [] if class_scales is None else class_scales.tolist()
        self.columns.resize(len(n_values))
        for j in range(self.columns.size()):
            column = &self.columns[j]
            column.n_values = n_values[j]
            if column.n_values >= 0:
                self.describe_nominal(column, shared[j])
            else:
                ranked = ranks[self.first_rows.size()]
                self.describe_numeric(column, shared[j], ranked)
            self.only_one_hot &= column.storage == ONE_HOT
        self.place_narrow()
        self.place_wide(ranks)

    cdef void describe_nominal(self, PackedColumn* column, bint is_shared) noexcept:
        column.storage, column.source = HISTOGRAM, self.n_nominal
        column.shared = column.n_values - 1 if is_shared else -1
        self.n_nominal += 1
        if column.n_values <= MOST_NARROW_VALUES:
            column.storage, column.slot = NIBBLE if self.weighted else ONE_HOT, self.n_slots
            self.n_slots += max(column.n_values, 4)

    cdef int describe_numeric(self, PackedColumn* column, bint is_shared, Ranks ranks) except -1:
        column.source, column.shared = self.first_rows.size(), ABSENT if is_shared else -1
        self.first_rows.resize(column.source + 1)
        if ranks is None:
            column.storage, column.slot = SORTED, self.n_lists
            self.n_lists += 1
        else:
            column.storage, column.n_values = RANKED, ranks.first_rows.size()
            self.first_rows[column.source] = ranks.first_rows
        return 0

    cdef int place_narrow(self) except -1:
        """Narrow columns come first. Two of up to four values share a nibble."""
        cdef PackedColumn* column
        cdef size_t j
        cdef int32_t n_bits
        for n_bits in 4, 2:
            for j in range(self.columns.size()):
                column = &self.columns[j]
                if column.storage == NIBBLE and (column.n_values > 4) == (n_bits == 4):
                    self.place(column, n_bits, self.n_planes - 1)
        for j in range(self.free_bits.size()):
            self.n_nibbles.push_back((64 - self.free_bits[j] + 3) // 4)
            self.free_bits[j] = 64 - 4 * self.n_nibbles[j]
        for j in range(self.columns.size()):
            column = &self.columns[j]
            if column.storage == ONE_HOT:
                self.place(column, max(column.n_values - 1, 0), self.n_planes - 1)
                self.n_one_hot_planes = self.n_planes
                self.one_hot_bits.resize(self.n_planes, 0)
                self.one_hot_bits[column.plane] |= <uint64_t>column.mask << column.shift
                self.largest_field = max(self.largest_field, column.mask)
        return 0

    cdef int place_wide(self, list ranks) except -1:
        """The rest fill the gaps in the last few planes, and then new ones."""
        cdef PackedColumn* column
        cdef size_t j
        self.largest_code = MOST_NARROW_VALUES
        if self.n_lists:
            self.place(&self.row_number, 31 - FLAG_BITS, self.n_planes - 4)
        for j in range(self.columns.size()):
            column = &self.columns[j]
            if column.storage == HISTOGRAM:
                self.place(column, int(column.n_values - 1).bit_length(), self.n_planes - 4)
                self.largest_code = max(self.largest_code, column.mask)
            elif column.storage == RANKED:
                largest: object = column.n_values - 1 + (<Ranks>ranks[column.source]).any_missing
                self.place(column, largest.bit_length(), self.n_planes - 4)
        self.largest_field = max(self.largest_field, self.largest_code)
        return 0

    cdef int place(self, PackedColumn* column, int32_t n_bits, int32_t plane) except -1:
        """In the first plane, from that one on, that has room."""
        plane = max(plane, 0)
        while plane < self.n_planes and n_bits > self.free_bits[plane]:
            plane += 1
        if plane == self.n_planes:
            self.n_planes += 1
            self.free_bits.push_back(64)
        column.plane, column.shift = plane, 64 - self.free_bits[plane] if n_bits else 0
        column.mask = (<uint64_t>1 << n_bits) - 1
        self.free_bits[plane] -= n_bits
        return 0

    cdef inline const double* scales(self) noexcept nogil:
        return <double*>NULL if self.class_scales.empty() else self.class_scales.data()

    @property
    def entry_bytes(self):
        return 8 * (self.n_planes + self.weighted) + 4 * self.n_lists


def scales_of_classes(labels, const double[::1] weights, Py_ssize_t n_classes):
    """Each class's weight, if all its rows have the same positive one; otherwise None."""
    cdef Matrix classes = Matrix(labels[:, None], "u")
    cdef vector[double] scales
    cdef uint64_t[BLOCK] found
    cdef Py_ssize_t row = 0, n, i
    if classes.n_rows != weights.shape[0]:
        raise ValueError("the shapes do not match")
    scales.resize(n_classes + 1, 0)
    while row < classes.n_rows:
        n = min(<Py_ssize_t>BLOCK, classes.n_rows - row)
        classes.read_codes(row, 0, n, found)
        for i in range(n):
            found[i] = min(found[i], <uint64_t>n_classes)
            if scales[found[i]] != weights[row + i]:
                if scales[found[i]]:
                    return None
                scales[found[i]] = weights[row + i]
        row += n
    return to_array(scales.data(), n_classes, float)
