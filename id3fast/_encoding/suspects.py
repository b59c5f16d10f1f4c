"""Warns of training tables that can be encoded, but probably not as their owner meant."""

import datetime as dt
import re
from typing import Any

from .._base.errors import warn
from .._base.phrases import Phrase, keyword
from .._base.words import counted, quoted
from .roles import named_columns
from .schema import Schema

_MANY_VALUES = 10  # Fewer numbers among text are categories, as in 2, 3, 4, 5more.
_MANY_CLASSES = 10
_MOST_SAMPLED = 200

# A number with a leading zero, or of very many digits, is a code.
_NUMBER = re.compile(r"\s*[-+]?((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)([eE][-+]?\d+)?\s*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d\S*)?")
_TIME = re.compile(r"([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d)?")


def warn_of_quantities_as_text(schema: Schema, categorical: object) -> None:
    for column, values in enumerate(schema.categories):
        # Values are sorted by type first, so a column with numbers at both ends has nothing else.
        if len(values) < _MANY_VALUES // 2 or type(values[0]) is type(values[-1]) is int:
            continue
        complaint: str | Phrase | None
        middle = values[len(values) // 2]
        if _is_time(middle):
            complaint = _times_complaint(values)
        elif schema.reading or len(values) < _MANY_VALUES:
            continue  # A file's reader has already judged its numbers and dates.
        elif _resembles(_NUMBER, middle) or type(middle) in (int, float):
            complaint = _text_complaint(values, _NUMBER, "numbers", "to_numeric")
        elif _resembles(_DATE, middle):
            complaint = _text_complaint(values, _DATE, "dates", "to_datetime")
        else:
            continue
        if complaint and column not in {*schema.orders, *named_columns(categorical, schema)}:
            name = schema.name(column)
            warn(
                f"column {name!r} is read as categories, though "
                + complaint
                + ". If they are categories, list it in "
                + keyword("categorical"),
                column=name,
                option="categorical",
            )


def _resembles(pattern: re.Pattern[str], value: Any) -> bool:
    return isinstance(value, str) and pattern.fullmatch(value) is not None


def _is_time(value: Any) -> bool:
    return isinstance(value, dt.time) or _resembles(_TIME, value)


def _times_complaint(values: tuple[Any, ...]) -> Phrase | None:
    if not all(map(_is_time, values)):
        return None
    form = "%H:%M:%S" if str(values[0]).count(":") == 2 else "%H:%M"
    return "it holds times of day. To cut them as times, " + Phrase(
        f'convert it with pandas.to_datetime(column.astype(str), format="{form}"), '
        f'or give id3fast.read date_format="{form}"',
        f"use --date-format {form}",
    )


def _text_complaint(
    values: tuple[Any, ...], pattern: re.Pattern[str], noun: str, converter: str
) -> str | None:
    def is_quantity(value: Any) -> bool:
        return _resembles(pattern, value) or (pattern is _NUMBER and type(value) in (int, float))

    sample = values[:: len(values) // _MOST_SAMPLED + 1]
    if sum(map(is_quantity, sample)) < 0.8 * len(sample):
        return None
    if (odd := next((value for value in values if not is_quantity(value)), None)) is not None:
        if isinstance(odd, str) and odd.isdecimal():  # such as 007, which makes them all codes
            return None
        return (
            f"it holds {noun} apart from cells such as {quoted(odd)}. Make those missing, as "
            f'pandas.{converter}(column, errors="coerce") does'
        )
    if not isinstance(values[-1], str):  # a category type, which someone chose
        return None
    example = quoted(values[-1])
    return f"its text, such as {example}, is all {noun}. Convert it, as pandas.{converter} does"


def warn_of_many_classes(n_classes: int, n_rows: int) -> None:
    if n_classes > max(n_rows / 2, _MANY_CLASSES):
        warn(
            f"y has {counted(n_classes, 'value')} in {counted(n_rows, 'row')}, and each becomes a "
            "class. If it is a quantity, bin it; if it isn't the class, pass another column"
        )


def warn_of_other_order(X: Any, **paired: Any) -> None:
    """pandas would pair rows by their labels, and we pair them by position."""
    if not hasattr(X, "iloc"):
        return
    for name, series in paired.items():
        if not hasattr(series, "iloc") or len(series) != len(X) or X.index.equals(series.index):
            continue
        if X.index.isin(series.index).all() and series.index.isin(X.index).all():
            warn(
                f"X and {name} have the same index labels in another order, and rows are paired "
                f"by position. Pass {name}.loc[X.index] to pair them by label, or {name}.to_numpy()"
            )
