"""Chooses a tree's upper tests by what each leads to, and not by its own gain."""

from __future__ import annotations

import numpy as np

from ..._base.backend import native
from ..._base.types import TIE
from .growth import Grower, Plan, Wanted
from .path import Path


def plan_ahead(
    grower: Grower, root: native.Batch, *, n_columns: int, n_classes: int, n_leaves: int
) -> Plan:
    """At each node, complete the best few tests greedily, and keep the one that then loses least.

    The root may use `n_leaves`. Each child may use as many as the best completion gave it.
    """
    policy, plan = grower.policy, dict[int, Wanted]()
    pending = [(1, root, n_leaves)]
    for number, batch, allowance in pending:
        depth, most_leaves = number.bit_length() - 1, 8 * allowance
        best: tuple[Wanted, Path] | None = None
        least_loss = np.inf
        for wanted in _candidates(grower, batch, n_columns):
            sketch = grower.grow(
                batch, n_classes, most_leaves=most_leaves, depth=depth, plan={1: wanted}
            )
            path = Path(sketch.tree, policy.objective)
            if (loss := path.losses[:allowance].min()) < least_loss - path.tolerance:
                least_loss, best = loss, (wanted, path)
        if best is None or (size := best[1].size_within(allowance)) == 1:
            continue
        plan[number], path = best
        n_left = path.n_left(size)
        splits, _ = _split(grower, batch, plan[number], last_level=depth + 1 == policy.max_depth)
        for side in splits.keep_open(np.ones(1, np.uint8))[:, 1].tolist():
            if (own := size - n_left if side else n_left) > 1:
                child = grower.partitioner.partition(batch, splits, side, side + 1)
                pending.append((2 * number + side, child, own))
    return plan


def _candidates(grower: Grower, batch: native.Batch, n_columns: int) -> list[Wanted]:
    """The best tests, among each column's best in each third of its cuts."""
    scores, step = {}, 10 * TIE * batch.root_weight
    for wanted in (Wanted(column, third) for column in range(n_columns) for third in (1, 2, 3)):
        [score] = _split(grower, batch, wanted, last_level=True)[1]
        if score > -np.inf:
            scores[wanted] = np.floor(score / step + 0.5)
    return sorted(scores, key=lambda wanted: -scores[wanted])[: grower.policy.lookahead]


def _split(
    grower: Grower, batch: native.Batch, wanted: Wanted, *, last_level: bool
) -> tuple[native.Splits, np.ndarray]:
    return grower.splitter.split(batch, last_level=last_level, wanted=np.array([wanted], np.int32))
