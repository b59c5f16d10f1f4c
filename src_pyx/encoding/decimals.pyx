# Reading the cells of a text column that are plain decimal numbers.


cdef extern from *:
    """
    #include <charconv>
    /* Both round correctly, as float() does; not every C++ library has the quick one. */
    static inline double id3_to_double(const char* start, const char* end) {
    #if defined(__cpp_lib_to_chars)
        double value = 0;
        auto found = std::from_chars(start, end, value);
        return found.ec == std::errc() && found.ptr == end ? value : Py_NAN;
    #else
        char* stop = NULL;
        double value = PyOS_string_to_double(start, &stop, NULL);
        if (value == -1.0 && PyErr_Occurred()) PyErr_Clear();
        return stop == end ? value : Py_NAN;
    #endif
    }
    """
    double id3_to_double(const char* start, const char* end)


cdef enum:
    EXACT_DIGITS = 15  # of an integer in a double


def parse_decimals(const uint8_t[:, :] cells):
    """Each cell's number, and whether all of those are written as integers.

    A cell is a row of adjacent bytes, padded with at least one zero. It gets NaN unless it is
    like 12, -1.5 or 2e3, after any spaces. So do integers that may be codes: 007, or long ones.
    """
    cdef Py_ssize_t width = cells.shape[1], row
    values_array = np.full(cells.shape[0], NAN)
    cdef double[::1] values = values_array
    cdef const char* start
    cdef const char* digits
    cdef const char* at
    cdef int64_t whole
    cdef bint integral = True
    if width == 0 or cells.strides[1] != 1:
        raise ValueError("the bytes of a cell must be adjacent")
    for row in range(cells.shape[0]):
        if cells[row, width - 1]:
            continue
        start = <const char*>&cells[row, 0]
        while start[0] == c' ':
            start += 1
        at = digits = start + (start[0] == c'-')
        whole = 0
        while c'0' <= at[0] <= c'9' and at - digits < EXACT_DIGITS:
            whole = whole * 10 + (at[0] - c'0')
            at += 1
        if at == digits:
            continue
        if at[0] == 0:
            if digits[0] != c'0' or at - digits == 1:
                values[row] = whole if digits == start else -whole
        elif at[0] == c'.' or at[0] == c'e' or at[0] == c'E':
            while at[0]:
                at += 1
            values[row] = id3_to_double(start, at)
            integral = False
    return values_array, integral
