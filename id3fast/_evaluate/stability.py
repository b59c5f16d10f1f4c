"""Which of a tree's splits come back when it is fitted again on resampled rows."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from .._base.types import Floats
from .._model.model import Model
from .._model.wording import threshold_value
from ..report import SplitStability


def resampled_weights(
    weights: Floats, n_resamples: int, seed: int, *, are_counts: bool
) -> Iterator[Floats]:
    """The bootstrap. A row that isn't drawn has weight 0, and so is left out of the fit."""
    # NumPy promises that RandomState's stream, unlike Generator's, never changes.
    rng, sizes = np.random.RandomState(seed), weights if are_counts else 1.0 * (weights > 0)
    for _ in range(n_resamples):
        drawn = rng.multinomial(min(max(round(sizes.sum()), 1), 2**31 - 1), sizes / sizes.sum())
        yield np.multiply(drawn, 1 if are_counts else weights, dtype=np.float64)


def stability_of(model: Model, refits: Iterable[Model]) -> list[SplitStability]:
    tree, schema = model.tree, model.schema
    nodes = np.flatnonzero(tree.feature >= 0)
    names = list(map(schema.name, tree.feature[nodes].tolist()))
    nearest: list[list[float]] = [[] for _ in nodes]  # NaN for a split with no threshold
    n_refits = 0
    for refit in refits:
        other, n_refits = refit.tree, n_refits + 1
        tests = {
            refit.schema.name(j): np.flatnonzero(other.feature == j) for j in refit.used_columns
        }
        for node, name, found in zip(nodes.tolist(), names, nearest, strict=True):
            if name in tests and len(
                own := tests[name][other.depth[tests[name]] <= tree.depth[node]]
            ):
                cuts = other.threshold[own]
                cuts = cuts[np.isfinite(cuts) & np.isfinite(tree.threshold[node])]
                found.append(
                    cuts[np.abs(cuts - tree.threshold[node]).argmin()] if len(cuts) else math.nan
                )
    records = []
    for node, name, found in zip(nodes.tolist(), names, nearest, strict=True):
        low = high = None
        if cuts_found := [one for one in found if not math.isnan(one)]:
            ends = np.quantile(cuts_found, [0.05, 0.95], method="nearest").tolist()
            low, high = (threshold_value(end, schema.kinds[tree.feature[node]]) for end in ends)
        records.append(SplitStability(node, name, len(found) / n_refits, low, high))
    return records
