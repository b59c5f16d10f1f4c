"""A fitted model's answers for a Dask table."""

import contextlib
from collections.abc import Callable
from typing import Any

import pandas as pd
import pyarrow as pa

from .._base.types import Floats
from .._learn.distributed.passes import Passes, check_frame, shared


def answer_lazily(estimator: Any, method: str, X: Any) -> Any:
    check_frame(X)
    # Answering for no rows also checks the columns now, and not at `compute`.
    meta = _answer(X._meta, estimator, method)
    return X.map_partitions(_answer, shared(estimator), method, meta=meta)


def _answer(frame: Any, estimator: Any, method: str) -> Any:
    answers = getattr(estimator, method)(frame)
    if answers.ndim == 2:
        return pd.DataFrame(answers, frame.index, estimator.classes_)
    if answers.dtype.kind not in "OSU":
        return pd.Series(answers, frame.index)
    return pd.Series(answers.astype(object), frame.index, _dtype_of(estimator.classes_.tolist()))


def _dtype_of(classes: list[Any]) -> Any:
    """Dask can't tell what a column of objects holds, and so can't write one to Parquet."""
    types = set(map(type, classes))
    if types == {str}:
        return str
    if len(types) == 1:
        with contextlib.suppress(pa.ArrowException, OverflowError):
            if (array := pa.array(classes)).to_pylist() == classes:
                return pd.ArrowDtype(array.type)
    return object


def sum_partitions(tally: Callable[..., Floats], X: Any, y: Any, sample_weight: Any) -> Floats:
    """The sum of tally(X, y, sample_weight) over the partitions."""
    passes = Passes(X, y, sample_weight, None)
    total: Floats = passes.reduce("scoring", passes.map(lambda parts: tally(*parts)), sum)
    return total
