"""Chooses a tree's upper splits by the trees that they lead to, and not by their own gains."""

import math
from itertools import accumulate
from typing import Any

from ..._model.structure import Split
from ..nodes import Example, Node, Row, branch_of, class_weights, group_by_branch
from .growth import SCORE_STEP, Grower, Plan
from .search import Search


def plan_ahead(grower: Grower, examples: list[Example], n_leaves: int) -> Plan:
    root = _searched(grower, examples, 0, n_leaves, None)
    _refit(grower, root, examples, 5, keeps_root=True)
    plan, pending = Plan(), [(1, root, examples)]
    for number, node, own in pending:  # Refitting changed the rows at each node.
        if node.split and own and (split := grower.search(own).restated(node.split)):
            plan[number], parts = split, group_by_branch(own, split)
            pending += [(2 * number + side, node.children[side], parts[side]) for side in (0, 1)]
    return plan


def _searched(
    grower: Grower, examples: list[Example], depth: int, n_leaves: int, old: Node | None
) -> Node:
    options, search = grower.options, grower.search(examples)
    best, least, column = old or Node(search.weights), math.inf, -1
    if old is not None:
        least = _refit(grower, old, examples, 0, keeps_root=True)
    splits = _candidates(search, max(options.lookahead >> depth, 1))
    for split in splits if depth != options.max_depth else ():
        path = grower.path_of(grower.grow(examples, 3 * n_leaves, {1: split}, depth))
        trial = path.subtree(path.size_within(n_leaves))
        loss, margin = _refit(grower, trial, examples, 1, keeps_root=depth == 0), path.tolerance
        if depth == 0 and column == splits[0].column != split.column:
            margin += options.error_of(least, search.weight)
        if loss < least - margin:
            best, least, column = trial, loss, split.column
    if best.split is not None and depth < 2:
        parts = group_by_branch(examples, best.split)
        for side, child in best.children.items():
            n_own = sum(node.split is None for node in child.breadth_first())
            if child.split is None or side not in parts:
                child.make_leaf()
            else:
                best.children[side] = _searched(grower, parts[side], depth + 1, n_own, child)
    return best


def _candidates(search: Search, n: int) -> list[Split]:
    """Half are the best splits of the best columns. The others are of the first of those."""
    found, step = map(search.best_of, range(len(search.is_ordered))), SCORE_STEP * search.weight
    ranked = sorted(filter(None, found), key=lambda one: -((one.score / step + 0.5) // 1))
    n_spare, splits = n - len(ranked[: (n + 1) // 2]), []
    for best, _ in ranked[: (n + 1) // 2]:
        others = _others(search, best)[:n_spare]
        splits += [best, *filter(None, map(search.restated, others))]
        n_spare -= len(others)
    return splits


def _others(search: Search, best: Split) -> list[Split]:
    """Given three known bins: the cuts at its quartiles, or its heaviest values alone."""
    histogram = search.histogram(search.bins_of(best.column))[0]
    weights = {key: sum(own.values()) for key, own in histogram.items() if key is not None}
    shares = {key: weight / sum(weights.values()) for key, weight in weights.items()}
    if len(shares) < 3:
        return []
    if best.threshold is None:
        heaviest = sorted(shares, key=lambda key: -((shares[key] / 1e-9 + 0.5) // 1))[:3]
        return [best._replace(group=(key,), rest=1, missing=1) for key in heaviest]
    bins, up_to = list(shares), list(accumulate(shares.values()))
    ends = {min(sum(one < k / 4 - 1e-9 for one in up_to), len(bins) - 2) for k in (1, 2, 3)}
    thresholds: list[Any] = [(bins[end], math.inf) for end in sorted(ends)]
    return [best._replace(threshold=one) for one in thresholds]


def _refit(
    grower: Grower, root: Node, examples: list[Example], n_sweeps: int, *, keeps_root: bool
) -> float:
    """Give each node the split that best suits its two subtrees. Returns the loss once pruned."""

    def loss(node: Node, row: Row, label: int) -> float:
        while node.split is not None:
            node = node.children[branch_of(node.split, row)]
        return verdicts[node].row_loss(label, "accuracy")

    verdicts, is_refitting = {}, False  # The first pass only counts.
    for _ in range(n_sweeps + 1 if grower.options.objective == "accuracy" else 1):
        pending, any_changed = [(root, examples)], not is_refitting
        for node, own in pending:
            node.weights = class_weights(own)
            if node.split is None:
                continue
            first, second = node.children.values()
            if is_refitting and own and not (keeps_root and node is root):
                regrets = [w * (loss(first, row, y) - loss(second, row, y)) for row, y, w in own]
                if better := grower.search(own).of_less_regret(node.split, regrets):
                    node.split, any_changed = better, True
            parts = group_by_branch(own, node.split)
            pending += [(first, parts.get(0, [])), (second, parts.get(1, []))]
        path = grower.path_of(root)
        verdicts, is_refitting = path.verdicts, True
        if not any_changed:
            break
    return min(path.losses.values())
