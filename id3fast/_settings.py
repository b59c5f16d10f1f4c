"""The options that decide a tree, checked once for every engine."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any


@dataclass(frozen=True)
class Settings:
    j48: bool = False  # C4.5's rules, as J48 runs them, in place of ID3's
    criterion: str = "gain"
    max_depth: int | None = None
    min_cases: float = 0
    min_gain: float = 0.0
    pruning: str | None = None
    confidence: float = 0.25
    subtree_raising: bool = False

    def __post_init__(self) -> None:
        depth, raising = self.max_depth, self.subtree_raising
        if not isinstance(self.criterion, str) or self.criterion not in ("gain", "gain_ratio"):
            self._refuse("criterion", "'gain' or 'gain_ratio'")
        if depth is not None and not (_is_number(depth, Integral) and depth >= 0):
            self._refuse("max_depth", "None or a whole number of at least 0")
        if not (_is_number(self.min_cases, Real) and 0 <= self.min_cases < math.inf):
            self._refuse("min_cases", "a finite number of at least 0")
        if not (_is_number(self.min_gain, Real) and 0 <= self.min_gain < math.inf):
            self._refuse("min_gain", "a finite number of at least 0")
        if not (self.pruning is None or isinstance(self.pruning, str)) or (
            self.pruning not in (None, "pessimistic")
        ):
            self._refuse("pruning", "None or 'pessimistic'")
        if not (_is_number(self.confidence, Real) and 1e-9 <= self.confidence < 1):
            self._refuse("confidence", "a number from 1e-9 up to, but not including, 1")
        if type(raising).__name__ not in ("bool", "bool_"):
            self._refuse("subtree_raising", "True or False")

    def _refuse(self, option: str, wanted: str) -> None:
        raise ValueError(f"{option} must be {wanted}, not {getattr(self, option)!r}")

    @property
    def by_ratio(self) -> bool:
        return self.j48 or self.criterion == "gain_ratio"


def _is_number(value: Any, kind: type) -> bool:
    return type(value) is not bool and (type(value) is int or isinstance(value, kind))
