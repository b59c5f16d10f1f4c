# The splits that many rows reach, applied one at a time to every row of a block.
#
# Each row has a byte, its place. A split moves the rows at its own place to its children's, with no
# branch, and costs a row about a thirtieth of a step in step.pyx.


cdef enum:
    N_PLACES = 256
    MOST_SWEPT = 96
    LEAST_SHARE = 40  # A split is swept if one training row in this many reached it.


cdef struct SweptSplit:
    int32_t source
    int32_t n_branches
    double threshold
    int64_t whole_threshold  # divides integers as `threshold` divides their doubles
    uint8_t place
    uint8_t onward[N_PLACES]  # by code or side; the last is for all later codes too


@cython.final
cdef class Sweep:
    cdef vector[SweptSplit] splits  # parents first
    cdef vector[int32_t] slot_of_place

    def __init__(self, Jumps jumps not None, const double[::1] weight):
        cdef size_t place = 0
        cdef int32_t slot
        self.slot_of_place.push_back(jumps.slot_of_node[0])
        while place < self.slot_of_place.size() and self.splits.size() < MOST_SWEPT:
            slot = self.slot_of_place[place]
            if slot >= 0 and weight[jumps.node_of(slot)] * <int>LEAST_SHARE >= weight[0]:
                self.try_to_add(jumps, place)
            place += 1

    cdef int try_to_add(self, Jumps jumps, size_t place) except -1:
        cdef const int32_t* jump = &jumps.words[self.slot_of_place[place]]
        cdef int32_t node = jump[<int>JUMP_NODE], span = jump[<int>JUMP_SPAN], branch, slot
        cdef int32_t n_categories = jumps.n_categories[jumps.feature[node]]
        cdef size_t n_before = self.slot_of_place.size(), to
        cdef SweptSplit split
        memset(&split, 0, sizeof(split))
        split.source, split.place = jump[<int>JUMP_SOURCE], place
        if n_categories + 2 > N_PLACES:
            return 0
        split.n_branches = ABSENT + 1 if span == 0 else span + 1 if span > 0 else n_categories + 2
        if span == 0:
            split.threshold = threshold_of(jump)
            if fabs(split.threshold) < 2.0 ** 53:
                split.whole_threshold = <int64_t>floor(split.threshold)
            elif isinf(split.threshold) and split.threshold > 0:
                split.whole_threshold = INT64_MAX
            else:
                return 0
        for branch in range(split.n_branches):
            slot, to = slot_for(jump, branch), n_before
            while to < self.slot_of_place.size() and self.slot_of_place[to] != slot:
                to += 1
            if slot == ~node:  # Rows that stop here stay in their place.
                to = place
            elif to == self.slot_of_place.size():
                self.slot_of_place.push_back(slot)
            split.onward[branch] = <uint8_t>to
        if self.slot_of_place.size() > N_PLACES:
            self.slot_of_place.resize(n_before)
        else:
            self.slot_of_place[place] = ~node
            self.splits.push_back(split)
        return 0

    cdef bint can_read(self, RoutedColumns columns) noexcept:
        """Whether the cells of each swept column are adjacent, and its codes are bytes."""
        cdef Cells cells
        cdef size_t i
        for i in range(self.splits.size()):
            cells = columns.cells[self.splits[i].source]
            if cells.type > FLOAT_32 or cells.stride != (
                    1 if cells.type == CODE_8 else 4 if cells.type == FLOAT_32 else 8):
                return False
        return not self.splits.empty()

    cdef void apply(self, const Cells* columns, Py_ssize_t start, Py_ssize_t n,
                    uint8_t* places) noexcept nogil:
        cdef const SweptSplit* split
        cdef const Cells* cells
        cdef size_t i
        memset(places, 0, n)
        for i in range(self.splits.size()):
            split = &self.splits[i]
            cells = columns + split.source
            if cells.type == CODE_8:
                sweep_codes(<const uint8_t*>cells.first + start, n, split.n_branches, split.place,
                            split.onward, places)
            elif cells.type == FLOAT_64:
                sweep_cut(<const double*>cells.first + start, n, split.threshold, split.place,
                          split.onward, places)
            elif cells.type == FLOAT_32:
                sweep_cut(<const float*>cells.first + start, n, split.threshold, split.place,
                          split.onward, places)
            else:
                sweep_cut(<const int64_t*>cells.first + start, n, split.whole_threshold,
                          split.place, split.onward, places)
