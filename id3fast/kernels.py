"""The building blocks of a tree learner, for other tools: count, score and partition.

Every argument is checked, and none is changed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._base.backend import choose_backend
from ._base.types import Array, Floats
from ._encoding.sources import check_size, read_table
from ._encoding.targets import Training, encode_training, read_weights
from ._learn.engine import engine_for, score_columns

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
    """For each column, the weight of the rows by code and label.

    Parameters
    ----------
    codes : array-like of int, shape (n_rows, n_columns)
        Each at least 0.
    labels : array-like of int, shape (n_rows,)
        Each row's class, at least 0.
    rows : array-like of int, shape (n_picked,), optional
        The rows to use, by position. One may be repeated.
    weights : array-like of float, shape (n_rows,), optional
    n_values : int, or sequence of int of shape (n_columns,), optional
        The tables' heights. By default each reaches the largest code that has weight.
    n_classes : int, optional
        Their width. By default it reaches the largest label.

    Returns
    -------
    list of ndarray of float64, each of shape (n_values, n_classes)

    Examples
    --------
    >>> from id3fast.kernels import count_tables
    >>> count_tables([[0], [1], [1]], [0, 1, 1])[0].tolist()
    [[1.0, 0.0], [0.0, 2.0]]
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
    keys, counts = engine_for(choose_backend("auto")).count_cells(training)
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
    """Each column's score.

    Parameters
    ----------
    codes : array-like of int, shape (n_rows, n_columns)
        Each at least 0.
    labels : array-like of int, shape (n_rows,)
        Each row's class, at least 0.
    rows : array-like of int, shape (n_picked,), optional
        The rows to use, by position. One may be repeated.
    weights : array-like of float, shape (n_rows,), optional
    criterion : {"gain", "gain_ratio"}, default "gain"

    Returns
    -------
    ndarray of float64, shape (n_columns,)
        Gains are in bits. A column with one code scores 0.
    """
    return score_columns(
        _training(codes, labels, rows, weights), criterion=criterion, backend=choose_backend("auto")
    )


def partition(codes: ArrayLike, column: int, *, rows: ArrayLike | None = None) -> dict[int, Array]:
    """The rows that have each code of a column.

    Parameters
    ----------
    codes : array-like of int, shape (n_rows, n_columns)
        Each at least 0.
    column : int
        Its position.
    rows : array-like of int, shape (n_picked,), optional
        The rows to use, by position. One may be repeated.

    Returns
    -------
    dict of int to ndarray of int
        By ascending code, the positions of its rows in their given order.
    """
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
    training = encode_training(read_table(codes), labels, weights, categorical="all")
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
