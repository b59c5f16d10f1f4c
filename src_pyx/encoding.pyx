"""From cells to codes. encoding.pxd lists the parts."""

include "encoding/integers.pyx"
include "encoding/factorize.pyx"
include "encoding/decimals.pyx"
include "encoding/ranks.pyx"


def set_simd(bint wanted):
    return choose_simd(wanted)
