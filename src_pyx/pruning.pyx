"""Prunes ID3 and C4.5 trees. pruning.pxd lists the parts."""

include "pruning/linked.pyx"
include "pruning/costs.pyx"
include "pruning/prune.pyx"
include "pruning/regroup.pyx"
include "pruning/hops.pyx"
include "pruning/presort.pyx"
include "pruning/refute.pyx"
include "pruning/raising.pyx"


def set_simd(bint wanted):
    return choose_simd(wanted)
