"""From a tree and encoded rows to answers. routing.pxd lists the parts."""

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.sequence cimport PySequence_GetItem
from libc.math cimport INFINITY, fabs, floor, isinf, isnan
from libc.stdint cimport INT64_MAX, int32_t, int64_t, int8_t, uint16_t, uint32_t, uint64_t, uint8_t
from libc.string cimport memcpy, memset
from libcpp.pair cimport pair
from libcpp.vector cimport vector

import numpy as np

include "routing/rows.pyx"
include "routing/cells.pyx"
include "routing/jumps.pyx"
include "routing/sweep.pyx"
include "routing/step.pyx"
include "routing/route.pyx"
include "routing/blend.pyx"
include "routing/walk.pyx"


def set_simd(bint wanted):
    return choose_simd(wanted)
