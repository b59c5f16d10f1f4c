# What the three steps read: each row's bins, and its target.


cdef struct Column:
    const char* bins     # NULL if the column was left out
    int32_t n_bins
    const char* numbers  # NULL unless a bin has several values
    Py_ssize_t number_stride
    bint has_doubles


cdef inline double number_at(const Column* column, Py_ssize_t row) noexcept nogil:
    cdef const char* cell = column.numbers + row * column.number_stride
    return (<const double*>cell)[0] if column.has_doubles else (<const float*>cell)[0]


@cython.final
cdef class BinnedTable:
    """Bins are kept twice: by column for partitioning, and by row for counting.

    `bins` has an array for each column, all of one unsigned type, and `numbers` has the cells of
    those whose bins hold several values. Either may have None. Histograms cover the range of
    columns that is `counted`. If their bins exist `by_row` already, they are only compared.
    """

    cdef list owners
    cdef vector[Column] columns
    cdef readonly Py_ssize_t n_rows
    cdef Py_ssize_t itemsize, first_counted, n_counted
    cdef vector[int32_t] first_bin  # by counted column: its place in a row of all their bins
    cdef Matrix counted_bins
    cdef char* by_row  # its cells

    def __init__(self, list bins, list n_bins, list numbers, counted, by_row=None):
        cdef Column column
        cdef Matrix cells
        cdef bint in_range, is_given = by_row is not None
        self.first_counted, self.n_counted = counted.start, len(counted)
        self.n_rows, self.itemsize = len(bins[counted[0]]), bins[counted[0]].itemsize
        if not (0 <= counted.start and counted.stop <= len(bins) and counted.step == 1
                and self.itemsize <= 4 and self.n_rows <= INT32_MAX and min(n_bins) > 0):
            raise ValueError("the shapes do not match")
        self.owners = []
        for j, (own_bins, own_n_bins, own_numbers) in enumerate(
                zip(bins, n_bins, numbers, strict=True)):
            column = Column(NULL, own_n_bins, NULL, 0, False)
            if own_bins is not None or j in counted:
                cells = self.hold(own_bins, "u")
                if cells.itemsize != self.itemsize or (
                        cells.row_stride != cells.itemsize and self.n_rows > 1):
                    raise ValueError("the bins must be contiguous, and of one type")
                column.bins = cells.data
            if own_numbers is not None:
                cells = self.hold(own_numbers, "f")
                column.numbers, column.number_stride = cells.data, cells.row_stride
                column.has_doubles = cells.itemsize == 8
            self.columns.push_back(column)
        self.first_bin.push_back(0)
        for j in counted:
            self.first_bin.push_back(self.first_bin.back() + n_bins[j])  # which checks the range
        if not is_given:
            by_row = np.empty((self.n_rows, self.n_counted), f"u{self.itemsize}")
        if not (by_row.shape == (self.n_rows, self.n_counted) and by_row.flags.c_contiguous
                and by_row.itemsize == self.itemsize):
            raise ValueError("the shapes do not match")
        cells = Matrix(by_row, "u")
        self.counted_bins, self.by_row = cells, cells.data
        with nogil:
            if self.itemsize == 1:
                in_range = transpose(self, <uint8_t*>self.by_row, is_given)
            elif self.itemsize == 2:
                in_range = transpose(self, <uint16_t*>self.by_row, is_given)
            else:
                in_range = transpose(self, <uint32_t*>self.by_row, is_given)
        if not in_range:
            raise ValueError("a bin is out of range")

    cdef Matrix hold(self, array, str kinds):
        if len(array) != self.n_rows:
            raise ValueError("the shapes do not match")
        self.owners.append(Matrix(array[:, None], kinds))
        return self.owners[len(self.owners) - 1]

    cdef inline uint32_t bin_at(self, const Column* column, Py_ssize_t row) noexcept nogil:
        if self.itemsize == 1:
            return (<const uint8_t*>column.bins)[row]
        if self.itemsize == 2:
            return (<const uint16_t*>column.bins)[row]
        return (<const uint32_t*>column.bins)[row]


cdef bint transpose(BinnedTable table, bin_t* by_row, bint is_given) noexcept nogil:
    """Returns whether every bin is in range, and any given ones are the same."""
    cdef Py_ssize_t width = table.n_counted, start = 0, n, i, j
    cdef const bin_t* bins
    cdef bin_t* out
    cdef bin_t highest, differences = 0
    while start < table.n_rows:
        n = min(<Py_ssize_t>BLOCK, table.n_rows - start)
        for j in range(<Py_ssize_t>table.columns.size()):
            if not table.columns[j].bins:
                continue
            bins, highest = <const bin_t*>table.columns[j].bins + start, 0
            for i in range(n):
                highest = max(highest, bins[i])
            if highest >= <uint32_t>table.columns[j].n_bins:
                return False
            if 0 <= j - table.first_counted < width:
                out = by_row + start * width + j - table.first_counted
                for i in range(n if is_given else 0):
                    differences |= out[i * width] ^ bins[i]
                for i in range(0 if is_given else n):
                    out[i * width] = bins[i]
        start += n
    return differences == 0


@cython.final
cdef class Target:
    """What each row adds to its cells: one row of its class, or else its pair of `amounts`.

    Those are its weight and its weight times y. If `is_exact`, their sums never round, so that a
    histogram can be its parent less its sibling. `by_class` gives each class its own cells.

    Under a `loss` for numbers, y is in `values`, and all rows are of one class.
    """

    cdef const int32_t[::1] label_array
    cdef const double[:, ::1] amount_array
    cdef const int32_t* labels
    cdef const double* amounts  # or NULL
    cdef const double[::1] value_array
    cdef const double* values  # or NULL
    cdef Loss loss
    cdef Py_ssize_t n_classes
    cdef bint by_class, is_exact, counts_rows

    def __init__(self, labels, Py_ssize_t n_classes, amounts, *, bint by_class, bint is_exact,
                 bint counts_rows, values=None, str loss="entropy"):
        self.loss = <Loss><int>["entropy", "squared_error", "poisson"].index(loss)
        if self.loss != ENTROPY:
            if by_class or amounts is None or len(values) != len(labels):
                raise ValueError("the target is out of range")
            self.value_array = values
            self.values = &self.value_array[0]
        if not (0 <= labels.min() <= labels.max() < n_classes and (by_class or n_classes <= 2)
                and (amounts is None or amounts.shape == (len(labels), 2))):
            raise ValueError("the target is out of range")
        self.label_array, self.amount_array = labels, amounts
        self.labels, self.n_classes = &self.label_array[0], n_classes
        self.amounts = <const double*>NULL if amounts is None else &self.amount_array[0, 0]
        self.by_class, self.is_exact, self.counts_rows = by_class, is_exact, counts_rows

    cdef inline Cell cell_of(self, Py_ssize_t row, int64_t bin) noexcept nogil:
        cdef int32_t label = self.labels[row] if self.by_class else 0
        if self.amounts:
            return Cell(bin, label, self.counts_rows, self.amounts[2 * row],
                        self.amounts[2 * row + 1])
        return Cell(bin, label, 1, 1, self.labels[row] - label)
