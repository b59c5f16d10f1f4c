# One step down the tree for each of a block's rows, in a loop for each layout of the cells.
#
# Row start + moving[i] is at the slot at[i]. Each loop returns a negative if any row has stopped.


cdef Stepping stepping_for(Jumps jumps, RoutedColumns columns) noexcept:
    cdef const Cells* cells = columns.cells.data()
    cdef bint on_bytes = not jumps.any_sparse, in_rows = True, doubles = False, integers = False
    cdef size_t i
    for i in range(columns.cells.size()):
        on_bytes &= cells[i].type == CODE_8 and cells[i].stride == cells.stride
        in_rows &= (<size_t>cells[i].first - <size_t>cells.first
                    == <size_t>(jumps.tested[i] - jumps.tested[0]))
        doubles |= cells[i].type == FLOAT_64
        integers |= cells[i].type == INTEGER_64
    if on_bytes:
        return PACKED if in_rows and columns.cells.size() and not columns.can_sweep else BYTES
    return NO_INTEGERS if not integers else MIXED if doubles else NO_DOUBLES


cdef inline int32_t step(const int32_t* words, const Cells* cells, const Lanes* lanes,
                         Py_ssize_t start, const int32_t* moving, int32_t* at, Py_ssize_t n,
                         bint doubles, bint integers) noexcept nogil:
    """For any cells. The flags say which lanes to read, and are constants once this is inlined."""
    cdef const int32_t* jump
    cdef const Lanes* one
    cdef Py_ssize_t i, row
    cdef int32_t slot, branch, signs = 0
    cdef double number
    for i in range(n):
        row, jump = start + moving[i], words + at[i]
        one = lanes + jump[<int>JUMP_SOURCE]
        if (one.unusual | jump[<int>JUMP_SPAN]) >= 0:
            branch = min(<int32_t>(<const uint8_t*>one.first[0])[row * one.stride[0]],
                         jump[<int>JUMP_SPAN])
            if doubles:
                number = (<const double*>(one.first[1] + row * one.stride[1]))[0]
                if integers:
                    number += (<const int64_t*>(one.first[2] + row * one.stride[2]))[0]
                branch += side_of(number, threshold_of(jump))
            else:
                number = (<const int64_t*>(one.first[2] + row * one.stride[2]))[0]
                branch += (number > threshold_of(jump)) & (jump[<int>JUMP_SPAN] == 0)
            slot = (jump + <int>JUMP_SLOTS)[<uint32_t>branch]
        else:
            slot = slot_for(jump,
                            branch_of(cells + jump[<int>JUMP_SOURCE], row, threshold_of(jump)))
        at[i] = slot
        signs |= slot
    return signs


cdef int32_t step_on_bytes(const int32_t* words, const Cells* cells, Py_ssize_t start,
                           const int32_t* moving, int32_t* at, Py_ssize_t n) noexcept nogil:
    """Where every column has codes of one byte at one stride, and no jump is sparse."""
    cdef Py_ssize_t stride = cells.stride, i
    cdef const int32_t* jump
    cdef int32_t code, slot, signs = 0
    for i in range(n):
        jump = words + at[i]
        code = <uint8_t>cells[jump[<int>JUMP_SOURCE]].first[(start + moving[i]) * stride]
        slot = (jump + <int>JUMP_SLOTS)[<uint32_t>min(code, jump[<int>JUMP_SPAN])]
        at[i] = slot
        signs |= slot
    return signs


@cython.final
cdef class PackedJumps:
    """Nominal jumps with a slot for every code, for a matrix of bytes stored row by row.

    A slot that leads to a jump holds its position times 256, plus its column's distance from the
    first tested one, which spares a step two reads. `slots` is empty if that wouldn't fit.
    """

    cdef vector[int32_t] slots
    cdef int32_t root

    def __init__(self, Jumps jumps not None):
        cdef vector[int32_t] packed = jumps.slot_of_node
        cdef int32_t node, column, code, slot
        cdef int64_t n_slots = 0, most = min(4 * <int64_t>jumps.words.size() + 65536, 1 << 23)
        for node in range(<int32_t>packed.size()):
            column = jumps.feature[node]
            if column >= 0:
                if n_slots >= most or column - jumps.tested[0] > 255:
                    return
                packed[node] = n_slots << 8 | (column - jumps.tested[0])
                n_slots += min(jumps.n_categories[column] + 2, 256)
        for node in range(<int32_t>packed.size()):
            column = jumps.feature[node]
            for code in range(min(jumps.n_categories[column] + 2, 256) if column >= 0 else 0):
                slot = slot_for(&jumps.words[jumps.slot_of_node[node]], code)
                self.slots.push_back(slot if slot < 0 else packed[jumps.node_of(slot)])
        # A byte that is no code reads a later slot. That leads onward too, so routing still ends.
        self.slots.resize(n_slots + 256, ~0)
        self.root = packed[0]


cdef int32_t step_packed(const int32_t* slots, const Cells* cells, Py_ssize_t start,
                         const int32_t* moving, int32_t* at, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t stride = cells.stride, i = 0, k
    cdef const uint8_t* rows = <const uint8_t*>cells.first + start * stride
    cdef int32_t signs = 0
    while i + 4 <= n:
        for k in range(4):  # which the compiler unrolls
            signs |= follow_packed(slots, rows + moving[i + k] * stride, at + i + k)
        i += 4
    for k in range(i, n):
        signs |= follow_packed(slots, rows + moving[k] * stride, at + k)
    return signs


cdef inline int32_t follow_packed(const int32_t* slots, const uint8_t* row,
                                  int32_t* at) noexcept nogil:
    cdef size_t slot = <uint32_t>at[0]
    at[0] = slots[(slot >> 8) + row[slot & 255]]
    return at[0]
