"""Grows ID3 and C4.5 trees. multiway.pxd lists the parts."""

cimport cython
from libc.math cimport INFINITY, NAN, ceil, fabs, isnan, log2
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint16_t, uint32_t, uint64_t, uint8_t
from libc.string cimport memcpy, memset
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

import numpy as np

include "multiway/options.pyx"
include "multiway/layout.pyx"
include "multiway/batch.pyx"
include "multiway/pack.pyx"
include "multiway/sort.pyx"
include "multiway/count.pyx"
include "multiway/score.pyx"
include "multiway/dense.pyx"
include "multiway/cuts.pyx"
include "multiway/lists.pyx"
include "multiway/ranked.pyx"
include "multiway/choose.pyx"
include "multiway/scorer.pyx"
include "multiway/children.pyx"
include "multiway/partition.pyx"
include "multiway/writer.pyx"
include "multiway/assemble.pyx"


def set_simd(bint wanted):
    return choose_simd(wanted)
