# Classifying one row of Python values, without encoding a table.

cimport cython
from libc.math cimport isnan
from libc.stdint cimport int32_t

import numpy as np

cdef object ndarray = np.ndarray


@cython.final
cdef class RowWalker:
    """Answers for plain rows whose tested cells are known values.

    `codes` has a dict from value to code for each nominal column, True for a column
    of plain numbers, and None for the rest. For any other row it returns None, and
    the general path, with its checks and warnings, takes over. `probabilities`
    gives the array of a node.
    """

    cdef Router router, single_router  # the second is for a row that is a float32 array
    cdef list codes, classes
    cdef object names, make_single_router, probabilities

    def __init__(self, Router router not None, *, make_single_router, list codes, names,
                 list classes, probabilities):
        self.make_single_router, self.probabilities = make_single_router, probabilities
        self.router, self.codes, self.names, self.classes = router, codes, names, classes

    def predict(self, row):
        cdef int32_t node = self.stop(row)
        return None if node < 0 else self.classes[self.router.label[node]]

    def predict_proba(self, row):
        cdef int32_t node = self.stop(row)
        return None if node < 0 else self.probabilities[node].copy()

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
                if self.single_router is None:
                    self.single_router = self.make_single_router()
                router = self.single_router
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
