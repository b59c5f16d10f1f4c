"""Scores for every column of a table, for ranking or selecting them."""

from typing import Any

from ._backend import choose_backend
from ._encoding.sources import read_table
from ._encoding.targets import encode_training
from ._learn import score_columns
from ._types import Floats


def information_gain(
    X: Any, y: Any, *, categorical: Any = "auto", sample_weight: Any = None, backend: str = "auto"
) -> Floats:
    """The bits of the class's entropy that one test of each column removes.

    Missing counts as a value, and a numeric column is scored at its best threshold.
    """
    training = encode_training(read_table(X), y, sample_weight, categorical)
    return score_columns(training, "gain", choose_backend(backend))


def gain_ratio(
    X: Any, y: Any, *, categorical: Any = "auto", sample_weight: Any = None, backend: str = "auto"
) -> Floats:
    """Each column's `information_gain`, divided by the entropy of its own test."""
    training = encode_training(read_table(X), y, sample_weight, categorical)
    return score_columns(training, "gain_ratio", choose_backend(backend))
