# Sorting a numeric column of many values, once, into its list.
#
# A radix sort orders the 32 leading bits in which the values differ. The few values that
# share those bits are then put in order among themselves.


cdef enum:
    MOST_DIGIT_BITS = 11
    FEWEST_FOR_RADIX = 128
    ENTRY_MASK = 0x7FFFFFFF
    POLL_MASK = 0xFFFF


cdef inline uint64_t sort_key(double value) noexcept nogil:
    """An integer in the same order. Both zeros get one key, and low zero bits stay zero."""
    cdef uint64_t bits, sign = <uint64_t>1 << 63
    memcpy(&bits, &value, 8)
    return -bits if bits & sign else bits + sign


cdef inline uint64_t float32_key(float value) noexcept nogil:
    """The same in 32 bits, so that one radix sort settles the order."""
    cdef uint32_t bits, sign = <uint32_t>1 << 31
    memcpy(&bits, &value, 4)
    return <uint32_t>(-bits if bits & sign else bits + sign)


cdef inline int bit_length(uint64_t number) noexcept nogil:
    cdef int n = 0
    while number:
        number >>= 1
        n += 1
    return n


cdef int radix_sort(uint64_t* items, uint64_t* spare, Py_ssize_t n, int n_bits,
                    StopCheck stop_check) except -1 nogil:
    """Sort by that many bits from bit 32 up, in three passes."""
    cdef uint32_t[3][1 << MOST_DIGIT_BITS] cursors
    cdef int width = (n_bits + 2) // 3, shift, k
    cdef uint32_t mask = (1 << width) - 1, start, digit
    cdef uint32_t* cursor
    cdef Py_ssize_t i
    for k in range(3):
        memset(cursors[k], 0, (mask + 1) * sizeof(uint32_t))
    for i in range(n):
        spare[i], digit = items[i], items[i] >> 32
        cursors[0][digit & mask] += 1
        cursors[1][digit >> width & mask] += 1
        cursors[2][digit >> 2 * width] += 1
    for k in range(3):
        cursor, shift, start = cursors[k], 32 + k * width, 0
        for digit in range(mask + 1):
            start, cursor[digit] = start + cursor[digit], start
        for i in range(n):
            digit = spare[i] >> shift & mask
            items[cursor[digit]] = spare[i]
            cursor[digit] += 1
            if i & POLL_MASK == POLL_MASK:
                stop_check.after(POLL_MASK)
        items, spare = spare, items
    return 0


cdef int sort_entries(const uint64_t* keys, uint64_t* items, uint64_t* spare, Py_ssize_t n,
                      int32_t* out, StopCheck stop_check) except -1 nogil:
    """Write the list of the entries in the low bits of `items`, by their `keys`."""
    cdef uint64_t low = keys[items[0] & ENTRY_MASK], high = low, differing = 0, key
    cdef Py_ssize_t i, start = 0
    for i in range(n):
        key = keys[items[i] & ENTRY_MASK]
        differing |= key ^ low
        low, high = min(low, key), max(high, key)
    cdef int shift = lowest_bit(differing) if differing else 0
    cdef int n_bits = bit_length((high - low) >> shift)
    cdef bint is_exact = n_bits <= 32
    if not is_exact:
        shift, n_bits = shift + n_bits - 32, 32
    for i in range(n):
        items[i] = (keys[items[i] & ENTRY_MASK] - low) >> shift << 32 | items[i] & ENTRY_MASK
    if n >= FEWEST_FOR_RADIX and n_bits:
        radix_sort(items, spare, n, n_bits, stop_check)
    elif n_bits:
        sort(items, items + n)
    out[0] = (items[0] & ENTRY_MASK) << FLAG_BITS
    for i in range(1, n):
        out[i] = (items[i] & ENTRY_MASK) << FLAG_BITS | (items[i] >> 32 == items[i - 1] >> 32)
    if is_exact:
        return 0
    # What is left of the keys of each tied stretch fits in 32 bits, so this recurses once.
    while start < n - 1:
        i = start + 1
        while i < n and out[i] & TIED:
            i += 1
        if i > start + 1:
            sort_entries(keys, items + start, spare, i - start, out + start, stop_check)
        start = i
    return 0


@cython.final
cdef class ListSorter:
    """Holds one thread's scratch, for the lists of one batch."""

    cdef Batch batch
    cdef Matrix numbers
    cdef StopCheck stop_check
    cdef object memory
    cdef uint64_t* scratch

    def __init__(self, Batch batch not None, numbers, StopCheck stop_check not None):
        self.batch, self.numbers, self.stop_check = batch, Matrix(numbers, "f"), stop_check
        if (self.numbers.n_rows != batch.n_entries
                or self.numbers.n_columns != <Py_ssize_t>batch.layout.first_rows.size()):
            raise ValueError("the shapes do not match")
        self.memory = np.empty(3 * batch.n_entries, np.uint64)
        cdef uint64_t[::1] memory = self.memory
        self.scratch = &memory[0]

    def fill(self, size_t position):
        """Fill the list of the column at that position in the table, for every node."""
        cdef const PackedColumn* column = &self.batch.layout.columns.at(position)
        cdef BatchNode node
        if column.storage != SORTED:
            raise ValueError("the column has no list")
        with nogil:
            for node in self.batch.nodes:
                self.fill_node(column, node)

    cdef int fill_node(self, const PackedColumn* column, BatchNode node) except -1 nogil:
        cdef uint64_t* keys = self.scratch
        cdef uint64_t* items = keys + node.size
        cdef int32_t* out = self.batch.sorted_list(column.slot, node.start)
        cdef const PackedColumn* number = &self.batch.layout.row_number
        cdef const uint64_t* words = self.batch.plane(number.plane, node.start)
        cdef const char* cells = self.numbers.at(0, column.source)
        cdef Py_ssize_t stride = self.numbers.row_stride
        cdef int32_t entry, n_known = 0, last = node.size, shift = number.shift
        cdef uint32_t mask = number.mask
        cdef bint is_float32 = self.numbers.itemsize == 4
        cdef const char* cell
        cdef double value
        for entry in range(node.size):
            cell = cells + <Py_ssize_t>(words[entry] >> shift & mask) * stride
            prefetch(cell, 24 * stride)
            value = (<const float*>cell)[0] if is_float32 else (<const double*>cell)[0]
            if isnan(value):
                last -= 1
                out[last] = entry << FLAG_BITS | MISSING
            else:
                keys[entry], items[n_known] = (
                    float32_key(<float>value) if is_float32 else sort_key(value), entry)
                n_known += 1
        if n_known:
            sort_entries(keys, items, items + node.size, n_known, out, self.stop_check)
        return self.stop_check.after(4 * <Py_ssize_t>node.size)
