"""Which of a tree's splits come back when it is fitted again on resampled rows."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .._base.types import Floats
from .._model.model import Model
from .._model.structure import split_at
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
    """The refits have the model's columns, in its order."""
    tree, own_cuts, n_refits = model.tree, _cuts(model), 0
    # By node, each refit's nearest cut; NaN where it has that column with no cut
    nearest: dict[int, list[float]] = {at: [] for at in np.flatnonzero(tree.feature >= 0).tolist()}
    for refit in refits:
        other, cuts, n_refits = refit.tree, _cuts(refit), n_refits + 1
        tests = {j: np.flatnonzero(other.feature == j) for j in model.used_columns}
        for node, found in nearest.items():
            alike = tests[tree.feature.item(node)]
            if len(own := cuts[alike[other.depth[alike] <= tree.depth[node]]]):
                distances = np.nan_to_num(np.abs(own - own_cuts[node]), nan=math.inf)
                found.append(own[distances.argmin()] if distances.min() < math.inf else math.nan)
    records = []
    for node, found in nearest.items():
        column, schema, ends = tree.feature.item(node), model.schema, list[Any]([None, None])
        if known := [one for one in found if not math.isnan(one)]:
            ends = [
                schema.orders[column][int(end)]
                if column in schema.orders
                else threshold_value(end, schema.kinds[column])
                for end in np.quantile(known, [0.05, 0.95], method="nearest").tolist()
            ]
        records.append(SplitStability(node, schema.name(column), len(found) / n_refits, *ends))
    return records


def _cuts(model: Model) -> Floats:
    """By node: its threshold, or the last rank on its lower side; or else NaN."""
    tree, ranks = model.tree, model.schema.ranks
    cuts = np.where(np.isfinite(tree.threshold), tree.threshold, np.nan)
    for node in np.flatnonzero(np.isin(tree.feature, list(ranks))).tolist() if tree.sides else ():
        split = split_at(tree, node)
        in_group = np.isin(np.argsort(ranks[split.column]), split.group or ())
        if len(steps := np.flatnonzero(np.diff(in_group))) == 1:
            cuts[node] = steps[0]
    return cuts
