"""Cross-validation, which for classes is stratified."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from .._base.types import Array, Floats, Progress, code_dtype
from .._encoding.columns import Indexed
from .._encoding.sources import read_table
from .._encoding.targets import read_numbers
from .._encoding.used_columns import UsedColumns, encode_columns
from .._estimator.estimator import TreeEstimator
from .._predict.predictor import Predictor
from .._read.dataset import Dataset
from ..table import Table


def assign_folds(labels: Array, n_folds: int, seed: int) -> Array:
    """Shuffle each class's rows, and deal them out in turn."""
    # NumPy promises that RandomState's stream, unlike Generator's, never changes.
    shuffled = np.random.RandomState(seed).permutation(len(labels))
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]
    folds = np.empty(len(labels), code_dtype(n_folds))
    folds[order] = np.arange(len(labels)) % n_folds
    return folds


class HeldOut(NamedTuple):
    """Each row's answer by a tree that didn't see it. Classes are positions among the model's."""

    actual: Array
    predicted: Array
    probabilities: Floats | None  # [row, class], if there are two classes
    weights: Floats | None  # all positive
    costs: dict[tuple[int, int], float]  # those that were given


class HeldOutNumbers(NamedTuple):
    actual: Floats
    predicted: Floats
    guessed: Floats  # the mean of the other folds
    weights: Floats | None


class Folds:
    def __init__(
        self, model: TreeEstimator, dataset: Dataset, n_folds: int, seed: int, progress: Progress
    ) -> None:
        table = Table(dataset.source, categorical=model.categorical)
        target, weights = dataset.target, dataset.weights
        if weights is not None and not (kept := weights > 0).all():
            table, target, weights = table[kept], target.take(kept), weights[kept]
        strata = target.index if isinstance(target, Indexed) else np.zeros(len(table))
        self._model, self._table, self._target, self._weights = model, table, target, weights
        self._folds, self._n_folds, self._progress = (
            assign_folds(strata, n_folds, seed),
            n_folds,
            progress,
        )

    def classes(self) -> HeldOut:
        classes, given = self._target, self._model.costs or {}
        assert isinstance(classes, Indexed)
        predicted = np.empty_like(classes.index)
        probabilities = np.zeros((len(predicted), 2)) if len(classes.values) == 2 else None
        for held_out, predictor, rows in self._fits():
            known = np.flatnonzero(np.bincount(classes.index[~held_out]))
            predicted[held_out] = known[predictor.labels(rows)]
            if probabilities is not None:
                probabilities[np.ix_(held_out, known)] = predictor.probabilities(rows)
        places = {value: k for k, value in enumerate(classes.values)}
        costs = {(places[one], places[other]): cost for (one, other), cost in given.items()}
        return HeldOut(classes.index, predicted, probabilities, self._weights, costs)

    def numbers(self) -> HeldOutNumbers:
        predicted, guessed = np.empty((2, len(self._folds)))
        for held_out, predictor, rows in self._fits():
            predicted[held_out] = predictor.answers(rows)
            guessed[held_out] = predictor.model.tree.mean[0]
        return HeldOutNumbers(
            read_numbers(self._target, len(guessed)), predicted, guessed, self._weights
        )

    def _fits(self) -> Iterator[tuple[Array, Predictor, UsedColumns]]:
        """For each fold: its mask, the tree of the other rows, and its own rows."""
        params = {**self._model.get_params(), "weighting": self._model.weighting_}
        table, weights = self._table, self._weights
        for fold in range(self._n_folds):
            held_out = self._folds == fold
            self._tell(fold, 0)
            own, target = dict(params), self._target.take(~held_out)
            if (
                isinstance(target, Indexed)
                and len(np.unique(target.index)) < len(target.values)
                and own.get("event") is not None
            ):
                own.update(event=None, monotone=None)  # The rare class may be all in this fold.
            with warnings.catch_warnings():
                # The fit on all rows has already said whatever is true of the table.
                warnings.simplefilter("ignore", UserWarning)
                trained = type(self._model)(**own)._fit(
                    table[~held_out],
                    target,
                    None if weights is None else weights[~held_out],
                    partial(self._tell, fold),
                    is_refit=True,
                )
            # The file's reader has settled which spellings are one value, so none is a near miss.
            schema, used = trained._model.schema, trained._model.used_columns
            yield (
                held_out,
                trained._fitted,
                encode_columns(read_table(table[held_out]), schema, used, watched=False),
            )

    def _tell(self, fold: int, share: float) -> None:
        self._progress((fold + share) / self._n_folds)
