# Encoding a matrix of integers: find each column's values, then look up their codes.


cdef void stretch_bounds(const unsigned_t* cells, Py_ssize_t n, unsigned_t flip,
                         unsigned_t* low, unsigned_t* high) noexcept nogil:
    """Bounds for each position. `flip` is the sign bit, and makes signed cells sort."""
    cdef Py_ssize_t i
    cdef unsigned_t cell
    for i in range(n):
        cell = cells[i] ^ flip
        low[i] = min(low[i], cell)
        high[i] = max(high[i], cell)


cdef int flat_bounds(const unsigned_t* cells, Py_ssize_t n, Py_ssize_t period, uint64_t flip,
                     uint64_t* low, uint64_t* high) except -1 nogil:
    """Bounds of `period` interleaved columns that fill n adjacent cells."""
    # Several rows at a time make the inner loop long enough to vectorise.
    cdef Py_ssize_t width = period * (1 if period >= 256 or n < 4096 else 64)
    cdef vector[unsigned_t] lows, highs
    cdef Py_ssize_t i = 0
    lows.resize(width, <unsigned_t>-1)
    highs.resize(width, 0)
    while i < n:
        stretch_bounds(cells + i, min(width, n - i), <unsigned_t>flip, lows.data(), highs.data())
        i += width
    for i in range(width):
        low[i % period] = min(low[i % period], <uint64_t>lows[i])
        high[i % period] = max(high[i % period], <uint64_t>highs[i])
    return 0


cdef int adjacent_bounds(char* cells, Py_ssize_t itemsize, Py_ssize_t n, Py_ssize_t period,
                         uint64_t flip, uint64_t* low, uint64_t* high) except -1 nogil:
    if itemsize == 1:
        return flat_bounds(<uint8_t*>cells, n, period, flip, low, high)
    if itemsize == 2:
        return flat_bounds(<uint16_t*>cells, n, period, flip, low, high)
    if itemsize == 4:
        return flat_bounds(<uint32_t*>cells, n, period, flip, low, high)
    return flat_bounds(<uint64_t*>cells, n, period, flip, low, high)


cdef int find_bounds(Matrix matrix, uint64_t flip, uint64_t* low, uint64_t* high,
                     StopCheck stop_check) except -1 nogil:
    cdef Py_ssize_t width = matrix.n_columns, size = matrix.itemsize
    cdef bint by_row = matrix.column_stride == size and matrix.row_stride == width * size
    cdef bint by_column = matrix.row_stride == size
    cdef Py_ssize_t row = 0, n, column, i
    cdef uint64_t[BLOCK] cells
    while row < matrix.n_rows:
        n = min(128 * BLOCK if by_row or by_column else BLOCK, matrix.n_rows - row)
        if by_row:
            adjacent_bounds(matrix.at(row, 0), size, n * width, width, flip, low, high)
        elif by_column:
            for column in range(width):
                adjacent_bounds(matrix.at(row, column), size, n, 1, flip,
                                low + column, high + column)
        else:
            for column in range(width):
                matrix.read_codes(row, column, n, cells)
                for i in range(n):
                    low[column] = min(low[column], cells[i] ^ flip)
                    high[column] = max(high[column], cells[i] ^ flip)
        stop_check.after(n * width)
        row += n
    return 0


cdef int mark_small(const uint8_t* cells, Py_ssize_t n, Py_ssize_t period,
                    uint16_t* marks) except -1 nogil:
    """Set a bit for each value of `period` interleaved columns, if all are below 16."""
    cdef Py_ssize_t width = period * ((127 + period) // period), n_whole = n // width
    cdef Py_ssize_t step = 32 + 8192 // width, first = 0, window, i
    cdef vector[uint16_t] by_position
    by_position.resize(width)
    while first < n_whole:
        for i in range((width + 31) // 32):
            window = min(32 * i, width - 32)
            if not mark_bytes(cells + first * width + window, width, min(step, n_whole - first),
                              by_position.data() + window):
                return False
        first += step
    for i in range(n_whole * width, n):
        if cells[i] > 15:
            return False
        by_position[i - n_whole * width] |= 1 << cells[i]
    for first in range(width // period):
        for i in range(period):
            marks[i] |= by_position[first * period + i]
    return True


cdef list distinct_small(Matrix matrix):
    """One pass for the usual matrix of codes: adjacent bytes below 16. Otherwise None."""
    cdef Py_ssize_t width = matrix.n_columns, column
    cdef bint small = matrix.itemsize == 1 and matrix.n_rows > 0 and width > 0
    cdef vector[uint16_t] marks
    cdef uint16_t mark
    marks.resize(width)
    with nogil:
        if small and matrix.row_stride == 1:
            for column in range(width):
                small = small and mark_small(<uint8_t*>matrix.at(0, column), matrix.n_rows, 1,
                                             &marks[column])
        else:
            small = (small and matrix.column_stride == 1 and matrix.row_stride == width
                     and mark_small(<uint8_t*>matrix.data, matrix.n_rows * width, width, &marks[0]))
    if not small:
        return None
    cdef dict values = {}
    for mark in marks:
        if mark not in values:
            values[mark] = tuple([column for column in range(16) if mark >> column & 1])
    return [values[mark] for mark in marks]


def distinct_integers(array):
    """The sorted values of each column, or None where their range is too wide to table."""
    cdef Matrix matrix = Matrix(array, "iu")
    return distinct_small(matrix) or distinct_in_range(matrix, array.dtype.kind == "i")


cdef list distinct_in_range(Matrix matrix, bint is_signed):
    cdef StopCheck stop_check = StopCheck()
    cdef uint64_t flip = <uint64_t>is_signed << (8 * matrix.itemsize - 1)
    cdef Py_ssize_t width = matrix.n_columns, row = 0, n = 32, column, i
    cdef vector[uint64_t] low, high
    cdef vector[vector[uint8_t]] seen
    cdef vector[int64_t] unseen
    cdef uint64_t[BLOCK] cells
    cdef uint64_t offset
    cdef bint searching = True
    low.resize(width, <uint64_t>-1)
    high.resize(width, 0)
    seen.resize(width)
    unseen.resize(width, 0)
    with nogil:
        find_bounds(matrix, flip, low.data(), high.data(), stop_check)
        for column in range(width):
            if high[column] - low[column] < <uint64_t>(256 + 2 * matrix.n_rows):
                unseen[column] = high[column] - low[column] + 1
                seen[column].resize(unseen[column], 0)
        # A column is done once its whole range has turned up, usually in a few rows.
        while searching and row < matrix.n_rows:
            n = min(n, matrix.n_rows - row)
            searching = False
            for column in range(width):
                if unseen[column]:
                    searching = True
                    matrix.read_codes(row, column, n, cells)
                    for i in range(n):
                        offset = (cells[i] ^ flip) - low[column]
                        if offset < seen[column].size() and not seen[column][offset]:
                            seen[column][offset] = True
                            unseen[column] -= 1
                    stop_check.after(n)
            row += n
            n = min(2 * n, <Py_ssize_t>BLOCK)

    cdef object first  # a Python integer, which can be negative or need all 64 bits
    columns = []
    for column in range(width):
        first = low[column]
        first -= flip
        if seen[column].empty():
            columns.append(None)
        elif unseen[column]:
            columns.append(tuple([first + i for i in range(<Py_ssize_t>seen[column].size())
                                  if seen[column][i]]))
        else:
            columns.append(tuple(range(first, first + seen[column].size())))
    return columns


cdef inline void look_up(const uint64_t* cells, Py_ssize_t n, uint64_t first, uint64_t mask,
                         const uint32_t* table, uint64_t last, unsigned_t* out,
                         Py_ssize_t step) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        out[i * step] = <unsigned_t>table[min((cells[i] - first) & mask, last)]


def recode(array, list firsts, list tables, out):
    """Set out[i, j] = tables[j][array[i, j] - firsts[j]], or its last item if outside it."""
    cdef Matrix source = Matrix(array, "iu"), target = Matrix(out, "u")
    cdef StopCheck stop_check = StopCheck()
    cdef uint64_t mask = <uint64_t>-1 >> (64 - 8 * source.itemsize)
    cdef const uint32_t[::1] joined = np.concatenate(tables)
    cdef vector[uint64_t] first = [value & 0xFFFFFFFFFFFFFFFFULL for value in firsts]
    cdef vector[Py_ssize_t] sizes = [len(one) for one in tables]
    cdef Py_ssize_t step = target.row_stride // target.itemsize, row = 0, n, column
    cdef const uint32_t* table
    cdef uint64_t[BLOCK] cells
    cdef char* to
    if array.shape != out.shape or not len(firsts) == len(tables) == source.n_columns:
        raise ValueError("the shapes do not match")
    with nogil:
        while row < source.n_rows:
            n = min(<Py_ssize_t>BLOCK, source.n_rows - row)
            table = &joined[0]
            for column in range(source.n_columns):
                source.read_codes(row, column, n, cells)
                to = target.at(row, column)
                if target.itemsize == 1:
                    look_up(cells, n, first[column], mask, table, sizes[column] - 1,
                            <uint8_t*>to, step)
                elif target.itemsize == 2:
                    look_up(cells, n, first[column], mask, table, sizes[column] - 1,
                            <uint16_t*>to, step)
                else:
                    look_up(cells, n, first[column], mask, table, sizes[column] - 1,
                            <uint32_t*>to, step)
                table += sizes[column]
            stop_check.after(n * source.n_columns)
            row += n
