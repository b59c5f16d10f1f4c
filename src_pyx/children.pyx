# The outcome of searching a batch: each node's split, and its children's class weights.

cimport cython
from libc.float cimport DBL_MIN
from libc.stdint cimport int32_t, int64_t, uint64_t
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector


cdef struct Split:
    int32_t column      # -1 at a leaf
    int32_t n_children
    int32_t cut         # as in Score
    int32_t row_below   # the rows on the two sides of a cut; -1 if there is none
    int32_t row_above


cdef struct Child:
    int32_t branch
    int32_t n_runs
    int32_t size
    bint open     # whether it may split, and so needs its entries


@cython.final
cdef class Splits:
    """The children follow their parents' order, and the runs their children's."""

    cdef vector[Split] splits
    cdef vector[Child] children
    cdef vector[Run] runs
    cdef vector[double] shares  # by child, in a weighted layout: its part of a shared entry
    cdef readonly double settled  # the weight that has reached a leaf

    def groups(self, int64_t most_entries):
        """Ranges of children, each with open ones of at most that many entries in all."""
        cdef int64_t entries = 0
        cdef size_t first = 0, i
        ranges = []
        for i in range(self.children.size()):
            if self.children[i].open:
                if entries and entries + self.children[i].size > most_entries:
                    ranges.append((first, i))
                    first, entries = i, 0
                entries += self.children[i].size
        if entries:
            ranges.append((first, self.children.size()))
        return ranges

    cdef inline int close_child(self, int32_t branch, size_t first_run,
                                double min_node) except -1 nogil:
        """Make a child of the runs from `first_run` on."""
        cdef Child child = Child(branch, self.runs.size() - first_run, 0, False)
        cdef double weight = 0
        cdef size_t r
        for r in range(first_run, self.runs.size()):
            child.size += self.runs[r].size
            weight += self.runs[r].weight
        child.open = (child.n_runs > 1) & (weight >= min_node)
        self.settled += weight * (not child.open)
        self.children.push_back(child)
        return 0

    cdef inline int add_one_hot_children(self, const Parent* parent, const Column* column,
                                         const int32_t* counts, Py_ssize_t stride,
                                         int32_t* rest, double min_node) except -1 nogil:
        """`counts` is as in score_one_hot; `rest` is scratch for one count a run."""
        cdef int32_t code, r, size
        cdef size_t first_run
        for r in range(parent.n_runs):
            rest[r] = parent.runs[r].size
            for code in range(1, column.n_values):
                rest[r] -= counts[r * stride + code - 1]
        for code in range(column.n_values):
            first_run = self.runs.size()
            for r in range(parent.n_runs):
                size = counts[r * stride + code - 1] if code else rest[r]
                if size:
                    self.runs.push_back(Run(parent.runs[r].label, size, size))
            if self.runs.size() > first_run:
                self.close_child(code, first_run, min_node)
        return 0

    cdef int add_children(self, const Parent* parent, const vector[Cell]& cells, int32_t shared,
                          bint weighted, double min_node) except -1 nogil:
        """`cells` is in order of value, then run; those of the `shared` value are last."""
        cdef size_t n_known = cells.size(), start = 0, stop, first_run, at, extra
        cdef double known = 0, share
        cdef int32_t r
        cdef Run run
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
            first_run, at, extra = self.runs.size(), start, n_known if share else cells.size()
            while at < stop or extra < cells.size():
                r = min(cells[at].run if at < stop else parent.n_runs,
                        cells[extra].run if extra < cells.size() else parent.n_runs)
                run = Run(parent.runs[r].label, 0, 0)
                if at < stop and cells[at].run == r:
                    run.size, run.weight = cells[at].size, cells[at].weight
                    at += 1
                if extra < cells.size() and cells[extra].run == r:
                    run.size += cells[extra].size
                    run.weight += part_of(cells[extra].weight, share)
                    extra += 1
                self.runs.push_back(run)
            self.close_child(cells[start].value, first_run, min_node)
            if weighted:
                self.shares.push_back(share)
            start = stop
        return 0


cdef inline double part_of(double weight, double share) noexcept nogil:
    # Counting relies on weights being positive, so this must not underflow.
    return max(weight * share, DBL_MIN)


@cython.final
cdef class CellSorter:
    """A stable counting sort by value, whose cost follows the values present."""

    cdef vector[Cell] cells
    cdef vector[int32_t] cursors  # by value; all zero between uses
    cdef vector[int32_t] values

    cdef int arrange(self, const vector[Cell]& cells, size_t largest) except -1 nogil:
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


cdef inline Field branch_field(Batch batch, const Node* node, const Split* split,
                               uint64_t* scratch) noexcept nogil:
    """Each entry's branch. A cut's are written to `scratch`, which has room for the node."""
    cdef const Column* column = &batch.layout.columns[split.column]
    cdef const int32_t* items
    cdef int32_t i
    if column.storage != SORTED:
        return field_of(batch, node, column)
    items = batch.sorted_list(column.source, node.start)
    for i in range(split.cut):
        scratch[items[i] >> FLAG_BITS] = BELOW
    for i in range(split.cut, node.size):
        scratch[items[i] >> FLAG_BITS] = ABSENT if items[i] & MISSING else ABOVE
    return Field(scratch, 0, 3)
