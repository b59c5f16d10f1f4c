# Grows ID3 and C4.5 trees. Those can have a million nodes, so one visit to a node counts its
# rows, scores its columns and lists its children.
#
#   options, layout, batch, pack, sort    the rows of some nodes, packed as a batch
#   count, score, dense                   scoring nominal columns
#   cuts, lists, ranked                   scoring numeric ones
#   choose, scorer                        a node's best split
#   children, partition                   applying it, and moving the rows to the next batch
#   writer, assemble                      all the splits as the arrays of a tree

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from .common cimport (
    ABOVE, ABSENT, BELOW, BLOCK, CLASS_TIE, EPSILON, PHI, PHI_TABLE_SIZE, TIE, Matrix, Run,
    StopCheck, add_phis, choose_simd, part_of, phi, phi_of_count, prefetch, room, to_array,
    unsigned_t,
)
from .encoding cimport Ranks


cdef extern from "simd.h" nogil:
    enum:
        TIED
        MISSING
        FLAG_BITS

    cdef struct ByteRecipe:
        Py_ssize_t window[4]
        uint8_t offset[64]
        uint8_t value[64]

    int lowest_bit(uint64_t word)
    void count_bits(const uint64_t* words, Py_ssize_t n, int32_t* counts)
    bint pack_bytes(const ByteRecipe* recipe, const uint8_t* row, Py_ssize_t stride,
                    Py_ssize_t n, uint64_t* words)
    void split_list(const int32_t* items, Py_ssize_t n, const int32_t* moves,
                    int32_t* left, int32_t* right)


ctypedef fused amount_t:  # of rows: a count, or a weight
    uint32_t
    double


@cython.final
cdef class TreeWriter:
    cdef readonly tuple arrays
    cdef int32_t[::1] feature, child_start, branch, class_index
    cdef double[::1] threshold, class_weight
    cdef int64_t[::1] class_start
    cdef Py_ssize_t n_nodes, n_weights

    cdef void add(self, int32_t branch, int32_t n_weights) noexcept nogil
    cdef void add_weights(self, const Run* runs, Py_ssize_t n) noexcept nogil
    cdef void split(self, Py_ssize_t node, int32_t column, int32_t n_children) noexcept nogil
    cdef void finish(self, int32_t n_roots) noexcept nogil
