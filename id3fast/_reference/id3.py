"""ID3: choose the test that removes the most entropy. Missing is a value like any other."""

import math
from collections.abc import Collection

from .._encoding.schema import Schema
from .._model.policy import Policy
from .nodes import (
    Candidate,
    Example,
    Parts,
    Test,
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


def ratio(candidate: Candidate) -> float:
    return candidate.gain / candidate.split_info if candidate.split_info > TIE else 0.0


def doubt(candidate: Candidate) -> float:
    """How far rounding can move a ratio."""
    return 3e-14 / candidate.split_info if candidate.split_info > TIE else 0.0


class ID3:
    def __init__(self, schema: Schema, policy: Policy) -> None:
        self.kinds, self.policy = schema.kinds, policy
        self.min_branch = policy.min_cases * (1 - WEIGHT_TIE)

    def partition(self, examples: list[Example], test: Test) -> Parts:
        return group_by_branch(examples, test).items()

    def choose(self, examples: list[Example]) -> Test | None:
        found = (self.candidate(examples, column) for column in range(len(self.kinds)))
        candidates = [candidate for candidate in found if candidate]
        if not candidates:
            return None
        scores = [candidate.gain for candidate in candidates]
        if max(scores) < self.policy.min_gain - TIE:
            return None
        if self.policy.by_ratio:
            least = max(sum(scores) / len(scores), self.policy.min_gain) - TIE
            candidates = [candidate for candidate in candidates if candidate.gain >= least]
            best = max(ratio(one) - doubt(one) for one in candidates)
            return next(one.test for one in candidates if ratio(one) + doubt(one) >= best - TIE)
        return candidates[_first_best(scores)].test

    def candidate(self, examples: list[Example], column: int) -> Candidate | None:
        before = entropy(class_weights(examples).values())
        if self.kinds[column] != "nominal":
            return self._best_cut(examples, column, before)
        groups = group_by_branch(examples, Test(column)).values()
        return self._score(Test(column), [class_weights(group) for group in groups], before)

    def _score(self, test: Test, branches: list[Weights], before: float) -> Candidate | None:
        sizes = [sum(branch.values()) for branch in branches]
        if len(sizes) < 2 or (self.min_branch and sorted(sizes)[-2] < self.min_branch):
            return None
        after = 0.0
        for size, branch in zip(sizes, branches, strict=True):
            after += size * entropy(branch.values())
        return Candidate(test, before - after / sum(sizes), entropy(sizes))

    def _best_cut(self, examples: list[Example], column: int, before: float) -> Candidate | None:
        known = [example for example in examples if example.row[column] is not None]
        missing = class_weights(example for example in examples if example.row[column] is None)
        others = [missing] if missing else []
        if len({example.row[column] for example in known}) == 1:
            return self._score(Test(column, math.inf), [class_weights(known), *others], before)
        candidates, leans = [], []
        for low, high, below, above in cuts(known, column):
            test = Test(column, midpoint(low, high))
            if candidate := self._score(test, [below, above, *others], before):
                candidates.append(candidate)
                leans.append(abs(sum(below.values()) - sum(above.values())))
        if not candidates:
            return None
        gains = [candidate.gain for candidate in candidates]
        if max(gains) > TIE:
            chosen = _first_best(gains)
        else:
            even = min(leans) + WEIGHT_TIE * sum(example.weight for example in known)
            chosen = next(at for at, lean in enumerate(leans) if lean <= even)
        return candidates[chosen]._replace(gain=max(gains))


def _first_best(scores: list[float]) -> int:
    best = max(scores)
    return next(at for at, score in enumerate(scores) if score >= best - TIE)
