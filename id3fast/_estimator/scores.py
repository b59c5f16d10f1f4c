"""Scores for every column of a table, for ranking or selecting them."""

from typing import Any

from .._base.backend import choose_backend
from .._base.types import Floats
from .._encoding.sources import read_table
from .._encoding.targets import encode_training
from .._learn.engine import score_columns


def information_gain(
    X: Any, y: Any, *, categorical: Any = "auto", sample_weight: Any = None, backend: str = "auto"
) -> Floats:
    """The bits of the class's entropy that one test of each column removes.

    Missing counts as a value, and a numeric column is scored at its best threshold.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
        A pandas, Polars or PyArrow frame, a 2-D array, a list of rows, a list of dicts
        or a dict of columns. Text, booleans and category types are nominal; numbers, dates and
        durations are numeric. None and NaN are missing. Nothing needs encoding.
    y : array-like of shape (n_rows,)
        The class of each row, of any hashable type. No class may be missing.
    categorical : {"auto", "all"} or list of str or int, default "auto"
        The columns of numbers that are categories, by name or position.
    sample_weight : array-like of shape (n_rows,), optional
        Numbers of at least 0. A row of weight 3 acts as three rows.
    backend : {"auto", "native", "python"}, default "auto"
        The compiled kernels, or the much slower reference in plain Python.

    Returns
    -------
    ndarray of float64, shape (n_columns,)

    Examples
    --------
    >>> from id3fast import information_gain
    >>> information_gain([["a", "u"], ["b", "u"]], ["p", "q"]).tolist()
    [1.0, 0.0]
    """
    training = encode_training(read_table(X), y, sample_weight, categorical=categorical)
    return score_columns(training, criterion="gain", backend=choose_backend(backend))


def gain_ratio(
    X: Any, y: Any, *, categorical: Any = "auto", sample_weight: Any = None, backend: str = "auto"
) -> Floats:
    """Each column's `information_gain`, divided by the entropy of its own test.

    Parameters
    ----------
    X, y, categorical, sample_weight, backend
        As for `information_gain`.

    Returns
    -------
    ndarray of float64, shape (n_columns,)
    """
    training = encode_training(read_table(X), y, sample_weight, categorical=categorical)
    return score_columns(training, criterion="gain_ratio", backend=choose_backend(backend))


# Pickles name the public home, so that this one is free to move.
gain_ratio.__module__ = information_gain.__module__ = "id3fast"
