"""Grows and prunes the compact tree. binary.pxd lists the parts."""

include "binary/table.pyx"
include "binary/histogram.pyx"
include "binary/split.pyx"
include "binary/rows.pyx"
include "binary/queue.pyx"
include "binary/leaves.pyx"
include "binary/path.pyx"


def set_simd(bint wanted):
    return choose_simd(wanted)
