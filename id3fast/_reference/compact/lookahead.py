"""Chooses a tree's upper tests by what each leads to, and not by its own gain."""

import math

from ..nodes import Example, Test, group_by_branch
from .growth import SCORE_STEP, Grower, Plan
from .search import Wanted


def plan_ahead(grower: Grower, examples: list[Example], n_leaves: int) -> Plan:
    """At each node, complete the best few tests greedily, and keep the one that then loses least.

    The root may use `n_leaves`. Each child may use as many as the best completion gave it.
    """
    plan = Plan()
    pending = [(1, examples, n_leaves)]
    for number, own, allowance in pending:
        best, least = None, math.inf
        for test in _candidates(grower, own):
            root = grower.grow(own, 8 * allowance, {1: test}, depth=number.bit_length() - 1)
            path = grower.path_of(root)
            loss = min(loss for size, loss in path.losses.items() if size <= allowance)
            if loss < least - path.tolerance:
                best, least = (test, path), loss
        if best is None:
            continue
        test, path = best
        sizes = path.sizes(path.size_within(allowance))
        if sizes[path.root] > 1:
            plan[number], parts = test, group_by_branch(own, test)
            for side in (0, 1):
                if (size := sizes[path.root.children[side]]) > 1:
                    pending.append((2 * number + side, parts[side], size))
    return plan


def _candidates(grower: Grower, examples: list[Example]) -> list[Test]:
    """The best tests, among each column's best in each third of its cuts."""
    search, columns = grower.search(examples), range(len(grower.is_ordered))
    found = (search.best_of(Wanted(column, third)) for column in columns for third in (1, 2, 3))
    step = SCORE_STEP * search.weight
    ranked = sorted(filter(None, found), key=lambda one: -((one.score / step + 0.5) // 1))
    return [one.test for one in ranked[: grower.policy.lookahead]]
