# Sending rows down a fitted tree: a sweep through its busy top, and then steps.


ctypedef pair[int32_t, double] Visit  # a node, and the part of a row that reaches it


@cython.final
cdef class Router:
    """A checked tree, ready to route. Routing changes nothing, so threads can share it."""

    cdef const int32_t[::1] feature, child_start, label
    cdef const double[::1] weight
    cdef vector[uint8_t] short_label  # which fits the cache; up to 127, plus 128 at a split
    cdef Py_ssize_t n_labels
    cdef bint shares_missing
    cdef Jumps jumps
    cdef Sweep sweep
    cdef PackedJumps packed  # made when a matrix first needs it

    def __init__(self, tree, leaves, *, thresholds, list n_categories, bint shares_missing):
        cdef Py_ssize_t node
        self.feature, self.child_start = tree.feature, tree.child_start
        self.weight, self.label, self.shares_missing = leaves.weight, leaves.label, shares_missing
        for node in range(self.feature.shape[0]):
            self.n_labels = max(self.n_labels, self.label[node] + 1)
            self.short_label.push_back(min(self.label[node], 127) + 128 * (self.feature[node] >= 0))
        self.jumps = Jumps(tree, thresholds, n_categories)
        self.sweep = Sweep(self.jumps, self.weight)

    def read_arrays(self, list arrays, Py_ssize_t n_rows):
        """From an array for each tested column, in order."""
        cdef RoutedColumns columns = RoutedColumns()
        cdef size_t i
        if <size_t>len(arrays) != self.jumps.tested.size():
            raise ValueError("the columns were encoded for another tree")
        columns.n_rows = n_rows
        columns.buffers.reserve(len(arrays))
        for i in range(self.jumps.tested.size()):
            columns.add_array(arrays[i], self.jumps.n_categories[self.jumps.tested[i]] < 0)
        return self.adopt(columns)

    def read_rows(self, EncodedRows rows not None):
        cdef RoutedColumns columns = RoutedColumns()
        cdef int32_t column
        if rows.n_categories != self.jumps.n_categories:
            raise ValueError("the rows were encoded for another tree")
        columns.owner, columns.n_rows = rows, rows.n_rows
        for column in self.jumps.tested:
            columns.add_encoded(rows, column)
        return self.adopt(columns)

    cdef RoutedColumns adopt(self, RoutedColumns columns):
        columns.router, columns.can_sweep = self, self.sweep.can_read(columns)
        columns.stepping = stepping_for(self.jumps, columns)
        if columns.stepping == PACKED:
            if self.packed is None:
                self.packed = PackedJumps(self.jumps)
            if self.packed.slots.empty():
                columns.stepping = BYTES
        return columns

    cdef int check(self, RoutedColumns columns) except -1:
        if columns.router is not self:
            raise ValueError("the columns were read for another tree")
        return 0

    def route(self, RoutedColumns columns not None, Py_ssize_t start, int64_t[::1] stops,
              StopCheck stop_check not None):
        """Set stops[i] to the last node on the path of row start + i."""
        cdef Py_ssize_t done = 0, n
        self.check(columns)
        if not 0 <= start <= columns.n_rows - stops.shape[0]:
            raise ValueError("the rows are out of range")
        with nogil:
            while done < stops.shape[0]:
                n = min(<Py_ssize_t>BLOCK, stops.shape[0] - done)
                stop_check.after(self.route_block(columns, start + done, n, &stops[done]))
                done += n

    cdef int64_t route_block(self, RoutedColumns columns, Py_ssize_t start, Py_ssize_t n,
                             int64_t* stops) noexcept nogil:
        # All rows take one step before any takes the next, so their cache misses overlap.
        cdef int32_t[BLOCK] moving, at
        cdef uint8_t[BLOCK] places
        cdef const int32_t* slot_of_place = self.sweep.slot_of_place.data()
        cdef Py_ssize_t n_moving = n, i
        cdef const Cells* cells = columns.cells.data()
        cdef int32_t signs = (self.packed.root if columns.stepping == PACKED
                              else self.jumps.slot_of_node[0])
        cdef int64_t n_steps = n
        for i in range(n):
            moving[i], at[i] = i, signs
        if columns.can_sweep:
            self.sweep.apply(cells, start, n, places)
            for i in range(n):
                at[i] = slot_of_place[places[i]]
            signs = -1
        while True:
            if signs < 0:
                n_moving = drop_stopped(moving, at, n_moving, stops)
            if not n_moving:
                return n_steps
            if columns.stepping == PACKED:
                signs = step_packed(self.packed.slots.data(), cells, start, moving, at, n_moving)
            else:
                signs = self.step_rows(columns, start, moving, at, n_moving)
            n_steps += n_moving

    cdef inline int32_t step_rows(self, RoutedColumns columns, Py_ssize_t start,
                                  const int32_t* moving, int32_t* at, Py_ssize_t n) noexcept nogil:
        cdef const int32_t* words = self.jumps.words.data()
        cdef const Cells* cells = columns.cells.data()
        cdef const Lanes* lanes = columns.lanes.data()
        if columns.stepping == BYTES or columns.stepping == PACKED:
            return step_on_bytes(words, cells, start, moving, at, n)
        if columns.stepping == NO_INTEGERS:
            return step(words, cells, lanes, start, moving, at, n, True, False)
        if columns.stepping == NO_DOUBLES:
            return step(words, cells, lanes, start, moving, at, n, False, True)
        return step(words, cells, lanes, start, moving, at, n, True, True)

    def look_up(self, const int64_t[::1] stops, const int64_t[::1] of_label, int64_t[::1] out):
        """Set out[i] to the item for the class of node stops[i]; return whether any is no leaf."""
        cdef const uint8_t* short_label = self.short_label.data()
        cdef size_t n_nodes = self.short_label.size()
        cdef bint any_split = False
        cdef Py_ssize_t i
        cdef int64_t node
        cdef int32_t label
        if out.shape[0] != stops.shape[0] or of_label.shape[0] < self.n_labels:
            raise ValueError("the shapes do not match")
        with nogil:
            for i in range(stops.shape[0]):
                node = stops[i]
                if <size_t>node >= n_nodes:
                    raise ValueError("a node is out of range")
                label = short_label[node]
                any_split |= label >> 7
                label &= 127
                if label == 127:
                    label = self.label[node]
                out[i] = of_label[label]
        return any_split

    def at_splits(self, const int64_t[::1] stops):
        """The positions of the stops that are no leaves."""
        array = np.empty(stops.shape[0], np.int64)
        cdef int64_t[::1] found = array
        cdef const int32_t* feature = &self.feature[0]
        cdef size_t n_nodes = self.feature.shape[0]
        cdef Py_ssize_t n = 0, i
        with nogil:
            for i in range(stops.shape[0]):
                found[n] = i
                n += <size_t>stops[i] < n_nodes and feature[stops[i]] >= 0
        return array[:n]

    cdef int spread(self, RoutedColumns columns, Py_ssize_t row, vector[Visit]& ends,
                    vector[Visit]& pending, StopCheck stop_check) except -1 nogil:
        """Set `ends` to the nodes where the parts of a row stop."""
        cdef int32_t node, slot, n_categories, branch, child, first, stop
        cdef const int32_t* jump
        cdef double part, total
        ends.clear()
        pending.push_back(Visit(0, 1.0))
        while not pending.empty():
            slot, part = self.jumps.slot_of_node[pending.back().first], pending.back().second
            pending.pop_back()
            while slot >= 0:
                stop_check.after(4)
                jump = &self.jumps.words[slot]
                node = jump[<int>JUMP_NODE]
                n_categories = self.jumps.n_categories[self.feature[node]]
                branch = branch_of(&columns.cells[jump[<int>JUMP_SOURCE]], row, threshold_of(jump))
                if self.shares_missing and branch == (ABSENT if n_categories < 0 else n_categories):
                    first, stop, total = self.child_start[node], self.child_start[node + 1], 0
                    for child in range(first, stop):
                        total += self.weight[child]
                    for child in range(first, stop):
                        pending.push_back(Visit(child, part * self.weight[child] / total))
                    break
                slot = slot_for(jump, branch)
            if slot < 0:
                stop_check.after(4)
                ends.push_back(Visit(~slot, part))
        return 0

    def count_hits(self, leaves, EncodedRows rows not None, const int64_t[::1] labels,
                   const double[::1] weights=None, const double[:, ::1] costs=None):
        """For each node, the rows of its own class that reach it, and that stop at it.

        With `costs`, [actual, predicted], a row counts as its negated cost there. One whose
        label is not a class never counts.
        """
        cdef Py_ssize_t n_nodes = self.feature.shape[0], n_classes = leaves.n_classes, row
        reach_array, stop_array = np.zeros(n_nodes), np.zeros(n_nodes)
        cdef double[::1] reach = reach_array, stop = stop_array
        cdef vector[Visit] ends, pending
        cdef vector[int32_t] parents
        cdef StopCheck stop_check = StopCheck()
        cdef Visit end
        cdef int32_t node, child
        cdef RoutedColumns columns = self.read_rows(rows)
        cdef const double* own_costs = NULL
        cdef bint has_weights = weights is not None, has_costs = costs is not None
        cdef double part, hit
        if (labels.shape[0] != rows.n_rows or (has_weights and weights.shape[0] != rows.n_rows)
                or (has_costs and not costs.shape[0] == costs.shape[1] == n_classes)):
            raise ValueError("the shapes do not match")
        with nogil:
            parents.resize(n_nodes, -1)
            for node in range(n_nodes):
                for child in range(self.child_start[node], self.child_start[node + 1]):
                    parents[child] = node
            for row in range(rows.n_rows):
                if not 0 <= labels[row] < n_classes:
                    continue
                if has_costs:
                    own_costs = &costs[labels[row], 0]
                self.spread(columns, row, ends, pending, stop_check)
                for end in ends:
                    node, part = end.first, end.second * weights[row] if has_weights else end.second
                    while node >= 0:
                        hit = part * (-own_costs[self.label[node]] if has_costs
                                      else <double>(self.label[node] == labels[row]))
                        reach[node] += hit
                        if node == end.first:
                            stop[node] += hit
                        node = parents[node]
        return reach_array, stop_array


def take_objects(list items, const int64_t[::1] positions, object[::1] out):
    """As `take`, which is several times slower on objects."""
    cdef Py_ssize_t i
    if out.shape[0] != positions.shape[0]:
        raise ValueError("the shapes do not match")
    for i in range(out.shape[0]):
        if <size_t>positions[i] >= <size_t>len(items):
            raise ValueError("a position is out of range")
        out[i] = items[positions[i]]
