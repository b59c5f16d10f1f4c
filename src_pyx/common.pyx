"""What common.pxd declares."""

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport log2
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

import numpy as np


cdef void fill_phi() noexcept:
    cdef int n
    for n in range(1, PHI_TABLE_SIZE):
        PHI[n] = n * log2(n)


fill_phi()


@cython.final
cdef class StopCheck:
    """Lets Ctrl-C, or a failure on another thread, end a long kernel."""

    def __init__(self, stop=None):
        self.stop = stop

    def check(self):
        self.poll()

    cdef int poll(self) except -1 with gil:
        self.work = 0
        PyErr_CheckSignals()
        if self.stop is not None and self.stop.is_set():
            raise InterruptedError
        return 0


@cython.final
cdef class Matrix:
    """A two-dimensional array of any strides, whose item size is read at run time."""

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


cdef object to_array(const void* items, Py_ssize_t n, dtype):
    return np.frombuffer((<char*>items)[:n * np.dtype(dtype).itemsize], dtype)
