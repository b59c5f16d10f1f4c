# Prunes ID3 and C4.5 trees. The compact tree's pruning is in the `binary` unit.
#
#   linked                 the tree in a form that can change
#   costs, prune           collapsing and pessimistic pruning
#   regroup, raising       subtree raising, which needs the training rows
#   shortcut, presort, bound  two short cuts for that

from .common cimport (
    ABOVE, ABSENT, BELOW, BLOCK, CLASS_TIE, EPSILON, Matrix, Run, StopCheck, choose_simd, part_of,
    prefetch, room, to_array,
)
from .multiway cimport TreeWriter
from .routing cimport EncodedRows
