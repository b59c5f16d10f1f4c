# Classifying one row of Python values, without encoding a table.


cdef object ndarray = np.ndarray


@cython.final
cdef class RowWalker:
    """Answers for plain rows whose tested cells are known values.

    `codes` has a dict from value to code for each nominal column, True for a column
    of plain numbers, and None for the rest. For any other row it returns None, and
    the general path, with its checks and warnings, takes over. `shares` is a `NodeShares`.
    """

    cdef Router router, float32_router  # the second is for a row that is a float32 array
    cdef list codes, classes
    cdef object names, make_float32_router, find_shares, spare_array
    cdef dict known_shares
    cdef Matrix spare
    cdef Py_ssize_t n_spare

    def __init__(self, Router router not None, *, make_float32_router, list codes, names,
                 list classes, shares):
        self.make_float32_router = make_float32_router
        self.known_shares, self.find_shares = shares.known, shares.find
        self.router, self.codes, self.names, self.classes = router, codes, names, classes

    def predict(self, row):
        cdef int32_t node = self.stop(row)
        return None if node < 0 else self.classes[self.router.label[node]]

    def predict_proba(self, row):
        cdef int32_t node = self.stop(row)
        if node < 0:
            return None
        cdef bytes shares = self.known_shares.get(node)
        if shares is None:
            shares = self.find_shares(node)
        return self.new_array(shares)

    cdef object new_array(self, bytes shares):
        """A row of a small matrix, which takes NumPy a quarter of the time of a whole array."""
        cdef Py_ssize_t n_classes = len(self.classes), i
        cdef Matrix fresh
        if len(shares) != 8 * n_classes:
            raise ValueError("the shapes do not match")
        if self.n_spare == 0:
            array = np.empty((max(128 // n_classes, 1), n_classes))
            fresh = Matrix(array, "f")
            self.spare_array, self.spare, self.n_spare = array, fresh, fresh.n_rows
        # No Python code runs from here on, so no other thread can take the same row.
        i = self.n_spare = self.n_spare - 1
        memcpy(self.spare.at(i, 0), <const char*>shares, 8 * n_classes)
        return PySequence_GetItem(self.spare_array, i)

    cdef int32_t stop(self, row) except -2:
        """The last node on the row's path, or -1."""
        cdef Router router = self.router
        cdef int32_t at = router.jumps.slot_of_node[0], column, branch
        cdef const int32_t* jump
        cdef double number
        if type(row) is dict:
            if self.names is None or len(<dict>row) < len(self.codes):
                return -1
            try:
                row = [(<dict>row)[name] for name in <tuple>self.names]
            except KeyError:
                return -1
        elif type(row) is ndarray:
            letter = row.dtype.char
            if letter == "f":
                if self.float32_router is None:
                    self.float32_router = self.make_float32_router()
                router = self.float32_router
            row = row.tolist() if letter not in "mMe" else None
        elif type(row) is tuple:
            row = list(<tuple>row)
        if type(row) is not list or len(<list>row) != len(self.codes):
            return -1
        while at >= 0:
            jump = &router.jumps.words[at]
            column = router.jumps.tested[jump[<int>JUMP_SOURCE]]
            if column >= len(<list>row):
                return -1
            cell, codes = (<list>row)[column], self.codes[column]
            if type(codes) is dict:
                try:
                    code = (<dict>codes).get(cell)
                except TypeError:
                    return -1
                # A float32 with a fraction may mean another category than its exact value.
                if code is None or router is not self.router and cell != cell // 1:
                    return -1
                branch = code
            elif codes is True and (isinstance(cell, float)
                                    or type(cell) is int and -1e18 < cell < 1e18):
                number = cell
                if isnan(number):
                    return -1
                branch = side_of(number, threshold_of(jump))
            else:
                return -1
            at = slot_for(jump, branch)
        return ~at
