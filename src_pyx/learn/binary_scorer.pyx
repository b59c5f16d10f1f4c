# Finding a node's best binary test, from the histogram of each column.
#
# Every column is codes here: a number's is its bin. The codes that a node has are its levels.
# A test puts the levels in some order, and sends the first few of them to side 0.

cimport cython
from libc.math cimport INFINITY, log2
from libc.stdint cimport int32_t, int64_t, uint32_t
from libcpp.algorithm cimport sort
from libcpp.pair cimport pair
from libcpp.vector cimport vector


cdef enum:
    MOST_ORDERS = 20  # of a nominal column: by each of the node's heaviest classes


cdef struct Level:
    int32_t code
    int32_t first_cell
    double weight
    double size       # what `min_leaf` counts: the weight, or the rows
    double first_run  # the weight of the node's first class


cdef struct BinaryTest:
    double score     # in bits: the benefit less the charge; -INFINITY if there is no test
    double benefit
    int32_t column
    int32_t n_first  # the levels of the order that go to side 0


@cython.final
cdef class BinaryScorer:
    """Holds one thread's scratch, for batches of one layout.

    By column, `ordered` says whether its codes are cut in their order, and `missing` has the code
    for a missing cell, which is its last, or else -1. `min_leaf` is a weight, or with `counts_rows`
    a number of entries. A charge of one bit costs `row_weight`.
    """

    cdef Layout layout
    cdef StopCheck stop_check
    cdef CellCounter counter
    cdef CellSorter sorter
    cdef vector[int32_t] ordered, missing
    cdef double min_leaf, row_weight
    cdef bint counts_rows
    cdef const double* given_sizes  # by code, where entries are not rows; or NULL
    cdef vector[uint32_t] counts  # [code][run]; all zero between uses
    cdef vector[double] sums      # the same, for weights
    cdef vector[Side] sides       # by run
    cdef vector[pair[int64_t, int32_t]] keyed
    cdef vector[int32_t] heaviest_runs
    # Of the column at hand, and of the best test so far. Cells are in order of code and then run.
    cdef vector[Cell] cells, best_cells
    cdef vector[Level] levels, best_levels
    cdef vector[int32_t] order, column_order, best_order
    cdef int32_t n_levels, n_best_levels
    cdef int32_t first_cut, last_cut  # the least and the most levels that side 0 may have
    cdef double least_below, most_below, tolerance

    def __init__(self, Layout layout not None, *, list ordered, list missing, double min_leaf,
                 bint counts_rows, double row_weight, StopCheck stop_check not None):
        if layout.first_rows.size() or not len(ordered) == len(missing) == layout.n_nominal:
            raise ValueError("the shapes do not match")
        self.layout, self.stop_check = layout, stop_check
        self.ordered, self.missing = ordered, missing
        self.min_leaf = min_leaf * (1 - CLASS_TIE)
        self.counts_rows, self.row_weight = counts_rows, row_weight
        self.counter, self.sorter = CellCounter(layout), CellSorter()

    cdef int find_test(self, Batch batch, const Node* node, int32_t only_column, int32_t third,
                       BinaryTest* best) except -1 nogil:
        """Unless `only_column` is -1, try just that one. `third` is as in `score_column`."""
        cdef Parent parent = Parent(batch.runs_of(node), node.n_runs, node.weight, 1 / node.weight,
                                    phi(node.weight, 0), phi(node.weight, 0))
        cdef BinaryTest test
        cdef int32_t j
        best[0] = BinaryTest(-INFINITY, 0, -1, 0)
        if node.n_runs < 2 or (not self.counts_rows and node.weight < 2 * self.min_leaf):
            return 0
        for j in range(node.n_runs):
            parent.info -= phi(parent.runs[j].weight, 0)
        self.tolerance = TIE * node.weight
        self.counter.find_weights(batch, node)
        self.counter.find_varying(batch, node)
        self.counter.count_one_hot(batch, node)
        self.list_heaviest_runs(&parent)
        for j in range(<int32_t>self.layout.columns.size()):
            if only_column not in (-1, j) or not self.counter.varies(&self.layout.columns[j]):
                continue
            self.list_levels(batch, node, &self.layout.columns[j])
            self.score_column(&parent, j, third, &test)
            if test.score > best.score + self.tolerance:
                best[0], self.n_best_levels = test, self.n_levels
                self.best_cells.swap(self.cells)
                self.best_levels.swap(self.levels)
                self.best_order.swap(self.column_order)
            self.stop_check.after(node.size + 16 * <int64_t>self.n_levels)
        return 0

    cdef int list_heaviest_runs(self, const Parent* parent) except -1 nogil:
        """With two classes, the order by one of them is exact."""
        cdef int32_t r
        self.heaviest_runs.assign(1, 0)
        if parent.n_runs == 2:
            return 0
        self.keyed.clear()
        for r in range(parent.n_runs):
            self.keyed.push_back(pair[int64_t, int32_t](
                -share_key(parent.runs[r].weight * parent.per_weight), r))
        sort(self.keyed.begin(), self.keyed.end())
        self.heaviest_runs.clear()
        for r in range(min(parent.n_runs, <int32_t>MOST_ORDERS)):
            self.heaviest_runs.push_back(self.keyed[r].second)
        return 0

    cdef int list_levels(self, Batch batch, const Node* node,
                         const Column* column) except -1 nogil:
        cdef Py_ssize_t n_dense = <Py_ssize_t>column.n_values * node.n_runs, n_cells, i
        cdef Field field = field_of(batch, node, column)
        if column.storage == ONE_HOT:
            n_cells = self.cells_from_bits(batch, node, column)
        elif n_dense <= 8 * <Py_ssize_t>node.size + 64:
            n_cells = self.cells_from_table(batch, node, field, column.n_values)
        else:
            self.counter.list_cells(batch, node, field)
            self.sorter.arrange(self.counter.cells, column.mask)
            self.cells.swap(self.sorter.cells)
            n_cells = self.cells.size()
        cdef const Cell* cells = self.cells.data()
        cdef Level* level = room(self.levels, n_cells + 1)
        level[0] = Level(cells[0].value, 0, 0, 0, 0)
        for i in range(n_cells):
            if cells[i].value != level.code:
                level += 1
                level[0] = Level(cells[i].value, i, 0, 0, 0)
            level.weight += cells[i].weight
            level.size += cells[i].size if self.counts_rows else cells[i].weight
            if self.given_sizes:
                level.size = self.given_sizes[level.code]
            level.first_run += cells[i].weight * (cells[i].run == 0)
        level[1].first_cell = n_cells
        self.n_levels = level + 1 - self.levels.data()
        return 0

    cdef Py_ssize_t cells_from_bits(self, Batch batch, const Node* node,
                                    const Column* column) except -1 nogil:
        cdef const int32_t* counts = self.counter.counts_of(column)
        cdef const Run* runs = batch.runs_of(node)
        cdef const double* scales = self.layout.scales()
        cdef Py_ssize_t stride = 64 * self.layout.n_one_hot_planes, n = 0, r, k
        cdef Cell* cells = room(self.cells, <size_t>column.n_values * node.n_runs)
        cdef int32_t code, size
        for code in range(column.n_values):
            for r in range(node.n_runs):
                size = counts[r * stride + code - 1] if code else runs[r].size
                for k in range(0 if code else column.n_values - 1):
                    size -= counts[r * stride + k]
                cells[n] = Cell(code, r, size, size * scales[runs[r].label] if scales else size)
                n += size > 0
        return n

    cdef Py_ssize_t cells_from_table(self, Batch batch, const Node* node, Field field,
                                     Py_ssize_t n_values) except -1 nogil:
        cdef const Run* runs = batch.runs_of(node)
        cdef const double* scales = self.layout.scales()
        cdef const double* weights = (
            self.counter.weights if self.layout.weighted else <const double*>NULL)
        cdef Py_ssize_t n_runs = node.n_runs, n_dense = n_values * n_runs, n = 0, code, r
        cdef Py_ssize_t n_lanes = LANES if node.size > 16 * n_dense else 1
        cdef uint32_t* counts = room(self.counts, n_lanes * n_dense)
        cdef double* sums = room(self.sums, n_lanes * n_dense if weights else 0)
        cdef Cell* cells = room(self.cells, min(n_dense, <Py_ssize_t>node.size))
        cdef double weight
        count_runs(field, NULL, runs, n_runs, n_dense * (n_lanes > 1), counts)
        if weights:
            count_runs(field, weights, runs, n_runs, n_dense * (n_lanes > 1), sums)
        for code in range(n_values):
            for r in range(n_runs):
                weight = counts[0] * scales[runs[r].label] if scales else counts[0]
                if weights:
                    weight, sums[0] = sums[0], 0
                    sums += 1
                cells[n] = Cell(code, r, counts[0], weight)
                n += counts[0] > 0
                counts[0] = 0
                counts += 1
        return n

    cdef int score_column(self, const Parent* parent, int32_t column, int32_t third,
                          BinaryTest* test) except -1 nogil:
        """With `third` from 1 to 3, only that third is tried: of the node's weight in an ordered
        column, and of the cuts of each order in any other.
        """
        cdef int32_t n = self.n_levels, run, k
        cdef int32_t* order = room(self.order, n)
        cdef double slack = CLASS_TIE * parent.weight, charge
        test[0] = BinaryTest(-INFINITY, -INFINITY, column, 0)
        self.least_below, self.most_below = 0, INFINITY
        self.first_cut, self.last_cut = 1, n - 1
        if third and not self.ordered[column]:
            self.first_cut = <int64_t>(n - 1) * (third - 1) // 3 + 1
            self.last_cut = <int64_t>(n - 1) * third // 3
        elif third:
            self.least_below = parent.weight * (third - 1) / 3 + slack
            self.most_below = parent.weight * third / 3 + slack
        if n < 2:
            return 0
        if self.ordered[column] or n == 2:
            for k in range(n):
                order[k] = k
            self.scan(parent, self.first_cut, test)
            if n > 2 and self.levels[n - 1].code == self.missing[column]:
                for k in range(n):
                    order[k] = k - 1 if k else n - 1
                self.scan(parent, 2, test)
            charge = log2(n - 1)
        else:
            for run in self.heaviest_runs:
                self.sort_by_share(run)
                self.scan(parent, self.first_cut, test)
                self.stop_check.after(64 * <int64_t>n)
            charge = n - 1
        test.score = test.benefit - charge * self.row_weight
        return 0

    cdef int sort_by_share(self, int32_t run) except -1 nogil:
        cdef const Level* level
        cdef double weight
        cdef int32_t k, at
        self.keyed.resize(self.n_levels)
        for k in range(self.n_levels):
            level, weight = &self.levels[k], self.levels[k].first_run if run == 0 else 0
            for at in range(level.first_cell, level[1].first_cell if run else 0):
                weight += self.cells[at].weight * (self.cells[at].run == run)
            self.keyed[k] = pair[int64_t, int32_t](share_key(weight / level.weight), k)
        sort(self.keyed.begin(), self.keyed.end())
        for k in range(self.n_levels):
            self.order[k] = self.keyed[k].second
        return 0

    cdef int scan(self, const Parent* parent, int32_t fewest, BinaryTest* test) except -1 nogil:
        """Try each cut of `order` after at least that many levels. A later one must gain more."""
        cdef double benefit = test.benefit, above = 0, below = 0
        cdef int32_t last_cut = self.last_cut, k
        # Side 1 is summed, since a light one can vanish in a difference from the node's weight.
        for k in range(self.n_levels - 1, -1, -1):
            above += self.levels[self.order[k]].size
            if above >= self.min_leaf:
                break
        self.last_cut = min(last_cut, k)
        for k in range(self.n_levels):
            below += self.levels[self.order[k]].size
            if below >= self.min_leaf:
                break
        fewest = max(fewest, k + 1)
        if parent.n_runs > 2:
            self.scan_classes(parent, fewest, test)
        elif self.counter.weights:
            self.scan_pair(parent, fewest, parent.runs[0].weight, parent.runs[1].weight, test)
        else:
            self.scan_pair(parent, fewest, <uint32_t>parent.runs[0].size,
                           <uint32_t>parent.runs[1].size, test)
        self.last_cut = last_cut
        if test.benefit > benefit:
            self.column_order.assign(self.order.data(), self.order.data() + self.n_levels)
        return 0

    cdef inline void offer(self, double benefit, double below, int32_t n_first,
                           BinaryTest* test) noexcept nogil:
        if benefit > test.benefit + self.tolerance and self.least_below <= below <= self.most_below:
            test.benefit, test.n_first = benefit, n_first

    cdef inline void scan_pair(self, const Parent* parent, int32_t fewest, amount_t all_a,
                               amount_t all_b, BinaryTest* test) noexcept nogil:
        cdef const Level* level
        cdef amount_t a = 0, b = 0
        cdef int32_t k
        for k in range(1, self.last_cut + 1):
            level = &self.levels[self.order[k - 1]]
            a += <amount_t>level.first_run
            b += <amount_t>(level.weight - level.first_run)
            if k >= fewest:
                self.offer(parent.info - pair_info(a, b, all_a, all_b, 0), a + b, k, test)

    cdef int scan_classes(self, const Parent* parent, int32_t fewest,
                          BinaryTest* test) except -1 nogil:
        """A level costs only the classes that it has."""
        cdef Side* sides = room(self.sides, parent.n_runs)
        cdef const Level* level
        cdef Side* side
        cdef double phi_cells = parent.phi - parent.info, below = 0, fresh
        cdef int32_t k, at
        for k in range(parent.n_runs):
            sides[k] = Side(0, parent.runs[k].weight, phi(parent.runs[k].weight, 0), False)
        for k in range(1, self.last_cut + 1):
            level = &self.levels[self.order[k - 1]]
            below += level.weight
            for at in range(level.first_cell, level[1].first_cell):
                side = sides + self.cells[at].run
                side.below += self.cells[at].weight
                fresh = phi(side.below, 0) + phi(side.known - side.below, 0)
                phi_cells += fresh - side.phi
                side.phi = fresh
            if k >= fewest:
                self.offer(parent.info + phi_cells - phi(below, 0) - phi(parent.weight - below, 0),
                           below, k, test)
        return 0


cdef inline int64_t share_key(double share) noexcept nogil:
    """Equal for shares that differ only by rounding."""
    return <int64_t>(share * 68719476736.0 + 0.5)
