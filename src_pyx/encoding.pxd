# From cells to codes.
#
#   integers   the distinct values of integer columns, and their codes
#   factorize  the same for text and objects
#   decimals   text to numbers
#   ranks      numbers to ranks, for ID3 and C4.5
#   bins       numbers to bins, for the compact tree

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint16_t
from libcpp.vector cimport vector

from .common cimport BLOCK, Matrix, StopCheck, choose_simd, mix, room, to_array, unsigned_t


cdef extern from "simd.h" nogil:
    bint mark_bytes(const uint8_t* cells, Py_ssize_t stride, Py_ssize_t n, uint16_t* marks)
    bint as_whole[T](const T* cells, Py_ssize_t stride, Py_ssize_t n, int32_t* out)
    void widen_range(const int32_t* items, Py_ssize_t n, int32_t* low, int32_t* high)


@cython.final
cdef class Ranks:
    cdef vector[uint16_t] of_row
    cdef vector[int32_t] first_rows  # by rank: a row that has that value
    cdef readonly bint any_missing

    cdef int number_cells(self, Matrix numbers, Py_ssize_t source, size_t most,
                          StopCheck stop_check) except -1 nogil
    cdef int put_in_order(self, Matrix numbers, Py_ssize_t source) except -1 nogil
