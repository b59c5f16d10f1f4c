# Sorting a numeric column, once, into its list.

from libc.math cimport isnan
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector


cdef enum:
    DIGIT_BITS = 12
    DIGIT_MASK = (1 << DIGIT_BITS) - 1
    FEWEST_FOR_RADIX = 512


cdef packed struct Keyed:
    uint64_t key
    int32_t entry


cdef inline uint64_t sort_key(double value) noexcept nogil:
    """An integer in the same order. Both zeros get one key, and low zero bits stay zero."""
    cdef uint64_t bits, sign = <uint64_t>1 << 63
    memcpy(&bits, &value, 8)
    return -bits if bits & sign else bits + sign


cdef inline bint key_before(const Keyed& a, const Keyed& b) noexcept nogil:
    return a.key < b.key


cdef Keyed* radix_sort(Keyed* items, Keyed* spare, Py_ssize_t n,
                       StopCheck stop_check) except NULL nogil:
    """Return whichever buffer ends up sorted. Only bits that differ cost a pass."""
    cdef uint32_t[DIGIT_MASK + 1] cursor
    cdef uint64_t differing = 0
    cdef uint32_t start, digit
    cdef Py_ssize_t i
    cdef int shift = 0
    if n < FEWEST_FOR_RADIX:
        sort(items, items + n, key_before)
        return items
    for i in range(n):
        differing |= items[i].key ^ items[0].key
    while shift < 64 and differing >> shift:
        while not differing >> shift & 1:
            shift += 1
        for digit in range(DIGIT_MASK + 1):
            cursor[digit] = 0
        for i in range(n):
            cursor[items[i].key >> shift & DIGIT_MASK] += 1
        start = 0
        for digit in range(DIGIT_MASK + 1):
            start, cursor[digit] = start + cursor[digit], start
        for i in range(n):
            digit = items[i].key >> shift & DIGIT_MASK
            spare[cursor[digit]] = items[i]
            cursor[digit] += 1
            if i & 0xFFFF == 0xFFFF:
                stop_check.after(0x10000)
        items, spare = spare, items
        shift += DIGIT_BITS
    return items


def sort_columns(Batch batch, numbers, sources, StopCheck stop_check):
    """Fill the sorted lists of these columns of `numbers`, for every node."""
    cdef Matrix matrix = Matrix(numbers, "f")
    cdef vector[int32_t] wanted = sources
    cdef vector[Keyed] buffers
    cdef Keyed* items
    cdef int32_t* out
    cdef int32_t source, entry, n_known, n_missing, i
    cdef Node node
    cdef double value
    if matrix.n_rows != batch.n_entries or matrix.n_columns != batch.layout.n_lists:
        raise ValueError("the shapes do not match")
    with nogil:
        buffers.resize(2 * batch.n_entries)
        for source in wanted:
            for node in batch.nodes:
                items = buffers.data()
                out = batch.sorted_list(source, node.start)
                n_known = n_missing = 0
                for entry in range(node.size):
                    value = matrix.number(batch.row_of(node.start + entry), source)
                    if isnan(value):
                        n_missing += 1
                        out[node.size - n_missing] = entry << FLAG_BITS | MISSING
                    else:
                        items[n_known] = Keyed(sort_key(value), entry)
                        n_known += 1
                items = radix_sort(items, items + n_known, n_known, stop_check)
                for i in range(n_known):
                    out[i] = (items[i].entry << FLAG_BITS
                              | (TIED if i and items[i].key == items[i - 1].key else 0))
                stop_check.after(node.size)
