# Applying a given split to a node: which children it has, and their class weights.


cdef struct Child:
    int32_t branch
    int32_t n_runs
    int32_t size
    bint open     # whether it may split, and so needs its entries
    double weight


@cython.final
cdef class BatchSplits:
    """The children follow their parents' order, and the runs their children's."""

    cdef vector[Choice] splits
    cdef vector[Child] children
    cdef RunList run_list
    cdef vector[double] shares  # by child, in a weighted layout: its part of a shared entry
    cdef int64_t n_open_entries
    cdef readonly double settled  # the weight that has reached a leaf

    def __cinit__(self):
        self.run_list = RunList()

    def groups(self, int64_t most_entries):
        """Ranges of children, each with open ones of at most that many entries in all."""
        cdef int64_t entries = 0
        cdef size_t first = 0, i
        ranges = []
        for i in range(self.children.size() if self.n_open_entries > most_entries else 0):
            if self.children[i].open:
                if entries and entries + self.children[i].size > most_entries:
                    ranges.append((first, i))
                    first, entries = i, 0
                entries += self.children[i].size
        if self.n_open_entries:
            ranges.append((first, self.children.size()))
        return ranges


@cython.final
cdef class ChildLister:
    """One thread's scratch for the children of a batch, which end up in its BatchSplits.

    Items are written whether or not they are kept, which spares the loops a jump.
    """

    cdef CellCounter counter
    cdef CellSorter sorter
    cdef StopCheck stop_check
    cdef vector[uint64_t] branches  # by entry, under a cut
    cdef vector[Child] children
    cdef vector[Run] runs
    cdef vector[double] shares
    cdef vector[int32_t] rest
    cdef size_t n_children, n_runs
    cdef double min_node  # a lighter child is closed

    def __init__(self, CellCounter counter not None, StopCheck stop_check not None):
        self.counter, self.sorter, self.stop_check = counter, CellSorter(), stop_check

    cdef inline int apply_split(self, Batch batch, const BatchNode* node,
                                Choice* split) except -1 nogil:
        """List the children of a node. The counter must hold its weights and one-hot counts."""
        cdef const PackedColumn* column = &batch.layout.columns[split.column]
        cdef size_t first_child = self.n_children
        cdef const Run* above = batch.runs_of(node)
        if column.storage == ONE_HOT:
            self.add_one_hot_children(above, node.n_runs, column, self.counter.counts_of(column),
                                      64 * batch.layout.n_one_hot_planes, batch.layout.scales())
        elif column.storage >= RANKED:
            if column.storage == RANKED:
                self.counter.list_side_cells(batch, node, field_of(batch, node, column), split.cut,
                                             column.n_values)
            else:
                self.counter.list_side_cells(
                    batch, node, branch_field(batch, node, split, room(self.branches, node.size)),
                    ABOVE, ABSENT)
            self.add_children(above, node.n_runs, self.counter.cells, column.shared,
                              batch.layout.weighted)
        else:
            # With millions of values, each of these steps takes a while.
            self.counter.list_cells(batch, node, field_of(batch, node, column))
            self.stop_check.after(node.size)
            self.sorter.arrange(self.counter.cells, column.mask)
            self.stop_check.after(node.size)
            self.add_children(above, node.n_runs, self.sorter.cells, column.shared,
                              batch.layout.weighted)
        split.n_children = self.n_children - first_child
        return 0

    cdef int hand_over(self, BatchSplits found) except -1 nogil:
        cdef const Child* child
        cdef size_t i
        found.children.assign(self.children.begin(), self.children.begin() + self.n_children)
        found.run_list.items.assign(self.runs.begin(), self.runs.begin() + self.n_runs)
        found.shares.swap(self.shares)
        for i in range(self.n_children):
            child = &self.children[i]
            found.n_open_entries += child.size * child.open
            found.settled += child.weight * (1 - child.open)
        self.n_children = self.n_runs = 0
        return 0

    cdef inline int add_one_hot_children(self, const Run* above, int32_t n_runs,
                                         const PackedColumn* column, const int32_t* counts,
                                         Py_ssize_t stride, const double* scales) except -1 nogil:
        """`above` has the parent's runs, and `counts` is as in score_one_hot."""
        cdef int32_t n_values = column.n_values, code, r, size, total, kept
        cdef double weight
        cdef int32_t* rest = room(self.rest, n_runs)
        cdef Child* child = room(self.children, self.n_children + n_values) + self.n_children
        cdef Run* runs = room(self.runs, self.n_runs + <size_t>n_values * n_runs) + self.n_runs
        for r in range(n_runs):
            size = above[r].size
            for code in range(n_values - 1):
                size -= counts[r * stride + code]
            rest[r] = size
        for code in range(n_values):
            total = kept = weight = 0
            for r in range(n_runs):
                size = counts[r * stride + code - 1] if code else rest[r]
                runs[kept] = Run(above[r].label, size,
                                 size * scales[above[r].label] if scales else size)
                weight += runs[kept].weight
                kept += size > 0
                total += size
            child[0] = Child(code, kept, total, (kept > 1) & (weight >= self.min_node), weight)
            child += kept > 0
            runs += kept
        self.n_children, self.n_runs = child - self.children.data(), runs - self.runs.data()
        return 0

    cdef int add_children(self, const Run* above, int32_t n_runs, const vector[CountCell]& cells,
                          int32_t shared, bint weighted) except -1 nogil:
        """`cells` is in order of value, then run; those of the `shared` value are last."""
        cdef size_t n_known = cells.size(), start = 0, stop, at, extra
        cdef double known = 0, share
        cdef int32_t r
        cdef Run run
        cdef Child child
        while n_known and cells[n_known - 1].value == shared:
            n_known -= 1
        for at in range(n_known):
            known += cells[at].weight
        while start < n_known:
            stop, share = start, 0
            while stop < n_known and cells[stop].value == cells[start].value:
                share += cells[stop].weight
                stop += 1
            share = share / known if n_known < cells.size() and share > EPSILON * known else 0
            # Merge the branch's own cells with its part of the shared ones.
            at, extra = start, n_known if share else cells.size()
            child = Child(cells[start].value, 0, 0, False, 0)
            while at < stop or extra < cells.size():
                r = min(cells[at].run if at < stop else n_runs,
                        cells[extra].run if extra < cells.size() else n_runs)
                run = Run(above[r].label, 0, 0)
                if at < stop and cells[at].run == r:
                    run.size, run.weight = cells[at].size, cells[at].weight
                    at += 1
                if extra < cells.size() and cells[extra].run == r:
                    run.size += cells[extra].size
                    run.weight += part_of(cells[extra].weight, share)
                    extra += 1
                room(self.runs, self.n_runs)[self.n_runs] = run
                self.n_runs += 1
                child.n_runs += 1
                child.size += run.size
                child.weight += run.weight
            child.open = (child.n_runs > 1) & (child.weight >= self.min_node)
            room(self.children, self.n_children)[self.n_children] = child
            self.n_children += 1
            self.stop_check.after(8)
            if weighted:
                self.shares.push_back(share)
            start = stop
        return 0


@cython.final
cdef class CellSorter:
    """A stable counting sort by value, whose cost follows the values present."""

    cdef vector[CountCell] cells
    cdef vector[int32_t] cursors  # by value; all zero between uses
    cdef vector[int32_t] values

    cdef int arrange(self, const vector[CountCell]& cells, size_t largest) except -1 nogil:
        cdef int32_t* cursors = room(self.cursors, largest + 1)
        cdef int32_t* values = room(self.values, largest + 1)
        cdef int32_t start = 0, value
        cdef size_t n_values = 0, i
        for i in range(cells.size()):
            values[n_values] = cells[i].value
            n_values += cursors[cells[i].value] == 0
            cursors[cells[i].value] += 1
        if 32 * n_values < largest:
            sort(values, values + n_values)
        else:
            n_values = 0
            for i in range(largest + 1):
                values[n_values] = i
                n_values += cursors[i] != 0
        for i in range(n_values):
            value = values[i]
            start, cursors[value] = start + cursors[value], start
        self.cells.resize(cells.size())
        for i in range(cells.size()):
            self.cells[cursors[cells[i].value]] = cells[i]
            cursors[cells[i].value] += 1
        for i in range(n_values):
            cursors[values[i]] = 0
        return 0


cdef inline Field branch_field(Batch batch, const BatchNode* node, const Choice* split,
                               uint64_t* scratch) noexcept nogil:
    """Each entry's branch. A cut's are written to `scratch`, which has room for the node."""
    cdef const PackedColumn* column = &batch.layout.columns[split.column]
    cdef const int32_t* items
    cdef Py_ssize_t i
    cdef Field field = field_of(batch, node, column)
    cdef uint32_t rank, cut = split.cut, absent = column.n_values
    if column.storage < RANKED:
        return field
    if column.storage == RANKED:
        for i in range(node.size):
            rank = field.words[i] >> field.shift & field.mask
            scratch[i] = <uint32_t>(rank >= cut) + <uint32_t>(rank == absent)
        return Field(scratch, 0, 3)
    items = batch.sorted_list(column.slot, node.start)
    for i in range(split.cut):
        scratch[items[i] >> FLAG_BITS] = BELOW
    for i in range(split.cut, node.size):
        scratch[items[i] >> FLAG_BITS] = ABSENT if items[i] & MISSING else ABOVE
    return Field(scratch, 0, 3)


@cython.final
cdef class Splitter:
    """Holds one thread's scratch, for batches of one layout."""

    cdef Scorer scorer
    cdef ChildLister lister

    def __init__(self, Scorer scorer not None):
        self.scorer, self.lister = scorer, ChildLister(scorer.counter, scorer.stop_check)

    def split(self, Batch batch not None, *, bint at_max_depth):
        """Split each node if it can be. On the last level no child stays open."""
        cdef BatchSplits found = BatchSplits()
        cdef size_t i
        self.lister.min_node = INFINITY if at_max_depth else self.scorer.rules.min_node
        with nogil:
            found.splits.resize(batch.nodes.size(), Choice(-1, 0, 0, -1, -1))
            for i in range(batch.nodes.size()):
                if self.scorer.find_split(batch, &batch.nodes[i], &found.splits[i]):
                    self.lister.apply_split(batch, &batch.nodes[i], &found.splits[i])
                else:
                    found.settled += batch.nodes[i].weight
            self.lister.hand_over(found)
        return found
