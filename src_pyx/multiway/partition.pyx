# Moving entries from a batch into a new batch of its open children.
#
# Each move is stable, so runs stay sorted by class and lists by value. The entries of
# other children land in a spare stretch at the end, which spares the loops a jump:
#
#   parent    a1 b1 c1 a2 | c2 a3 b2        (two runs; letters are branches, c is closed)
#   children  a1 a2 | a3    b1 | b2    c1 c2


cdef struct SharedCopy:
    # One child's part of a shared entry
    int32_t entry
    int32_t branch
    int32_t place
    double share


cdef struct ListTarget:
    # Where an entry's items go, and what they become there
    int32_t key
    uint32_t item


cdef struct ListCursor:
    # One child's sorted list, as it is dealt
    int32_t cursor
    int32_t last_value


@cython.final
cdef class Partitioner:
    """Holds one thread's scratch, for batches of one layout."""

    cdef Layout layout
    cdef StopCheck stop_check
    cdef vector[int32_t] starts, ends, cursors  # by key_of a child
    cdef vector[int32_t] places, moves, spare   # by entry
    cdef vector[uint64_t] branches
    cdef vector[SharedCopy] sharers, copies
    cdef vector[BatchNode] nodes
    cdef vector[ListTarget] targets
    cdef vector[ListCursor] list_cursors

    def __init__(self, Layout layout not None, StopCheck stop_check not None):
        self.layout, self.stop_check = layout, stop_check
        room(self.starts, layout.largest_field + 1)
        room(self.ends, layout.largest_field + 1)
        room(self.cursors, layout.largest_field + 1)
        if layout.n_lists:
            room(self.list_cursors, layout.largest_field + 1)

    def partition(self, Batch batch not None, BatchSplits found not None, size_t first,
                  size_t stop):
        """The batch of the open children among found.children[first:stop]."""
        cdef Batch out = empty_batch(self.layout, found.run_list)
        cdef const Child* children = found.children.data()
        cdef const Choice* split
        cdef size_t at = 0, i, k
        cdef int32_t start = 0, node_start, spare_start, key
        cdef bint moves, one_hot
        out.allocate(self.list_nodes(found, first, stop, out))
        with nogil:
            spare_start = out.n_entries
            for i in range(found.splits.size()):
                split, node_start = &found.splits[i], start
                if split.column < 0:
                    continue
                one_hot = self.layout.columns[split.column].storage == ONE_HOT
                self.sharers.clear()
                for k in range(at, at + split.n_children):
                    moves = children[k].open & (k - first < stop - first)
                    key = key_of(children + k, one_hot)
                    self.cursors[key] = self.starts[key] = (
                        spare_start + ((start - spare_start) & -moves))
                    self.ends[key] = self.starts[key] + children[k].size
                    start += children[k].size & -moves
                    if self.layout.weighted and moves and found.shares[k]:
                        self.sharers.push_back(SharedCopy(0, key, 0, found.shares[k]))
                if start > node_start:
                    self.move_node(batch, &batch.nodes[i], split, children + at, out)
                at += split.n_children
        return out

    cdef Py_ssize_t list_nodes(self, BatchSplits found, size_t first, size_t stop,
                               Batch out) except -1:
        """Give `out` its nodes, and return the entries that it needs room for."""
        cdef const Child* child
        cdef BatchNode* node = room(self.nodes, stop - first)
        cdef int32_t start = 0, run = 0, spare_size = 0
        cdef bint moves
        cdef size_t i
        for i in range(found.children.size()):
            child = &found.children[i]
            moves = child.open & (i - first < stop - first)
            node[0] = BatchNode(start, child.size, run, child.n_runs, child.weight)
            node += moves
            start += child.size & -moves
            spare_size = max(spare_size, child.size & (moves - 1))
            run += child.n_runs
        out.nodes.assign(self.nodes.data(), node)
        out.n_entries = start
        return out.n_entries + spare_size

    cdef int move_node(self, Batch batch, const BatchNode* node, const Choice* split,
                       const Child* children, Batch out) except -1 nogil:
        cdef const PackedColumn* column = &self.layout.columns[split.column]
        cdef bint one_hot = column.storage == ONE_HOT
        cdef Py_ssize_t plane
        cdef bint one_word = (self.layout.n_planes == 1
                              and not (self.layout.n_lists or batch.weights))
        cdef bint two_sides = (column.storage == RANKED and split.n_children == 2
                               and children[1].branch == ABOVE and column.shared < 0)
        cdef bint are_few = 2 < split.n_children <= N_LANES and column.shared < 0
        cdef int32_t* places
        cdef bint any_shared = False
        cdef Field field = field_of(batch, node, column)
        if two_sides and one_word:
            move_sides(field, split.cut, node.size, self.starts.data(), out.words)
            return self.stop_check.after(node.size)
        if self.layout.n_lists or column.storage == RANKED:
            room(self.branches, node.size)
        elif one_word:
            move_words(field, node.size, self.cursors.data(), self.ends.data(), out.words)
            return self.stop_check.after(node.size)
        places = room(self.places, node.size)
        if two_sides:
            self.copies.clear()
            place_sides(field, split.cut, node.size, self.starts.data(), places,
                        self.branches.data())
        else:
            field = branch_field(batch, node, split, self.branches.data())
            if are_few:
                room(self.moves, node.size)
                self.place_few(field, one_hot, children, split.n_children, node.size)
                self.copies.clear()
            else:
                any_shared = self.find_places(field, column, node.size, out.n_entries)
        for plane in range(self.layout.n_planes):
            self.scatter(batch.plane(plane, node.start), node.size, out.plane(plane, 0))
        if batch.weights:
            self.scatter_weights(batch.weights + node.start, node.size, out.weights)
        if self.layout.n_lists:
            if split.n_children == 2 and not any_shared:
                self.split_lists(batch, node, places, key_of(children, one_hot),
                                 key_of(children + 1, one_hot), children[1].size, out)
            elif are_few:
                self.deal_to_few(batch, node, one_hot, children, split.n_children, out)
            else:
                self.deal_lists(batch, node, column, children, split.n_children, out)
        return 0

    cdef int find_places(self, Field field, const PackedColumn* column, int32_t size,
                         int32_t spare_start) except -1 nogil:
        """Fill `places` and `copies`, and beside lists `branches`; return if any is shared."""
        cdef int32_t* places = self.places.data()
        cdef int32_t* cursors = self.cursors.data()
        cdef uint64_t* branches = self.branches.data() if self.layout.n_lists else NULL
        cdef bint any_shared = False
        cdef int32_t shared = column.shared, entry, branch
        cdef SharedCopy copy
        self.copies.clear()
        for entry in range(size):
            branch = field.words[entry] >> field.shift & field.mask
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
        cdef SharedCopy copy
        for entry in range(size):
            out[places[entry]] = words[entry]
        for copy in self.copies:
            out[copy.place] = words[copy.entry]
        return self.stop_check.after(size)

    cdef void scatter_weights(self, const double* weights, int32_t size,
                              double* out) noexcept nogil:
        cdef const int32_t* places = self.places.data()
        cdef Py_ssize_t entry
        cdef SharedCopy copy
        for entry in range(size):
            out[places[entry]] = weights[entry]
        for copy in self.copies:
            out[copy.place] = part_of(weights[copy.entry], copy.share)

    cdef int split_lists(self, Batch batch, const BatchNode* node, const int32_t* places,
                         uint64_t left_branch, uint64_t right_branch, int32_t right_size,
                         Batch out) except -1 nogil:
        """Two branches and no shared entry: what nearly every cut needs."""
        cdef int32_t* moves = room(self.moves, node.size)
        cdef int32_t* right = room(self.spare, right_size + LIST_PADDING)
        cdef const uint64_t* branches = self.branches.data()
        cdef int32_t left_start = self.starts[left_branch]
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
                memcpy(out.sorted_list(source, right_start), right, right_size * sizeof(int32_t))
            self.stop_check.after(node.size)
        return 0

    cdef void place_few(self, Field field, bint one_hot, const Child* children, int32_t n_children,
                        Py_ssize_t size) noexcept nogil:
        """Fill `places`, and `moves` with each entry's child and its number there."""
        cdef int32_t* lane_of = self.ends.data()  # by key; only `move_words` needs the ends
        cdef int32_t* places = self.places.data()
        cdef int32_t* moves = self.moves.data()
        cdef int32_t[N_LANES] starts, counts
        cdef Py_ssize_t first = 0, i, k
        cdef uint32_t child, number
        cdef uint64_t lanes
        for k in range(n_children):
            lane_of[key_of(children + k, one_hot)] = k
            starts[k], counts[k] = self.starts[key_of(children + k, one_hot)], 0
        while first < size:
            lanes = 0
            for i in range(first, min(first + LANE_MAX, size)):
                child = lane_of[field.words[i] >> field.shift & field.mask]
                number = counts[child] + take_turn(&lanes, child)
                places[i], moves[i] = starts[child] + number, number << 3 | child
            for k in range(n_children):
                counts[k] += lanes >> 8 * k & LANE_MAX
            first += LANE_MAX

    cdef int deal_to_few(self, Batch batch, const BatchNode* node, bint one_hot,
                         const Child* children, int32_t n_children, Batch out) except -1 nogil:
        """After `place_few`."""
        cdef const int32_t* moves = self.moves.data()
        cdef int32_t* dealt[N_LANES]
        cdef const int32_t* items
        cdef uint32_t seen  # a bit for each child that has an item of the current value
        cdef uint32_t move, child
        cdef uint64_t lanes
        cdef Py_ssize_t size = node.size, source, first, i, k
        cdef int32_t item
        for source in range(self.layout.n_lists):
            items, first, seen = batch.sorted_list(source, node.start), 0, 0
            for k in range(n_children):
                dealt[k] = out.sorted_list(source, self.starts[key_of(children + k, one_hot)])
            while first < size:
                lanes = 0
                for i in range(first, min(first + LANE_MAX, size)):
                    item = items[i]
                    move = moves[item >> FLAG_BITS]
                    child, seen = move & 7, seen & -(item & TIED)
                    dealt[child][take_turn(&lanes, child)] = (
                        move >> 3 << FLAG_BITS | item & MISSING | seen >> child & 1)
                    seen |= 1 << child
                for k in range(n_children):
                    dealt[k] += lanes >> 8 * k & LANE_MAX
                first += LANE_MAX
            self.stop_check.after(size)
        return 0

    cdef int deal_lists(self, Batch batch, const BatchNode* node, const PackedColumn* column,
                        const Child* children, int32_t n_children, Batch out) except -1 nogil:
        cdef int32_t* first_copy = room(self.moves, node.size)
        cdef ListTarget* targets = room(self.targets, node.size)
        cdef ListTarget[BLOCK] looked_up
        cdef const int32_t* items
        cdef int32_t* dealt
        cdef const SharedCopy* copy
        cdef int32_t n_sharers = self.sharers.size(), shared = column.shared, value = 0
        cdef int32_t source, start, n, key, item, i, k
        for i in range(node.size):
            targets[i] = self.target(self.branches[i], self.places[i])
        for k in range(self.copies.size() - 1, -1, -1):
            first_copy[self.copies[k].entry] = k
        for source in range(self.layout.n_lists):
            items, dealt = batch.sorted_list(source, node.start), out.sorted_list(source, 0)
            for k in range(n_children):
                key = key_of(children + k, column.storage == ONE_HOT)
                self.list_cursors[key] = ListCursor(self.starts[key], -1)
            start = 0
            while start < node.size:
                n = min(<int32_t>BLOCK, node.size - start)
                for i in range(n):  # a loop of its own, so that its cache misses overlap
                    looked_up[i] = targets[items[start + i] >> FLAG_BITS]
                for i in range(n):
                    item = items[start + i]
                    # A value is named by the position of its first item.
                    value += (start + i - value) & ((item & TIED) - 1)
                    if looked_up[i].key != shared:
                        deal(item, value, looked_up[i], self.list_cursors.data(), dealt)
                        continue
                    for k in range(n_sharers):
                        copy = &self.copies[first_copy[item >> FLAG_BITS] + k]
                        deal(item, value, self.target(copy.branch, copy.place),
                             self.list_cursors.data(), dealt)
                start += n
            self.stop_check.after(node.size + self.copies.size())
        return 0

    cdef inline ListTarget target(self, int32_t key, int32_t place) noexcept nogil:
        return ListTarget(key, <uint32_t>(place - self.starts[key]) << FLAG_BITS)


cdef inline void deal(int32_t item, int32_t value, ListTarget target, ListCursor* list_cursors,
                      int32_t* dealt) noexcept nogil:
    cdef ListCursor cursor = list_cursors[target.key]
    list_cursors[target.key] = ListCursor(cursor.cursor + 1, value)
    dealt[cursor.cursor] = target.item | item & MISSING | (cursor.last_value == value)


cdef inline int32_t key_of(const Child* child, bint one_hot) noexcept nogil:
    """What the split's field holds for this child's entries."""
    return 1 << child.branch >> 1 if one_hot else child.branch


cdef inline void move_words(Field field, Py_ssize_t size, int32_t* cursors, int32_t* ends,
                            uint64_t* out) noexcept nogil:
    """The whole move, where an entry is a single word.

    It works from both ends, since each step must wait for the last one with its cursor.
    """
    cdef Py_ssize_t first = 0, last = size - 1
    cdef uint64_t early, late, early_key, late_key, mask = field.mask
    cdef uint32_t early_place, late_place
    while first < last:
        early, late = field.words[first], field.words[last]
        early_key, late_key = early >> field.shift & mask, late >> field.shift & mask
        early_place, late_place = cursors[early_key], ends[late_key] - 1
        cursors[early_key], ends[late_key] = early_place + 1, late_place
        out[early_place], out[late_place] = early, late
        first += 1
        last -= 1
    if first == last:
        early = field.words[first]
        out[cursors[early >> field.shift & mask]] = early


cdef inline void move_sides(Field field, uint64_t cut, Py_ssize_t size, const int32_t* starts,
                            uint64_t* out) noexcept nogil:
    """The same for a cut of ranks with nothing missing, whose two cursors fit in registers."""
    cdef Py_ssize_t below = starts[BELOW], above = starts[ABOVE], side, i
    for i in range(size):
        side = (field.words[i] >> field.shift & field.mask) >= cut
        out[below + ((above - below) & -side)] = field.words[i]
        below += 1 - side
        above += side


cdef inline void place_sides(Field field, uint64_t cut, Py_ssize_t size, const int32_t* starts,
                             int32_t* places, uint64_t* branches) noexcept nogil:
    cdef Py_ssize_t below = starts[BELOW], above = starts[ABOVE], side, i
    for i in range(size):
        side = (field.words[i] >> field.shift & field.mask) >= cut
        places[i], branches[i] = below + ((above - below) & -side), side
        below += 1 - side
        above += side
