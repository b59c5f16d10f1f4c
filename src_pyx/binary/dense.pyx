# Histograms as arrays, for `id3fast.kernels`: [node, bin, sum], with the columns' bins end to end.
#
# A call may be of a few rows among millions, so nothing is checked or converted in advance. A block
# at a time, the target of a node's rows is copied and checked, and `count_rows` then counts it.


cdef enum:
    CELLS_IN_A_BLOCK = 8192  # so that a copy of its bins stays in the L1 cache

cdef double LARGEST = 1e100  # weight or value, as in a fit
cdef object asarray = np.asarray, empty = np.empty


def checked_rows(rows, Py_ssize_t n_rows):
    """As `NodeRows` takes them."""
    cdef vector[int32_t] found
    append_rows(rows, n_rows, found)
    return to_array(found.data(), found.size(), np.int32)


cdef Matrix integers_in(given, str name, str kinds):
    """A caller's list or array. In Python, these checks would take as long as counting 100 rows."""
    array = asarray(given)
    dtype = array.dtype
    if array.ndim != 1 or (dtype.kind not in kinds and array.size):
        raise InputError(f"{name} must be a 1-dimensional array of integers, but it has "
                         f"{array.ndim} dimensions and holds {dtype}")
    if not (len(array) and dtype.isnative and array.flags.aligned):
        array = array.astype(np.int64)
    return Matrix(array[:, None], kinds)


cdef int append_rows(rows, Py_ssize_t n_rows, vector[int32_t]& found) except -1:
    cdef Matrix given = integers_in(rows, "each node in rows", "iu")
    cdef Py_ssize_t start = found.size()
    cdef uint64_t highest
    check_range(given.n_rows <= INT32_MAX and n_rows <= INT32_MAX)
    found.resize(start + given.n_rows)
    with nogil:
        highest = copy_integers(given, 0, NULL, given.n_rows, <uint32_t*>found.data() + start, 1)
    if given.n_rows and highest >= <uint64_t>n_rows:
        raise InputError(f"rows must be positions from 0 to {n_rows - 1}")
    return 0


cdef uint64_t copy_integers(Matrix matrix, Py_ssize_t column, const int32_t* rows, Py_ssize_t n,
                            uint32_t* out, Py_ssize_t step) noexcept nogil:
    """Some cells of a column, or with no `rows` the first n. Returns the highest.

    If any is negative, that is higher than any limit.
    """
    cdef const char* cells = matrix.at(0, column)
    cdef bint is_signed = matrix.view.format[strlen(matrix.view.format) - 1] >= c"a"
    cdef uint64_t highest
    if matrix.itemsize == 1:
        highest = copy_cells(<const uint8_t*>cells, matrix.row_stride, rows, n, out, step)
    elif matrix.itemsize == 2:
        highest = copy_cells(<const uint16_t*>cells, matrix.row_stride // 2, rows, n, out, step)
    elif matrix.itemsize == 4:
        highest = copy_cells(<const uint32_t*>cells, matrix.row_stride // 4, rows, n, out, step)
    else:
        highest = copy_cells(<const uint64_t*>cells, matrix.row_stride // 8, rows, n, out, step)
    return INT64_MAX if is_signed and highest >> (8 * matrix.itemsize - 1) else highest


cdef inline uint64_t copy_cells(const unsigned_t* cells, Py_ssize_t stride, const int32_t* rows,
                                Py_ssize_t n, uint32_t* out, Py_ssize_t step) noexcept nogil:
    cdef unsigned_t highest = 0, cell
    cdef Py_ssize_t i
    for i in range(n):
        cell = cells[(rows[i] if rows else i) * stride]
        out[i * step], highest = <uint32_t>cell, max(highest, cell)
    return highest


def count_nodes(bins, list columns, list n_bins, nodes, labels, n_classes, values, weights,
                Py_ssize_t most_sums):
    """The sums, and two lists by node: a value's squares about its mean, and the rows with weight.

    `bins` is a `BinnedTable`; or a matrix of integers, and then `n_bins` is for each of `columns`.
    With `labels`, a sum is a class's weight. Otherwise they are the weight, and then the weight
    times each column of `values`.
    """
    cdef DenseCounter counter = DenseCounter.__new__(DenseCounter)
    cdef vector[int32_t] rows
    cdef vector[Py_ssize_t] starts = vector[Py_ssize_t](1)
    cdef vector[double] squares = vector[double](len(nodes))
    cdef vector[Py_ssize_t] sizes = vector[Py_ssize_t](len(nodes))
    cdef Py_buffer out
    cdef size_t k
    counter.choose_columns(bins, columns, n_bins)
    for k in range(squares.size()):
        append_rows(nodes[k], counter.bins.n_rows, rows)
        starts.push_back(rows.size())
    counter.take_target(labels, n_classes, values, weights, rows, most_sums)
    if (<double>max(squares.size(), <size_t>1)) * counter.n_bins * counter.n_sums > most_sums:
        raise InputError(
            f"{squares.size():,} nodes of {counter.n_bins:,} bins and {counter.n_sums:,} sums "
            f"pass the limit of {most_sums:,}; take fewer nodes, columns or classes at a time")
    sums = empty((squares.size(), counter.n_bins, counter.n_sums))
    PyObject_GetBuffer(sums, &out, PyBUF_WRITABLE)
    PyBuffer_Release(&out)  # `sums` keeps the memory.
    with nogil:
        counter.make_room(rows.size())
        for k in range(squares.size()):
            counter.count(rows.data(), starts[k], starts[k + 1])
            counter.read_off(<double*>out.buf + k * counter.n_bins * counter.n_sums)
            squares[k], sizes[k] = counter.moments.squares, counter.n_with_weight
    return sums, None if values is None else squares, None if weights is None else sizes


@cython.final
cdef class DenseCounter:
    """One call's scratch. Sums of values are counted in pairs, as a `Target`'s amounts are."""

    cdef Matrix bins
    cdef Matrix values, weights  # or None
    cdef vector[int32_t] columns, first_bin
    cdef bint copies_bins  # Those of a whole `BinnedTable` are counted where they are.
    cdef Py_ssize_t n_bins, n_sums, n_pairs, block_size
    cdef StopCheck stop_check
    cdef vector[uint32_t] labels  # of all the nodes' rows
    cdef vector[uint32_t] block_bins, counts
    cdef vector[int32_t] positions
    cdef vector[double] block_amounts, amounts  # [pair, row, 2] and [pair or label, bin, 2]
    cdef Moments moments  # These two are of the last node.
    cdef Py_ssize_t n_with_weight

    cdef int choose_columns(self, bins, list columns, list n_bins) except -1:
        """With no `columns`, all of a table's."""
        cdef BinnedTable table = bins if isinstance(bins, BinnedTable) else None
        cdef int32_t column
        cdef int64_t n
        self.bins = Matrix(bins, "iu") if table is None else table.counted_bins
        self.copies_bins = table is None or columns is not None
        if self.copies_bins:
            self.columns = columns
            self.first_bin.push_back(0)
        else:
            self.first_bin = table.first_bin
        for column in self.columns:
            check_range(0 <= column < self.bins.n_columns)
            n = (n_bins[self.first_bin.size() - 1] if table is None
                 else table.first_bin[column + 1] - table.first_bin[column])
            check_range(0 < n <= INT32_MAX - self.first_bin.back())
            self.first_bin.push_back(self.first_bin.back() + n)
        self.n_bins = self.first_bin.back()
        return check_range(self.n_bins > 0)

    cdef int take_target(self, labels, n_classes, values, weights, vector[int32_t]& rows,
                         uint64_t most_sums) except -1:
        cdef Matrix given = (Matrix(values, "f") if labels is None
                             else integers_in(labels, "labels", "biu"))
        cdef uint64_t highest
        if weights is not None:
            self.weights = Matrix(weights[:, None], "f")
            check_range(self.weights.n_rows == self.bins.n_rows)
        if given.n_rows != self.bins.n_rows:
            raise InputError(f"the table has {self.bins.n_rows} rows, but "
                             f"{'values' if labels is None else 'labels'} has {given.n_rows}")
        self.stop_check = StopCheck.__new__(StopCheck)
        self.labels.resize(rows.size())
        if labels is None:
            self.values, self.n_sums = given, given.n_columns + 1
            self.n_pairs = (self.n_sums + 1) // 2
            return 0
        with nogil:
            highest = copy_integers(given, 0, rows.data(), rows.size(), self.labels.data(), 1)
        self.n_sums = max(min(highest, most_sums - 1) + 1, 2) if n_classes is None else n_classes
        self.n_pairs = weights is not None
        if highest >= INT64_MAX:
            raise InputError("labels must be from 0 up, and one is negative")
        if self.n_sums < 1 or highest >= <uint64_t>self.n_sums:
            raise InputError(f"labels must be from 0 to {self.n_sums - 1:,}")
        return 0

    cdef int make_room(self, Py_ssize_t n_rows) except -1 nogil:
        self.block_size = min(n_rows, <Py_ssize_t>BLOCK,
                              CELLS_IN_A_BLOCK // (<Py_ssize_t>self.columns.size() + 1) + 2)
        self.block_bins.resize(self.block_size * self.columns.size())
        self.block_amounts.resize(2 * self.n_pairs * self.block_size)
        self.positions.resize(self.block_size)
        iota(self.positions.begin(), self.positions.end(), 0)
        if self.n_pairs:
            self.amounts.resize(
                2 * self.n_bins * (self.n_sums if self.values is None else self.n_pairs))
        else:
            self.counts.resize(self.n_bins * self.n_sums)
        return 0

    cdef int count(self, const int32_t* rows, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        cdef Counted counted = Counted(self.first_bin.size() - 1, self.first_bin.data(), NULL, NULL)
        cdef Dense dense = Dense(NULL, NULL, self.n_bins, self.values is None)
        cdef const int32_t* places = self.positions.data()
        cdef Py_ssize_t n, pair
        cdef size_t j
        self.moments, self.n_with_weight = Moments(0, 0, 0), 0
        while start < stop:
            n = min(self.block_size, stop - start)
            counted.labels = <const int32_t*>self.labels.data() + start
            for j in range(self.columns.size()):
                check_range(copy_integers(self.bins, self.columns[j], rows + start, n,
                                          self.block_bins.data() + j, counted.width)
                            < <uint64_t>(self.first_bin[j + 1] - self.first_bin[j]))
            if self.n_pairs:
                self.copy_amounts(rows + start, n)
            for pair in range(max(self.n_pairs, 1)):
                if self.n_pairs:
                    counted.amounts = self.block_amounts.data() + 2 * pair * self.block_size
                    dense.amounts = self.amounts.data() + 2 * pair * self.n_bins
                else:
                    dense.counts = self.counts.data()
                if self.copies_bins:
                    count_rows(self.block_bins.data(), counted, places, places, n, dense)
                elif self.bins.itemsize == 1:
                    count_rows(<uint8_t*>self.bins.data, counted, rows + start, places, n, dense)
                elif self.bins.itemsize == 2:
                    count_rows(<uint16_t*>self.bins.data, counted, rows + start, places, n, dense)
                else:
                    count_rows(<uint32_t*>self.bins.data, counted, rows + start, places, n, dense)
            self.stop_check.after(n * counted.width)
            start += n
        return 0

    cdef int copy_amounts(self, const int32_t* rows, Py_ssize_t n) except -1 nogil:
        cdef double* amounts = self.block_amounts.data()
        cdef double weight = 1, first = 0, value
        cdef Moments sums = Moments(0, 0, 0)  # about the first value, as in `measure`
        cdef Py_ssize_t i, k
        for i in range(n):
            if self.weights is not None:
                weight = self.weights.number(rows[i], 0)
            if not 0 <= weight <= LARGEST:
                raise InputError(f"weights has {weight} in row {rows[i]}; "
                                 f"each must be from 0 to {LARGEST}")
            amounts[2 * i] = weight
            self.n_with_weight += weight > 0
        for k in range(1, 0 if self.values is None else self.n_sums):
            for i in range(n):
                weight, value = amounts[2 * i], self.values.number(rows[i], k - 1)
                if not fabs(value) <= LARGEST:
                    raise InputError(f"values has {value} in row {rows[i]}; "
                                     f"each must be at most {LARGEST} in size")
                amounts[2 * (k // 2 * self.block_size + i) + k % 2] = weight * value
                first = first if sums.weight else value
                sums = Moments(sums.weight + weight, sums.mean + weight * (value - first),
                               sums.squares + weight * (value - first) * (value - first))
        if sums.weight:
            value = sums.mean / sums.weight
            self.moments = pooled(self.moments, Moments(
                sums.weight, first + value, max(sums.squares - sums.mean * value, 0.0)))
        return 0

    cdef void read_off(self, double* out) noexcept nogil:
        """And clear the tables for the next node."""
        cdef Py_ssize_t n_bins = self.n_bins, n_sums = self.n_sums, bin, k
        cdef const int32_t* counts = <const int32_t*>self.counts.data()
        cdef const double* amounts
        if not self.n_pairs and n_sums == 2:  # which the compiler can vectorise
            for bin in range(n_bins):
                out[2 * bin], out[2 * bin + 1] = counts[bin], counts[n_bins + bin]
        elif not self.n_pairs:
            for bin in range(n_bins):
                for k in range(n_sums):
                    out[bin * n_sums + k] = counts[k * n_bins + bin]
        for k in range(n_sums if self.n_pairs else 0):
            amounts = self.amounts.data() + (
                2 * k * n_bins if self.values is None else 2 * (k // 2) * n_bins + k % 2)
            for bin in range(n_bins):
                out[bin * n_sums + k] = amounts[2 * bin]
        fill(self.counts.begin(), self.counts.end(), <uint32_t>0)
        fill(self.amounts.begin(), self.amounts.end(), 0.0)


def histograms_of(const double[:, :, ::1] sums, list n_bins, list squares):
    """The results of `count_nodes`, as `SplitFinder` takes them."""
    cdef Histograms found = Histograms()
    cdef vector[int32_t] sizes = n_bins
    cdef vector[double] spreads = squares or []
    cdef Py_ssize_t n_sums = sums.shape[2], node, first, bin, k
    cdef const double* own
    cdef Histogram* histogram
    cdef Cell cell
    cdef size_t j
    found.loss = ENTROPY if squares is None else SQUARED_ERROR
    found.n_classes = n_sums if squares is None else 1
    found.by_class = found.n_classes != 2 and squares is None
    check_range(sum(n_bins) == sums.shape[1] and min(n_bins) > 0 and n_sums > 0
                and (squares is None or n_sums == 2 and len(squares) == sums.shape[0]))
    with nogil:
        for node in range(sums.shape[0]):
            histogram, first = found.add_node(node), 0
            for j in range(sizes.size()):
                for bin in range(sizes[j]):
                    own = &sums[node, first + bin, 0]
                    for k in range(n_sums if found.by_class else 1):
                        cell = Cell(bin, k, 0, own[k], 0 if found.by_class else own[1])
                        cell.weight += cell.total if found.loss == ENTROPY else 0
                        if cell.weight > 0:
                            histogram.cells.push_back(cell)
                histogram.column_start.push_back(histogram.cells.size())
                first += sizes[j]
            if found.loss != ENTROPY:
                histogram.moments = Moments(0, 0, spreads[node])
                for k in range(histogram.column_start[1]):
                    histogram.moments.weight += histogram.cells[k].weight
    return found


BLANK_SPLIT = no_split(0)  # as a dict, to fill in
