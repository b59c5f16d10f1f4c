# Finding each node's best split: count, score every column, and choose. Nothing is moved.


cdef struct Choice:
    # A node's split
    int32_t column      # -1 at a leaf
    int32_t n_children  # known once the split is applied
    int32_t cut         # as in Score
    int32_t row_below   # the rows on the two sides of a cut; -1 if there is none
    int32_t row_above


@cython.final
cdef class Scorer:
    """Holds one thread's scratch, for batches of one layout."""

    cdef Layout layout
    cdef SplitRules rules
    cdef StopCheck stop_check
    cdef CellCounter counter
    cdef DenseScorer dense
    cdef CutChooser cuts
    cdef ListScanner lists
    cdef RankScanner ranked
    cdef const double* pair_infos  # NULL unless gain alone decides among one-hot columns
    cdef vector[double] scaled_pair_infos
    cdef vector[Score] scores
    cdef vector[double] margins
    cdef vector[int32_t] present

    def __init__(self, Layout layout not None, SplitRules rules not None,
                 StopCheck stop_check not None):
        self.layout, self.rules, self.stop_check = layout, rules, stop_check
        self.counter, self.dense = CellCounter(layout), DenseScorer(layout, rules)
        self.cuts, self.lists, self.ranked = CutChooser(rules), ListScanner(), RankScanner(layout)
        if layout.n_one_hot_planes and not rules.by_ratio and rules.min_gain == 0:
            self.choose_pair_infos()
        self.scores.resize(layout.columns.size())
        room(self.margins, layout.largest_code + 1)
        room(self.present, layout.largest_code + 1)

    cdef int choose_pair_infos(self) except -1:
        """Such a table checks no limit, and can't tell a very light class from rounding."""
        cdef const double* scales = self.layout.scales()
        if not scales:
            if self.rules.min_rows == 1:
                self.pair_infos = PAIR_INFO
        elif (self.layout.class_scales.size() == 2 and max(scales[0], scales[1]) <= 1e3
              and min(scales[0], scales[1]) >= max(self.rules.min_branch, 1e-3)):
            fill_scaled_pair_info(scales, self.scaled_pair_infos)
            self.pair_infos = self.scaled_pair_infos.data()
        return 0

    cdef inline bint is_small_pair(self, const Parent* parent) noexcept nogil:
        return (self.pair_infos != NULL and parent.n_runs == 2
                and parent.runs[0].size | parent.runs[1].size < PAIR_SIDE)

    cdef inline int find_split(self, Batch batch, const BatchNode* node,
                               Choice* split) except -1 nogil:
        """Set `split`, which is a leaf's so far, to the best split; return whether there is one."""
        cdef Parent parent = parent_of(self.rules, batch, node)
        cdef Score* scores = self.scores.data()
        if not self.may_split(&parent):
            return False
        self.count(batch, node)
        if self.layout.only_one_hot and self.is_small_pair(&parent):
            split.column = choose_for_small_pair(self.layout, &parent, self.pair_infos,
                                                 self.counter.bit_counts.data(), scores)
        if split.column < 0:
            split.column = choose(
                self.rules, scores,
                self.score_columns(batch, node, &parent, not self.rules.by_ratio))
        if split.column >= 0 and self.layout.columns[split.column].storage >= RANKED:
            locate_cut(batch, node, scores + split.column, split)
        return split.column >= 0

    cdef inline int count(self, Batch batch, const BatchNode* node) except -1 nogil:
        if not self.layout.only_one_hot:
            self.counter.find_weights(batch, node)
            self.counter.find_varying(batch, node)
        if self.one_hot_varies():
            self.counter.count_one_hot(batch, node)
        return self.stop_check.after(
            <Py_ssize_t>node.size * self.layout.n_planes + self.scores.size())

    cdef inline bint one_hot_varies(self) noexcept nogil:
        cdef int32_t plane
        for plane in range(self.layout.n_one_hot_planes):
            if self.counter.varying[plane] & self.layout.one_hot_bits[plane]:
                return True
        return self.layout.only_one_hot

    cdef inline bint may_split(self, const Parent* parent) noexcept nogil:
        cdef double heaviest = 0
        cdef int32_t r
        if parent.n_runs < 2 or parent.weight < self.rules.min_node:
            return False
        if not self.rules.tolerance:
            return True
        for r in range(parent.n_runs):
            heaviest = max(heaviest, parent.runs[r].weight)
        return parent.weight - heaviest >= self.rules.tolerance

    cdef int32_t score_columns(self, Batch batch, const BatchNode* node, const Parent* parent,
                               bint best_gain_only) except -1 nogil:
        """After `count`, fill `scores` and return how many there are.

        With `best_gain_only`, work is skipped that can't change which gain wins.
        """
        cdef const PackedColumn* columns = self.layout.columns.data()
        cdef Score* scores = self.scores.data()
        cdef Py_ssize_t stride = 64 * self.layout.n_one_hot_planes
        cdef bint is_mixed = not self.layout.only_one_hot, is_weighted = self.dense.narrow.size()
        cdef const double* weights = self.counter.weights
        cdef bint small_pair = best_gain_only and is_mixed and self.is_small_pair(parent)
        cdef bint pair = node.n_runs == 2 and node.size < PHI_TABLE_SIZE
        cdef double best = -INFINITY, to_beat
        # The margin is for rounding: far below TIE, so that no later column could win.
        cdef double entropy = parent.info * parent.per_weight
        cdef double perfect = entropy - 1e-13 if best_gain_only else INFINITY
        cdef const PackedColumn* column
        cdef int32_t n_columns = self.layout.columns.size(), j
        self.lists.start_node()
        if is_weighted and not small_pair and (self.layout.weighted or self.one_hot_varies()):
            self.dense.add_up(batch, node, weights, self.counter.bit_counts.data())
        for j in range(n_columns):
            column, to_beat = columns + j, best if best_gain_only else -INFINITY
            if column.storage == SORTED:
                self.lists.score(self.cuts, parent, batch.sorted_list(column.slot, node.start),
                                 node.size, weights, to_beat, scores + j)
            elif is_mixed and not self.counter.varies(column):
                scores[j] = no_split()
                continue
            elif column.storage == RANKED:
                self.ranked.score(self.cuts, parent, column, field_of(batch, node, column),
                                  node.size, weights, to_beat, scores + j)
            elif column.storage == HISTOGRAM:
                scores[j] = score_histogram(
                    self.rules, parent, column, field_of(batch, node, column), weights,
                    self.counter, self.margins.data(), self.present.data())
            elif small_pair:
                scores[j] = score_small_pair(parent, column, self.pair_infos,
                                             self.counter.counts_of(column), stride)
            elif is_weighted:
                scores[j] = self.dense.score(parent, column)
            elif pair:
                scores[j] = score_one_hot_pair(self.rules, parent, column,
                                               self.counter.counts_of(column), stride)
            else:
                scores[j] = score_one_hot(self.rules, parent, column,
                                          self.counter.counts_of(column), stride)
            if column.storage >= HISTOGRAM:
                self.stop_check.after(node.size)
            best = max(best, scores[j].gain)
            if best >= perfect:
                return j + 1
        return n_columns

    def score(self, Batch batch not None):
        """Every column's score at every node, in an array of [node, column, field].

        The fields are the gain (-inf for no candidate), the split information, and the
        rows below and above a cut (or -1).
        """
        table_array = np.empty((batch.nodes.size(), self.scores.size(), 4))
        cdef double[:, :, ::1] table = table_array
        cdef const BatchNode* node
        cdef Parent parent
        cdef Choice split
        cdef size_t i, j
        with nogil:
            for i in range(batch.nodes.size()):
                node = &batch.nodes[i]
                parent = parent_of(self.rules, batch, node)
                self.count(batch, node)
                self.score_columns(batch, node, &parent, False)
                for j in range(self.scores.size()):
                    split = Choice(j, 0, 0, -1, -1)
                    if self.scores[j].cut:
                        locate_cut(batch, node, &self.scores[j], &split)
                    table[i, j, 0], table[i, j, 1] = self.scores[j].gain, self.scores[j].split_info
                    table[i, j, 2], table[i, j, 3] = split.row_below, split.row_above
        return table_array


cdef inline void locate_cut(Batch batch, const BatchNode* node, const Score* score,
                            Choice* split) noexcept nogil:
    cdef const PackedColumn* column = &batch.layout.columns[split.column]
    cdef const int32_t* items
    split.cut = score.cut
    if column.storage == RANKED:
        items = batch.layout.first_rows[column.source].data()
        split.row_below = items[score.last_below]
        if score.cut < column.n_values:
            split.row_above = items[score.cut]
        return
    items = batch.sorted_list(column.slot, node.start)
    split.row_below = batch.row_of(node.start + (items[score.cut - 1] >> FLAG_BITS))
    if not items[score.cut] & MISSING:
        split.row_above = batch.row_of(node.start + (items[score.cut] >> FLAG_BITS))
