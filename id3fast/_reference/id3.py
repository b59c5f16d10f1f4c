"""ID3: choose the split that removes the most entropy. Missing is a value like any other."""

import math
from collections.abc import Collection
from decimal import Decimal
from fractions import Fraction

from .._encoding.schema import Kind, Schema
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

TIE = 1e-10  # bits
WEIGHT_TIE = 1e-9  # of a weight


def entropy(weights: Collection[float]) -> float:
    total, bits = sum(weights), 0.0
    for weight in weights:
        if 0 < weight < total and (share := weight / total):
            bits -= share * math.log2(share)
    return bits


def ratio(candidate: ScoredSplit) -> float:
    return candidate.gain / candidate.split_info if candidate.split_info > TIE else 0.0


def doubt(candidate: ScoredSplit) -> float:
    """How far rounding can move a ratio."""
    return 3e-14 / candidate.split_info if candidate.split_info > TIE else 0.0


def threshold_between(low: float, high: float, kind: Kind) -> float:
    """The midpoint as it is printed: a short decimal, a whole microsecond, or a whole day."""
    tidy = middle = midpoint(low, high)
    if math.isinf(low) or math.isinf(high):
        return middle
    if kind != "number":
        tidy = middle - middle % (86_400e6 if kind == "date" else 1)
    else:
        pair = Fraction(repr(low)), Fraction(repr(high))
        last_place = Fraction(10) ** (Decimal(repr(max(abs(low), abs(high)))).adjusted() - 14)
        if all(value % last_place == 0 for value in pair):
            tidy = float(sum(pair) / 2)
    return tidy + 0.0 if low <= tidy < high else middle


class ID3:
    def __init__(self, schema: Schema, options: MultiwayOptions) -> None:
        self.kinds, self.options = schema.kinds, options
        self.min_branch = options.min_cases * (1 - WEIGHT_TIE)

    def partition(self, examples: list[Example], split: Split) -> Parts:
        return group_by_branch(examples, split).items()

    def choose(self, examples: list[Example]) -> Split | None:
        found = (self.candidate(examples, column) for column in range(len(self.kinds)))
        candidates = [candidate for candidate in found if candidate]
        if not candidates:
            return None
        scores = [candidate.gain for candidate in candidates]
        if max(scores) < self.options.min_gain - TIE:
            return None
        if self.options.by_ratio:
            least = max(sum(scores) / len(scores), self.options.min_gain) - TIE
            candidates = [candidate for candidate in candidates if candidate.gain >= least]
            best = max(ratio(one) - doubt(one) for one in candidates)
            return next(one.split for one in candidates if ratio(one) + doubt(one) >= best - TIE)
        return candidates[_first_best(scores)].split

    def candidate(self, examples: list[Example], column: int) -> ScoredSplit | None:
        before = entropy(class_weights(examples).values())
        if self.kinds[column] != "nominal":
            return self._best_cut(examples, column, before)
        groups = group_by_branch(examples, Split(column)).values()
        return self._score(Split(column), [class_weights(group) for group in groups], before)

    def _score(self, split: Split, branches: list[Weights], before: float) -> ScoredSplit | None:
        sizes = [sum(branch.values()) for branch in branches]
        if len(sizes) < 2 or (self.min_branch and sorted(sizes)[-2] < self.min_branch):
            return None
        after = 0.0
        for size, branch in zip(sizes, branches, strict=True):
            after += size * entropy(branch.values())
        return ScoredSplit(split, before - after / sum(sizes), entropy(sizes))

    def _best_cut(self, examples: list[Example], column: int, before: float) -> ScoredSplit | None:
        known = [example for example in examples if example.row[column] is not None]
        missing = class_weights(example for example in examples if example.row[column] is None)
        others = [missing] if missing else []
        if len({example.row[column] for example in known}) == 1:
            return self._score(Split(column, math.inf), [class_weights(known), *others], before)
        candidates, neighbours, leans = [], [], []
        for low, high, below, above in cuts(known, column):
            if candidate := self._score(Split(column), [below, above, *others], before):
                candidates.append(candidate)
                neighbours.append((low, high))
                leans.append(abs(sum(below.values()) - sum(above.values())))
        if not candidates:
            return None
        gains = [candidate.gain for candidate in candidates]
        if max(gains) > TIE:
            chosen = _first_best(gains)
        else:
            even = min(leans) + WEIGHT_TIE * sum(example.weight for example in known)
            chosen = next(at for at, lean in enumerate(leans) if lean <= even)
        split = Split(column, threshold_between(*neighbours[chosen], self.kinds[column]))
        return ScoredSplit(split, max(gains), candidates[chosen].split_info)


def _first_best(scores: list[float]) -> int:
    best = max(scores)
    return next(at for at, score in enumerate(scores) if score >= best - TIE)
