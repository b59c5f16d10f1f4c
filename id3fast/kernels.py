"""The building blocks of a tree learner, for other tools: count, score and partition.

`codes` is a matrix of integers of at least 0, with a row for each example, and `labels` has
each row's class as such an integer. `rows` picks rows by position, and may repeat one.
`weights` has one for each row of `codes`. Every argument is checked, and none is changed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._backend import choose_backend
from ._encoding.sources import check_size, read_table
from ._encoding.targets import Training, encode_training, read_weights
from ._learn import count_cells, score_columns
from ._types import Array, Floats

__all__ = ["count_tables", "gains", "partition"]

_MOST_CELLS = 2**25  # in all the tables of one call


def count_tables(
    codes: ArrayLike,
    labels: ArrayLike,
    *,
    rows: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    n_values: int | Sequence[int] | None = None,
    n_classes: int | None = None,
) -> list[Floats]:
    """For each column, a table whose [code, label] is the weight of the rows with both.

    The tables reach the largest code that has weight and the largest label, unless `n_values`
    (for all columns, or for each) and `n_classes` give their sizes.
    """
    training = _training(codes, labels, rows, weights)
    categories = training.table.schema.categories
    heights = _sizes(n_values, [values[-1] for values in categories], "n_values")
    [width] = _sizes(n_classes, [int(training.classes[-1])], "n_classes")
    if sum(heights) * width > _MOST_CELLS:
        raise ValueError(
            f"the tables would have {sum(heights) * width:,} cells, and the limit is "
            f"{_MOST_CELLS:,}; number the codes and labels from 0"
        )
    keys, counts = count_cells(training, choose_backend("auto"))
    # The engine numbers only the codes that occur, so each goes back to its own line.
    starts = np.cumsum([0, *heights])
    lines = np.concatenate([np.add(one, starts[j]) for j, one in enumerate(categories)])
    firsts = np.cumsum([0, *map(len, categories)])
    joined = np.zeros((starts[-1], width))
    joined[lines[firsts[keys[:, 0]] + keys[:, 1]], training.classes[keys[:, 2]]] = counts
    return np.split(joined, starts[1:-1])


def gains(
    codes: ArrayLike,
    labels: ArrayLike,
    *,
    rows: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    criterion: str = "gain",
) -> Floats:
    """Each column's "gain" in bits, or its "gain_ratio"; 0 for a column with one code."""
    return score_columns(_training(codes, labels, rows, weights), criterion, choose_backend("auto"))


def partition(codes: ArrayLike, column: int, *, rows: ArrayLike | None = None) -> dict[int, Array]:
    """The rows that have each code of a column, by ascending code and in their given order."""
    matrix = _integers(codes, "codes", 2)
    if not isinstance(column, int | np.integer) or not 0 <= column < matrix.shape[1]:
        raise ValueError(f"column must be a position below {matrix.shape[1]}, not {column!r}")
    picked = np.arange(len(matrix)) if rows is None else _positions(rows, len(matrix))
    cells = matrix[picked, int(column)]
    _refuse_negative(cells.min(initial=0), f"column {column} of codes")
    order = np.argsort(cells, kind="stable")
    values, starts = np.unique(cells[order], return_index=True)
    return dict(zip(values.tolist(), np.split(picked[order], starts)[1:], strict=True))


def _training(codes: Any, labels: Any, rows: Any, weights: Any) -> Training:
    codes, labels = _integers(codes, "codes", 2), _integers(labels, "labels", 1)
    if len(labels) != len(codes):
        raise ValueError(f"codes has {len(codes)} rows, but labels has {len(labels)}")
    if weights is not None and np.shape(weights) != labels.shape:
        raise ValueError(f"codes has {len(codes)} rows, but weights has shape {np.shape(weights)}")
    if rows is not None:
        rows, weights = _positions(rows, len(codes)), read_weights(weights, len(codes))
        codes, labels = codes[rows], labels[rows]
        weights = None if weights is None else weights[rows]
    if codes.size == 0:
        raise ValueError("there is nothing to count: codes or rows is empty")
    training = encode_training(read_table(codes), labels, weights, "all")
    for j, values in enumerate(training.table.schema.categories):
        _refuse_negative(values[0], f"column {j} of codes")
    _refuse_negative(training.classes[0], "labels")
    return training


def _integers(given: Any, name: str, ndim: int) -> Array:
    array = np.asarray(given)
    if array.ndim != ndim or (array.dtype.kind not in "iu" and array.size):
        raise ValueError(
            f"{name} must be a {ndim}-dimensional array of integers, but it has "
            f"{array.ndim} dimensions and holds {array.dtype}"
        )
    check_size(len(array), array.shape[1] if ndim == 2 else 1)
    return array if array.size else np.empty(array.shape, np.intp)


def _positions(rows: Any, n_rows: int) -> Array:
    positions = _integers(rows, "rows", 1)
    if len(positions) and not 0 <= positions.min() <= positions.max() < n_rows:
        raise ValueError(f"rows must be positions from 0 to {n_rows - 1}")
    return positions.astype(np.intp, copy=False)


def _refuse_negative(least: int, what: str) -> None:
    if least < 0:
        raise ValueError(f"{what} holds {least}, but codes and labels start at 0")


def _sizes(given: Any, largest: list[int], name: str) -> list[int]:
    if given is None:
        return [code + 1 for code in largest]
    sizes: list[int] = _integers(np.atleast_1d(given), name, 1).tolist()
    sizes = sizes * len(largest) if np.ndim(given) == 0 else sizes
    if len(sizes) != len(largest):
        raise ValueError(f"{name} has {len(sizes)} sizes, but needs {len(largest)}")
    for size, code in zip(sizes, largest, strict=True):
        if code >= size:
            raise ValueError(f"{name} gives a size of {size}, so {code} is out of range")
    return sizes
