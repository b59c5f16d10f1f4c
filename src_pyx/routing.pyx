"""From a tree and encoded rows to answers. routing.pxd lists the parts."""

include "routing/rows.pyx"
include "routing/cells.pyx"
include "routing/jumps.pyx"
include "routing/sweep.pyx"
include "routing/step.pyx"
include "routing/route.pyx"
include "routing/walk.pyx"


def set_simd(bint wanted):
    return choose_simd(wanted)
