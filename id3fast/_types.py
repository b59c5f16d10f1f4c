"""Names for the array types, and the constants that Python shares with the kernels."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]

TIE = 1e-10  # scores this close, in bits, are equal

MAX_ROWS = 2**29 - 1  # a row's number and two flags fill an int32
MAX_COLUMNS = 2**24
MAX_TOTAL_WEIGHT = 1e100  # the square of a node's weight must stay finite


def code_dtype(n_codes: int) -> type[np.unsignedinteger[Any]]:
    return np.uint8 if n_codes <= 2**8 else np.uint16 if n_codes <= 2**16 else np.uint32
