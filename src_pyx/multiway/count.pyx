# Counting a node's entries by value and class: by positional popcount for one-hot
# columns, and by histogram for the rest.


cdef enum:
    MOST_LANED_VALUES = 64
    MOST_CHECKED_ENTRIES = 1024  # In a larger node, all columns are taken to vary.


cdef struct Field:
    # One code for each entry of a node: words[entry] >> shift & mask
    const uint64_t* words
    int32_t shift
    uint32_t mask


cdef struct CountCell:
    # The entries of one run that have one value
    int32_t value
    int32_t run
    int32_t size
    double weight


cdef inline void weigh_sides(Field field, const double* weights, int32_t start, int32_t stop,
                             uint32_t cut, uint32_t absent, double* sums) noexcept nogil:
    # Two sums a side, so that an addition needn't wait for the one before.
    cdef double[2 * (ABSENT + 1)] lanes
    cdef uint32_t code
    cdef int32_t i
    for i in range(2 * (ABSENT + 1)):
        lanes[i] = 0
    for i in range(start, stop):
        code = field.words[i] >> field.shift & field.mask
        lanes[2 * (<int>(code >= cut) + <int>(code == absent)) + (i & 1)] += weights[i]
    for i in range(ABSENT + 1):
        sums[i] = lanes[2 * i] + lanes[2 * i + 1]


@cython.final
cdef class CellCounter:
    """One thread's counts for one node at a time. Nothing here grows with the batch."""

    cdef vector[int32_t] bit_counts  # [run][64 * plane + bit]
    cdef vector[double] histogram    # by code; all zero between uses
    cdef vector[int32_t] touched     # the codes that `count_run` met
    cdef vector[CountCell] cells, side_cells
    cdef const double* weights       # by entry
    cdef vector[double] scaled       # holds those, where they follow from the class
    cdef vector[uint64_t] varying    # by plane: the bits in which some entries differ

    def __init__(self, Layout layout):
        room(self.histogram, layout.largest_code + 1)
        room(self.touched, layout.largest_code + 1)
        room(self.varying, layout.n_planes)

    cdef inline int find_weights(self, Batch batch, const BatchNode* node) except -1 nogil:
        """They stay NULL if all are 1, as in C4.5 above any split of a column with gaps."""
        cdef const double* scales = batch.layout.scales()
        cdef const Run* runs = batch.runs_of(node)
        cdef Py_ssize_t entry, r, start = 0
        cdef double* scaled
        self.weights = NULL
        if scales:
            self.weights = scaled = room(self.scaled, node.size)
            for r in range(node.n_runs):
                for entry in range(start, start + runs[r].size):
                    scaled[entry] = scales[runs[r].label]
                start += runs[r].size
        for entry in range(node.start, node.start + node.size if batch.weights else 0):
            if batch.weights[entry] != 1:
                self.weights = batch.weights + node.start
                break
        return 0

    cdef inline void find_varying(self, Batch batch, const BatchNode* node) noexcept nogil:
        """Deep in a tree many columns have one value left, and need no counting."""
        cdef const uint64_t* words
        cdef uint64_t differing
        cdef Py_ssize_t plane, i
        for plane in range(batch.layout.n_planes):
            words, differing = batch.plane(plane, node.start), 0
            for i in range(node.size if node.size < MOST_CHECKED_ENTRIES else 0):
                differing |= words[i] ^ words[0]
            if node.size >= MOST_CHECKED_ENTRIES:
                differing = ~differing
            self.varying[plane] = differing

    cdef inline bint varies(self, const PackedColumn* column) noexcept nogil:
        return self.varying[column.plane] >> column.shift & column.mask != 0

    cdef inline int count_one_hot(self, Batch batch, const BatchNode* node) except -1 nogil:
        cdef Py_ssize_t n_planes = batch.layout.n_one_hot_planes, plane
        cdef int32_t* counts = room(self.bit_counts, 64 * n_planes * node.n_runs)
        cdef const Run* runs = batch.runs_of(node)
        cdef int32_t start = node.start, r
        for r in range(node.n_runs):
            for plane in range(n_planes):
                count_bits(batch.plane(plane, start), runs[r].size, counts)
                counts += 64
            start += runs[r].size
        return 0

    cdef inline int32_t count_run(self, Field field, const double* weights, int32_t start,
                                  int32_t stop) noexcept nogil:
        """Fill `histogram` and `touched`, and return the number of codes met.

        Weights are positive. The caller zeroes what was touched, so the work follows
        the entries and not the column's range.
        """
        cdef double* histogram = self.histogram.data()
        cdef int32_t* touched = self.touched.data()
        cdef int32_t n_touched = 0, i
        cdef uint32_t code
        if field.mask < MOST_LANED_VALUES and <uint32_t>(stop - start) > 8 * field.mask + 8:
            return self.count_long_run(field, weights, start, stop)
        for i in range(start, stop):
            code = field.words[i] >> field.shift & field.mask
            touched[n_touched] = code
            n_touched += histogram[code] == 0
            histogram[code] += weights[i] if weights else 1
        return n_touched

    cdef int32_t count_long_run(self, Field field, const double* weights, int32_t start,
                                int32_t stop) noexcept nogil:
        # Four sums a value, so that an addition needn't wait for the one before.
        cdef double[4 * MOST_LANED_VALUES] lanes
        cdef double* lane
        cdef int32_t n_touched = 0, i
        cdef uint32_t code
        for code in range(4 * (field.mask + 1)):
            lanes[code] = 0
        for i in range(start, stop):
            code = field.words[i] >> field.shift & field.mask
            lanes[4 * code + (i & 3)] += weights[i] if weights else 1
        for code in range(field.mask + 1):
            lane = lanes + 4 * code
            self.histogram[code] = lane[0] + lane[1] + lane[2] + lane[3]
            self.touched[n_touched] = code
            n_touched += self.histogram[code] != 0
        return n_touched

    cdef int list_cells(self, Batch batch, const BatchNode* node, Field field) except -1 nogil:
        """Set `cells` to the node's non-empty cells, in order of run."""
        cdef const double* weights = self.weights
        cdef int32_t start = 0, stop, r, k, n_touched, code
        cdef size_t first, at
        self.cells.clear()
        for r in range(node.n_runs):
            stop = start + batch.runs_of(node)[r].size
            first = self.cells.size()
            n_touched = self.count_run(field, NULL, start, stop)
            for k in range(n_touched):
                code = self.touched[k]
                self.cells.push_back(
                    CountCell(code, r, <int32_t>self.histogram[code], self.histogram[code]))
                self.histogram[code] = 0
            if weights:
                self.count_run(field, weights, start, stop)
                for at in range(first, self.cells.size()):
                    self.cells[at].weight = self.histogram[self.cells[at].value]
                    self.histogram[self.cells[at].value] = 0
            start = stop
        return 0

    cdef inline int list_side_cells(self, Batch batch, const BatchNode* node, Field field,
                                    uint32_t cut, uint32_t absent) except -1 nogil:
        """The cells of a cut, in order of branch and then run. Codes from `cut` up are above it."""
        cdef const double* weights = self.weights
        cdef const Run* runs = batch.runs_of(node)
        cdef int32_t n_runs = node.n_runs, n_high, n_absent, r
        cdef Py_ssize_t start = 0, i
        cdef double[ABSENT + 1] sums
        cdef uint32_t code
        cdef size_t n_kept = 0
        cdef CountCell* cells = room(self.side_cells, 3 * n_runs)
        for r in range(n_runs):
            n_high = n_absent = 0
            for i in range(start, start + runs[r].size):
                code = field.words[i] >> field.shift & field.mask
                n_high += code >= cut
                n_absent += code == absent
            sums[BELOW], sums[ABOVE] = runs[r].size - n_high, n_high - n_absent
            sums[ABSENT] = n_absent
            if weights:
                weigh_sides(field, weights, start, start + runs[r].size, cut, absent, sums)
            cells[r] = CountCell(BELOW, r, runs[r].size - n_high, sums[BELOW])
            cells[n_runs + r] = CountCell(ABOVE, r, n_high - n_absent, sums[ABOVE])
            cells[2 * n_runs + r] = CountCell(ABSENT, r, n_absent, sums[ABSENT])
            start += runs[r].size
        for i in range(3 * n_runs):
            cells[n_kept] = cells[i]
            n_kept += cells[i].size > 0
        self.cells.assign(cells, cells + n_kept)
        return 0

    cdef int list_one_hot_cells(self, Batch batch, const BatchNode* node,
                                const PackedColumn* column) except -1 nogil:
        """The same, from the counts of `count_one_hot`."""
        cdef const int32_t* counts = self.counts_of(column)
        cdef Py_ssize_t stride = 64 * batch.layout.n_one_hot_planes
        cdef int32_t r, code, size, rest
        self.cells.clear()
        for r in range(node.n_runs):
            rest = batch.runs_of(node)[r].size
            for code in range(column.n_values - 1, -1, -1):
                size = counts[r * stride + code - 1] if code else rest
                rest -= size
                if size:
                    self.cells.push_back(CountCell(code, r, size, size))
        return 0

    cdef inline const int32_t* counts_of(self, const PackedColumn* column) noexcept nogil:
        """The first run's counts of a one-hot column's codes, from code 1."""
        return self.bit_counts.data() + 64 * <Py_ssize_t>column.plane + column.shift


cdef inline Field field_of(Batch batch, const BatchNode* node,
                           const PackedColumn* column) noexcept nogil:
    return Field(batch.plane(column.plane, node.start), column.shift, column.mask)


def count_cells(Batch batch):
    """Every non-empty cell of a nominal batch: (node, column, value, class, rows), and weights."""
    cdef CellCounter counter = CellCounter(batch.layout)
    cdef StopCheck stop_check = StopCheck()
    cdef vector[int32_t] keys
    cdef vector[double] weights
    cdef const PackedColumn* column
    cdef const BatchNode* node
    cdef CountCell cell
    cdef size_t i, j
    if batch.layout.first_rows.size() or batch.layout.scales():
        raise ValueError("only nominal columns are counted, and with no class scales")
    with nogil:
        for i in range(batch.nodes.size()):
            node = &batch.nodes[i]
            if node.size == 0:
                continue
            counter.find_weights(batch, node)
            counter.count_one_hot(batch, node)
            for j in range(batch.layout.columns.size()):
                column = &batch.layout.columns[j]
                if column.storage == ONE_HOT:
                    counter.list_one_hot_cells(batch, node, column)
                else:
                    counter.list_cells(batch, node, field_of(batch, node, column))
                for cell in counter.cells:
                    keys.push_back(i)
                    keys.push_back(j)
                    keys.push_back(cell.value)
                    keys.push_back(batch.runs_of(node)[cell.run].label)
                    keys.push_back(cell.size)
                    weights.push_back(cell.weight)
                stop_check.after(node.size)
    return (to_array(keys.data(), keys.size(), np.int32).reshape(-1, 5),
            to_array(weights.data(), weights.size(), np.float64))
