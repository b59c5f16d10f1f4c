"""The compiled kernels. Private: the Python layer checks every input first.

The parts form one extension so that they inline into each other. Each part uses
only those above it.
"""

include "common.pyx"

# From cells to codes
include "integers.pyx"
include "factorize.pyx"

# From codes to a tree
include "batch.pyx"
include "pack.pyx"
include "sort.pyx"
include "count.pyx"
include "score.pyx"
include "cuts.pyx"
include "children.pyx"
include "search.pyx"
include "partition.pyx"
include "assemble.pyx"

# From a tree to answers, or to a smaller tree
include "route.pyx"
include "walk.pyx"
include "regroup.pyx"
include "prune.pyx"
