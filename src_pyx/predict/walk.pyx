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
    the general path, with its checks and warnings, takes over.
    """

    cdef Router router, single_router  # the second is for a row that is a float32 array
    cdef list codes, classes
    cdef object names, make_single_router

    def __init__(self, Router router not None, *, make_single_router, list codes, names,
                 list classes):
        self.make_single_router = make_single_router
        self.router, self.codes, self.names, self.classes = router, codes, names, classes

    def predict(self, row):
        cdef Router router = self.router
        cdef int32_t at = router.slot_of_node[0], node, column, branch
        cdef const Jump* jump
        cdef double number
        if type(row) is dict:
            if self.names is None or len(<dict>row) < len(self.codes):
                return None
            try:
                row = [(<dict>row)[name] for name in <tuple>self.names]
            except KeyError:
                return None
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
            return None
        while at >= 0:
            node, jump = router.node_of_jump[at], &router.jumps[at]
            column = router.feature[node]
            if column >= len(<list>row):
                return None
            cell, codes = (<list>row)[column], self.codes[column]
            if type(codes) is dict:
                try:
                    code = (<dict>codes).get(cell)
                except TypeError:
                    return None
                # A float32 with a fraction may mean another category than its exact value.
                if code is None or router is not self.router and cell != cell // 1:
                    return None
                branch = code
            elif codes is True and (isinstance(cell, float)
                                    or type(cell) is int and -1e18 < cell < 1e18):
                number = cell
                if isnan(number):
                    return None
                branch = side_of(number, router.jump_threshold[at])
            else:
                return None
            if jump.span:
                at = router.slots[jump.first_slot + (branch if jump.span < 0
                                                     else min(branch, jump.span))]
            else:
                at = router.child(node, branch)
                at = router.slot_of_node[at] if at >= 0 else ~node
        return self.classes[router.label[~at]]
