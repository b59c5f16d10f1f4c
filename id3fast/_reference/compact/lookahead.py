"""Chooses a tree's upper splits by what each leads to, and not by its own gain."""

import math

from ..._model.structure import Split
from ..nodes import Example, group_by_branch
from .growth import SCORE_STEP, Grower, Plan


def plan_ahead(grower: Grower, examples: list[Example], n_leaves: int) -> Plan:
    """At each node, complete the best few splits greedily, and keep the one that then loses least.

    The root may use `n_leaves`. Each child may use as many as the best completion gave it.
    """
    plan = Plan()
    pending = [(1, examples, n_leaves)]
    for number, own, allowance in pending:
        best, least = None, math.inf
        for split in _candidates(grower, own):
            root = grower.grow(own, 8 * allowance, {1: split}, depth=number.bit_length() - 1)
            path = grower.path_of(root)
            loss = min(loss for size, loss in path.losses.items() if size <= allowance)
            if loss < least - path.tolerance:
                best, least = (split, path), loss
        if best is None:
            continue
        split, path = best
        sizes = path.sizes(path.size_within(allowance))
        if sizes[path.root] > 1:
            plan[number], parts = split, group_by_branch(own, split)
            for side in (0, 1):
                if (size := sizes[path.root.children[side]]) > 1:
                    pending.append((2 * number + side, parts[side], size))
    return plan


def _candidates(grower: Grower, examples: list[Example]) -> list[Split]:
    """Each column's best split, best first."""
    search, columns = grower.search(examples), range(len(grower.is_ordered))
    found = map(search.best_of, columns)
    step = SCORE_STEP * search.weight
    ranked = sorted(filter(None, found), key=lambda one: -((one.score / step + 0.5) // 1))
    return [one.split for one in ranked[: grower.options.lookahead]]
