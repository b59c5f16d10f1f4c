# The compact tree's kernels. Python calls three steps in turn, for a batch of nodes:
#
#   histogram  `Histograms`, and how rows are counted into them   1. NodeRows.histograms
#   split      the best split in a histogram                      2. SplitFinder.best_splits
#   rows       the rows at each node                              3. NodeRows.partition
#
#   table      the bins and the target that those read
#   moments    the mean of a numeric target at a node, and its spread
#   queue      `GrownTree`, which says which nodes to split next
#   refit      for lookahead: better splits above fixed leaves, and a split on other rows
#   leaves     what each node would lose as a leaf
#   path       the best subtree of every size
#   dense      the first step for `id3fast.kernels`, whose histograms are arrays

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libcpp.vector cimport vector

from .common cimport (
    BLOCK, CLASS_TIE, PHI, PHI_TABLE_SIZE, TIE, Matrix, StopCheck, choose_simd, mix, phi,
    phi_of_count, prefetch, room, to_array, unsigned_t,
)


ctypedef fused bin_t:
    uint8_t
    uint16_t
    uint32_t


cdef enum Loss:  # by which a split's gain is measured
    ENTROPY
    SQUARED_ERROR
    POISSON


cdef struct Moments:
    # Of a numeric target at a node
    double weight
    double mean
    double squares  # the sum of the squared distances from that mean


cdef struct Cell:
    # The sums over a node's rows in one bin. Two classes count as a number y of 0 or 1, so 7 rows
    # of which 2 are of the second class are one cell: weight 7, total 2. More classes take a cell
    # each: label 0 with weight 5, and label 1 with weight 2.
    int64_t bin
    int32_t label
    uint32_t rows  # 0 where rows have weights and `min_leaf` doesn't ask
    double weight
    double total   # of weight * y


cdef struct Histogram:
    # Only cells that have weight are listed, so work and memory follow the rows, however many
    # bins or classes there are. Column j has the cells from column_start[j], by bin and label.
    int32_t node
    vector[Cell] cells
    vector[int64_t] column_start
    Moments moments  # zeros, for classes


cdef struct Split:
    # The `Split` of _model/structure.py with bins for values, and what growing needs beside it
    int32_t node
    int32_t first_child  # -1 until the split is made
    int32_t column       # -1 if the node has no split
    # An ordered column is cut between two bins that the node has, or inside one if they are equal.
    int32_t low          # -1 for an unordered column
    int32_t high
    double below         # where a bin has several values: the greatest cell on side 0
    double above         # and the least on side 1
    vector[int32_t] group
    bint rest
    bint missing
    bint saw_missing
    int32_t missing_bin  # or -1
    double gain          # in bits, over all the rows
    double score         # the gain less the penalty
    double dispersion    # at the node: half a nat of gain saves this much loss. For classes, 1.
    double first_weight  # of side 0
    double second_weight
    bint is_coarse       # whether `refine` has yet to look inside the bins `low` and `high`
    vector[Cell] outside  # until then: the sums of the other bins on each side
    int32_t draw         # under `max_features`: which of the node's draws had the column
    bint is_last         # whether its children are at `max_depth`
