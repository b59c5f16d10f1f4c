"""Stratified cross-validation."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._base.types import Array, Floats, code_dtype
from .._encoding.used_columns import encode_columns
from .._estimator.classifier import TreeClassifier
from .._read.dataset import Dataset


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


def predict_held_out(
    model: TreeClassifier,
    dataset: Dataset,
    n_folds: int,
    seed: int,
    progress: Callable[[float], None],
) -> HeldOut:
    source, classes, weights = dataset.source, dataset.classes, dataset.weights
    if weights is not None and not (kept := weights > 0).all():
        source, classes, weights = source.take(kept), classes.take(kept), weights[kept]
    folds = assign_folds(classes.index, n_folds, seed)
    predicted = np.empty_like(classes.index)
    probabilities = np.zeros((len(folds), 2)) if len(model.classes_) == 2 else None

    params = {**model.get_params(), "weighting": model.weighting_}

    def run_fold(fold: int) -> None:
        held_out = folds == fold
        known = np.flatnonzero(np.bincount(classes.index[~held_out]))
        trained = type(model)(**params)._fit(
            source.take(~held_out),
            classes.take(~held_out),
            None if weights is None else weights[~held_out],
            progress=lambda share: progress((fold + share) / n_folds),
        )
        # The file's reader has settled which spellings are one value, so none is a near miss.
        fitted, predictor = trained._model, trained._fitted
        rows = encode_columns(
            source.take(held_out), fitted.schema, fitted.used_columns, watched=False
        )
        predicted[held_out] = known[predictor.labels(rows)]
        if probabilities is not None:
            probabilities[np.ix_(held_out, known)] = predictor.probabilities(rows)

    with warnings.catch_warnings():
        # The fit on all rows has already said whatever is true of the table.
        warnings.simplefilter("ignore", UserWarning)
        for fold in range(n_folds):
            progress(fold / n_folds)
            run_fold(fold)
    places, given = {value: k for k, value in enumerate(classes.values)}, model.costs or {}
    costs = {(places[one], places[other]): cost for (one, other), cost in given.items()}
    return HeldOut(classes.index, predicted, probabilities, weights, costs)
