# Step 3: the rows at each node of one tree.
#
# No cell moves. A node is a range of one list of row numbers, and a split rearranges that range
# into its children's, each still ascending:
#
#   node 0         0 1 2 3 4 5      sides 0 1 1 0 1 0
#   nodes 1 | 2    0 3 5 | 1 2 4


cdef enum:
    BY_NUMBER = 2  # the side of a bin that a cut goes through
    # A leaf's histogram is cached, to subtract from, while the cache has few cells. Past that
    # it needs so many of the table's cells for each of its own, which bounds the memory.
    FEW_CACHED_CELLS = 1 << 16
    CELLS_TO_CACHE_ONE = 16


cdef struct Span:
    int32_t start
    int32_t size


cdef inline int check_range(bint is_in_range) except -1 nogil:
    if not is_in_range:
        raise ValueError("a row, a node or a split is out of range")
    return 0


cdef const uint8_t* list_sides(const Split* split, int32_t n_bins,
                               vector[uint8_t]& scratch) except NULL nogil:
    """By bin. An ordered bin that the node lacked takes the side of the nearer one that it had."""
    cdef uint8_t* sides = room(scratch, n_bins)
    cdef size_t k
    check_range(-1 <= split.low <= split.high < n_bins and split.missing_bin < n_bins)
    memset(sides, split.rest != 0 if split.low < 0 else 1, n_bins)
    for k in range(split.group.size()):
        check_range(<uint32_t>split.group[k] < <uint32_t>n_bins)
        sides[split.group[k]] = not split.rest
    if split.low >= 0:
        memset(sides, 0, split.high if split.high == split.missing_bin
               else (<int64_t>split.low + split.high) // 2 + 1)
        if split.low == split.high:
            sides[split.low] = BY_NUMBER
    if split.missing_bin >= 0:
        sides[split.missing_bin] = split.missing != 0
    return sides


cdef int32_t move_rows(const bin_t* bins, const uint8_t* sides, const Column* column, double below,
                       bint any_by_number, int32_t* rows, int32_t n, int32_t* spare) noexcept nogil:
    """Returns the number on side 0. Each row is written to both sides, which spares a jump."""
    cdef Py_ssize_t n_first = 0, n_second = 0, side, i
    cdef int32_t row
    for i in range(n):
        row = rows[i]
        side = sides[bins[row]]
        if any_by_number and side == BY_NUMBER:
            side = number_at(column, row) > below
        rows[i - n_second], spare[n_second] = row, row
        n_second += side
    n_first = n - n_second
    if n_second:  # An empty node may have no list at all.
        memcpy(rows + n_first, spare, n_second * sizeof(int32_t))
    return n_first


cdef int list_values(const bin_t* bins, const Column* column, const Split* split, Target target,
                     const int32_t* rows, int32_t n, vector[Cell]* by_bin) except -1 nogil:
    cdef uint32_t low = split.low, reach = split.high - split.low, offset
    cdef Py_ssize_t i
    for i in range(n):
        offset = bins[rows[i]] - low
        if offset <= reach:
            append_cell(by_bin[offset > 0], 0,
                        target.cell_of(rows[i], key_of_number(number_at(column, rows[i]))))
    return 0


@cython.final
cdef class NodeRows:
    """They start at node 0. `rows` has their numbers in the table; by default, all of them."""

    cdef BinnedTable table
    cdef Target target
    cdef Counter counter
    cdef vector[int32_t] rows, spare
    cdef vector[Span] spans  # by node
    cdef vector[uint8_t] sides  # by bin
    cdef vector[shared_ptr[Histogram]] cached  # by node
    cdef int64_t n_cached_cells

    def __init__(self, BinnedTable table not None, Target target not None,
                 const int32_t[::1] rows=None):
        cdef Py_ssize_t n = table.n_rows if rows is None else rows.shape[0], i
        cdef bint has_all = rows is None
        self.table, self.target, self.counter = table, target, Counter(table, target)
        with nogil:
            self.rows.resize(n)
            iota(self.rows.begin(), self.rows.end(), 0)
            for i in range(0 if has_all else n):
                self.rows[i] = rows[i]
                check_range(0 <= self.rows[i] < table.n_rows)
        self.spans.push_back(Span(0, n))

    def rows_at(self, size_t node):
        return to_array(self.first_row(node), self.spans[node].size, np.int32)

    cdef inline int32_t* first_row(self, size_t node) except? NULL nogil:
        check_range(node < self.spans.size())
        return self.rows.data() + self.spans[node].start

    def hold_out(self, const uint8_t[::1] folds, uint8_t fold):
        """The root's rows outside a fold, and those in it. `folds` is by row of the table."""
        cdef NodeRows kept = NodeRows(self.table, self.target, NO_ROWS)
        cdef NodeRows held = NodeRows(self.table, self.target, NO_ROWS)
        cdef uint8_t[256] sides
        cdef int32_t n = self.rows.size(), n_kept
        cdef Histograms roots = self.new_histograms()
        cdef bint subtracts = self.cached.size() and self.cached[0].get() != NULL
        if folds.shape[0] != self.table.n_rows:
            raise ValueError("the shapes do not match")
        with nogil:
            memset(sides, 0, 256)
            sides[fold] = 1
            kept.rows = self.rows
            n_kept = move_rows(&folds[0], sides, NULL, 0, False, kept.rows.data(), n,
                               room(kept.spare, n))
            held.rows.assign(kept.rows.begin() + n_kept, kept.rows.end())
            kept.rows.resize(n_kept)
            kept.spans[0].size, held.spans[0].size = n_kept, n - n_kept
            if subtracts:
                roots.add_node(0)
                roots.add_node(0)
                kept.counter.subtract(self.cached[0].get(), held.rows.data(), n - n_kept,
                                      roots.items[0].get(), roots.items[1].get())
                roots.items[1].get().moments = measure(self.target, kept.rows.data(), n_kept)
                kept.cache(roots.items[1])
        return kept, held

    def partition(self, Splits splits not None):
        """Send the rows of each split's node to its children. A parent must come first."""
        cdef size_t k
        with nogil:
            for k in range(splits.items.size()):
                self.apply(&splits.items[k])

    cdef int apply(self, const Split* split) except -1 nogil:
        cdef int32_t* rows = self.first_row(split.node)
        cdef Span span = self.spans[split.node]
        cdef int32_t n_first = self.divide(split, rows, span.size)
        if self.spans.size() < <size_t>split.first_child + 2:
            self.spans.resize(<size_t>split.first_child + 2, Span(0, 0))
        self.spans[split.first_child] = Span(span.start, n_first)
        self.spans[split.first_child + 1] = Span(span.start + n_first, span.size - n_first)
        return 0

    cdef int32_t divide(self, const Split* split, int32_t* rows, int32_t n) except -1 nogil:
        """Put those of side 0 first, and return their number."""
        cdef const Column* column = self.column_of(split)
        cdef const uint8_t* sides = list_sides(split, column.n_bins, self.sides)
        cdef int32_t* spare = room(self.spare, n)
        cdef bint inside = 0 <= split.low == split.high
        self.counter.stop_check.after(n)
        if self.table.itemsize == 1:
            return move_rows(<const uint8_t*>column.bins, sides, column, split.below, inside, rows,
                             n, spare)
        if self.table.itemsize == 2:
            return move_rows(<const uint16_t*>column.bins, sides, column, split.below, inside, rows,
                             n, spare)
        return move_rows(<const uint32_t*>column.bins, sides, column, split.below, inside, rows, n,
                         spare)

    cdef const Column* column_of(self, const Split* split) except NULL nogil:
        check_range(<size_t>split.column < self.table.columns.size())
        cdef const Column* column = &self.table.columns[split.column]
        cdef bint needs_numbers = split.is_coarse or 0 <= split.low == split.high
        check_range(column.bins != NULL and (column.numbers != NULL or not needs_numbers)
                    and split.node < split.first_child)
        return column

    cdef Histograms new_histograms(self):
        cdef Histograms found = Histograms.__new__(Histograms)
        found.first_column, found.n_classes = self.table.first_counted, self.target.n_classes
        found.by_class, found.are_counts = self.target.by_class, not self.target.amounts
        found.loss = self.target.loss
        return found

    def histograms(self, Splits splits=None):
        """Those of the root, or after `partition` of the splits' children that may split."""
        cdef Histograms found = self.new_histograms()
        cdef bint of_root = splits is None
        cdef size_t k
        with nogil:
            if of_root and self.cached.size() and self.cached[0].get():
                found.items.push_back(self.cached[0])
            elif of_root:
                self.counter.count(self.rows.data(), self.rows.size(), found.add_node(0))
                found.items[0].get().moments = measure(self.target, self.rows.data(),
                                                       self.rows.size())
                self.cache(found.items[0])
            for k in range(0 if of_root else splits.items.size()):
                if not splits.items[k].is_last:
                    self.count_children(splits.items[k].node, splits.items[k].first_child, found)
        return found

    cdef int count_children(self, size_t node, size_t first, Histograms found) except -1 nogil:
        cdef int32_t* rows[2]
        cdef Histogram* children[2]
        cdef int side
        for side in range(2):
            rows[side], children[side] = self.first_row(first + side), found.add_node(first + side)
            children[side].moments = measure(self.target, rows[side], self.spans[first + side].size)
        if node < self.cached.size() and self.cached[node].get():
            side = self.spans[first + 1].size < self.spans[first].size
            self.counter.subtract(self.cached[node].get(), rows[side],
                                  self.spans[first + side].size, children[side], children[1 - side])
            self.n_cached_cells -= self.cached[node].get().cells.size()
            self.cached[node].reset()
        else:
            for side in range(2):
                self.counter.count(rows[side], self.spans[first + side].size, children[side])
        self.cache(found.items[found.items.size() - 2])
        return self.cache(found.items.back())

    cdef int cache(self, shared_ptr[Histogram] histogram) except -1 nogil:
        cdef int64_t n_cells = histogram.get().cells.size()
        cdef size_t node = histogram.get().node
        if self.target.is_exact and self.counter.suits_dense(self.table.n_rows) and (
                self.n_cached_cells + n_cells <= FEW_CACHED_CELLS
                or CELLS_TO_CACHE_ONE * n_cells <= self.spans[node].size * self.table.n_counted):
            self.cached.resize(max(self.cached.size(), node + 1))
            self.cached[node] = histogram
            self.n_cached_cells += n_cells
        return 0

    def value_histograms(self, Splits splits not None):
        """For each coarse split, before `partition`: its node's rows in its two bins, by value.

        Those bins are the histogram's two columns, and its own bins are `key_of_number`s.
        """
        cdef Histograms found = self.new_histograms()
        cdef vector[vector[Cell]] by_bin = vector[vector[Cell]](2)
        cdef Histogram* values
        cdef const Split* split
        cdef const Column* column
        cdef const int32_t* rows
        cdef int32_t n, side
        cdef size_t k
        found.first_column = 0
        with nogil:
            for k in range(splits.items.size()):
                split = &splits.items[k]
                values = found.add_node(split.node)
                if not split.is_coarse:
                    continue
                rows, column = self.first_row(split.node), self.column_of(split)
                n = self.spans[split.node].size
                if self.table.itemsize == 1:
                    list_values(<const uint8_t*>column.bins, column, split, self.target, rows, n,
                                by_bin.data())
                elif self.table.itemsize == 2:
                    list_values(<const uint16_t*>column.bins, column, split, self.target, rows, n,
                                by_bin.data())
                else:
                    list_values(<const uint32_t*>column.bins, column, split, self.target, rows, n,
                                by_bin.data())
                for side in range(2):
                    append_sorted(values.cells, by_bin[side])
                    values.column_start.push_back(values.cells.size())
                    by_bin[side].clear()
        return found

    def totals(self, const int32_t[::1] nodes, const int32_t[::1] child_start,
               const double[::1] weights, const double[::1] values=None):
        """Each class's sums of `weights`, or of 1, and of those times `values`, at a tree's nodes.

        They come as one histogram, with a column for each of `nodes`. `child_start` gives the
        tree's shape, by position among them.
        """
        cdef Histograms found = self.new_histograms()
        cdef Histogram* totals = found.add_node(0)
        cdef Py_ssize_t n = nodes.shape[0], at, child, i
        cdef const double* own_weights = <const double*>NULL if weights is None else &weights[0]
        cdef const double* own_values = <const double*>NULL if values is None else &values[0]
        cdef const int32_t* labels = self.target.labels
        cdef const int32_t* rows
        cdef vector[Cell] by_label
        cdef vector[int32_t] present
        cdef vector[int64_t] ends  # of each node's cells, which are listed from the last node back
        cdef double weight
        cdef Cell cell
        check_shape(child_start, n)
        if (own_weights and weights.shape[0] != self.table.n_rows
                or own_values and values.shape[0] != self.table.n_rows):
            raise ValueError("the shapes do not match")
        by_label.resize(self.target.n_classes, Cell(0, 0, 0, 0, 0))
        ends.resize(n + 1, 0)
        with nogil:
            for at in range(n - 1, -1, -1):
                child, rows = child_start[at], self.first_row(nodes[at])
                if child < child_start[at + 1]:
                    for i in range(ends[child + 2], ends[child]):
                        cell = totals.cells[i]
                        add_to_class(by_label.data(), present, cell.label, cell.rows, cell.weight,
                                     cell.total)
                elif by_label.size() == 2:
                    sum_two_classes(rows, self.spans[nodes[at]].size, labels, own_weights,
                                    own_values, by_label.data())
                    for i in range(2):
                        if by_label[i].rows:
                            present.push_back(i)
                else:
                    for i in range(self.spans[nodes[at]].size):
                        weight = own_weights[rows[i]] if own_weights else 1
                        add_to_class(by_label.data(), present, labels[rows[i]], 1, weight,
                                     weight * own_values[rows[i]] if own_values else weight)
                sort(present.begin(), present.end())
                while not present.empty():
                    cell, by_label[present.back()] = by_label[present.back()], Cell(0, 0, 0, 0, 0)
                    cell.label = present.back()
                    totals.cells.push_back(cell)
                    present.pop_back()
                ends[at] = totals.cells.size()
            reverse(totals.cells.begin(), totals.cells.end())
            for at in range(n):
                totals.column_start.push_back(totals.cells.size() - ends[at + 1])
        return found

    def sums(self, const int32_t[::1] nodes, const int32_t[::1] child_start,
             const double[::1] weights):
        """As `totals`, for a numeric target: [node, field of `NodeSums`]."""
        cdef Py_ssize_t n = nodes.shape[0], at
        cdef const double* own_weights = <const double*>NULL if weights is None else &weights[0]
        cdef const int32_t* rows
        cdef vector[NodeSums] sums
        check_shape(child_start, n)
        if not self.target.values or own_weights and weights.shape[0] != self.table.n_rows:
            raise ValueError("the shapes do not match")
        sums.resize(n)
        with nogil:
            for at in range(n - 1, -1, -1):
                if child_start[at] < child_start[at + 1]:
                    sums[at] = sum_children(self.target.loss, &sums[child_start[at]])
                else:
                    rows = self.first_row(nodes[at])
                    sums[at] = sum_rows(self.target, own_weights, rows, self.spans[nodes[at]].size)
        return to_array(sums.data(), 4 * n, np.float64).reshape(n, 4)


cdef object NO_ROWS = np.empty(0, np.int32)


cdef inline int add_to_class(Cell* by_label, vector[int32_t]& present, int32_t label, uint32_t rows,
                             double weight, double total) except -1 nogil:
    cdef Cell* own = by_label + label
    if own.rows == 0:
        present.push_back(label)
    own.rows += rows
    own.weight += weight
    own.total += total
    return 0


cdef void sum_two_classes(const int32_t* rows, Py_ssize_t n, const int32_t* labels,
                          const double* weights, const double* values, Cell* out) noexcept nogil:
    """The sums stay in registers, so no row waits for the one before."""
    cdef double weight_0 = 0, weight_1 = 0, total_0 = 0, total_1 = 0, weight, second, value
    cdef Py_ssize_t n_second = 0, i
    for i in range(n):
        n_second += labels[rows[i]]
    if not weights and not values:
        weight_0, weight_1, total_0, total_1 = n - n_second, n_second, n - n_second, n_second
    for i in range(n if weights or values else 0):
        weight, value = weights[rows[i]] if weights else 1, values[rows[i]] if values else 1
        second = weight * labels[rows[i]]
        weight_0, total_0 = weight_0 + (weight - second), total_0 + (weight - second) * value
        weight_1, total_1 = weight_1 + second, total_1 + second * value
    out[0] = Cell(0, 0, n - n_second, weight_0, total_0)
    out[1] = Cell(0, 1, n_second, weight_1, total_1)


cdef int check_shape(const int32_t[::1] child_start, Py_ssize_t n_nodes) except -1:
    """Of a binary tree that is numbered breadth first."""
    cdef Py_ssize_t node
    cdef bint is_sound = (child_start.shape[0] == n_nodes + 1 > 1 and child_start[0] == 1
                          and child_start[n_nodes] == n_nodes)
    for node in range(n_nodes if is_sound else 0):
        is_sound &= child_start[node + 1] - child_start[node] in (0, 2) and child_start[node] > node
    if not is_sound:
        raise ValueError("the tree is not binary")
    return 0
