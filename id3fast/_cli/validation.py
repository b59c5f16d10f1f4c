"""Stratified cross-validation."""

import warnings
from collections.abc import Callable

import numpy as np

from .._base.types import Array, code_dtype
from .._encoding.targets import labels_like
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


def predict_held_out(
    model: TreeClassifier,
    dataset: Dataset,
    n_folds: int,
    seed: int,
    progress: Callable[[float], None],
) -> Array:
    """Each row's class by a tree that didn't see it, as a position among `model`'s classes."""
    source, classes = dataset.source, dataset.classes
    folds = assign_folds(classes.index, n_folds, seed)
    predicted = np.empty_like(classes.index)

    def run_fold(fold: int) -> None:
        held_out = folds == fold
        trained = type(model)(**model.get_params())._fit(
            source.take(~held_out),
            classes.take(~held_out),
            progress=lambda share: progress((fold + share) / n_folds),
        )
        answers = trained.predict(source.take(held_out))
        predicted[held_out] = labels_like(answers, len(answers), model.classes_)

    with warnings.catch_warnings():
        # The fit on all rows has already said whatever is true of the table.
        warnings.simplefilter("ignore", UserWarning)
        for fold in range(n_folds):
            progress(fold / n_folds)
            run_fold(fold)
    return predicted
