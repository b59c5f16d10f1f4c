# Numbering the distinct cells of a column of objects or of byte strings.


cdef enum:
    ADDRESS_CACHE_BITS = 10


cdef inline uint64_t scramble(uint64_t key) noexcept nogil:
    """Fibonacci hashing: the high bits depend on all of the key."""
    return key * 0x9E3779B97F4A7C15ULL


def cell_types(cells):
    """The set of the types in a one-dimensional object array."""
    cdef Matrix column = Matrix(cells[:, None], "O")
    cdef PyObject* cell
    cdef PyObject* last_type = NULL
    cdef Py_ssize_t row
    cdef set types = set()
    for row in range(column.n_rows):
        cell = (<PyObject**>column.at(row, 0))[0]
        if <PyObject*>cell.ob_type != last_type:
            last_type = <PyObject*>cell.ob_type
            types.add(<object>last_type)
    return types


def factorize_objects(cells):
    """The distinct cells as a dict tells them apart, and each cell's index among them."""
    cdef Matrix column = Matrix(cells[:, None], "O")
    index_array = np.empty(column.n_rows, np.int32)
    cdef int32_t[::1] index = index_array
    # Most cells of a column are the same few objects, so their addresses are cached.
    cdef PyObject* addresses[1 << ADDRESS_CACHE_BITS]
    cdef int32_t[1 << ADDRESS_CACHE_BITS] cached
    cdef PyObject* cell
    cdef Py_ssize_t row, slot
    cdef dict numbers = {}
    memset(addresses, 0, sizeof(addresses))
    for row in range(column.n_rows):
        cell = (<PyObject**>column.at(row, 0))[0]
        slot = scramble(<size_t>cell >> 4) >> (64 - ADDRESS_CACHE_BITS)
        if addresses[slot] != cell:
            value = <object>cell
            number = numbers.get(value)
            if number is None:
                number = numbers[value] = len(numbers)
                PyErr_CheckSignals()
            addresses[slot] = cell
            cached[slot] = number
        index[row] = cached[slot]
    return list(numbers), index_array


cdef struct StringSlot:
    uint64_t key     # a short string itself, or a long one's hash
    int64_t length
    int32_t number   # -1 in an empty slot
    int32_t row      # where the string first appears


cdef uint64_t[9] FIRST_BYTES  # masks for the first 0 to 8 bytes of a word, in memory order
memset(FIRST_BYTES, 0, sizeof(FIRST_BYTES))
for _length in range(9):
    memset(&FIRST_BYTES[<int>_length], 255, _length)


cdef inline uint64_t string_key(const uint8_t* text, int64_t length,
                                const uint8_t* end) noexcept nogil:
    cdef uint64_t key = 0, word = 0
    while length > 8:
        memcpy(&word, text, 8)
        key = scramble(key ^ word)
        key ^= key >> 29
        text += 8
        length -= 8
    if end - text >= 8:
        memcpy(&word, text, 8)
    elif length:
        memcpy(&word, text, length)
    return key ^ (word & FIRST_BYTES[length])


@cython.final
cdef class StringTable:
    """Open addressing, kept sparse while it is small so that probes rarely collide."""

    cdef vector[StringSlot] slots
    cdef int bits

    cdef inline size_t home(self, uint64_t key) noexcept nogil:
        return scramble(key ^ (key >> 32)) >> (64 - self.bits)

    cdef int resize(self, int bits) except -1 nogil:
        cdef vector[StringSlot] old
        cdef StringSlot slot
        cdef size_t at
        slot.key, slot.length, slot.number, slot.row = 0, 0, -1, 0
        old.swap(self.slots)
        self.bits = bits
        self.slots.resize(<size_t>1 << bits, slot)
        for slot in old:
            if slot.number >= 0:
                at = self.home(slot.key)
                while self.slots[at].number >= 0:
                    at = (at + 1) & (self.slots.size() - 1)
                self.slots[at] = slot
        return 0


def factorize_strings(const uint8_t[::1] data, const int64_t[::1] offsets):
    """The row where each distinct string first appears, and each row's index among them.

    String i is data[offsets[i]:offsets[i + 1]].
    """
    cdef Py_ssize_t n = offsets.shape[0] - 1, row
    index_array = np.empty(n, np.int32)
    cdef int32_t[::1] index = index_array
    cdef StringTable table = StringTable()
    cdef StopCheck stop_check = StopCheck()
    cdef vector[int32_t] first_rows
    cdef const uint8_t* text = &data[0] if data.shape[0] else NULL
    cdef StringSlot* slot
    cdef int64_t start, length
    cdef uint64_t key
    cdef size_t at
    with nogil:
        table.resize(9)
        for row in range(n):
            start = offsets[row]
            if not 0 <= start <= offsets[row + 1] <= data.shape[0]:
                raise ValueError("the offsets of the strings are damaged")
            length = offsets[row + 1] - start
            key = string_key(text + start, length, text + data.shape[0])
            at = table.home(key)
            slot = &table.slots[at]
            while slot.number >= 0 and not (
                slot.key == key and slot.length == length
                and (length <= 8 or memcmp(text + start, text + offsets[slot.row], length) == 0)
            ):
                at = (at + 1) & (table.slots.size() - 1)
                slot = &table.slots[at]
            if slot.number >= 0:
                index[row] = slot.number
                continue
            index[row] = first_rows.size()
            slot[0] = StringSlot(key, length, first_rows.size(), row)
            first_rows.push_back(row)
            stop_check.after(16)
            if 2 * first_rows.size() > table.slots.size():
                table.resize(table.bits + 1)
    return to_array(first_rows.data(), first_rows.size(), np.int32), index_array


def factorize_padded(const uint8_t[:, :] cells):
    """As `factorize_strings`, for rows of whole 8-byte words in which zeros are only padding.

    The rows need not be adjacent, and their padding is mostly not read.
    """
    cdef Py_ssize_t width = cells.shape[1], row, length, part
    if width == 0 or width % 8 or cells.strides[1] != 1:
        raise ValueError("a cell must be whole, adjacent words")
    index_array = np.empty(cells.shape[0], np.int64)
    cdef int64_t[::1] index = index_array
    cdef StringTable table = StringTable()
    cdef vector[int32_t] first_rows
    cdef StringSlot* slot
    cdef uint64_t key, word
    cdef size_t at
    table.resize(9)
    for row in range(cells.shape[0]):
        memcpy(&key, &cells[row, 0], 8)
        length = 8
        while length < width and cells[row, length]:
            memcpy(&word, &cells[row, length], 8)
            key = scramble(key ^ (key >> 29)) ^ word
            length += 8
        at = table.home(key)
        while True:
            slot = &table.slots[at]
            if slot.number < 0:
                break
            if slot.key == key and slot.length == length:
                # With equal keys, the last words are equal if those before them are.
                part = length - 8
                while part and memcmp(&cells[row, part - 8], &cells[slot.row, part - 8], 8) == 0:
                    part -= 8
                if part == 0:
                    break
            at = (at + 1) & (table.slots.size() - 1)
        if slot.number >= 0:
            index[row] = slot.number
            continue
        index[row] = first_rows.size()
        slot[0] = StringSlot(key, length, first_rows.size(), row)
        first_rows.push_back(row)
        if 2 * first_rows.size() > table.slots.size():
            table.resize(table.bits + 1)
    return to_array(first_rows.data(), first_rows.size(), np.int32), index_array
