# Ranking a numeric column of few distinct values, so that it can be packed and counted as
# categories are. Hashing finds the values, and only those are sorted.


cdef enum:
    MOST_RANKS = 4095  # With one more for missing, 64 words have a bit for each.


@cython.final
cdef class Ranks:
    """Each row's position among the column's sorted values; their number if it is missing."""

    def rows(self):
        return to_array(self.first_rows.data(), self.first_rows.size(), np.int32)

    cdef int number_cells(self, Matrix numbers, Py_ssize_t source, size_t most,
                          StopCheck stop_check) except -1 nogil:
        """Number the cells by their bits, as they first appear. False if there are too many."""
        cdef vector[uint64_t] keys
        cdef vector[uint16_t] numbers_plus_one  # by slot; 0 in an empty one
        cdef uint64_t[BLOCK] cells
        cdef int shift = 58
        cdef Py_ssize_t row = 0, n, i
        cdef size_t slot
        while <size_t>1 << (64 - shift) < 4 * min(most, <size_t>numbers.n_rows):
            shift -= 1
        keys.resize(<size_t>1 << (64 - shift))
        numbers_plus_one.resize(keys.size())
        cdef uint64_t* key_at = keys.data()
        cdef uint16_t* number_at = numbers_plus_one.data()
        cdef uint16_t[BLOCK] found
        while row < numbers.n_rows:
            n = min(<Py_ssize_t>BLOCK, numbers.n_rows - row)
            numbers.read_codes(row, source, n, cells)
            for i in range(n):
                slot = scramble(cells[i] ^ cells[i] >> 32) >> shift
                while key_at[slot] != cells[i] or not number_at[slot]:
                    if number_at[slot]:
                        slot = (slot + 1) & (keys.size() - 1)
                    elif self.first_rows.size() == most:
                        return False
                    else:
                        self.first_rows.push_back(row + i)
                        key_at[slot], number_at[slot] = cells[i], self.first_rows.size()
                found[i] = number_at[slot] - 1
            if row == 16 * BLOCK:  # By now most columns of too many values have shown it.
                self.of_row.reserve(numbers.n_rows)
            self.of_row.insert(self.of_row.end(), &found[0], &found[0] + n)
            stop_check.after(n)
            row += n
        return True

    cdef int put_in_order(self, Matrix numbers, Py_ssize_t source) except -1 nogil:
        """Both zeros get one rank, and so do all kinds of NaN."""
        cdef vector[pair[double, int32_t]] known
        cdef vector[int32_t] rows
        cdef vector[uint16_t] rank_of
        cdef double value
        cdef size_t i
        rows.swap(self.first_rows)
        for i in range(rows.size()):
            value = numbers.number(rows[i], source)
            if not isnan(value):
                known.push_back(pair[double, int32_t](value, i))
        sort(known.begin(), known.end())
        self.any_missing = known.size() < rows.size()
        for i in range(known.size()):
            if i == 0 or known[i].first != known[i - 1].first:
                self.first_rows.push_back(rows[known[i].second])
        rank_of.resize(rows.size(), self.first_rows.size())
        cdef uint32_t rank = 0
        for i in range(known.size()):
            rank += i > 0 and known[i].first != known[i - 1].first
            rank_of[known[i].second] = rank
        cdef uint16_t* of_row = self.of_row.data()
        cdef const uint16_t* ranks = rank_of.data()
        for i in range(<size_t>numbers.n_rows):
            of_row[i] = ranks[of_row[i]]
        return 0


def rank_column(numbers, Py_ssize_t source, size_t most, StopCheck stop_check not None):
    """The `Ranks` of one column of a matrix, or None if it has more distinct values than that."""
    cdef Matrix matrix = Matrix(numbers, "f")
    cdef Ranks ranks = Ranks()
    cdef bint few
    if not 0 <= source < matrix.n_columns:
        raise ValueError("the column is out of range")
    with nogil:
        few = ranks.number_cells(matrix, source, min(most, <size_t>MOST_RANKS), stop_check)
        if few:
            ranks.put_in_order(matrix, source)
    return ranks if few else None
