# Reading the branch that a row of an encoded table takes at a split.


@cython.final
cdef class EncodedRows:
    """An encoded table. `n_categories` is -1 for a numeric column.

    A nominal column's code for missing is its number of categories.
    """

    def __init__(self, codes, numbers, list n_categories):
        cdef int32_t n_nominal = 0, n_numeric = 0, n
        self.codes, self.numbers = Matrix(codes, "u"), Matrix(numbers, "f")
        self.n_rows, self.n_categories = self.codes.n_rows, n_categories
        for n in self.n_categories:
            self.source.push_back(n_numeric if n < 0 else n_nominal)
            n_numeric += n < 0
            n_nominal += n >= 0
        if codes.shape != (self.n_rows, n_nominal) or numbers.shape != (self.n_rows, n_numeric):
            raise ValueError("the shapes do not match")

    cdef void read_branches(self, const int32_t* rows, Py_ssize_t n, int32_t column,
                            double threshold, int32_t* out) noexcept nogil:
        cdef int32_t last = self.n_categories[column] + 1
        cdef Py_ssize_t stride = self.codes.row_stride if last else self.numbers.row_stride, i
        cdef const char* cells
        if last and self.codes.itemsize == 1:
            cells = self.codes.at(0, self.source[column])
            for i in range(n):
                out[i] = min(<int32_t><uint8_t>cells[rows[i] * stride], last)
        elif not last and self.numbers.itemsize == 8:
            cells = self.numbers.at(0, self.source[column])
            for i in range(n):
                out[i] = side_of((<const double*>(cells + rows[i] * stride))[0], threshold)
        else:
            for i in range(n):
                out[i] = self.branch(rows[i], column, threshold)

    def find_gaps(self, list columns):
        """For each row, 1 if it misses any of these columns, and otherwise 0."""
        gaps = np.zeros(self.n_rows, np.uint8)
        cdef uint8_t[::1] marks = gaps
        cdef int32_t column, missing
        cdef Py_ssize_t row, stride = self.codes.row_stride
        cdef const uint8_t* cells
        cdef StopCheck stop_check = StopCheck()
        for column in columns:
            missing = self.missing_branch(column)
            if self.n_categories[column] >= 0 and self.codes.itemsize == 1:
                cells = <const uint8_t*>self.codes.at(0, self.source[column])
                for row in range(marks.shape[0]):
                    marks[row] |= cells[row * stride] == missing
            else:
                for row in range(self.n_rows):
                    marks[row] |= self.branch(row, column, 0) == missing
            stop_check.after(self.n_rows)
        return gaps
