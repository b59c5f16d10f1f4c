"""Each learner's options: an estimator's parameters, checked, and what the rows make of them."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

from .._base.errors import UsageError, bad_option
from .._base.types import CLASS_TIE, MAX_TOTAL_WEIGHT
from .leaves import Cost, Decision
from .number_leaves import LOSSES

MOST_LEAVES = 1024  # of a compact tree
MOST_BINS = 4095
FEWEST_GROWN = 64  # leaves, before a compact tree is pruned
FEWEST_FOR_FOLDS = 30  # observations. Among fewer, no difference in held-out loss is telling.
_WORTH_DOUBLING = 0.01  # of R squared, that a regression's last stage must gain for it to go on
_USUAL_SHARE_OF_ORIGINALS = 0.9  # among the rows; the rest may be copies by chance
_DRAWN_BY_NAME = {"sqrt": math.sqrt, "log2": math.log2}


@dataclass(frozen=True, kw_only=True)
class Options:
    algorithm: ClassVar[str]  # its name in model files and on the command line
    # Whether a row that misses a value goes down every branch in parts. Otherwise missing is one
    # more value.
    shares_missing: ClassVar[bool] = False

    weighting: str = "auto"
    max_depth: int | None = None

    # As in `Decision`. `ClassOptions` sets the first two, and `for_rows` the third.
    class_scales: tuple[float, ...] | None = None
    costs: tuple[Cost, ...] | None = None
    row_weight: float = 1.0

    def __post_init__(self) -> None:
        self._check_choice("weighting", "auto", "counts", "relative")
        depth = self.max_depth
        if depth is not None and not (_is_number(depth, Integral) and depth >= 0):
            raise bad_option("max_depth", "a whole number of at least 0", depth, or_none=True)

    def _check_choice(self, name: str, *choices: str) -> None:
        if not isinstance(value := getattr(self, name), str) or value not in choices:
            wanted = f"{', '.join(map(repr, choices[:-1]))} or {choices[-1]!r}"
            raise bad_option(name, wanted, value)

    def _check_amount(self, name: str) -> None:
        if not (_is_number(value := getattr(self, name), Real) and 0 <= value <= MAX_TOTAL_WEIGHT):
            raise bad_option(name, "a finite number of at least 0", value)

    @property
    def decision(self) -> Decision:
        return Decision(0.0, False, self.class_scales, self.costs, float(self.row_weight))

    @property
    def loss(self) -> str | None:
        """That of a regression."""
        return None

    def changed(self, **options: Any) -> Self:
        """Unchecked. `dataclasses.replace` would show in a small fit's time."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **options)
        return twin

    def for_rows(self, weighting: str, *, total_weight: float, n_rows: int) -> Self:
        """Once the weights' meaning is settled. A limit below 1 is a share, and becomes rows."""
        size = total_weight if weighting == "counts" else n_rows
        shares = {
            name: math.ceil(share * size * (1 - CLASS_TIE))
            for name in ("min_leaf", "min_cases")
            if 0 < (share := getattr(self, name, 0)) < 1
        }
        return self.changed(weighting=weighting, row_weight=total_weight / size, **shares)

    def below(self, depth: int) -> Self:
        """For a subtree whose root has that depth."""
        return self if self.max_depth is None else self.changed(max_depth=self.max_depth - depth)


@dataclass(frozen=True, kw_only=True)
class MultiwayOptions(Options):
    """Of ID3 and C4.5. Its constants are ID3's rules, which `SplitRules` copies for the kernels."""

    # Weights and scores this close are equal, so a later split must win by more, and a lighter
    # branch is dropped. At 0 only rounding is allowed for, and a split may gain nothing.
    tolerance: ClassVar[float] = 0.0
    # Each side of a cut needs this share of the known weight per class, up to the cap, where that
    # is more than `min_cases`.
    min_side_share: ClassVar[float] = 0.0
    min_side_cap: ClassVar[float] = math.inf
    # For gain ratio: how far below the average gain a winner may be, and the values per row from
    # which a column stays out of that average
    average_slack: ClassVar[float] = 0.0
    many_values_share: ClassVar[float] = math.inf

    criterion: str = "gain"
    min_cases: float = 0
    min_gain: float = 0.0
    pruning: str | None = None
    confidence: float = 0.25
    subtree_raising: bool = False
    penalises_cuts: bool = False  # by log2 of the cuts tried, over the weight

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_choice("criterion", "gain", "gain_ratio")
        self._check_amount("min_cases")
        self._check_amount("min_gain")
        pruning = self.pruning
        if pruning is not None and not (isinstance(pruning, str) and pruning == "pessimistic"):
            raise bad_option("pruning", "'pessimistic'", pruning, or_none=True)
        if not (_is_number(self.confidence, Real) and 1e-9 <= self.confidence < 1):
            wanted = "a number from 1e-9 up to, but not including, 1"
            raise bad_option("confidence", wanted, self.confidence)
        if type(self.subtree_raising).__name__ not in ("bool", "bool_"):
            raise bad_option("subtree_raising", "True or False", self.subtree_raising)

    @property
    def by_ratio(self) -> bool:
        return self.criterion == "gain_ratio"


class ID3Options(MultiwayOptions):
    algorithm = "id3"


@dataclass(frozen=True, kw_only=True)
class C45Options(MultiwayOptions):
    """The constants are those of Weka's J48."""

    algorithm = "c45"
    shares_missing = True
    tolerance = 1e-6
    min_side_share = 0.1
    min_side_cap = 25
    average_slack = 1e-3
    many_values_share = 0.3

    criterion: str = "gain_ratio"
    penalises_cuts: bool = True


@dataclass(frozen=True, kw_only=True)
class CompactOptions(Options):
    algorithm = "compact"

    max_leaves: int | None = None
    objective: str = "auto"
    lookahead: int = 0
    min_leaf: float = 1
    smoothing: float = 10
    max_bins: int = 255
    max_features: float | str | None = None
    random_state: int | None = None
    # As in `Decision`. `constraints.py` sets them.
    monotone: tuple[tuple[int, int], ...] = ()
    event: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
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
        self._check_objective()
        self._check_amount("min_leaf")
        self._check_amount("smoothing")
        self._check_draws()

    def _check_draws(self) -> None:
        drawn: Any = self.max_features
        if self.random_state is not None:
            check_seed(self.random_state)
        if drawn is None:
            return
        is_amount = _is_number(drawn, Real) and drawn > 0
        if not (
            (isinstance(drawn, str) and drawn in _DRAWN_BY_NAME)
            or (is_amount and (drawn <= 1 or isinstance(drawn, Integral)))
        ):
            wanted = "a number of columns, a share above 0 and up to 1.0, 'sqrt' or 'log2'"
            raise bad_option("max_features", wanted, drawn, or_none=True)
        if self.lookahead:
            raise UsageError(
                "lookahead compares all columns, so it can't be used with max_features",
                option="max_features",
            )

    def n_drawn(self, n_columns: int) -> int:
        """How many columns a node searches at a time."""
        if (drawn := self.max_features) is None:
            return n_columns
        if isinstance(drawn, str):
            drawn = _DRAWN_BY_NAME[drawn](n_columns)
        elif not isinstance(drawn, Integral):
            drawn *= n_columns
        return min(max(int(drawn), 1), n_columns)

    @property
    def seed(self) -> int:
        return int(self.random_state or 0)

    def _check_objective(self) -> None:
        self._check_choice("objective", "auto", "accuracy", "log_loss")

    @property
    def decision(self) -> Decision:
        keeps_majority = bool(self.smoothing) and self.objective in ("auto", "accuracy")
        shared = self.class_scales, self.costs, float(self.row_weight)
        return Decision(float(self.smoothing), keeps_majority, *shared, self.monotone, self.event)

    def for_observations(self, n_observations: float, total_weight: float) -> Self:
        """After `for_rows`. If over a tenth of the rows are copies, each counts for less."""
        usual = _USUAL_SHARE_OF_ORIGINALS * total_weight * (1 - CLASS_TIE)
        if n_observations * self.row_weight >= usual:
            return self
        return self.changed(row_weight=total_weight / n_observations)

    @property
    def stages(self) -> tuple[int, ...]:
        """How many leaves the tree grows to before it is pruned, as long as it needs more."""
        if (budget := self.max_leaves) is None:
            return FEWEST_GROWN, 4 * FEWEST_GROWN, MOST_LEAVES
        return (int(max(min(4 * budget, MOST_LEAVES), 2 * budget, FEWEST_GROWN)),)

    def has_room(self, size: int, most_leaves: int, gain: float) -> bool:
        """Whether a tree that is pruned to that size has grown far enough.

        `gain` is the fall in held-out loss since the last stage, as a share of the root's loss.
        """
        return 4 * size <= most_leaves

    def error_of(self, loss: float, weight: float) -> float:
        """Roughly the standard error of the loss of rows of that weight."""
        return math.sqrt(loss * self.row_weight)

    def least_saving(self, loss: float, weight: float) -> float:
        """That lookahead must make on the plain tree's. It saves nearly so much on noise."""
        return 0.7 * self.error_of(loss, weight)

    def uses_folds(self, total_weight: float) -> bool:
        return self.max_leaves is None and round(total_weight / self.row_weight) >= FEWEST_FOR_FOLDS

    @property
    def counts_leaf_rows(self) -> bool:
        """Whether `min_leaf` needs the rows to be counted apart from their weights."""
        return self.weighting == "relative" and self.min_leaf > 1


@dataclass(frozen=True, kw_only=True)
class RegressionOptions(CompactOptions):
    """Its objective is the estimator's `loss`."""

    algorithm = "regression"

    def _check_objective(self) -> None:
        if not isinstance(self.objective, str) or self.objective not in LOSSES:
            raise bad_option("loss", " or ".join(map(repr, LOSSES)), self.objective)

    @property
    def loss(self) -> str:
        return self.objective

    @property
    def stages(self) -> tuple[int, ...]:
        return super().stages if self.max_leaves else (FEWEST_GROWN, 128, 256, 512, MOST_LEAVES)

    def has_room(self, size: int, most_leaves: int, gain: float) -> bool:
        """Ever more leaves follow a smooth trend ever closer, but nobody could read them."""
        return 2 * size <= most_leaves or gain < _WORTH_DOUBLING

    def error_of(self, loss: float, weight: float) -> float:
        """As for normal errors, whose squares vary by the root of 2 times their mean."""
        return loss * math.sqrt(2 * self.row_weight / weight)


def check_seed(seed: Any) -> None:
    if not (_is_number(seed, Integral) and 0 <= seed < 2**32):
        raise bad_option("random_state", "a whole number from 0 to 2**32 - 1", seed)


def _is_number(value: Any, kind: type) -> bool:
    if type(value) in (int, float):  # The abstract classes are slow to ask.
        return type(value) is int or kind is Real
    return type(value) is not bool and isinstance(value, kind)
