"""A fitted model's answers for a Dask table."""

from collections.abc import Callable
from typing import Any

import pandas as pd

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
    return pd.Series(answers, frame.index, object if answers.dtype.kind in "OU" else None)


def sum_partitions(tally: Callable[..., Floats], X: Any, y: Any, sample_weight: Any) -> Floats:
    """The sum of tally(X, y, sample_weight) over the partitions."""
    passes = Passes(X, y, sample_weight, None)
    total: Floats = passes.reduce("scoring", passes.map(lambda parts: tally(*parts)), sum)
    return total
