# How the rows of a batch of nodes are stored.
#
# An entry is one row at one node. A node's entries are adjacent and sorted by class,
# so they form one run for each class, and counting never reads a label. An entry has:
#
#   words    its codes and ranks, as the layout packs them; word p of all entries is plane p
#   weight   only if the layout is weighted
#   items    one in the sorted list of each numeric column that has too many values to rank
#
# A node's stretch of a sorted list holds its entries in order of value, missing ones
# last. An item is the entry's number within the node, shifted past two flags: TIED
# (the same value as the item before) and MISSING.


cdef enum:
    LIST_PADDING = 8  # for split_list, which writes whole vectors
    N_LANES = 8       # bytes of a register, each a counter for take_turn
    LANE_MAX = 255


cdef struct BatchNode:
    int32_t start
    int32_t size
    int32_t first_run
    int32_t n_runs
    double weight


@cython.final
cdef class RunList:
    cdef vector[Run] items


@cython.final
cdef class Batch:
    """Nodes of one depth that may still split, with their entries."""

    cdef readonly Layout layout
    cdef readonly Py_ssize_t n_entries
    cdef vector[BatchNode] nodes
    cdef RunList run_list  # shared with the search that found these nodes
    cdef object memory  # owns the three below; the slices of a batch share it
    cdef uint64_t* words
    cdef double* weights
    cdef int32_t* lists
    cdef Py_ssize_t stride

    cdef int allocate(self, Py_ssize_t n_entries) except -1:
        self.stride = n_entries + LIST_PADDING
        self.memory = np.empty(self.stride * self.layout.entry_bytes // 8 + 1, np.uint64)
        cdef uint64_t[::1] memory = self.memory
        self.words = &memory[0]
        cdef uint64_t* rest = self.words + self.layout.n_planes * self.stride
        self.weights = <double*>rest if self.layout.weighted else NULL
        self.lists = <int32_t*>(rest + self.layout.weighted * self.stride)
        return 0

    cdef inline const Run* runs_of(self, const BatchNode* node) noexcept nogil:
        return self.run_list.items.data() + node.first_run

    cdef inline uint64_t* plane(self, Py_ssize_t plane, Py_ssize_t start) noexcept nogil:
        return self.words + plane * self.stride + start

    cdef inline int32_t* sorted_list(self, Py_ssize_t source, Py_ssize_t start) noexcept nogil:
        return self.lists + source * self.stride + start

    cdef inline int32_t row_of(self, Py_ssize_t entry) noexcept nogil:
        cdef const PackedColumn* number = &self.layout.row_number
        return self.plane(number.plane, entry)[0] >> number.shift & number.mask

    @property
    def n_root_classes(self):
        """The classes that have rows at the first node."""
        return self.nodes[0].n_runs

    def slices(self, int64_t most_entries):
        """Cut between nodes, without copying; return (first node, batch) pairs."""
        cdef Batch piece = None
        cdef BatchNode* node
        cdef size_t i
        pieces = []
        for i in range(self.nodes.size()):
            node = &self.nodes[i]
            if piece is None or piece.n_entries + node.size > most_entries:
                piece = empty_batch(self.layout, self.run_list)
                piece.memory, piece.stride = self.memory, self.stride
                piece.words, piece.weights, piece.lists = self.words, self.weights, self.lists
                pieces.append((i, piece))
            piece.nodes.push_back(node[0])
            piece.n_entries += node.size
        return pieces


cdef Batch empty_batch(Layout layout, RunList run_list):
    cdef Batch batch = Batch.__new__(Batch)
    batch.layout, batch.run_list = layout, run_list
    return batch


cdef inline uint32_t take_turn(uint64_t* lanes, uint32_t lane) noexcept nogil:
    """Count in a byte of one register, since counters in memory would wait for each other."""
    cdef uint32_t before = lanes[0] >> 8 * lane & LANE_MAX
    lanes[0] += <uint64_t>1 << 8 * lane
    return before
