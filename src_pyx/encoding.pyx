"""From cells to codes. encoding.pxd lists the parts."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from libc.math cimport INFINITY, NAN, isnan
from libc.stdint cimport (
    INT32_MAX, INT32_MIN, UINT64_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t,
)
from libc.string cimport memcmp, memcpy, memset
from libcpp.algorithm cimport sort
from libcpp.pair cimport pair
from libcpp.vector cimport vector

import numpy as np

include "encoding/integers.pyx"
include "encoding/factorize.pyx"
include "encoding/decimals.pyx"
include "encoding/ranks.pyx"
include "encoding/bins.pyx"


def set_simd(bint wanted):
    return choose_simd(wanted)
