# The tested columns of a table, each read where it lies.


cdef enum CellType:
    # First those that `Lanes` can hold
    CODE_8
    FLOAT_64
    INTEGER_64
    FLOAT_32
    CODE_16
    CODE_32
    CODE_64


cdef struct Cells:
    const char* first
    Py_ssize_t stride
    CellType type


cdef struct Lanes:
    # A column as all of the usual types at once, so that reading a cell takes no branch. The
    # lanes of the other types repeat a cell that changes nothing: code 0, 0 or -inf.
    const char* first[3]
    Py_ssize_t stride[3]
    int32_t unusual  # -1 for a column of any other type, and otherwise 0


cdef enum Stepping:
    # Which loop of step.pyx suits the columns
    PACKED
    BYTES
    NO_INTEGERS
    NO_DOUBLES
    MIXED


cdef int64_t ZERO_CELL = 0
cdef double LOWEST_CELL = -INFINITY
cdef dict CELL_TYPES = {
    np.dtype("u1"): CODE_8, np.dtype("u2"): CODE_16, np.dtype("u4"): CODE_32,
    np.dtype("u8"): CODE_64, np.dtype("f4"): FLOAT_32, np.dtype("f8"): FLOAT_64,
    np.dtype("i8"): INTEGER_64,
}


cdef inline bint holds_numbers(CellType type) noexcept nogil:
    return FLOAT_64 <= type <= FLOAT_32


cdef inline int32_t branch_of(const Cells* cells, Py_ssize_t row, double threshold) noexcept nogil:
    """A number's side of the threshold, or a code."""
    cdef const char* cell = cells.first + row * cells.stride
    if cells.type == FLOAT_32:
        return side_of((<const float*>cell)[0], threshold)
    if cells.type == FLOAT_64:
        return side_of((<const double*>cell)[0], threshold)
    if cells.type == INTEGER_64:
        return <double>(<const int64_t*>cell)[0] > threshold
    if cells.type == CODE_8:
        return (<const uint8_t*>cell)[0]
    if cells.type == CODE_16:
        return (<const uint16_t*>cell)[0]
    if cells.type == CODE_32:
        return min((<const uint32_t*>cell)[0], <uint32_t>0x7FFFFFFF)
    return min((<const uint64_t*>cell)[0], <uint64_t>0x7FFFFFFF)


@cython.final
cdef class RoutedColumns:
    """The columns that one `Router` splits, in order. Only that router makes and reads them."""

    cdef object router, owner  # the owner keeps the cells alive, where `buffers` don't
    cdef vector[Py_buffer] buffers
    cdef vector[Cells] cells
    cdef vector[Lanes] lanes
    cdef Py_ssize_t n_rows
    cdef bint can_sweep
    cdef Stepping stepping

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.buffers.size()):
            PyBuffer_Release(&self.buffers[i])

    cdef int add_array(self, array, bint is_numeric) except -1:
        """`buffers` must have room reserved, since a buffer may point into itself."""
        cdef Py_buffer* view
        found = CELL_TYPES.get(array.dtype)
        if found is None or holds_numbers(found) != is_numeric:
            raise ValueError(f"a kernel cannot read this column of {array.dtype}")
        self.buffers.resize(self.buffers.size() + 1)
        view = &self.buffers.back()
        PyObject_GetBuffer(array, view, PyBUF_RECORDS_RO)
        if view.ndim != 1 or view.shape[0] != self.n_rows:
            raise ValueError("the shapes do not match")
        if self.n_rows and (<size_t>view.buf | <size_t>view.strides[0]) % view.itemsize:
            if not array.flags.aligned:
                raise ValueError("a kernel cannot read an unaligned column")
        return self.add(Cells(<char*>view.buf, view.strides[0], found))

    cdef int add_encoded(self, EncodedRows rows, int32_t column) except -1:
        cdef Matrix matrix = rows.numbers if rows.n_categories[column] < 0 else rows.codes
        cdef Py_ssize_t size = matrix.itemsize
        cdef CellType type
        if rows.n_categories[column] < 0:
            type = FLOAT_32 if size == 4 else FLOAT_64
        else:
            type = (CODE_8 if size == 1 else CODE_16 if size == 2
                    else CODE_32 if size == 4 else CODE_64)
        return self.add(Cells(matrix.at(0, rows.source[column]), matrix.row_stride, type))

    cdef int add(self, Cells cells) except -1:
        cdef Lanes lanes
        cdef int lane
        for lane in range(3):
            lanes.first[lane], lanes.stride[lane] = <char*>&ZERO_CELL, 0
        if cells.type == CODE_8:
            lanes.first[<int>FLOAT_64] = <char*>&LOWEST_CELL
        lanes.unusual = -1 if cells.type > INTEGER_64 else 0
        if not lanes.unusual:
            lanes.first[<int>cells.type], lanes.stride[<int>cells.type] = cells.first, cells.stride
        self.cells.push_back(cells)
        self.lanes.push_back(lanes)
        return 0


def recode_bytes(const int8_t[::1] index, list codes):
    """codes[i + 1] for each i of the index, or None if one is out of range."""
    cdef uint8_t[256] table
    cdef Py_ssize_t n_codes = min(len(codes), 129), i
    cdef bint sound = True
    cdef uint8_t[::1] out
    if not n_codes:
        raise ValueError("there are no codes")
    array = np.empty(index.shape[0], np.uint8)
    out = array
    for i in range(256):
        table[i] = codes[i] if i < n_codes else 0
    if index.shape[0]:
        with nogil:
            sound = recode_signed_bytes(&index[0], index.shape[0], table, n_codes, &out[0])
    return array if sound else None
