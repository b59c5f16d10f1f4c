# The probabilities of rows that C4.5 shares among branches.
#
# A row that misses a split's value becomes a part for each child. The parts of many rows then step
# down together, as whole rows do. A split's leaves need no parts: their sum is worked out once.


cdef enum:
    MOST_PARTS = 1 << 20  # at a time, if every row reached every node
    FEW_CLASSES = 4       # Every node lists all of so few, so that no loop's end is mispredicted.


cdef struct Part:
    int32_t owner  # its row's position among those wanted
    int32_t node
    double share


cdef struct Fork:
    int32_t source  # its column among the routed ones, or -1 at a leaf
    int32_t missing_branch
    int32_t first_onward


@cython.final
cdef class Blender:
    """Changes nothing once made, so threads can share it."""

    cdef Router router
    cdef Py_ssize_t n_classes
    # List 2 * node has a node's own probabilities. The next has what its leaves give a shared row.
    cdef vector[int64_t] list_start
    cdef vector[pair[int32_t, double]] probabilities
    cdef vector[Fork] forks  # by node, and one more
    cdef vector[pair[int32_t, double]] onward  # the slot and share of each child that is a split

    def __init__(self, Router router not None, leaves):
        cdef const int64_t[::1] class_start = leaves.class_start
        cdef const int32_t[::1] class_index = leaves.class_index
        cdef const double[::1] class_weight = leaves.class_weight
        cdef int32_t node, child
        cdef int64_t k
        cdef double total
        self.router, self.n_classes = router, leaves.n_classes
        if class_start.shape[0] != router.feature.shape[0] + 1:
            raise ValueError("the shapes do not match")
        for node in range(router.feature.shape[0]):
            self.start_list()
            for k in range(class_start[node], class_start[node + 1]):
                self.add(class_index[k], class_weight[k] / router.weight[node])
            self.start_list()
            self.forks.push_back(Fork(-1, 0, self.onward.size()))
            if router.feature[node] >= 0:
                k = router.jumps.n_categories[router.feature[node]]
                self.forks.back().missing_branch = ABSENT if k < 0 else k
                self.forks.back().source = router.jumps.words[
                    router.jumps.slot_of_node[node] + <int>JUMP_SOURCE]
            total = 0
            for child in range(router.child_start[node], router.child_start[node + 1]):
                total += router.weight[child]
            for child in range(router.child_start[node], router.child_start[node + 1]):
                if router.feature[child] >= 0:
                    self.onward.push_back(pair[int32_t, double](
                        router.jumps.slot_of_node[child], router.weight[child] / total))
                else:
                    for k in range(class_start[child], class_start[child + 1]):
                        self.add(class_index[k], class_weight[k] / total)
        self.start_list()
        self.forks.push_back(Fork(-1, 0, self.onward.size()))

    cdef int start_list(self) except -1:
        cdef int32_t label
        self.list_start.push_back(self.probabilities.size())
        for label in range(self.n_classes if self.n_classes <= FEW_CLASSES else 0):
            self.probabilities.push_back(pair[int32_t, double](label, 0))
        return 0

    cdef int add(self, int32_t label, double probability) except -1:
        if self.n_classes <= FEW_CLASSES:
            self.probabilities[self.list_start.back() + label].second += probability
        else:
            self.probabilities.push_back(pair[int32_t, double](label, probability))
        return 0

    def blend(self, RoutedColumns columns not None, const int64_t[::1] rows,
              const int64_t[::1] stops):
        """[row, class] for those rows, which stopped at those nodes. Ties come out equal."""
        cdef Py_ssize_t n_nodes = self.router.feature.shape[0], n = rows.shape[0], i
        cdef Py_ssize_t at_once = max(min(<Py_ssize_t>BLOCK, MOST_PARTS // n_nodes), 1)
        cdef StopCheck stop_check = StopCheck()
        cdef Parts parts = Parts()
        self.router.check(columns)
        if stops.shape[0] != n:
            raise ValueError("the shapes do not match")
        array = np.zeros((n, self.n_classes))
        cdef double[:, ::1] out = array
        with nogil:
            for i in range(n):
                if not (0 <= rows[i] < columns.n_rows and 0 <= stops[i] < n_nodes):
                    raise ValueError("the rows are out of range")
                room(parts.stopped, parts.n_stopped)[parts.n_stopped] = Part(i, stops[i], 1)
                parts.n_stopped += 1
                while (parts.n_moving or parts.n_stopped) and (i % at_once == 0 or i == n - 1):
                    self.settle(columns, parts, &rows[0], &out[0, 0])
                    stop_check.after(8 * parts.n_moving)
                    self.advance(columns, parts)
            for i in range(n):
                level_ties(&out[i, 0], self.n_classes)
        return array

    cdef int settle(self, RoutedColumns columns, Parts parts, const int64_t* rows,
                    double* out) except -1 nogil:
        """Add the stopped parts to their rows. One that misses a value moves on as new parts."""
        cdef const Fork* forks = self.forks.data()
        cdef const Fork* fork
        cdef const pair[int32_t, double]* onward = self.onward.data()
        cdef const Cells* cells = columns.cells.data()
        cdef Part* stopped = parts.stopped.data()
        cdef Part part
        cdef Py_ssize_t n_at_splits = 0, n = parts.n_moving, n_stopped = parts.n_stopped, i, k
        cdef bint is_missing
        for i in range(n_stopped):
            part = stopped[n_at_splits] = stopped[i]
            k = forks[part.node].source >= 0
            self.add_list(2 * <size_t>part.node, part.share * (1 - k), out, part.owner)
            n_at_splits += k
        for i in range(n_at_splits):
            part, fork = stopped[i], forks + stopped[i].node
            is_missing = branch_of(cells + fork.source, rows[part.owner], 0) == fork.missing_branch
            self.add_list(2 * <size_t>part.node + is_missing, part.share, out, part.owner)
            parts.make_room(n + fork[1].first_onward - fork.first_onward)
            for k in range(fork.first_onward, fork[is_missing].first_onward):
                parts.moving[n] = Part(part.owner, 0, part.share * onward[k].second)
                parts.rows[n], parts.slots[n] = rows[part.owner], onward[k].first
                n += 1
        parts.n_stopped, parts.n_moving = 0, n
        return 0

    cdef inline void add_list(self, size_t at, double share, double* out,
                              Py_ssize_t row) noexcept nogil:
        cdef const pair[int32_t, double]* items = self.probabilities.data()
        cdef int64_t k
        if self.n_classes == 2:
            out[2 * row] += share * items[2 * at].second
            out[2 * row + 1] += share * items[2 * at + 1].second
            return
        for k in range(self.list_start[at], self.list_start[at + 1]):
            out[row * self.n_classes + items[k].first] += share * items[k].second

    cdef int advance(self, RoutedColumns columns, Parts parts) except -1 nogil:
        """One step for each moving part. It is written to both lists, which spares a jump."""
        cdef Part* moving = parts.moving.data()
        cdef Part* stopped = room(parts.stopped, parts.n_moving)
        cdef int32_t* rows = parts.rows.data()
        cdef int32_t* slots = parts.slots.data()
        cdef Py_ssize_t n = 0, i
        cdef int32_t slot
        self.router.step_rows(columns, 0, rows, slots, parts.n_moving)
        for i in range(parts.n_moving):
            slot = slots[i]
            stopped[i - n] = Part(moving[i].owner, ~slot, moving[i].share)
            moving[n], rows[n], slots[n] = moving[i], rows[i], slot
            n += slot >= 0
        parts.n_stopped, parts.n_moving = parts.n_moving - n, n
        return 0


@cython.final
cdef class Parts:
    """One thread's scratch. A moving part has its row and its slot where stepping reads them."""

    cdef vector[Part] moving, stopped
    cdef vector[int32_t] rows, slots
    cdef Py_ssize_t n_moving, n_stopped

    cdef inline int make_room(self, Py_ssize_t n) except -1 nogil:
        if self.moving.size() <= <size_t>n:
            room(self.moving, n)
            self.rows.resize(self.moving.size())
            self.slots.resize(self.moving.size())
        return 0


cdef inline void level_ties(double* probabilities, Py_ssize_t n) noexcept nogil:
    """As the function of that name in _model/leaves.py."""
    cdef double top = 0, tied = 0
    cdef Py_ssize_t n_tied = 0, k
    for k in range(n):
        top = max(top, probabilities[k])
    for k in range(n):
        tied += probabilities[k] * (probabilities[k] >= top - CLASS_TIE)
        n_tied += probabilities[k] >= top - CLASS_TIE
    for k in range(n if n_tied > 1 else 0):
        if probabilities[k] >= top - CLASS_TIE:
            probabilities[k] = tied / n_tied
