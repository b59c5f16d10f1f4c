# Step 2: the best split in a histogram. docs/algorithm.md has the rules.
#
# A column's bins at the node are put in some order, and the first few go to side 0. Numbers keep
# their own order. Categories are sorted by their share of a class, or by their mean:
#
#   bin          clay  sand  loam  peat
#   bad of all   0/8   1/9   6/7   5/5      the cut after sand gains most: {clay, sand} | the rest


cdef double SHARE_STEPS = 2.0 ** 36  # Shares are compared in these, so rounding decides no order.
cdef double MEAN_STEPS = 2.0 ** 24   # The same for means, in a standard deviation of the node
cdef double NUMBER_TIE = 1e-6  # bits. A numeric target's sums are of rounded values.
# A numeric target pays these shares of the penalties, since its dispersion includes the signal.
# Groups of noise gain 0.46 bits a value, so any less would let columns of many values in.
cdef double NUMBER_CUT_SHARE = 1.0 / 3, NUMBER_GROUP_SHARE = 0.5


cdef enum:
    MOST_ORDERS = 20  # of a column of categories: by each of the node's heaviest classes


ctypedef pair[int64_t, int32_t] Keyed  # a key to sort by, and a position or a label


cdef struct ClassSum:
    double weight  # at the node
    double below   # on side 0 of the cut at hand
    double phi     # of both sides' weights


cdef inline int64_t share_key(double share) noexcept nogil:
    return <int64_t>(share * SHARE_STEPS + 0.5)


cdef inline int64_t key_of_number(double number) noexcept nogil:
    """An integer that sorts as the number does."""
    cdef int64_t bits
    number += 0.0  # -0.0 becomes 0.0.
    memcpy(&bits, &number, 8)
    return bits ^ (INT64_MAX if bits < 0 else 0)


cdef inline double number_of_key(int64_t key) noexcept nogil:
    cdef double number
    key ^= INT64_MAX if key < 0 else 0
    memcpy(&number, &key, 8)
    return number


cdef inline Split no_split(int32_t node) noexcept nogil:
    cdef Split split
    split.node, split.first_child, split.column, split.missing_bin = node, -1, -1, -1
    split.low = split.high = -1
    split.draw = INT32_MAX
    split.below = split.above = NAN
    split.rest = split.missing = split.saw_missing = split.is_coarse = split.is_last = False
    split.gain = split.first_weight = split.second_weight = 0
    split.score, split.dispersion = -INFINITY, 1
    return split


@cython.final
cdef class Splits:
    """A list of `Split`s. Python sees each as a dict."""

    cdef vector[Split] items

    def __init__(self, list records=None):
        if records:
            self.items = records

    def __len__(self):
        return self.items.size()

    def records(self):
        return self.items

    def __reduce__(self):
        return Splits, (self.records(),)

    @property
    def any_coarse(self):
        return any([self.items[k].is_coarse for k in range(self.items.size())])


@cython.final
cdef class SplitFinder:
    """One thread's scratch.

    By column: whether its bins are `ordered`, whether they are `coarse` (some hold several
    values), and its bin for `missing`, which is its last, or -1. `min_leaf` is a weight, or with
    `counts_rows` a number of rows. A penalty of one bit costs `row_weight`.

    `monotone` has 1 for a column whose side 1 must not have the lower mean, or the lower share of
    class 1; -1 for the reverse; and 0 for any other. `n_drawn` columns are searched at a time, or
    with 0 all of them.
    """

    cdef vector[int32_t] ordered, coarse, missing, monotone
    cdef double min_leaf, row_weight
    cdef bint counts_rows
    cdef size_t n_drawn
    cdef vector[pair[uint64_t, size_t]] shuffled  # a hash, and a column
    cdef StopCheck stop_check
    cdef vector[double] log_factorials
    # Of the node at hand
    cdef bint by_class, by_regret, has_small_counts
    cdef double weight, total, tolerance
    cdef Loss loss
    cdef double dispersion  # of a number: its variance, or for counts that over its mean
    cdef double info  # its weight times its entropy
    cdef vector[ClassSum] classes  # by label
    cdef vector[int32_t] labels    # that it has, ascending
    cdef vector[Keyed] heaviest    # those labels that give an order to try
    # Of the column at hand. `bins` has the sums of each, and is `cells` itself unless those are by
    # class. Then the `label` of a bin is the position of its first cell.
    cdef const Cell* cells
    cdef const Cell* bins
    cdef int32_t n_bins
    cdef double least_penalty
    cdef bint penalises_size
    cdef int32_t direction, missing_bin
    cdef vector[Cell] summed_bins, scratch
    cdef vector[Keyed] keyed
    cdef vector[int32_t] ascending, order
    # Of the best cut so far: it sends the first `n_first` of `best_order` to side 0.
    cdef double best_score, best_gain
    cdef int32_t n_first
    cdef vector[int32_t] best_order

    def __init__(self, *, list ordered, list coarse, list missing, double min_leaf,
                 bint counts_rows, double row_weight, list monotone=None, size_t n_drawn=0):
        self.monotone, self.n_drawn = monotone or [0] * len(ordered), n_drawn
        if not len(ordered) == len(coarse) == len(missing) == self.monotone.size():
            raise ValueError("the shapes do not match")
        self.ordered, self.coarse, self.missing = ordered, coarse, missing
        self.min_leaf, self.counts_rows = min_leaf * (1 - CLASS_TIE), counts_rows
        self.row_weight, self.stop_check = row_weight, StopCheck()

    def best_splits(self, Histograms histograms not None, Splits rivals=None,
                    GrownTree tree=None):
        """Each node's. A rival, from earlier columns, stays unless another split beats it."""
        cdef Splits found = Splits()
        cdef Histogram* histogram
        cdef bint draws = self.n_drawn and tree is not None
        cdef size_t k
        if rivals is not None:
            found.items = rivals.items
        with nogil:
            for k in range(histograms.items.size()):
                histogram = histograms.items[k].get()
                if k == found.items.size():
                    found.items.push_back(no_split(histogram.node))
                if not self.enter(histograms, histogram):
                    continue
                if draws:
                    self.search_drawn(histogram, histograms.first_column,
                                      tree.nodes.at(histogram.node).key, &found.items[k])
                else:
                    self.search(histogram, histograms.first_column, 0,
                                histogram.column_start.size() - 1, &found.items[k])
        return found

    cdef int search_drawn(self, Histogram* histogram, size_t offset, uint64_t key,
                          Split* split) except -1 nogil:
        """Shuffle the columns, and search `n_drawn` at a time until one has a split."""
        cdef size_t n = self.ordered.size(), first = 0, stop, j, k
        cdef Split best
        self.shuffled.resize(n)
        for j in range(n):
            self.shuffled[j] = pair[uint64_t, size_t](mix(key + j + 1), j)
        sort(self.shuffled.begin(), self.shuffled.end())
        while first < n and <int32_t>(first // self.n_drawn) <= split.draw:
            stop = min(first + self.n_drawn, n)
            for k in range(first, stop):  # Ties go to the first column, as always.
                self.shuffled[k].first = 0
            sort(self.shuffled.begin() + first, self.shuffled.begin() + stop)
            best = no_split(split.node)
            if split.draw == <int32_t>(first // self.n_drawn):
                best = split[0]
            for k in range(first, stop):
                j = self.shuffled[k].second - offset
                if j < histogram.column_start.size() - 1:
                    self.search(histogram, offset, j, j + 1, &best)
            if best.column >= 0:
                split[0] = best
                split.draw = first // self.n_drawn
            first = stop
        return 0

    def best_by_column(self, Histograms histograms not None):
        """For each node in turn, each column's best split."""
        cdef Splits found = Splits()
        cdef Histogram* histogram
        cdef bint may_split
        cdef size_t k, j
        with nogil:
            for k in range(histograms.items.size()):
                histogram = histograms.items[k].get()
                may_split = self.enter(histograms, histogram)
                for j in range(histogram.column_start.size() - 1):
                    found.items.push_back(no_split(histogram.node))
                    if may_split:
                        self.search(histogram, histograms.first_column, j, j + 1,
                                    &found.items.back())
        return found

    def refine(self, Splits splits not None, Histograms values not None):
        """Move each coarse cut to the best value in its two bins, from `value_histograms`.

        The other bins become one on each side, and the same scan runs on that small column.
        """
        cdef Histogram column
        cdef Histogram* own
        cdef Split* split
        cdef size_t k, n_below
        cdef int32_t has_below, has_above
        if splits.items.size() != values.items.size():
            raise ValueError("the shapes do not match")
        with nogil:
            for k in range(splits.items.size()):
                split, own, n_below = &splits.items[k], values.items[k].get(), 0
                if not split.is_coarse or own.column_start.size() != 3:
                    continue
                column.cells.swap(split.outside)
                split.outside.clear()
                while n_below < column.cells.size() and column.cells[n_below].bin < 0:
                    n_below += 1
                has_below, has_above = n_below > 0, n_below < column.cells.size()
                column.cells.insert(column.cells.begin() + n_below, own.cells.begin(),
                                    own.cells.end())
                column.column_start.assign(1, 0)
                column.column_start.push_back(column.cells.size())
                split.is_coarse, self.best_score, self.n_first = False, -INFINITY, 0
                column.moments = Moments(1, 1, split.dispersion)  # which gives that dispersion
                if self.enter(values, &column):
                    self.list_bins(&column, 0)
                    self.direction, self.missing_bin = self.monotone.at(split.column), -1
                    self.least_penalty, self.penalises_size = 0, False
                    self.scan(self.ascending.data(), 1 + has_below, self.n_bins - 1 - has_above)
                if self.n_first:
                    self.move_cut(split, own)

    cdef void move_cut(self, Split* split, Histogram* values) noexcept nogil:
        cdef int64_t below = self.bins[self.n_first - 1].bin, above = self.bins[self.n_first].bin
        split.below, split.above = number_of_key(below), number_of_key(above)
        if n_cells_of(values, 1) == 0 or above < cells_of(values, 1).bin:
            split.high = split.low
        elif below >= cells_of(values, 1).bin:
            split.low = split.high
        self.weigh_sides(split)

    cdef int enter(self, Histograms histograms, Histogram* histogram) except -1 nogil:
        """Take a node's sums from its shortest column; return whether its target varies."""
        cdef size_t n_columns = histogram.column_start.size() - 1, shortest = 0, j
        cdef const Cell* cell
        cdef int32_t label
        if n_columns == 0 or histograms.first_column + n_columns > self.ordered.size():
            raise ValueError("the shapes do not match")
        for j in range(n_columns):
            if n_cells_of(histogram, j) < n_cells_of(histogram, shortest):
                shortest = j
        self.by_class, self.by_regret, self.weight, self.total = histograms.by_class, False, 0, 0
        for label in self.labels:
            self.classes[label].weight = 0
        self.labels.clear()
        room(self.classes, histograms.n_classes)
        for j in range(<size_t>n_cells_of(histogram, shortest)):
            cell = cells_of(histogram, shortest) + j
            self.weight += cell.weight
            self.total += cell.total
            if self.by_class:
                if <size_t>cell.label >= self.classes.size():
                    raise ValueError("a class is out of range")
                if self.classes[cell.label].weight == 0:
                    self.labels.push_back(cell.label)
                self.classes[cell.label].weight += cell.weight
        self.tolerance, self.info = TIE * self.weight, phi(self.weight, 0)
        self.has_small_counts = histograms.are_counts and self.weight < PHI_TABLE_SIZE
        self.loss, self.dispersion = histograms.loss, 1
        if self.loss != ENTROPY:
            self.tolerance += NUMBER_TIE * self.row_weight
            if not histogram.moments.squares > 0:
                return False
            self.dispersion = histogram.moments.squares / histogram.moments.weight
            if self.loss == POISSON:
                self.dispersion /= histogram.moments.mean
            return self.squares_per_bit() > 0
        if not self.by_class:
            self.info -= phi(self.total, 0) + phi(self.weight - self.total, 0)
            return 0 < self.total < self.weight
        sort(self.labels.begin(), self.labels.end())
        self.heaviest.clear()
        for label in self.labels:
            self.info -= phi(self.classes[label].weight, 0)
            self.heaviest.push_back(
                Keyed(-share_key(self.classes[label].weight / self.weight), label))
        if self.labels.size() > 2:
            sort(self.heaviest.begin(), self.heaviest.end())
        # With two classes, the order by the first holds the best group.
        self.heaviest.resize(min(self.labels.size(), <size_t>MOST_ORDERS)
                             if self.labels.size() != 2 else 1)
        return self.labels.size() > 1

    cdef inline int list_bins(self, Histogram* histogram, size_t column) except -1 nogil:
        cdef Py_ssize_t n_cells = n_cells_of(histogram, column), k
        cdef Cell* last
        self.cells = self.bins = cells_of(histogram, column)
        self.n_bins = n_cells
        if self.by_class and n_cells:
            self.bins = last = room(self.summed_bins, n_cells + 1)
            last[0] = Cell(self.cells.bin, 0, 0, 0, 0)
            for k in range(n_cells):
                if self.cells[k].bin != last.bin:
                    last += 1
                    last[0] = Cell(self.cells[k].bin, k, 0, 0, 0)
                last.rows += self.cells[k].rows
                last.weight += self.cells[k].weight
            last[1].label, self.n_bins = n_cells, last + 1 - self.bins
        while self.ascending.size() < <size_t>self.n_bins:
            self.ascending.push_back(self.ascending.size())
        return 0

    cdef int search(self, Histogram* histogram, size_t offset, size_t first, size_t stop,
                    Split* split) except -1 nogil:
        """Replace `split` with the best of those columns, if that beats it."""
        cdef Py_ssize_t winner = -1
        cdef double before
        cdef size_t j
        self.best_score = split.score
        for j in range(first, stop):
            if n_cells_of(histogram, j) < 2:
                continue
            before = self.best_score
            self.list_bins(histogram, j)
            self.direction, self.missing_bin = self.monotone[offset + j], self.missing[offset + j]
            if self.n_bins >= 2 and self.ordered[offset + j] or (
                    self.n_bins == 2 and not self.by_regret):
                self.try_cuts()
            elif self.n_bins >= 2:
                self.try_groups()
            if self.best_score > before:
                winner = j
        if winner >= 0:
            self.list_bins(histogram, winner)
            self.describe(offset + winner, split)
        return self.stop_check.after(4 * histogram.cells.size())

    cdef inline int try_cuts(self) except -1 nogil:
        """With missing after the last value, and then before the first."""
        cdef int32_t n = self.n_bins, k
        self.least_penalty = phi_of_count(n - 1) / (n - 1) * self.row_weight  # log2(n - 1) bits
        if self.loss != ENTROPY:
            self.least_penalty *= NUMBER_CUT_SHARE
        self.penalises_size = False
        self.scan(self.ascending.data(), 1, n - 1)
        if n > 2 and self.bins[n - 1].bin == self.missing_bin:
            room(self.order, n)[0] = n - 1
            for k in range(1, n):
                self.order[k] = k - 1
            self.scan(self.order.data(), 2, n - 1)
        return 0

    cdef int try_groups(self) except -1 nogil:
        cdef int32_t n = self.n_bins, k
        cdef size_t at
        while self.log_factorials.size() <= <size_t>n:
            at = self.log_factorials.size()
            self.log_factorials.push_back(self.log_factorials.back() + log2(at) if at else 0)
        self.least_penalty, self.penalises_size = self.group_penalty(1), True
        if not self.by_regret and self.most_gain_of_groups() < self.least_gain():
            return 0
        self.keyed.resize(n)
        for at in range(self.heaviest.size() if self.by_class else 1):
            for k in range(n):
                self.keyed[k] = Keyed(self.share_in(k, at), k)
            self.scan_by_keys()
        if self.by_class and self.labels.size() > 2:  # This keeps each class's values together.
            for k in range(n):
                self.keyed[k] = Keyed(self.majority_in(k), k)
            self.scan_by_keys()
        if not self.by_regret and 2 * log2(n) < n - 1:  # Then one value alone is cheaper.
            self.try_alone()
        return 0

    cdef int try_alone(self) except -1 nogil:
        """The value whose classes stand out most. In any order, rare ones can hide it by chance."""
        cdef int32_t* order = room(self.order, self.n_bins)
        cdef int32_t k, at, best = 0
        cdef int64_t key, most = -1
        cdef double share, mean = self.total / self.weight, spread
        for k in range(self.n_bins):
            share = self.bins[k].weight / self.weight
            if self.by_class:
                spread = -share
                for at in range(self.bins[k].label, self.bins[k + 1].label):
                    spread += (self.cells[at].weight / self.bins[k].weight * self.cells[at].weight
                               / self.classes[self.cells[at].label].weight)
            else:
                spread = (share * (self.bins[k].total / self.bins[k].weight - mean) ** 2
                          * M_LN2 / self.squares_per_bit())
            key = share_key(spread / max(1 - share, CLASS_TIE))  # chi-squared, over the weight
            if key > most:
                best, most = k, key
        for k in range(self.n_bins):
            order[k] = best if k == 0 else k - (k <= best)
        return self.scan(order, 1, 1)

    cdef inline double group_penalty(self, int32_t size) noexcept nogil:
        """A bit for each value but one, or the bits to name the size and the members if fewer."""
        cdef const double* logs = self.log_factorials.data()
        cdef int32_t n = self.n_bins
        return self.row_weight * (1 if self.loss == ENTROPY else NUMBER_GROUP_SHARE) * min(
            <double>(n - 1), (logs[n] - logs[n - 1]) + (logs[n] - logs[size] - logs[n - size]))

    cdef inline double least_gain(self) noexcept nogil:
        """That a cut of this column needs, to beat the best so far."""
        return self.best_score + self.least_penalty

    cdef inline double most_gain_of_groups(self) noexcept nogil:
        """No two groups gain more than a branch for each value would. This may spare the sort."""
        cdef double mean = self.total / self.weight, bound = 0
        cdef int32_t k
        if self.by_class:
            for k in range(self.n_bins):
                bound -= phi(self.bins[k].weight, 0)
            for k in range(self.bins[self.n_bins].label):
                bound += phi(self.cells[k].weight, 0)
            return self.info + bound
        for k in range(self.n_bins):
            bound += (self.bins[k].total - mean * self.bins[k].weight) ** 2 / self.bins[k].weight
        return bound / self.squares_per_bit()

    cdef inline double squares_per_bit(self) noexcept nogil:
        """A gain in nats is at most chi-squared: the fall in squared error, over the variance.

        Under squared error it is exactly half of that.
        """
        cdef double mean = self.total / self.weight
        if self.loss == SQUARED_ERROR:
            return 2 * M_LN2 * self.dispersion
        return M_LN2 * mean * (self.dispersion if self.loss == POISSON else 1 - mean)

    cdef inline int64_t share_in(self, int32_t bin, size_t order) noexcept nogil:
        cdef double weight = self.bins[bin].weight, own = 0
        cdef int32_t at
        if self.by_regret:
            return <int64_t>floor(self.bins[bin].total / weight * SHARE_STEPS + 0.5)
        if self.loss != ENTROPY:
            own = self.bins[bin].total / weight - self.total / self.weight
            own *= MEAN_STEPS / sqrt(self.squares_per_bit())
            return <int64_t>floor(max(min(own, 1e18), -1e18) + 0.5)
        if not self.by_class:
            return share_key((weight - self.bins[bin].total) / weight)
        for at in range(self.bins[bin].label, self.bins[bin + 1].label):
            if self.cells[at].label == self.heaviest[order].second:
                own = self.cells[at].weight
        return share_key(own / weight)

    cdef inline int32_t majority_in(self, int32_t bin) noexcept nogil:
        cdef int64_t most = -1, key
        cdef int32_t at, label = 0
        for at in range(self.bins[bin].label, self.bins[bin + 1].label):
            key = share_key(self.cells[at].weight / self.bins[bin].weight)
            if key > most:
                most, label = key, self.cells[at].label
        return label

    cdef int scan_by_keys(self) except -1 nogil:
        cdef int32_t* order = room(self.order, self.n_bins)
        cdef int32_t k
        sort(self.keyed.begin(), self.keyed.end())
        for k in range(self.n_bins):
            order[k] = self.keyed[k].second
        self.stop_check.after(64 * <int64_t>self.n_bins)
        return self.scan(order, 1, self.n_bins - 1)

    cdef inline int scan(self, const int32_t* order, int32_t fewest, int32_t most) except -1 nogil:
        """Try the cuts that give side 0 from `fewest` to `most` bins. A later must do better."""
        cdef double before = self.best_score
        fewest = max(fewest, self.n_for_a_leaf(order, 1))
        most = min(most, self.n_bins - self.n_for_a_leaf(order + self.n_bins - 1, -1))
        if self.by_class:
            self.scan_classes(order, fewest, most)
        elif self.by_regret:
            self.scan_regrets(order, fewest, most)
        else:
            self.scan_totals(order, fewest, most)
        if self.best_score > before:
            self.best_order.assign(order, order + self.n_bins)
        return 0

    cdef inline int32_t n_for_a_leaf(self, const int32_t* order, int step) noexcept nogil:
        """The bins from one end that make `min_leaf`. A light side would vanish in a difference."""
        cdef double size = 0
        cdef int32_t k
        for k in range(self.n_bins):
            size += (self.bins[order[k * step]].rows if self.counts_rows
                     else self.bins[order[k * step]].weight)
            if size >= self.min_leaf:
                return k + 1
        return self.n_bins

    cdef inline void offer(self, double gain, int32_t n_first) noexcept nogil:
        cdef double score = gain - (
            self.group_penalty(n_first) if self.penalises_size else self.least_penalty)
        if score > self.best_score + self.tolerance:
            self.best_score, self.best_gain, self.n_first = score, gain, n_first

    cdef inline bint is_forbidden(self, double excess, double gain,
                                  int32_t next_bin) noexcept nogil:
        """`excess` is side 0's sum beyond its share. Missing cells alone are outside the order."""
        return (self.direction * excess > 0 and gain > self.tolerance
                and self.bins[next_bin].bin != self.missing_bin)

    cdef inline void scan_totals(self, const int32_t* order, int32_t fewest,
                                 int32_t most) noexcept nogil:
        """Most cuts fail the bound of `squares_per_bit`, which takes no logarithm."""
        cdef const Cell* bins = self.bins
        cdef double whole = self.weight, mean = self.total / whole, weight = 0, total = 0
        cdef double scale = self.squares_per_bit() / whole, bar = scale * self.least_gain(), excess
        cdef double gain
        cdef int32_t k
        for k in range(most):
            weight += bins[order[k]].weight
            total += bins[order[k]].total
            excess = total - mean * weight
            if not excess * excess < bar * weight * (whole - weight) and k + 1 >= fewest:
                gain = self.gain_of(weight, total)
                if not self.is_forbidden(excess, gain, order[k + 1]):
                    self.offer(gain, k + 1)
                bar = scale * self.least_gain()

    cdef inline double gain_of(self, double weight, double total) noexcept nogil:
        """From the sums of side 0."""
        cdef double other = self.weight - weight, mean = self.total / self.weight
        if self.loss == ENTROPY:
            return self.info - self.info_of(weight, total) - self.info_of(other, self.total - total)
        if other <= 0:  # It is too light to show in a difference.
            return 0
        return (weight * deviance(self.loss, total / weight, mean)
                + other * deviance(self.loss, (self.total - total) / other, mean)
                ) / (2 * M_LN2 * self.dispersion)

    cdef inline void scan_regrets(self, const int32_t* order, int32_t fewest,
                                  int32_t most) noexcept nogil:
        cdef double regret = 0
        cdef int32_t k
        for k in range(most):
            regret += self.bins[order[k]].total
            if -BITS_PER_ERROR * regret > self.least_gain() and k + 1 >= fewest:
                self.offer(-BITS_PER_ERROR * regret, k + 1)

    cdef inline double info_of(self, double weight, double total) noexcept nogil:
        if self.has_small_counts:
            return PHI[<int>weight] - PHI[<int>total] - PHI[<int>weight - <int>total]
        return phi(weight, 0) - phi(total, 0) - phi(weight - total, 0)

    cdef void scan_classes(self, const int32_t* order, int32_t fewest, int32_t most) noexcept nogil:
        """A bin costs only the classes that it has."""
        cdef double phi_cells = phi(self.weight, 0) - self.info, below = 0, fresh, gain
        cdef const Cell* bin
        cdef ClassSum* own
        cdef int32_t k, at
        for k in self.labels:
            self.classes[k].below, self.classes[k].phi = 0, phi(self.classes[k].weight, 0)
        for k in range(most):
            bin = self.bins + order[k]
            below += bin.weight
            for at in range(bin.label, bin[1].label):
                own = &self.classes[self.cells[at].label]
                own.below += self.cells[at].weight
                fresh = phi(own.below, 0) + phi(own.weight - own.below, 0)
                phi_cells += fresh - own.phi
                own.phi = fresh
            if k + 1 < fewest:
                continue
            gain = self.info + phi_cells - phi(below, 0) - phi(self.weight - below, 0)
            own = &self.classes[self.labels.back()]
            if not (self.direction and self.is_forbidden(
                    own.below - below * (own.weight / self.weight), gain, order[k + 1])):
                self.offer(gain, k + 1)

    cdef void weigh_sides(self, Split* split) noexcept nogil:
        """Cells that the node never saw take the heavier side."""
        cdef double[2] weights = [0, 0]
        cdef int32_t k
        for k in range(self.n_bins):
            weights[k >= self.n_first] += self.bins[self.best_order[k]].weight
        split.gain, split.first_weight, split.second_weight = self.best_gain, weights[0], weights[1]
        split.rest = weights[1] > weights[0] * (1 + CLASS_TIE)
        if not split.saw_missing:
            split.missing = split.rest

    cdef int describe(self, int32_t column, Split* split) except -1 nogil:
        """Write the best cut down. Its column must be at hand."""
        cdef const int32_t* order = self.best_order.data()
        cdef int32_t n = self.n_bins, n_first = self.n_first, k
        split[0] = no_split(split.node)
        split.column, split.score, split.missing_bin = column, self.best_score, self.missing[column]
        split.saw_missing = self.bins[n - 1].bin == split.missing_bin
        split.dispersion = self.dispersion
        for k in range(n_first, n if split.saw_missing else 0):
            split.missing |= order[k] == n - 1
        self.weigh_sides(split)
        cdef bint is_of_missing = split.saw_missing and n_first == (n - 1 if split.missing else 1)
        if is_of_missing:  # Then every value takes the other side.
            split.rest = not split.missing
        if not self.ordered[column]:
            for k in range(0 if split.rest else n_first, n_first if split.rest else n):
                if self.bins[order[k]].bin != split.missing_bin:
                    split.group.push_back(self.bins[order[k]].bin)
            sort(split.group.begin(), split.group.end())
            return 0
        split.low, split.high = self.bins[order[n_first - 1]].bin, self.bins[order[n_first]].bin
        split.is_coarse = self.coarse[column] and not is_of_missing
        if split.is_coarse:
            self.sum_outside(split, order, n_first - 1, INT64_MIN)
            self.sum_outside(split, order + n_first + 1, n - n_first - 1, INT64_MAX)
        return 0

    cdef int sum_outside(self, Split* split, const int32_t* order, int32_t n,
                         int64_t as_bin) except -1 nogil:
        cdef int32_t k, at
        cdef Cell cell
        self.scratch.clear()
        for k in range(n):
            for at in range(self.bins[order[k]].label if self.by_class else order[k],
                            self.bins[order[k] + 1].label if self.by_class else order[k] + 1):
                cell = self.cells[at]
                cell.bin = as_bin
                append_cell(self.scratch, 0, cell)
        return append_sorted(split.outside, self.scratch)
