"""Names for the array types, and the constants that Python shares with the kernels."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]

Progress: TypeAlias = Callable[[float], None]  # takes the share of some work that is done

TIE = 1e-10  # scores this close, in bits, are equal
CLASS_TIE = 1e-9  # probabilities this close are equal

MAX_ROWS = 2**29 - 1  # a row's number and two flags fill an int32
MAX_COLUMNS = 2**24
MAX_SPARSE_CELLS = 2**28  # 2 GiB as a dense matrix
MAX_TOTAL_WEIGHT = 1e100  # the square of a node's weight must stay finite


def code_dtype(n_codes: int) -> np.dtype[Any]:
    """The narrowest unsigned type that holds that many codes."""
    return np.min_scalar_type(max(int(n_codes) - 1, 0))
