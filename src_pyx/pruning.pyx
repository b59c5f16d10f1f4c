"""Prunes ID3 and C4.5 trees. pruning.pxd lists the parts."""

cimport cython
from libc.math cimport INFINITY, pow, sqrt
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint16_t, uint32_t, uint8_t
from libc.string cimport memcpy
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

include "pruning/linked.pyx"
include "pruning/costs.pyx"
include "pruning/prune.pyx"
include "pruning/regroup.pyx"
include "pruning/shortcut.pyx"
include "pruning/presort.pyx"
include "pruning/bound.pyx"
include "pruning/raising.pyx"


def set_simd(bint wanted):
    return choose_simd(wanted)
