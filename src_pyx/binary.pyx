"""Grows and prunes the compact tree. binary.pxd lists the parts."""

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport INFINITY, M_LN2, NAN, fabs, floor, log, log2, sqrt
from libc.stdint cimport (
    INT32_MAX, INT64_MAX, INT64_MIN, UINT32_MAX, int32_t, int64_t, uint16_t, uint32_t, uint64_t,
    uint8_t,
)
from libc.string cimport memcpy, memset, strlen
from libcpp.algorithm cimport fill, merge, reverse, sort
from libcpp.memory cimport make_shared, shared_ptr
from libcpp.numeric cimport iota
from libcpp.pair cimport pair
from libcpp.vector cimport vector

import numpy as np

from id3fast._base.errors import InputError

include "binary/table.pyx"
include "binary/moments.pyx"
include "binary/histogram.pyx"
include "binary/split.pyx"
include "binary/rows.pyx"
include "binary/refit.pyx"
include "binary/queue.pyx"
include "binary/leaves.pyx"
include "binary/path.pyx"
include "binary/dense.pyx"


def set_simd(bint wanted):
    return choose_simd(wanted)
