"""The policy of an algorithm: every choice that decides a tree, as a named field.

ID3, C4.5 and the compact tree are presets. The engine reads the fields, never the preset's name.
docs/algorithm.md gives the rules in words.
"""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from .._base.errors import bad_option
from .._base.types import CLASS_TIE, MAX_TOTAL_WEIGHT
from .decision import Cost, Decision

MOST_LEAVES = 1024  # of a compact tree
MOST_BINS = 4095
FEWEST_FOR_FOLDS = 30  # observations. Among fewer, no difference in held-out loss is telling.

_WEIGHTINGS = ("auto", "counts", "relative")
_OBJECTIVES = ("auto", "accuracy", "log_loss")


@dataclass(frozen=True, kw_only=True)
class Policy:
    algorithm: str  # a name for stored models and reports; only the oracle acts on it

    # The estimators' parameters, which are checked here
    weighting: str = "auto"
    criterion: str = "gain"
    max_depth: int | None = None
    min_cases: float = 0
    min_gain: float = 0.0
    pruning: str | None = None
    confidence: float = 0.25
    subtree_raising: bool = False
    max_leaves: int | None = None
    objective: str = "accuracy"
    lookahead: int = 0
    min_leaf: float = 1
    smoothing: float = 0
    max_bins: int = 255

    # Binary tests on binned columns, grown best first and pruned exactly. Only such a learner
    # reads the six parameters above, `weighting`, `max_depth`, and the last three fields.
    binary_tests: bool = False
    # Missing values: a row goes down every branch in parts, or else missing is one more value.
    shares_missing: bool = False
    # Tolerance: weights and scores this close are equal, so a later test must win by more, and a
    # lighter branch is dropped. At 0 only rounding is allowed for, and a test may gain nothing.
    tolerance: float = 0.0
    # Cut penalty: whether a cut's gain is lowered by log2 of the cuts tried, over the weight
    charges_for_cuts: bool = False
    # Minimum side: each side of a cut needs this share of the known weight per class, up to the
    # cap, where that is more than `min_cases`.
    min_side_share: float = 0.0
    min_side_cap: float = math.inf
    # Averaging, for gain ratio: how far below the average gain a winner may be, and the values
    # per row from which a column stays out of that average
    average_slack: float = 0.0
    many_values_share: float = math.inf
    # Snapping: whether a threshold is lowered from the midpoint to a value of the column
    snaps_thresholds: bool = False
    # Collapsing: whether a subtree with no fewer training errors than a leaf becomes one
    collapses: bool = False

    # `class_weight` and `costs` as a `Decision` holds them. `ClassOptions` checks and sets them.
    class_scales: tuple[float, ...] | None = None
    costs: tuple[Cost, ...] | None = None
    row_weight: float = 1.0  # the same; `for_rows` sets it

    def __post_init__(self) -> None:
        depth, raising = self.max_depth, self.subtree_raising
        if not isinstance(self.weighting, str) or self.weighting not in _WEIGHTINGS:
            raise bad_option("weighting", "'auto', 'counts' or 'relative'", self.weighting)
        if not isinstance(self.criterion, str) or self.criterion not in ("gain", "gain_ratio"):
            raise bad_option("criterion", "'gain' or 'gain_ratio'", self.criterion)
        if depth is not None and not (_is_number(depth, Integral) and depth >= 0):
            raise bad_option("max_depth", "a whole number of at least 0", depth, or_none=True)
        for name, value in (("min_cases", self.min_cases), ("min_gain", self.min_gain)):
            if not (_is_number(value, Real) and 0 <= value < math.inf):
                raise bad_option(name, "a finite number of at least 0", value)
        if self.pruning is not None and not (
            isinstance(self.pruning, str) and self.pruning == "pessimistic"
        ):
            raise bad_option("pruning", "'pessimistic'", self.pruning, or_none=True)
        if not (_is_number(self.confidence, Real) and 1e-9 <= self.confidence < 1):
            wanted = "a number from 1e-9 up to, but not including, 1"
            raise bad_option("confidence", wanted, self.confidence)
        if type(raising).__name__ not in ("bool", "bool_"):
            raise bad_option("subtree_raising", "True or False", raising)
        if self.binary_tests:
            self._check_binary_options()

    def _check_binary_options(self) -> None:
        for name, least, most in (
            ("max_leaves", 1, MOST_LEAVES),
            ("lookahead", 0, 1000),
            ("max_bins", 2, MOST_BINS),
        ):
            value, may_be_none = getattr(self, name), name == "max_leaves"
            if not (_is_number(value, Integral) and least <= value <= most) and not (
                may_be_none and value is None
            ):
                wanted = f"a whole number from {least} to {most:,}"
                raise bad_option(name, wanted, value, or_none=may_be_none)
        if not isinstance(self.objective, str) or self.objective not in _OBJECTIVES:
            raise bad_option("objective", "'auto', 'accuracy' or 'log_loss'", self.objective)
        for name, value in (("min_leaf", self.min_leaf), ("smoothing", self.smoothing)):
            if not (_is_number(value, Real) and 0 <= value <= MAX_TOTAL_WEIGHT):
                raise bad_option(name, "a finite number of at least 0", value)

    @property
    def decision(self) -> Decision:
        keeps_majority = bool(self.smoothing) and self.objective != "log_loss"
        return Decision(
            float(self.smoothing),
            keeps_majority,
            self.class_scales,
            self.costs,
            float(self.row_weight),
        )

    def for_observations(self, n_observations: float, total_weight: float) -> "Policy":
        """After `for_rows`. If over a tenth of the rows are copies, each counts for less."""
        if n_observations * self.row_weight >= 0.9 * total_weight * (1 - CLASS_TIE):
            return self
        return self.with_options(row_weight=total_weight / n_observations)

    def for_rows(self, weighting: str, *, total_weight: float, n_rows: int) -> "Policy":
        """Once the weights' meaning is settled. A limit below 1 is a share, and becomes rows."""
        size = total_weight if weighting == "counts" else n_rows
        limits = {"min_leaf": self.min_leaf, "min_cases": self.min_cases}
        shares = {
            name: math.ceil(share * size * (1 - CLASS_TIE))
            for name, share in limits.items()
            if 0 < share < 1
        }
        return self.with_options(weighting=weighting, row_weight=total_weight / size, **shares)

    @property
    def stages(self) -> tuple[int, ...]:
        """How many leaves a binary tree grows to before it is pruned, as long as it needs more."""
        if self.max_leaves is None:
            return 64, 256, MOST_LEAVES
        return (int(max(min(4 * self.max_leaves, MOST_LEAVES), 2 * self.max_leaves, 64)),)

    def uses_folds(self, total_weight: float) -> bool:
        return self.max_leaves is None and round(total_weight / self.row_weight) >= FEWEST_FOR_FOLDS

    @property
    def counts_leaf_rows(self) -> bool:
        """Whether `min_leaf` needs the rows to be counted apart from their weights."""
        return self.weighting == "relative" and self.min_leaf > 1

    @property
    def by_ratio(self) -> bool:
        return self.criterion == "gain_ratio"

    @property
    def needs_all_rows(self) -> bool:
        """Whether counts summed over partitions are too little to learn from."""
        return self.shares_missing or self.subtree_raising

    def with_options(self, **options: Any) -> "Policy":
        changed = object.__new__(Policy)  # `dataclasses.replace` shows in a small fit's time.
        vars(changed).update(vars(self), **options)
        changed.__post_init__()
        return changed


def _is_number(value: Any, kind: type) -> bool:
    if type(value) in (int, float):  # The abstract classes are slow to ask.
        return type(value) is int or kind is Real
    return type(value) is not bool and isinstance(value, kind)


ID3 = Policy(algorithm="id3")

# As Weka's J48 runs it
C45 = Policy(
    algorithm="c45",
    criterion="gain_ratio",
    min_cases=2,
    pruning="pessimistic",
    subtree_raising=True,
    shares_missing=True,
    tolerance=1e-6,
    charges_for_cuts=True,
    min_side_share=0.1,
    min_side_cap=25,
    average_slack=1e-3,
    many_values_share=0.3,
    snaps_thresholds=True,
    collapses=True,
)

COMPACT = Policy(algorithm="compact", binary_tests=True, objective="auto", smoothing=10)
