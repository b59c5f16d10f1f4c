# From a tree and encoded rows to answers.
#
#   rows, cells  how an encoded table, or a frame's own columns, are read
#   jumps        a tree as one table of "code or side -> child"
#   sweep, step  the two ways in which a block of rows goes down it
#   route        `Router`, which does both
#   blend        the rows that C4.5 shares among branches
#   walk         one row of Python values

cimport cython
from libc.math cimport isnan
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint64_t
from libcpp.vector cimport vector

from .common cimport (
    ABOVE, ABSENT, BELOW, BLOCK, CLASS_TIE, Matrix, StopCheck, choose_simd, room, to_array,
)


cdef extern from "simd.h" nogil:
    void sweep_cut[T, U](const T* cells, Py_ssize_t n, U threshold, uint8_t place,
                         const uint8_t* onward, uint8_t* places)
    void sweep_codes(const uint8_t* codes, Py_ssize_t n, int n_onward, uint8_t place,
                     const uint8_t* onward, uint8_t* places)
    bint recode_signed_bytes(const int8_t* index, Py_ssize_t n, const uint8_t* table, int n_table,
                             uint8_t* out)
    Py_ssize_t drop_stopped(int32_t* rows, int32_t* slots, Py_ssize_t n, int64_t* stops)


cdef inline int32_t side_of(double value, double threshold) noexcept nogil:
    return (value > threshold) + ABSENT * <bint>isnan(value)


@cython.final
cdef class EncodedRows:
    cdef Matrix codes, numbers
    cdef vector[int32_t] n_categories, source
    cdef Py_ssize_t n_rows

    cdef void read_branches(self, const int32_t* rows, Py_ssize_t n, int32_t column,
                            double threshold, int32_t* out) noexcept nogil

    cdef inline int32_t branch(self, Py_ssize_t row, int32_t column,
                               double threshold) noexcept nogil:
        if self.n_categories[column] < 0:
            return side_of(self.numbers.number(row, self.source[column]), threshold)
        return min(self.codes.code(row, self.source[column]),
                   <uint64_t>self.n_categories[column] + 1)

    cdef inline int32_t missing_branch(self, int32_t column) noexcept nogil:
        return ABSENT if self.n_categories[column] < 0 else self.n_categories[column]
