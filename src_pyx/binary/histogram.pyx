# Step 1: histograms, and counting rows into them.
#
# Rows are counted into a dense table of all bins, which is then read off as cells. Of two
# children only the smaller is counted. One walk over the parent's cells then gives both:
#
#   parent's cells   bin 0: 9   bin 3: 4   bin 7: 2
#   dense table      bin 0: 1   bin 3: 4                  the smaller child
#   the difference   bin 0: 8              bin 7: 2       the larger


cdef enum:
    COLUMNS_AT_ONCE = 64  # so that a wide table's counts stay in the cache
    ROWS_AHEAD = 16       # whose cells are fetched early: about the time of a cache miss
    SMALL_TABLE = 4096    # counts. Reading off so many takes less than sorting a few rows.


cdef bint comes_before(const Cell& one, const Cell& other) noexcept nogil:
    return one.bin < other.bin or (one.bin == other.bin and one.label < other.label)


cdef inline int append_cell(vector[Cell]& cells, size_t first, Cell cell) except -1 nogil:
    """Add it to the last one from `first` on, if that has the same bin and label."""
    cdef Cell* last = &cells.back() if cells.size() > first else <Cell*>NULL
    if last and last.bin == cell.bin and last.label == cell.label:
        last.rows = min(<uint64_t>last.rows + cell.rows, <uint64_t>UINT32_MAX)
        last.weight += cell.weight
        last.total += cell.total
    else:
        cells.push_back(cell)
    return 0


cdef int append_sorted(vector[Cell]& cells, vector[Cell]& unsorted) except -1 nogil:
    cdef size_t first = cells.size(), k
    sort(unsorted.begin(), unsorted.end(), &comes_before)
    for k in range(unsorted.size()):
        append_cell(cells, first, unsorted[k])
    return 0


@cython.final
cdef class Histograms:
    """Those of some nodes, for adjacent columns. They add and pickle, so Dask can sum them."""

    cdef vector[shared_ptr[Histogram]] items
    cdef readonly Py_ssize_t first_column, n_classes
    cdef bint by_class, are_counts
    cdef Loss loss

    cdef Histogram* add_node(self, int32_t node) except NULL nogil:
        self.items.push_back(make_shared[Histogram]())
        self.items.back().get().node = node
        self.items.back().get().column_start.push_back(0)
        return self.items.back().get()

    def __len__(self):
        return self.items.size()

    def weight(self, size_t at):
        cdef const Histogram* one = self.items.at(at).get()
        cdef double total = 0
        cdef Py_ssize_t k
        for k in range(one.column_start.at(1)):
            total += one.cells[k].weight
        return total

    def arrays(self, size_t at):
        """Of one histogram: where each column's cells start, and their fields."""
        cdef const Histogram* one = self.items.at(at).get()
        cells = to_array(one.cells.data(), one.cells.size(), CELL_TYPE)
        return to_array(one.column_start.data(), one.column_start.size(), np.int64), cells

    def __add__(self, Histograms other not None):
        cdef Histograms sums = Histograms()
        cdef Histogram* one
        cdef Histogram* two
        cdef Histogram* both
        cdef vector[Cell] cells
        cdef size_t k, j, at
        if self.items.size() != other.items.size() or self.header() != other.header():
            raise ValueError("the shapes do not match")
        sums.first_column, sums.n_classes, sums.by_class, sums.are_counts, sums.loss = self.header()
        with nogil:
            for k in range(self.items.size()):
                one, two = self.items[k].get(), other.items[k].get()
                if one.node != two.node or one.column_start.size() != two.column_start.size():
                    raise ValueError("the shapes do not match")
                both = sums.add_node(one.node)
                both.moments = pooled(one.moments, two.moments)
                for j in range(1, one.column_start.size()):
                    cells.resize(n_cells_of(one, j - 1) + n_cells_of(two, j - 1))
                    merge(cells_of(one, j - 1), cells_of(one, j), cells_of(two, j - 1),
                          cells_of(two, j), cells.data(), &comes_before)
                    for at in range(cells.size()):
                        append_cell(both.cells, both.column_start.back(), cells[at])
                    both.column_start.push_back(both.cells.size())
        return sums

    cdef tuple header(self):
        return self.first_column, self.n_classes, self.by_class, self.are_counts, self.loss

    def __reduce__(self):
        items = [(self.items[k].get().node, *self.arrays(k), self.items[k].get().moments)
                 for k in range(self.items.size())]
        return Histograms, (), (self.header(), items)

    def __setstate__(self, state):
        cdef Histogram* one
        cdef const int64_t[::1] column_start
        cdef const Cell[::1] own
        header, items = state
        self.first_column, self.n_classes, self.by_class, self.are_counts, self.loss = header
        for node, starts, cells, moments in items:
            if (starts[0] or starts[len(starts) - 1] != len(cells) or (np.diff(starts) < 0).any()
                    or cells["label"].astype(np.uint32).max(initial=0) >= self.n_classes):
                raise ValueError("a cell is out of range")
            one, column_start, own = self.add_node(node), starts, cells
            if moments is not None:
                one.moments = moments
            one.column_start.assign(&column_start[0], &column_start[0] + len(starts))
            if len(cells):
                one.cells.resize(len(cells))
                memcpy(one.cells.data(), &own[0], cells.nbytes)


CELL_TYPE = np.dtype(
    [("bin", "i8"), ("label", "i4"), ("rows", "u4"), ("weight", "f8"), ("total", "f8")])


cdef inline Cell* cells_of(Histogram* histogram, size_t column) noexcept nogil:
    return histogram.cells.data() + histogram.column_start[column]


cdef inline int64_t n_cells_of(Histogram* histogram, size_t column) noexcept nogil:
    return histogram.column_start[column + 1] - histogram.column_start[column]


cdef struct Dense:
    # [label][bin], with one label unless classes are counted apart. All zero between uses.
    uint32_t* counts  # NULL if not wanted
    double* amounts   # pairs; NULL where rows have no weights
    Py_ssize_t n_bins
    bint by_class


cdef inline Cell take_cell(Dense dense, Py_ssize_t at, int64_t bin, int32_t label) noexcept nogil:
    """Read a cell off, and clear its place."""
    cdef Cell cell = Cell(bin, label, 0, 0, 0)
    cdef uint32_t second
    at += label * dense.n_bins
    if dense.counts:
        cell.rows, dense.counts[at] = dense.counts[at], 0
    if dense.amounts:
        cell.weight, cell.total = dense.amounts[2 * at], dense.amounts[2 * at + 1]
        dense.amounts[2 * at] = dense.amounts[2 * at + 1] = 0
        return cell
    if not dense.by_class:
        second, dense.counts[dense.n_bins + at] = dense.counts[dense.n_bins + at], 0
        cell.rows += second
        cell.total = second
    cell.weight = cell.rows
    return cell


cdef struct Counted:
    # What counting reads besides the bins, as `BinnedTable` and `Target` describe it
    Py_ssize_t width
    const int32_t* first_bin
    const int32_t* labels
    const double* amounts


cdef inline void count_rows(const bin_t* by_row, Counted counted, const int32_t* rows,
                            const int32_t* places, Py_ssize_t n_rows, Dense dense) noexcept nogil:
    """`rows` are positions in `by_row`, and `places` those of their labels and amounts."""
    cdef Py_ssize_t width = counted.width, first = 0, stop, i, j, k
    cdef Py_ssize_t label_step = dense.n_bins if dense.by_class or not dense.amounts else 0
    cdef const int32_t* first_bin = counted.first_bin
    cdef const int32_t* labels = counted.labels
    cdef const bin_t* bins
    cdef const bin_t* other_bins
    cdef uint32_t* counts
    cdef uint32_t* other_counts
    cdef double* amounts
    cdef double* cell
    cdef double weight, total
    cdef size_t start
    while first < width:
        stop, i = min(first + COLUMNS_AT_ONCE, width), 0
        while dense.counts and i + 2 <= n_rows:  # Two rows share the work of the loop.
            for k in range(2 if i + ROWS_AHEAD + 2 <= n_rows else 0):
                prefetch(by_row, (rows[i + ROWS_AHEAD + k] * width + first) * sizeof(bin_t))
                prefetch(labels + places[i + ROWS_AHEAD + k], 0)
            bins, other_bins = by_row + rows[i] * width, by_row + rows[i + 1] * width
            counts = dense.counts + labels[places[i]] * label_step
            other_counts = dense.counts + labels[places[i + 1]] * label_step
            for j in range(first, stop):
                start = first_bin[j]
                counts[start + bins[j]] += 1
                other_counts[start + other_bins[j]] += 1
            i += 2
        for j in range(first, stop if dense.counts and i < n_rows else 0):
            dense.counts[labels[places[i]] * label_step + first_bin[j]
                         + by_row[rows[i] * width + j]] += 1
        for i in range(n_rows if dense.amounts else 0):
            if i + ROWS_AHEAD < n_rows:
                prefetch(by_row, (rows[i + ROWS_AHEAD] * width + first) * sizeof(bin_t))
                prefetch(counted.amounts + 2 * <size_t>places[i + ROWS_AHEAD], 0)
            k, bins = places[i], by_row + rows[i] * width
            weight, total = counted.amounts[2 * k], counted.amounts[2 * k + 1]
            amounts = dense.amounts + (2 * labels[k] * label_step if label_step else 0)
            for j in range(first, stop):
                cell = amounts + 2 * (<size_t>first_bin[j] + bins[j])
                cell[0], cell[1] = cell[0] + weight, cell[1] + total
        first = stop


@cython.final
cdef class Counter:
    """One thread's scratch."""

    cdef BinnedTable table
    cdef Target target
    cdef StopCheck stop_check
    cdef vector[uint32_t] counts
    cdef vector[double] amounts
    cdef vector[Cell] cells, other_cells

    def __init__(self, BinnedTable table not None, Target target not None):
        if table.n_rows != target.label_array.shape[0]:
            raise ValueError("the shapes do not match")
        self.table, self.target, self.stop_check = table, target, StopCheck()

    cdef inline int64_t n_labels(self) noexcept nogil:
        return self.target.n_classes if self.target.by_class else 1 if self.target.amounts else 2

    cdef inline bint suits_dense(self, int64_t n_rows) noexcept nogil:
        """Whether so many rows fill enough of the dense table to pay for reading it all."""
        return (self.n_labels() * self.table.first_bin.back()
                <= 8 * n_rows * self.table.n_counted + SMALL_TABLE)

    cdef int count_densely(self, const int32_t* rows, Py_ssize_t n, Dense* dense) except -1 nogil:
        cdef size_t size = self.n_labels() * self.table.first_bin.back()
        cdef Counted counted = Counted(self.table.n_counted, self.table.first_bin.data(),
                                       self.target.labels, self.target.amounts)
        dense[0] = Dense(NULL, NULL, self.table.first_bin.back(), self.target.by_class)
        if self.target.amounts:
            dense.amounts = room(self.amounts, 2 * size)
        if self.target.counts_rows or not self.target.amounts:
            dense.counts = room(self.counts, size)
        self.stop_check.after(n * self.table.n_counted)
        if self.table.itemsize == 1:
            count_rows(<uint8_t*>self.table.by_row, counted, rows, rows, n, dense[0])
        elif self.table.itemsize == 2:
            count_rows(<uint16_t*>self.table.by_row, counted, rows, rows, n, dense[0])
        else:
            count_rows(<uint32_t*>self.table.by_row, counted, rows, rows, n, dense[0])
        return 0

    cdef int count(self, const int32_t* rows, Py_ssize_t n, Histogram* out) except -1 nogil:
        cdef Dense dense
        cdef Py_ssize_t n_labels = self.target.n_classes if self.target.by_class else 1
        cdef Py_ssize_t j, first, bin, label
        if not self.suits_dense(n):
            return self.count_by_sorting(rows, n, out)
        self.count_densely(rows, n, &dense)
        cdef Cell* cell = room(self.cells, min(n_labels * dense.n_bins, n * self.table.n_counted))
        for j in range(self.table.n_counted):
            first = self.table.first_bin[j]
            for bin in range(self.table.first_bin[j + 1] - first):
                for label in range(n_labels):
                    cell[0] = take_cell(dense, first + bin, bin, label)
                    cell += cell.weight > 0
            out.column_start.push_back(cell - self.cells.data())
        out.cells.assign(self.cells.data(), cell)
        return 0

    cdef int subtract(self, Histogram* parent, const int32_t* rows, Py_ssize_t n, Histogram* own,
                      Histogram* rest) except -1 nogil:
        """The histogram of some of a parent's rows, and that of its other rows."""
        cdef Dense dense
        cdef Py_ssize_t j, first, _
        cdef const Cell* whole
        cdef Cell part
        cdef Cell* one = room(self.cells, parent.cells.size())
        cdef Cell* other = room(self.other_cells, parent.cells.size())
        self.count_densely(rows, n, &dense)
        own.column_start.resize(parent.column_start.size())
        rest.column_start.resize(parent.column_start.size())
        for j in range(self.table.n_counted):
            first, whole = self.table.first_bin[j], cells_of(parent, j)
            for _ in range(n_cells_of(parent, j)):
                part = take_cell(dense, first + whole.bin, whole.bin, whole.label)
                one[0] = part
                other[0] = Cell(whole.bin, whole.label, whole.rows - part.rows,
                                whole.weight - part.weight, whole.total - part.total)
                one += part.weight > 0
                other += whole.weight > part.weight
                whole += 1
            own.column_start[j + 1] = one - self.cells.data()
            rest.column_start[j + 1] = other - self.other_cells.data()
        own.cells.assign(self.cells.data(), one)
        rest.cells.assign(self.other_cells.data(), other)
        return 0

    cdef int count_by_sorting(self, const int32_t* rows, Py_ssize_t n,
                              Histogram* out) except -1 nogil:
        """For few rows among many bins or classes: sort them by class, and then by each column."""
        cdef vector[pair[int32_t, int32_t]] by_label, by_bin  # a key, and a row or a position
        cdef vector[int32_t] starts
        cdef const Column* column
        cdef Py_ssize_t i, j
        cdef int32_t bin
        for i in range(n):
            by_label.push_back(pair[int32_t, int32_t](self.target.labels[rows[i]], rows[i]))
        sort(by_label.begin(), by_label.end())
        by_bin.resize(n)
        for j in range(self.table.n_counted):
            column = &self.table.columns[self.table.first_counted + j]
            if column.n_bins > 16 * n:
                for i in range(n):
                    by_bin[i] = pair[int32_t, int32_t](
                        self.table.bin_at(column, by_label[i].second), i)
                sort(by_bin.begin(), by_bin.end())
            else:  # a counting sort
                starts.assign(column.n_bins + 1, 0)
                for i in range(n):
                    starts[self.table.bin_at(column, by_label[i].second) + 1] += 1
                for i in range(column.n_bins):
                    starts[i + 1] += starts[i]
                for i in range(n):
                    bin = self.table.bin_at(column, by_label[i].second)
                    by_bin[starts[bin]] = pair[int32_t, int32_t](bin, i)
                    starts[bin] += 1
            for i in range(n):
                append_cell(out.cells, out.column_start.back(),
                            self.target.cell_of(by_label[by_bin[i].second].second, by_bin[i].first))
            out.column_start.push_back(out.cells.size())
            self.stop_check.after(8 * n)
        return 0
