# Moving entries from a batch into a new batch of its open children.
#
# Each move is stable, so runs stay sorted by class and lists by value. The entries of
# other children land in a spare stretch at the end, which spares the loops a branch:
#
#   parent    a1 b1 c1 a2 | c2 a3 b2        (two runs; letters are branches, c is closed)
#   children  a1 a2 | a3    b1 | b2    c1 c2

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy
from libcpp.vector cimport vector


cdef struct Copy:
    # One child's part of a shared entry
    int32_t entry
    int32_t branch
    int32_t place
    double share


@cython.final
cdef class Mover:
    """Holds one thread's scratch, for batches of one layout."""

    cdef Layout layout
    cdef Pulse pulse
    cdef vector[int32_t] starts, cursors, last_value  # by branch
    cdef vector[int32_t] places, moves, spare         # by entry
    cdef vector[uint64_t] branches
    cdef vector[Copy] sharers, copies

    def __init__(self, Layout layout not None, Pulse pulse not None):
        self.layout, self.pulse = layout, pulse
        room(self.starts, layout.largest_code + 1)
        room(self.cursors, layout.largest_code + 1)
        if layout.n_lists:
            room(self.last_value, layout.largest_code + 1)

    def partition(self, Batch batch not None, Splits found not None, size_t first, size_t stop):
        """The batch of the open children among found.children[first:stop]."""
        cdef Batch out = empty_batch(self.layout)
        cdef const Child* child
        cdef const Split* split
        cdef size_t run = 0, at = 0, n_moved = 0, i, k
        cdef int32_t spare_size = 0
        cdef bint any_moves
        for i in range(found.children.size()):
            child = &found.children[i]
            if child.open and first <= i < stop:
                out.add_node(out.n_entries, &found.runs[run], child.n_runs)
            else:
                spare_size = max(spare_size, child.size)
            run += child.n_runs
        out.allocate(out.n_entries + spare_size)
        with nogil:
            for i in range(found.splits.size()):
                split = &found.splits[i]
                any_moves = False
                self.sharers.clear()
                for k in range(at, at + split.n_children):
                    child = &found.children[k]
                    self.starts[child.branch] = out.n_entries
                    if child.open and first <= k < stop:
                        self.starts[child.branch] = out.nodes[n_moved].start
                        n_moved += 1
                        any_moves = True
                        if self.layout.weighted and found.shares[k]:
                            self.sharers.push_back(Copy(0, child.branch, 0, found.shares[k]))
                    self.cursors[child.branch] = self.starts[child.branch]
                if any_moves:
                    self.move_node(batch, &batch.nodes[i], split, &found.children[at], out)
                at += split.n_children
        return out

    cdef int move_node(self, Batch batch, const Node* node, const Split* split,
                       const Child* children, Batch out) except -1 nogil:
        cdef const Column* column = &self.layout.columns[split.column]
        cdef Py_ssize_t plane
        if self.layout.n_lists:
            room(self.branches, node.size)
        cdef Field field = branch_field(batch, node, split, self.branches.data())
        if column.storage == ONE_HOT and self.layout.n_planes == 1:
            move_one_hot_words(field, node.size, self.cursors.data(), out.words)
            return self.pulse.beat(node.size)
        cdef int32_t* places = room(self.places, node.size)
        cdef bint any_shared = self.find_places(field, column, node.size, out.n_entries)
        for plane in range(self.layout.n_planes):
            self.scatter(batch.plane(plane, node.start), node.size, out.plane(plane, 0))
        if batch.weights:
            self.scatter_weights(batch.weights + node.start, node.size, out.weights)
        if self.layout.n_lists:
            if split.n_children == 2 and not any_shared:
                self.split_lists(batch, node, places, children, out)
            else:
                self.deal_lists(batch, node, column.shared, children, split.n_children, out)
        return 0

    cdef int find_places(self, Field field, const Column* column, int32_t size,
                         int32_t spare_start) except -1 nogil:
        """Fill `places` and `copies`, and beside lists `branches`; return if any is shared."""
        cdef int32_t* places = self.places.data()
        cdef int32_t* cursors = self.cursors.data()
        cdef uint64_t* branches = self.branches.data() if self.layout.n_lists else NULL
        cdef bint one_hot = column.storage == ONE_HOT, any_shared = False
        cdef int32_t shared = column.shared, entry, branch
        cdef Copy copy
        self.copies.clear()
        for entry in range(size):
            branch = field.words[entry] >> field.shift & field.mask
            if one_hot:
                branch = one_hot_code(branch)
            if branches:
                branches[entry] = branch
            if branch != shared:
                places[entry] = cursors[branch]
                cursors[branch] = places[entry] + 1
                continue
            any_shared = True
            places[entry] = spare_start
            for copy in self.sharers:
                copy.entry, copy.place = entry, cursors[copy.branch]
                cursors[copy.branch] += 1
                self.copies.push_back(copy)
        return any_shared

    cdef inline int scatter(self, const uint64_t* words, int32_t size,
                            uint64_t* out) except -1 nogil:
        cdef const int32_t* places = self.places.data()
        cdef Py_ssize_t entry
        cdef Copy copy
        for entry in range(size):
            out[places[entry]] = words[entry]
        for copy in self.copies:
            out[copy.place] = words[copy.entry]
        return self.pulse.beat(size)

    cdef void scatter_weights(self, const double* weights, int32_t size,
                              double* out) noexcept nogil:
        cdef const int32_t* places = self.places.data()
        cdef Py_ssize_t entry
        cdef Copy copy
        for entry in range(size):
            out[places[entry]] = weights[entry]
        for copy in self.copies:
            out[copy.place] = part_of(weights[copy.entry], copy.share)

    cdef int split_lists(self, Batch batch, const Node* node, const int32_t* places,
                         const Child* children, Batch out) except -1 nogil:
        """Two branches and no shared entry: what nearly every cut needs."""
        cdef int32_t* moves = room(self.moves, node.size)
        cdef int32_t* right = room(self.spare, children[1].size + LIST_PADDING)
        cdef const uint64_t* branches = self.branches.data()
        cdef uint64_t right_branch = children[1].branch
        cdef int32_t left_start = self.starts[children[0].branch]
        cdef int32_t right_start = self.starts[right_branch], start, entry, source
        cdef bint side
        for entry in range(node.size):
            side = branches[entry] == right_branch
            start = right_start if side else left_start
            moves[entry] = (places[entry] - start) << FLAG_BITS | side
        for source in range(self.layout.n_lists):
            # The left side may overrun into later nodes, which are written after it.
            split_list(batch.sorted_list(source, node.start), node.size, moves,
                       out.sorted_list(source, left_start), right)
            if right_start < out.n_entries:
                memcpy(out.sorted_list(source, right_start), right,
                       children[1].size * sizeof(int32_t))
            self.pulse.beat(node.size)
        return 0

    cdef int deal_lists(self, Batch batch, const Node* node, int32_t shared,
                        const Child* children, int32_t n_children, Batch out) except -1 nogil:
        cdef int32_t* first_copy = room(self.moves, node.size)
        cdef const int32_t* places = self.places.data()
        cdef const uint64_t* branches = self.branches.data()
        cdef const int32_t* items
        cdef int32_t* dealt
        cdef const Copy* copy
        cdef int32_t n_sharers = self.sharers.size(), value = 0, source, i, k, entry
        for k in range(self.copies.size() - 1, -1, -1):
            first_copy[self.copies[k].entry] = k
        for source in range(self.layout.n_lists):
            items, dealt = batch.sorted_list(source, node.start), out.sorted_list(source, 0)
            for k in range(n_children):
                self.cursors[children[k].branch] = self.starts[children[k].branch]
                self.last_value[children[k].branch] = -1
            for i in range(node.size):
                # A value is named by the position of its first item.
                value = value if items[i] & TIED else i
                entry = items[i] >> FLAG_BITS
                if <int32_t>branches[entry] != shared:
                    self.deal(items[i], value, branches[entry], places[entry], dealt)
                    continue
                for k in range(n_sharers):
                    copy = &self.copies[first_copy[entry] + k]
                    self.deal(items[i], value, copy.branch, copy.place, dealt)
            self.pulse.beat(node.size + self.copies.size())
        return 0

    cdef inline void deal(self, int32_t item, int32_t value, uint32_t branch, int32_t place,
                          int32_t* dealt) noexcept nogil:
        cdef int32_t at = self.cursors[branch]
        dealt[at] = ((place - self.starts[branch]) << FLAG_BITS | item & MISSING
                     | (self.last_value[branch] == value))
        self.cursors[branch], self.last_value[branch] = at + 1, value


cdef inline void move_one_hot_words(Field field, int32_t size, int32_t* cursors,
                                    uint64_t* out) noexcept nogil:
    """The whole move, where an entry is a single word."""
    cdef Py_ssize_t entry
    cdef uint64_t word
    cdef uint32_t branch, place
    for entry in range(size):
        word = field.words[entry]
        branch = one_hot_code(word >> field.shift & field.mask)
        place = cursors[branch]
        cursors[branch] = place + 1
        out[place] = word
