"""Options that name classes. `class_weight` and `costs` have to wait for the training rows."""

import datetime as dt
import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from .._base.errors import InputError, UsageError, bad_option, warn
from .._base.phrases import Phrase, named
from .._base.types import Array, Floats
from .._base.words import quoted
from .._encoding.near_misses import loose_form
from .._encoding.targets import Training
from .._encoding.values import plain, python_values
from .leaves import MOST_SCALE, Cost, fault_of_costs
from .options import Options

_Options = TypeVar("_Options", bound=Options)
_WEIGHTS, _COSTS = named("class_weight"), Phrase("costs", "--cost")
_MOST_LISTED = 10  # classes, in a message


class ClassOptions:
    """Checks at once whatever can be checked without the classes."""

    def __init__(self, class_weight: object, costs: object) -> None:
        self._is_balanced = isinstance(class_weight, str) and class_weight == "balanced"
        self._weights = {} if self._is_balanced else _checked_weights(class_weight)
        self._costs = _checked_costs(costs)

    def applied(self, options: _Options, training: Training) -> tuple[_Options, Training]:
        """The learner's options with these in them, and the rows with their classes' weights."""
        if not (self._is_balanced or self._weights or self._costs):
            return options, training
        options = self.options_for(options, training.classes, training.class_totals())
        return options, training.with_class_scales(options.class_scales)

    def options_for(self, options: _Options, classes: Array, totals: Floats) -> _Options:
        """`totals` has each class's sum of `sample_weight`."""
        return options.changed(
            class_scales=self._scales(classes, totals), costs=self._listed_costs(classes)
        )

    def _scales(self, classes: Array, totals: Floats) -> tuple[float, ...] | None:
        """They leave the total weight as it is. None if they would all be 1."""
        present = totals > 0
        with np.errstate(all="ignore"):  # What goes out of range is refused below.
            if self._is_balanced:
                scales = np.where(present, totals.sum() / present.sum() / totals, 1.0)
            elif self._weights:
                given = self._by_position(classes)
                given /= given[present].max()
                scales = given * (totals.sum() / (given * totals).sum())
            else:
                return None
        if (np.abs(scales - 1) <= 1e-12).all():
            return None
        if not 1 / MOST_SCALE <= scales.min() <= scales.max() <= MOST_SCALE:
            raise InputError(
                _WEIGHTS + f" would scale a class by more than {MOST_SCALE:g}, up or down; "
                "give weights that are closer together",
                option="class_weight",
            )
        return tuple(scales.tolist())

    def _by_position(self, classes: Array) -> Floats:
        places, given = _Places(classes), np.ones(len(classes))
        found = {label: places.find(label) for label in self._weights}
        # As in scikit-learn, a spare key is no slip if every class has one.
        is_complete = len(set(found.values()) - {None}) == len(classes)
        for label, place in found.items():
            if place is not None:
                given[place] = self._weights[label]
            elif not is_complete:
                places.pass_over(label, _WEIGHTS, "class_weight")
        return given

    def _listed_costs(self, classes: Array) -> tuple[Cost, ...] | None:
        """Those that differ from the default."""
        if not self._costs:
            return None
        places, listed = _Places(classes), {}
        found = {label: places.find(label) for pair in self._costs for label in pair}
        absent = [label for label, place in found.items() if place is None]
        for label in absent:
            places.pass_over(label, _COSTS, "costs")
        for pair, cost in self._costs.items():
            actual, predicted = map(found.get, pair)
            if actual is not None and predicted is not None and cost != (actual != predicted):
                listed[actual, predicted] = cost
        costs = tuple((*pair, cost) for pair, cost in sorted(listed.items()))
        if absent and len(costs) == len(classes) * (len(classes) - 1) and not any(listed.values()):
            return None  # Every error that is left is free, so there is nothing to choose by.
        if costs and (fault := fault_of_costs(costs, len(classes))):
            raise InputError(_COSTS + f" can't be used: {fault}", option="costs")
        return costs or None


def class_positions(classes: Array, option: str, wanted: Iterable[Any]) -> list[int]:
    """Where some classes that an option names are among the model's."""
    places, found = _Places(classes), []
    for label in wanted:
        if (place := places.find(label)) is None:
            raise places.unknown(label, named(option), option)
        found.append(place)
    return found


class _Places:
    """Finds a class by any value that means it."""

    def __init__(self, classes: Array) -> None:
        self._values, self._are_times = python_values(classes), classes.dtype.kind == "M"
        self._places = {self._key(value): place for place, value in enumerate(self._values)}

    def find(self, label: Any) -> int | None:
        try:
            return self._places.get(self._key(label))
        except TypeError:  # What can't be hashed is no class.
            return None

    def _key(self, label: Any) -> Any:
        label = plain_label(label)
        if self._are_times and type(label) is dt.date:  # NumPy's days equal their midnights.
            return dt.datetime.combine(label, dt.time())
        return label

    def pass_over(self, label: Any, name: Phrase, option: str) -> None:
        """These rows may lack a class that others have, as a fold does. A likely slip raises."""
        label = self._key(label)
        kinds = {_kind_of(value) for value in map(self._key, self._values)}
        if _kind_of(label) not in kinds or any(_is_slip(label, one) for one in self._values):
            raise self.unknown(label, name, option)
        complaint = f" names {quoted(label)}, which no row has as its class, so that has no effect"
        warn(name + complaint + self._hint, option=option)

    @property
    def _hint(self) -> str:
        """Rows can't show whether their classes were renumbered, only that they may have been."""
        if not all(type(value) is int and value == at for at, value in enumerate(self._values)):
            return ""
        return ". If a scikit-learn ensemble has renumbered the classes from 0, name them that way"

    def unknown(self, label: Any, name: Phrase, option: str) -> InputError:
        if not self._values:
            return InputError(name + " is about classes, and a regression has none", option=option)
        shown = ", ".join(map(quoted, self._values[:_MOST_LISTED]))
        more = ", ..." * (len(self._values) > _MOST_LISTED)
        complaint = f" names {quoted(plain(label))}, which is not a class; the classes are "
        return InputError(name + complaint + shown + more + self._hint, option=option)


def _is_slip(label: Any, known: Any) -> bool:
    """Another case, letters out of order, or one more or less inside: "god", but not "vgood"."""
    short, long = sorted(map(loose_form, (label, known)), key=len)
    if short == long or not isinstance(label, str) or not long.isalpha() or len({*long}) < 3:
        return short == long
    if len(short) == len(long):
        return sorted(short) == sorted(long)
    return any(long[:at] + long[at + 1 :] == short for at in range(1, len(long) - 1))


def _kind_of(label: Any) -> type:
    return float if isinstance(label, Real) and not isinstance(label, bool) else type(label)


def plain_label(label: Any) -> Any:
    """A NumPy scalar as Python's own, times included."""
    if isinstance(label, np.datetime64 | np.timedelta64):
        return python_values(np.array([label]))[0]
    return plain(label)


def _checked_weights(class_weight: object) -> dict[Any, float]:
    if class_weight is None:
        return {}
    if not isinstance(class_weight, Mapping):
        wanted = "'balanced' or a dict of weights by class"
        raise bad_option("class_weight", wanted, class_weight, or_none=True)
    for label, weight in class_weight.items():
        if not 0 < _as_float(weight) < math.inf:
            raise UsageError(
                _WEIGHTS + f" gives {plain(label)!r} the weight {plain(weight)!r}; each must be "
                "a positive, finite number",
                option="class_weight",
            )
    return {label: float(weight) for label, weight in class_weight.items()}


def _checked_costs(costs: object) -> dict[tuple[Any, Any], float]:
    if costs is None:
        return {}
    wanted = "a dict such as {(actual, predicted): cost}"
    if not isinstance(costs, Mapping):
        raise bad_option("costs", wanted, costs, or_none=True)
    for pair, cost in costs.items():
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise UsageError(
                f"costs must be {wanted}, but its key {pair!r} is not a pair of classes",
                option="costs",
            )
        if not 0 <= _as_float(cost) < math.inf:
            raise UsageError(
                _COSTS + f" gives {tuple(map(plain, pair))!r} the cost {plain(cost)!r}; each must "
                "be a finite number of at least 0",
                option="costs",
            )
    return {pair: float(cost) + 0.0 for pair, cost in costs.items()}


def _as_float(value: Any) -> float:
    """NaN for what is not a number."""
    if not isinstance(value, Real) or isinstance(value, bool | np.timedelta64):
        return math.nan
    try:
        return float(value)
    except OverflowError:
        return math.inf
