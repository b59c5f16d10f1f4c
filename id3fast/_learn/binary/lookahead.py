"""Chooses a tree's upper splits by what each leads to, and not by its own gain."""

from __future__ import annotations

import math
from typing import Any

from ..._base.backend import native
from ..._base.types import TIE, Array
from ..._model.options import CompactOptions
from .bins import Bins
from .growth import Grower
from .rows import BinnedRows, LocalRows
from .size import path_of


def plan_ahead(
    binned: BinnedRows, rows: Array | None, bins: Bins, options: CompactOptions, n_leaves: int
) -> native.Splits:
    """At each node, complete the best few splits greedily, and keep the one that then loses least.

    The root may use `n_leaves`. Each child may use as many as the best completion gave it.
    """
    plan: list[dict[str, Any]] = []
    pending = [(0, rows, 0, n_leaves)]
    for node, rows, depth, allowance in pending:
        best, least_loss = None, math.inf
        histograms = binned.at_root(rows).histograms()
        step = 10 * TIE * histograms.weight(0)
        found = bins.finder(options).best_by_column(histograms).records()
        found = [one for one in found if one["column"] >= 0 and depth != options.max_depth]
        found.sort(key=lambda one: -math.floor(one["score"] / step + 0.5))
        for record in found[: options.lookahead]:
            source = LocalRows(binned, binned.at_root(rows))
            first = native.Splits([{**record, "first_child": 1}])
            [grown] = Grower(source, bins, options.below(depth), plan=first).grow(8 * allowance)
            path = path_of(grown, options)
            if (loss := path.losses[:allowance].min()) < least_loss - path.tolerance:
                least_loss, best = loss, (record, source, path)
        if best is None or (size := best[2].size_within(allowance)) == 1:
            continue
        (record, source, path), first_child = best, 2 * len(plan) + 1
        plan.append({**record, "node": node, "first_child": first_child})
        for side, own in enumerate(path.subtree(size)[1][1:3].tolist()):
            if own > 1:
                pending.append((first_child + side, source.kept.rows_at(1 + side), depth + 1, own))
    return native.Splits(plan)
