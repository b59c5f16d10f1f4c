"""Grows ID3 and C4.5 trees. multiway.pxd lists the parts."""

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
include "multiway/levels.pyx"
include "multiway/choose.pyx"
include "multiway/scorer.pyx"
include "multiway/children.pyx"
include "multiway/partition.pyx"
include "multiway/writer.pyx"
include "multiway/assemble.pyx"


def set_simd(bint wanted):
    return choose_simd(wanted)
