# Types, constants and small helpers that every kernel shares.

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport log2
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libcpp.vector cimport vector

import os

import numpy as np


cdef extern from "simd.h" nogil:
    enum:
        TIED
        MISSING
        FLAG_BITS

    cdef struct ByteRecipe:
        Py_ssize_t window[4]
        uint8_t offset[64]
        uint8_t value[64]

    bint choose_simd(bint wanted)
    void prefetch(const void* address, Py_ssize_t ahead)
    int lowest_bit(uint64_t word)
    void add_phis(const double* x, Py_ssize_t n, double negligible, double* sums)
    bint mark_bytes(const uint8_t* cells, Py_ssize_t stride, Py_ssize_t n, uint16_t* marks)
    void count_bits(const uint64_t* words, Py_ssize_t n, int32_t* counts)
    bint pack_bytes(const ByteRecipe* recipe, const uint8_t* row, Py_ssize_t stride,
                    Py_ssize_t n, uint64_t* words)
    void split_list(const int32_t* items, Py_ssize_t n, const int32_t* moves,
                    int32_t* left, int32_t* right)
    void sweep_cut[T, U](const T* cells, Py_ssize_t n, U threshold, uint8_t place,
                         const uint8_t* onward, uint8_t* places)
    void sweep_codes(const uint8_t* codes, Py_ssize_t n, int n_onward, uint8_t place,
                     const uint8_t* onward, uint8_t* places)
    bint recode_signed_bytes(const int8_t* index, Py_ssize_t n, const uint8_t* table, int n_table,
                             uint8_t* out)
    Py_ssize_t drop_stopped(int32_t* rows, int32_t* slots, Py_ssize_t n, int64_t* stops)


ctypedef fused unsigned_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


ctypedef fused amount_t:  # of rows: a count, or a weight
    uint32_t
    double


cdef struct Run:
    # The rows of one class at one node
    int32_t label
    int32_t size
    double weight


cdef enum:
    # The branches of a test on a numeric column
    BELOW = 0
    ABOVE = 1
    ABSENT = 2

    BLOCK = 512  # rows handled together, so that their scratch stays in the L1 cache
    PHI_TABLE_SIZE = 65536
    WORK_BETWEEN_POLLS = 4_000_000  # cells: some tens of milliseconds


cdef extern from *:
    """
    static const double TIE = 1e-10;
    static const double CLASS_TIE = 1e-9;
    static const double EPSILON = 1e-6;
    """
    const double TIE        # scores this close, in bits, are equal
    const double CLASS_TIE  # shares of a total weight this close are equal
    const double EPSILON    # a lighter weight, or a smaller share of one, counts as none


cdef double[PHI_TABLE_SIZE] PHI


cdef void fill_phi() noexcept:
    cdef int n
    for n in range(1, PHI_TABLE_SIZE):
        PHI[n] = n * log2(n)


cdef inline double phi_of_count(uint32_t n) noexcept nogil:
    """n log2 n. A set's size times its entropy is phi(size) - sum(phi(class sizes))."""
    return PHI[n] if n < PHI_TABLE_SIZE else n * log2(n)


cdef inline double phi(double weight, double negligible) noexcept nogil:
    if weight <= negligible:
        return 0
    if weight < PHI_TABLE_SIZE and <int>weight == weight:
        return PHI[<int>weight]
    return weight * log2(weight)


def set_simd(bint wanted):
    """Choose the vector or the portable loops; return whether the vector ones run."""
    return choose_simd(wanted)


fill_phi()
choose_simd(os.environ.get("ID3FAST_SIMD", "").lower() != "off")


@cython.final
cdef class StopCheck:
    """Lets Ctrl-C, or a failure on another thread, end a long kernel."""

    cdef object stop  # a threading.Event, or None
    cdef int64_t work

    def __init__(self, stop=None):
        self.stop = stop

    cdef inline int after(self, int64_t work) except -1 nogil:
        """Report that many cells of work; now and then, check whether to stop."""
        self.work += work
        if self.work > WORK_BETWEEN_POLLS:
            self.poll()
        return 0

    cdef int poll(self) except -1 with gil:
        self.work = 0
        PyErr_CheckSignals()
        if self.stop is not None and self.stop.is_set():
            raise InterruptedError
        return 0


@cython.final
cdef class Matrix:
    """A two-dimensional array of any strides, whose item size is read at run time."""

    cdef Py_buffer view
    cdef char* data
    cdef Py_ssize_t n_rows, n_columns, row_stride, column_stride, itemsize

    def __cinit__(self, array, str kinds):
        dtype = array.dtype
        if not (array.ndim == 2 and dtype.kind in kinds and dtype.isnative
                and array.flags.aligned and dtype.itemsize <= 8
                and (dtype.kind != "f" or dtype.itemsize >= 4)):
            raise ValueError(f"a kernel cannot read this array of {dtype}")
        PyObject_GetBuffer(array, &self.view, PyBUF_RECORDS_RO)
        self.data = <char*>self.view.buf
        self.n_rows, self.n_columns = self.view.shape[0], self.view.shape[1]
        self.row_stride, self.column_stride = self.view.strides[0], self.view.strides[1]
        self.itemsize = self.view.itemsize

    def __dealloc__(self):
        PyBuffer_Release(&self.view)

    cdef inline char* at(self, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
        return self.data + row * self.row_stride + column * self.column_stride

    cdef inline uint64_t code(self, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
        cdef char* cell = self.at(row, column)
        if self.itemsize == 1:
            return (<uint8_t*>cell)[0]
        if self.itemsize == 2:
            return (<uint16_t*>cell)[0]
        if self.itemsize == 4:
            return (<uint32_t*>cell)[0]
        return (<uint64_t*>cell)[0]

    cdef inline double number(self, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
        cdef char* cell = self.at(row, column)
        return (<float*>cell)[0] if self.itemsize == 4 else (<double*>cell)[0]

    cdef void read_codes(self, Py_ssize_t row, Py_ssize_t column, Py_ssize_t n,
                         uint64_t* out) noexcept nogil:
        """Copy n cells of one column, with the item size decided outside the loop."""
        cdef char* first = self.at(row, column)
        if self.itemsize == 1:
            widen(<uint8_t*>first, self.row_stride, n, out)
        elif self.itemsize == 2:
            widen(<uint16_t*>first, self.row_stride // 2, n, out)
        elif self.itemsize == 4:
            widen(<uint32_t*>first, self.row_stride // 4, n, out)
        else:
            widen(<uint64_t*>first, self.row_stride // 8, n, out)


cdef inline void widen(const unsigned_t* cells, Py_ssize_t step, Py_ssize_t n,
                       uint64_t* out) noexcept nogil:
    cdef Py_ssize_t i
    if step == 1:  # which the compiler can vectorise
        for i in range(n):
            out[i] = cells[i]
    else:
        for i in range(n):
            out[i] = cells[i * step]


cdef extern from * nogil:
    """
    #include <algorithm>
    template <class T> static inline T *room(std::vector<T> &scratch, size_t n) {
        if (scratch.size() <= n) scratch.resize(std::max(n + 1, scratch.size() / 2 * 3));
        return scratch.data();
    }
    """
    # Scratch for more than n items. It keeps its contents, and new items are zero.
    T* room[T](vector[T]& scratch, size_t n) except +


cdef object to_array(const void* items, Py_ssize_t n, dtype):
    return np.frombuffer((<char*>items)[:n * np.dtype(dtype).itemsize], dtype)
