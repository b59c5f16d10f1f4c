"""The calls on a matrix that already holds codes, with a branch for each."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._base.backend import HAVE_NATIVE, choose_backend, native
from .._base.errors import InputError
from .._base.types import Array, Floats
from .._encoding.columns import readable
from .._encoding.sources import check_size, read_table
from .._encoding.targets import check_total_weight, encode_training, read_weights
from .._learn.engine import score_columns

MOST_SUMS = 2**25  # in the result of one call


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
    codes, labels, weights = _picked(codes, labels, rows, weights)
    [width] = _sizes(n_classes, [int(labels.max())], "n_classes")
    codes, labels, weights = _with_weight(codes, labels, weights)
    heights = _sizes(n_values, codes.max(axis=0).tolist(), "n_values")
    if sum(heights) * width > MOST_SUMS:
        raise InputError(
            f"the tables would have {sum(heights) * width:,} cells, and the limit is "
            f"{MOST_SUMS:,}; number the codes and labels from 0"
        )
    joined, ends = _count_codes(codes, labels, weights, heights, width), accumulate(heights)
    return [joined[end - height : end] for end, height in zip(ends, heights, strict=True)]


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
    codes, labels, weights = _with_weight(*_picked(codes, labels, rows, weights))
    training = encode_training(read_table(codes), labels, weights, categorical="all")
    return score_columns(training, criterion=criterion, backend=choose_backend("auto"))


def _count_codes(
    codes: Array, labels: Array, weights: Floats | None, heights: list[int], width: int
) -> Floats:
    """[code, label], with the columns end to end."""
    if HAVE_NATIVE:
        columns, nodes = list(range(len(heights))), [np.arange(len(codes))]
        sums, _, _ = native.count_nodes(
            codes, columns, heights, nodes, labels, width, None, weights, MOST_SUMS
        )
        return sums.reshape(-1, width)
    joined, lines = (
        np.zeros((sum(heights), width)),
        codes.astype(int) + np.cumsum([0, *heights[:-1]]),
    )
    np.add.at(joined, (lines.T, labels), 1 if weights is None else weights)
    return joined


def partition_by_code(codes: Any, column: Any, rows: Any) -> dict[int, Array]:
    """One stable sort. Splits in two would each read a side for every code, which is quadratic."""
    matrix = _integers(codes, "codes", 2)
    if not isinstance(column, int | np.integer) or not 0 <= column < matrix.shape[1]:
        raise InputError(f"column must be a position below {matrix.shape[1]}, not {column!r}")
    picked = np.arange(len(matrix)) if rows is None else _positions(rows, len(matrix))
    cells = matrix[picked, int(column)]
    _refuse_negative(cells.min(initial=0), f"column {column} of codes")
    order = np.argsort(cells, kind="stable")
    values, starts = np.unique(cells[order], return_index=True)
    return dict(zip(values.tolist(), np.split(picked[order], starts)[1:], strict=True))


def _picked(codes: Any, labels: Any, rows: Any, weights: Any) -> tuple[Array, Array, Floats | None]:
    codes, labels = _integers(codes, "codes", 2), _integers(labels, "labels", 1)
    if len(labels) != len(codes):
        raise InputError(f"codes has {len(codes)} rows, but labels has {len(labels)}")
    if weights is not None and np.shape(weights) != labels.shape:
        raise InputError(f"codes has {len(codes)} rows, but weights has shape {np.shape(weights)}")
    weights = read_weights(weights, len(codes))
    if rows is not None:
        rows = _positions(rows, len(codes))
        codes, labels = codes.take(rows, axis=0), labels[rows]
        weights = None if weights is None else weights[rows]
    if codes.size == 0:
        raise InputError("there is nothing to count: codes or rows is empty")
    _refuse_negative(labels.min(), "labels")
    return codes, labels, weights


def _with_weight(
    codes: Array, labels: Array, weights: Floats | None
) -> tuple[Array, Array, Floats | None]:
    if weights is not None:
        check_total_weight(float(weights.sum()))
        if not (kept := weights > 0).all():
            codes, labels, weights = codes[kept], labels[kept], weights[kept]
    if (least := codes.min()) < 0:
        _refuse_negative(least, f"column {codes.min(axis=0).argmin()} of codes")
    return codes, labels, weights


def _integers(given: Any, name: str, ndim: int) -> Array:
    array = np.asarray(given)
    if array.ndim != ndim or (array.dtype.kind not in "iu" and array.size):
        raise InputError(
            f"{name} must be a {ndim}-dimensional array of integers, but it has "
            f"{array.ndim} dimensions and holds {array.dtype}"
        )
    check_size(len(array), array.shape[1] if ndim == 2 else 1)
    return readable(array) if array.size else np.empty(array.shape, np.intp)


def _positions(rows: Any, n_rows: int) -> Array:
    positions = _integers(rows, "rows", 1)
    if len(positions) and not 0 <= positions.min() <= positions.max() < n_rows:
        raise InputError(f"rows must be positions from 0 to {n_rows - 1}")
    return positions.astype(np.intp, copy=False)


def _refuse_negative(least: int, what: str) -> None:
    if least < 0:
        raise InputError(f"{what} holds {least}, but codes and labels start at 0")


def _sizes(given: Any, largest: list[int], name: str) -> list[int]:
    if given is None:
        return [code + 1 for code in largest]
    sizes: list[int] = _integers(np.atleast_1d(given), name, 1).tolist()
    sizes = sizes * len(largest) if np.ndim(given) == 0 else sizes
    if len(sizes) != len(largest):
        raise InputError(f"{name} has {len(sizes)} sizes, but needs {len(largest)}")
    for size, code in zip(sizes, largest, strict=True):
        if code >= size:
            raise InputError(f"{name} gives a size of {size}, so {code} is out of range")
    return sizes
