"""The usual scores of some predictions. Rows count by their weights."""

import math

import numpy as np

from .._base.types import Array, Floats

_LEAST_PROBABILITY = float(np.finfo(np.float64).eps)  # in the log loss, as in scikit-learn's


def regression_scores(
    actual: Floats, predicted: Floats, weights: Floats | None
) -> dict[str, float]:
    def mean(values: Floats) -> float:
        return float(np.average(values, weights=weights))

    errors, distances = actual - predicted, actual - actual[0]
    squared, variance = mean(errors**2), mean((distances - mean(distances)) ** 2)
    r2 = 1 - squared / variance if variance else float(squared == 0)
    return {"r2": r2, "rmse": math.sqrt(squared), "mae": mean(np.abs(errors))}


def log_loss(of_truth: Floats, weights: Floats | None) -> float:
    """From the probability that each row's own class got."""
    return abs(float(np.average(np.log(np.maximum(of_truth, _LEAST_PROBABILITY)), weights=weights)))


def by_level(is_event: Array, scores: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The different scores, ascending; and at each, the weight of [other rows, events]."""
    levels, ranks = np.unique(scores, return_inverse=True)
    sums = np.bincount(2 * ranks + is_event, weights, 2 * len(levels))
    return levels, sums.reshape(-1, 2).astype(np.float64)


def ranking_scores(is_event: Array, scores: Floats, weights: Floats | None) -> dict[str, float]:
    """AUC is the chance that an event scores above another row; a tie counts half.

    KS is the widest gap between the two distributions of the scores. Both need both kinds of row.
    """
    _, sums = by_level(is_event, scores, weights)
    if not sums.sum(axis=0).all():
        return {"auc": math.nan, "ks": math.nan}
    others, events = (sums / sums.sum(axis=0)).T
    auc = events @ (np.cumsum(others) - others / 2)
    return {"auc": float(auc), "ks": float(np.abs(np.cumsum(others - events)).max())}
