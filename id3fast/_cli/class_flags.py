"""The flags whose classes and columns are mere text until the table has been read."""

import contextlib
import math
import re
from argparse import Namespace
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from .._base.errors import InputError, UsageError
from .._base.words import quoted
from .._read.chunks import tidy
from .._read.names import Names, listing


class ClassFlags:
    """Checks at once what can be checked without the table."""

    def __init__(self, options: Namespace) -> None:
        items = options.class_weight or []
        self._balanced = "balanced" in items
        if self._balanced and set(items) != {"balanced"}:
            raise UsageError("--class-weight takes either balanced or CLASS=WEIGHT, not both")
        self._weights = [] if self._balanced else list(map(_class_weight, items))
        self._costs = [(one, other, _cost(text)) for one, other, text in options.cost or ()]
        self._event, self._monotone = options.event, _directions(options.monotone or [])
        self.names_classes = bool(self._weights or self._costs or self._event is not None)

    def parameters(self, classes: Sequence[Any], columns: Sequence[str]) -> dict[str, Any]:
        """Those of the estimator that were given, for a table with these classes and columns."""
        weights: dict[Any, float] = {}
        for text, weight in self._weights:
            if weights.setdefault(find_class(text, classes, "--class-weight"), weight) != weight:
                raise UsageError(f"--class-weight gives {quoted(text)} two weights")
        costs: dict[tuple[Any, Any], float] = {}
        for actual, predicted, cost in self._costs:
            pair = find_class(actual, classes, "--cost"), find_class(predicted, classes, "--cost")
            if costs.setdefault(pair, cost) != cost:
                raise UsageError(f"--cost gives {quoted(actual)} {quoted(predicted)} two costs")
        monotone: dict[str, int] = {}
        for text, direction in self._monotone:
            if (
                monotone.setdefault(columns[Names(columns).place(text, "monotone")], direction)
                != direction
            ):
                raise UsageError(f"--monotone gives {quoted(text)} two directions")
        given = {
            "class_weight": "balanced" if self._balanced else weights or None,
            "costs": costs or None,
            "event": None if self._event is None else find_class(self._event, classes, "--event"),
            "monotone": monotone or None,
        }
        return {name: value for name, value in given.items() if value is not None}


def _directions(items: list[str]) -> list[tuple[str, int]]:
    """An item may list several, as in debt=1,income=-1."""
    found = []
    for item in (one for text in items for one in re.split(r"(?:(?<==1)|(?<==[-+]1)), ?", text)):
        name, _, direction = item.rpartition("=")
        if not name or direction.strip() not in ("1", "+1", "-1"):
            raise UsageError(f"--monotone needs COLUMN=1 or COLUMN=-1, not {quoted(item)}")
        found.append((name, int(direction)))
    return found


def _class_weight(item: str) -> tuple[str, float]:
    text, sign, number = item.rpartition("=")  # The class may hold the sign too.
    if not sign:
        raise UsageError(f"--class-weight needs balanced or CLASS=WEIGHT, not {quoted(item)}")
    if not (weight := _number(number)) > 0:
        raise UsageError(
            f"--class-weight needs a positive number after the =, such as 2.5, not {quoted(number)}"
        )
    return text, weight


def _cost(text: str) -> float:
    if not (cost := _number(text)) >= 0:
        raise UsageError(
            "--cost needs ACTUAL PREDICTED COST, where COST is a number of at least 0, "
            f"such as 2.5, not {quoted(text)}"
        )
    return cost


def _number(text: str) -> float:
    """NaN unless the text is a finite number."""
    with contextlib.suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    return math.nan


def find_class(text: str, classes: Sequence[Any], flag: str) -> Any:
    """The class that prints as this text, or else the only one that it can mean."""
    found = [value for value in classes if str(value) == text]
    found = found or [value for value in classes if _means(tidy([text])[0], value)]
    if len(found) != 1:
        several = flag == "--class-weight" and "=" in text
        raise InputError(
            f"{flag}: no class is named {quoted(text)}; "
            f"there are {listing(list(map(str, classes)))}"
            + (". Repeat the flag for several" if several else "")
        )
    return found[0]


def _means(text: str, value: Any) -> bool:
    if isinstance(value, bool):
        return text.lower() == str(value).lower()
    if isinstance(value, int | float | Decimal):
        with contextlib.suppress(ArithmeticError):
            return Decimal(text) == Decimal(str(value))
    return text == tidy([str(value)])[0]
