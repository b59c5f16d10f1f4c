"""The two estimators, which are settings of one engine."""

import os
from collections.abc import Collection
from typing import Any

from ._classifier import TreeClassifier
from ._settings import Settings

__all__ = ["C45Classifier", "ID3Classifier", "load"]


class ID3Classifier(TreeClassifier):
    """Quinlan's ID3: a branch for each value, and one for missing.

    Parameters
    ----------
    criterion : "gain", or "gain_ratio" for the best ratio among columns of at least average gain.
    max_depth : the most tests on a path, or None.
    min_cases : a split needs two branches of at least this weight.
    min_gain : a split needs at least this gain, in bits.
    pruning : None or "pessimistic".
    confidence : of pessimistic pruning; less prunes more.
    categorical : "auto", "all", or the names or positions of columns of numbers that are
        categories. Under "auto", a table of integers with no names is all categories.
    n_jobs : threads; None for one, -1 for one a processor.
    backend : "auto", "native" or "python".
    """

    _algorithm = "id3"

    def __init__(
        self,
        *,
        criterion: str = "gain",
        max_depth: int | None = None,
        min_cases: float = 0,
        min_gain: float = 0.0,
        pruning: str | None = None,
        confidence: float = 0.25,
        categorical: str | Collection[str | int] = "auto",
        n_jobs: int | None = None,
        backend: str = "auto",
    ) -> None:
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_cases = min_cases
        self.min_gain = min_gain
        self.pruning = pruning
        self.confidence = confidence
        self.categorical = categorical
        self.n_jobs = n_jobs
        self.backend = backend

    def _settings(self) -> Settings:
        return Settings(
            criterion=self.criterion,
            max_depth=self.max_depth,
            min_cases=self.min_cases,
            min_gain=self.min_gain,
            pruning=self.pruning,
            confidence=self.confidence,
        )


class C45Classifier(TreeClassifier):
    """C4.5 as Weka's J48 runs it. A row that misses a value is shared among the branches.

    Parameters
    ----------
    min_cases : a split needs two branches of at least this weight (J48's -M).
    pruning : "pessimistic", or None (-U), which still collapses subtrees that don't help.
    confidence : of the pruning (-C); less prunes more.
    subtree_raising : whether pruning may put a node's largest branch in its place.
    max_depth, categorical, n_jobs, backend : as for `ID3Classifier`.
    """

    _algorithm = "c45"

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_cases: float = 2,
        pruning: str | None = "pessimistic",
        confidence: float = 0.25,
        subtree_raising: bool = True,
        categorical: str | Collection[str | int] = "auto",
        n_jobs: int | None = None,
        backend: str = "auto",
    ) -> None:
        self.max_depth = max_depth
        self.min_cases = min_cases
        self.pruning = pruning
        self.confidence = confidence
        self.subtree_raising = subtree_raising
        self.categorical = categorical
        self.n_jobs = n_jobs
        self.backend = backend

    def _settings(self) -> Settings:
        return Settings(
            j48=True,
            max_depth=self.max_depth,
            min_cases=self.min_cases,
            pruning=self.pruning,
            confidence=self.confidence,
            subtree_raising=self.subtree_raising,
        )


def load(path: str | os.PathLike[str]) -> ID3Classifier | C45Classifier:
    """Read a model that `save` wrote. The file is checked whole, and runs no code."""
    from ._persist.model_file import read_model_file

    state: Any = read_model_file(path)
    estimator = C45Classifier() if state.get("algorithm") == "c45" else ID3Classifier()
    try:
        estimator.__setstate__(state)
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None
    return estimator
