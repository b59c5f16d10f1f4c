# Types, constants and small helpers that every unit shares.

cimport cython
from libc.float cimport DBL_MIN
from libc.math cimport log2
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libcpp.vector cimport vector


cdef extern from "simd.h" nogil:
    bint choose_simd(bint wanted)  # Each unit has its own switch.
    void prefetch(const void* address, Py_ssize_t ahead)
    void add_phis(const double* x, Py_ssize_t n, double negligible, double* sums)


ctypedef fused unsigned_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


cdef struct Run:
    # The rows of one class at one node
    int32_t label
    int32_t size
    double weight


cdef enum:
    # The branches of a test on a numeric column
    BELOW = 0
    ABOVE = 1
    ABSENT = 2

    BLOCK = 512  # rows handled together, so that their scratch stays in the L1 cache
    PHI_TABLE_SIZE = 65536
    WORK_BETWEEN_POLLS = 4_000_000  # cells: some tens of milliseconds


cdef extern from *:
    """
    static const double TIE = 1e-10;
    static const double CLASS_TIE = 1e-9;
    static const double EPSILON = 1e-6;
    """
    const double TIE        # scores this close, in bits, are equal
    const double CLASS_TIE  # shares of a total weight this close are equal
    const double EPSILON    # a lighter weight, or a smaller share of one, counts as none


cdef double[PHI_TABLE_SIZE] PHI


cdef inline double phi_of_count(uint32_t n) noexcept nogil:
    """n log2 n. A set's size times its entropy is phi(size) - sum(phi(class sizes))."""
    return PHI[n] if n < PHI_TABLE_SIZE else n * log2(n)


cdef inline double phi(double weight, double negligible) noexcept nogil:
    if weight <= negligible:
        return 0
    if weight < PHI_TABLE_SIZE and <int>weight == weight:
        return PHI[<int>weight]
    return weight * log2(weight)


cdef inline uint64_t mix(uint64_t word) noexcept nogil:
    """A hash that is one to one: the finaliser of SplitMix64."""
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9ULL
    word = (word ^ word >> 27) * 0x94D049BB133111EBULL
    return word ^ word >> 31


cdef inline double part_of(double weight, double share) noexcept nogil:
    # Counting relies on weights being positive, so this must not underflow.
    return max(weight * share, DBL_MIN)


@cython.final
cdef class StopCheck:
    cdef object stop  # a threading.Event, or None
    cdef int64_t work

    cdef int poll(self) except -1 with gil

    cdef inline int after(self, int64_t work) except -1 nogil:
        """Report that many cells of work; now and then, check whether to stop."""
        self.work += work
        if self.work > WORK_BETWEEN_POLLS:
            self.poll()
        return 0


@cython.final
cdef class Matrix:
    cdef Py_buffer view
    cdef char* data
    cdef Py_ssize_t n_rows, n_columns, row_stride, column_stride, itemsize

    cdef void read_codes(self, Py_ssize_t row, Py_ssize_t column, Py_ssize_t n,
                         uint64_t* out) noexcept nogil

    cdef inline char* at(self, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
        return self.data + row * self.row_stride + column * self.column_stride

    cdef inline uint64_t code(self, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
        cdef char* cell = self.at(row, column)
        if self.itemsize == 1:
            return (<uint8_t*>cell)[0]
        if self.itemsize == 2:
            return (<uint16_t*>cell)[0]
        if self.itemsize == 4:
            return (<uint32_t*>cell)[0]
        return (<uint64_t*>cell)[0]

    cdef inline double number(self, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
        cdef char* cell = self.at(row, column)
        return (<float*>cell)[0] if self.itemsize == 4 else (<double*>cell)[0]


cdef extern from * nogil:
    """
    #include <algorithm>
    template <class T> static inline T *room(std::vector<T> &scratch, size_t n) {
        if (scratch.size() <= n) scratch.resize(std::max(n + 1, scratch.size() / 2 * 3));
        return scratch.data();
    }
    """
    # Scratch for more than n items. It keeps its contents, and new items are zero.
    T* room[T](vector[T]& scratch, size_t n) except +


cdef object to_array(const void* items, Py_ssize_t n, dtype)
