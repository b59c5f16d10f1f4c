"""How names, values, thresholds and branches read in every form made for people."""

import datetime as dt
import math
import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from numbers import Integral
from typing import Any

from .._base.errors import bad_option
from .._base.words import number_text, printable, rounded_text, weight_text
from .._encoding.schema import EPOCH, Kind
from .conditions import Branch, Branching
from .model import Model

_MOST_INDENTS = 50  # Deeper lines give their depth instead, so the text stays linear in size.
_NEEDS_QUOTES = re.compile(r'(?!".*"$).*[,{}]')


def value_text(value: Any, among_other_types: bool = False) -> str:
    """Text is quoted only where it would otherwise be invisible or pass for a number."""
    if isinstance(value, str) and (among_other_types or not value or value != value.strip()):
        return f'"{printable(value)}"'
    return number_text(value) if isinstance(value, float) else printable(str(value))


def distinct_texts(values: Collection[Any]) -> list[str]:
    """If two would read alike, as a line break and its escape do, all are spelled by `repr`."""
    mixed = _mixes_text(values)
    texts = [value_text(value, mixed) for value in values]
    return texts if len(set(texts)) == len(texts) else [printable(repr(one)) for one in values]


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


def or_missing(branch: Branch) -> str:
    """Said only where training chose the side, or nearly every line would have it."""
    return " or missing" if branch.also_takes_missing and not branch.missing_by_default else ""


def indent(levels: int) -> str:
    if levels > _MOST_INDENTS:
        return "|   " * _MOST_INDENTS + f"[{levels + 1}] "
    return "|   " * levels


def check_max_depth(max_depth: object) -> None:
    if max_depth is not None and not (isinstance(max_depth, Integral) and int(max_depth) >= 0):
        raise bad_option("max_depth", "a whole number of at least 0", max_depth, or_none=True)


class Wording:
    def __init__(self, model: Model) -> None:
        self.tree, self.schema, self.conditions = model.tree, model.schema, model.conditions
        # By label: the classes, or each node's number
        self.classes = (
            _number_texts(model) if model.is_regression else distinct_texts(model.answers)
        )
        self.column_names: dict[int, str] = {}  # to show in place of their own
        self._mixed: dict[int, bool] = {}
        self._model = model

    def column(self, column: int) -> str:
        return printable(self.column_names.get(column) or self.schema.name(column))

    def category(self, column: int, code: int) -> str:
        categories = self.schema.categories[column]
        if column not in self._mixed:
            self._mixed[column] = _mixes_text(categories)
        return value_text(categories[code], self._mixed[column])

    def children(self, node: int) -> Sequence[int]:
        """In the order to show them: ordered categories as declared, a group before the rest."""
        column = self.tree.feature.item(node)
        if column < 0 or not (self.tree.sides or column in self.schema.orders):
            return self.tree.children(node)
        return [branch.child for branch in self.branches(self.conditions.at(node))]

    def branches(self, branching: Branching) -> list[Branch]:
        """In the same order."""
        if self.tree.sides:
            return sorted(branching.branches, key=lambda one: one.is_complement and bool(one.codes))
        if (ranks := self.schema.ranks.get(branching.column)) is None:
            return branching.branches
        return sorted(
            branching.branches, key=lambda one: ranks[one.codes[0]] if one.codes else math.inf
        )

    def in_order(self, column: int, codes: Sequence[int]) -> Sequence[int]:
        """A group's codes in the order to list them: the declared one, if there is one."""
        ranks = self.schema.ranks.get(column)
        return codes if ranks is None else sorted(codes, key=ranks.__getitem__)

    def members(self, column: int, codes: Sequence[int]) -> list[str]:
        """A group's values. Quotes keep one from passing for several, or ending the group."""
        texts = (self.category(column, code) for code in self.in_order(column, codes))
        return [f'"{text}"' if _NEEDS_QUOTES.match(text) else text for text in texts]

    def branch(self, column: int, branch: Branch, members: Sequence[str] | None = None) -> str:
        """The cells that take a branch, less the column's name: "= clay", "<= 2.5 or missing".

        `members` stands in for the values of a group.
        """
        return self.known_cells(column, branch, members) + or_missing(branch)

    def known_cells(self, column: int, branch: Branch, members: Sequence[str] | None = None) -> str:
        """The same without "or missing"."""
        if branch.takes_missing and not branch.takes_known:
            return "is missing"
        if branch.interval is None:
            return self._group(column, branch, members)
        (above, up_to), kind = branch.interval, self.schema.kinds[column]
        if above is not None:
            return f"> {value_text(threshold_value(above, kind))}"
        if up_to is not None:
            return f"<= {value_text(threshold_value(up_to, kind))}"
        return "is not missing"

    def _group(self, column: int, branch: Branch, members: Sequence[str] | None) -> str:
        if len(branch.codes) == 1:
            sign = "!=" if branch.is_complement else "="
            return f"{sign} {self.category(column, branch.codes[0])}"
        if branch.is_complement and not branch.codes:
            return "is not missing"
        listed = ", ".join(members or self.members(column, branch.codes))
        return f"{'not in' if branch.is_complement else 'in'} {{{listed}}}"

    def condition(self, node: int) -> str:
        """What leads to a node: "soil = clay"."""
        column, branch = self.conditions.leading_to(node)
        return f"{self.column(column)} {self.branch(column, branch)}"

    def outcome(self, node: int) -> str:
        """A node's class, with (rows) or (rows/errors); or its number, with (rows)."""
        if self._model.is_regression:
            return self.counted_class(node, self.tree.weight[node], 0)
        counts = self._model.counts
        return self.counted_class(self.tree.label[node], counts.weight[node], counts.errors[node])

    def counted_class(self, label: int, rows: float, errors: float) -> str:
        text = weight_text(rows) + (f"/{weight_text(errors)}" if errors else "")
        return f"{self.classes[label]} ({text})"


def _mixes_text(values: Iterable[Any]) -> bool:
    return len({issubclass(kind, str) for kind in set(map(type, values))}) > 1


def _number_texts(model: Model) -> list[str]:
    """Four digits of each, or of their range if that is less, as among prices near 1e12."""
    span = max(model.answers) - min(model.answers) or math.inf
    least = min(span, max(map(abs, model.answers))) * 1e-9  # so that 1e-17 reads as 0
    return [rounded_text(one, max(min(abs(one), 10 * span), least)) for one in model.answers]
