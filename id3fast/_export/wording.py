"""How names, values, thresholds and branches read in every form made for people."""

import datetime as dt
import math
import unicodedata
from bisect import bisect_right
from numbers import Integral
from typing import Any

from .._model import Model
from .._schema import ABSENT, BELOW, EPOCH, Kind
from .._tree import CLASS_TIE

# Controls, lone surrogates and line breaks, and the marks that reorder the text around them
_UNSAFE_CATEGORIES = {"Cc", "Cs", "Cn", "Zl", "Zp"}
_UNSAFE_DIRECTIONS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}

_MOST_INDENTS = 50  # Deeper lines give their depth instead, so the text stays linear in size.


def printable(text: str) -> str:
    """The text on one line, with anything that could steer a terminal spelled as an escape."""
    if text.isprintable():
        return text
    return "".join(
        repr(char)[1:-1]
        if unicodedata.category(char) in _UNSAFE_CATEGORIES
        or unicodedata.bidirectional(char) in _UNSAFE_DIRECTIONS
        else char
        for char in text
    )


def value_text(value: Any, among_other_types: bool = False) -> str:
    """Text is quoted only where it would otherwise be invisible or pass for a number."""
    if isinstance(value, str) and (among_other_types or not value or value != value.strip()):
        return f'"{printable(value)}"'
    return number_text(value) if isinstance(value, float) else printable(str(value))


def number_text(number: float) -> str:
    """Exact, and as short as that allows."""
    return repr(float(number)).removesuffix(".0")


def weight_text(weight: float) -> str:
    return f"{weight:.2f}".rstrip("0").rstrip(".") if weight >= 0.005 else f"{weight:.2g}"


def threshold_value(threshold: float, kind: Kind) -> Any:
    """A threshold in its column's own type; for a time, the last microsecond that goes left."""
    if kind == "number" or math.isinf(threshold):
        return float(threshold)
    try:
        elapsed = dt.timedelta(microseconds=last_nanosecond(threshold) // 1000)
        if kind == "duration":
            return elapsed
        moment = EPOCH + elapsed
    except OverflowError:  # beyond Python's dates, so it stays in microseconds
        return float(threshold)
    if kind == "date":
        return moment.date()
    return moment.replace(tzinfo=dt.UTC) if kind == "utc_datetime" else moment


def last_nanosecond(threshold: float) -> int:
    """The latest time that is at most the threshold once it is read as float microseconds."""
    whole = math.floor(threshold)
    times = range(whole * 1000, (whole + math.ceil(math.ulp(threshold)) + 1) * 1000)
    return times[bisect_right(times, threshold, key=lambda ns: ns // 1000 + ns % 1000 / 1000) - 1]


def indent(levels: int) -> str:
    if levels > _MOST_INDENTS:
        return "|   " * _MOST_INDENTS + f"[{levels + 1}] "
    return "|   " * levels


def percent_text(share: float) -> str:
    """To a tenth of a percent, but never 0% or 100% for something short of it."""
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 - CLASS_TIE else f"{number_text(round(share * 100, 1))}%"


def check_max_depth(max_depth: object) -> None:
    if max_depth is not None and not (isinstance(max_depth, Integral) and int(max_depth) >= 0):
        raise ValueError(
            f"max_depth must be None or a whole number of at least 0, not {max_depth!r}"
        )


class Wording:
    def __init__(self, model: Model) -> None:
        self.tree, self.schema = model.tree, model.schema
        classes = model.class_values
        mixed = _mixes_text(classes)
        self.classes = [value_text(value, mixed) for value in classes]
        self._mixed: dict[int, bool] = {}

    def column(self, column: int) -> str:
        return printable(self.schema.name(column))

    def category(self, column: int, code: int) -> str:
        categories = self.schema.categories[column]
        if column not in self._mixed:
            self._mixed[column] = _mixes_text(categories)
        return value_text(categories[code], self._mixed[column])

    def branch(self, node: int) -> str:
        """The condition that leads to a node, less the column: "= clay", "<= 2.5"."""
        parent, branch = self.tree.parent[node], self.tree.branch[node]
        column, threshold = self.tree.feature[parent], self.tree.threshold[parent]
        kind = self.schema.kinds[column]
        if branch == self.schema.missing_branch(column):
            return "is missing"
        if kind == "nominal":
            return f"= {self.category(column, branch)}"
        if threshold == math.inf and branch != ABSENT:
            return "is not missing"
        return f"{'<=' if branch == BELOW else '>'} {value_text(threshold_value(threshold, kind))}"

    def condition(self, node: int) -> str:
        return f"{self.column(self.tree.feature[self.tree.parent[node]])} {self.branch(node)}"

    def outcome(self, node: int) -> str:
        """A node's class, with (rows) or (rows/errors)."""
        rows, errors = self.tree.weight[node], self.tree.errors[node]
        counts = weight_text(rows) + (f"/{weight_text(errors)}" if errors else "")
        return f"{self.classes[self.tree.label[node]]} ({counts})"


def _mixes_text(values: Any) -> bool:
    return len({issubclass(kind, str) for kind in set(map(type, values))}) > 1
