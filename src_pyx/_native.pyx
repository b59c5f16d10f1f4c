"""The compiled kernels. Private: the Python layer checks every input first.

The parts form one extension so that they inline into each other. Each part uses
only those above it.
"""

include "common.pyx"

# From cells to codes
include "encoding/integers.pyx"
include "encoding/factorize.pyx"
include "encoding/decimals.pyx"

# The tree as flat arrays, and as a draft that can change
include "model/writer.pyx"
include "model/draft.pyx"

# From a tree and encoded rows to answers
include "predict/rows.pyx"
include "predict/cells.pyx"
include "predict/jumps.pyx"
include "predict/sweep.pyx"
include "predict/step.pyx"
include "predict/route.pyx"
include "predict/walk.pyx"

# From codes to a tree. First the rows are stored as a batch of nodes,
include "learn/policy.pyx"
include "learn/ranks.pyx"
include "learn/layout.pyx"
include "learn/batch.pyx"
include "learn/pack.pyx"
include "learn/sort.pyx"
# then each node's tests are scored and one is chosen,
include "learn/count.pyx"
include "learn/score.pyx"
include "learn/dense.pyx"
include "learn/cuts.pyx"
include "learn/lists.pyx"
include "learn/levels.pyx"
include "learn/choose.pyx"
include "learn/scorer.pyx"
# then the chosen test is applied, and the rows move to the next batch.
include "learn/children.pyx"
include "learn/splitter.pyx"
include "learn/binary_scorer.pyx"
include "learn/binary_splitter.pyx"
include "learn/partition.pyx"
include "learn/assemble.pyx"

# From a grown tree to a smaller one
include "learn/costs.pyx"
include "learn/prune.pyx"
include "learn/regroup.pyx"
include "learn/hops.pyx"
include "learn/presort.pyx"
include "learn/refute.pyx"
include "learn/raising.pyx"
include "learn/path.pyx"
