"""C4.5 as J48 runs it: gain ratio, a penalty on thresholds, and shared rows."""

import math
import sys
from bisect import bisect_right

from .._encoding.schema import Schema
from .._model.options import MultiwayOptions
from .._model.structure import Split
from .nodes import (
    Example,
    Parts,
    ScoredSplit,
    Weights,
    class_weights,
    cuts,
    group_by_branch,
    midpoint,
)

EPSILON = 1e-6


def reach(low: float, high: float) -> float:
    """The midpoint, allowing for its rounding: 0.561 is not above that of 0.557 and 0.565."""
    generous = midpoint(low, high) + (abs(low) + abs(high)) * 1e-15
    return generous if generous < high else midpoint(low, high)


def above(a: float, b: float) -> bool:
    """J48 compares nearly everything with this tolerance."""
    return a - b > EPSILON


def at_least(a: float, b: float) -> bool:
    return b - a < EPSILON


def phi(x: float) -> float:
    return x * math.log2(x) if x > EPSILON else 0.0


def total(examples: list[Example]) -> float:
    return sum(example.weight for example in examples)


def share_out(examples: list[Example], split: Split) -> Parts:
    """Each branch's rows, with its share of those that miss the column."""
    groups = group_by_branch(examples, split)
    missing = groups.pop(None, [])
    known = sum(total(group) for group in groups.values())
    for branch, group in groups.items():
        share = total(group) / known
        parts = [
            Example(row, label, max(weight * share, sys.float_info.min))
            for row, label, weight in (missing if above(share, 0) else [])
        ]
        yield branch, group + parts


def score(split: Split, branches: list[Weights], weight: float) -> ScoredSplit:
    """`branches` has the rows that know the column, and `weight` counts them all."""
    sizes = [sum(branch.values()) for branch in branches]
    known = sum(sizes)
    classes: Weights = {}
    for branch in branches:
        for label, cell in branch.items():
            classes[label] = classes.get(label, 0.0) + cell
    removed = (known / weight) * (
        phi(known)
        - sum(map(phi, classes.values()))
        - sum(map(phi, sizes))
        + sum(phi(cell) for branch in branches for cell in branch.values())
    )
    split_info = phi(weight) - sum(map(phi, sizes)) - phi(weight - known)
    return ScoredSplit(
        split,
        removed / known if abs(removed) >= EPSILON else 0.0,
        split_info / weight if abs(split_info) >= EPSILON else 0.0,
    )


class C45:
    def __init__(self, schema: Schema, options: MultiwayOptions, examples: list[Example]) -> None:
        self.min_cases = options.min_cases
        self.n_classes = len(class_weights(examples))
        self.values = {
            column: sorted({example.row[column] for example in examples} - {None})
            for column, kind in enumerate(schema.kinds)
            if kind != "nominal"
        }
        # A column with many values stays out of the average gain, unless all are such.
        many = 0.3 * total(examples)
        self.averaged = [
            column in self.values or above(many, len(categories))
            for column, categories in enumerate(schema.categories)
        ]
        if not any(self.averaged):
            self.averaged = [True] * len(schema)

    def partition(self, examples: list[Example], split: Split) -> Parts:
        return share_out(examples, split)

    def choose(self, examples: list[Example]) -> Split | None:
        weight = total(examples)
        errors = weight - max(class_weights(examples).values())
        if above(2 * self.min_cases, weight) or errors < EPSILON:
            return None
        candidates = []
        for column in range(len(self.averaged)):
            known = [example for example in examples if example.row[column] is not None]
            find = self.best_cut if column in self.values else self.nominal_split
            if known and (candidate := find(known, column, weight)):
                candidates.append(candidate)
        gains = [gain for split, gain, _ in candidates if self.averaged[split.column]]
        if not gains:
            return None
        chosen, best = None, 0.0
        for split, gain, split_info in candidates:
            ratio = gain / split_info if split_info > 1e-10 else 0.0
            if gain >= sum(gains) / len(gains) - 1e-3 and above(ratio, best):
                chosen, best = split, ratio
        return chosen

    def nominal_split(self, known: list[Example], column: int, weight: float) -> ScoredSplit | None:
        groups = group_by_branch(known, Split(column)).values()
        if sum(at_least(total(group), self.min_cases) for group in groups) < 2:
            return None
        return score(Split(column), [class_weights(group) for group in groups], weight)

    def best_cut(self, known: list[Example], column: int, weight: float) -> ScoredSplit | None:
        side = 0.1 * total(known) / self.n_classes
        if at_least(self.min_cases, side):
            side = self.min_cases
        elif above(side, 25):
            side = 25
        if above(2 * side, total(known)):
            return None
        best, n_tried = ScoredSplit(Split(column), 0.0, 0.0), 0
        for low, high, lower, upper in cuts(known, column):
            if at_least(sum(lower.values()), side) and at_least(sum(upper.values()), side):
                n_tried += 1
                candidate = score(Split(column, reach(low, high)), [lower, upper], weight)
                if above(candidate.gain, best.gain):
                    best = candidate
        if best.split.threshold is None:
            return None
        gain = best.gain - math.log2(n_tried) / weight
        if at_least(0, gain):
            return None
        values = self.values[column]
        threshold = values[bisect_right(values, best.split.threshold) - 1] + 0.0
        return ScoredSplit(Split(column, threshold), gain, best.split_info)
