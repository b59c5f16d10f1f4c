"""Refuses training tables that can be encoded, but not as their owner can have meant."""

import datetime as dt
import re
from collections.abc import Collection
from typing import Any

import numpy as np

from .._base.errors import InputError, Subject, warn
from .._base.phrases import Phrase, keyword
from .._base.types import Array, Floats
from .._base.words import counted, quoted
from .schema import Schema

MANY_VALUES = 10  # Fewer numbers among text are categories, as in 2, 3, 4, 5more.
_MANY_CLASSES = 10
MOST_CLASS_CODES = 100  # More whole numbers in a target are probably amounts.
_FEWEST_ROWS_A_CODE = 20
_MOST_SAMPLED = 200
_USUAL_SHARE = 0.8  # of a column's values that must look like quantities
_FAR_OUT = (
    50  # A placeholder is so many times the size of the rest. A price of 9999 has neighbours.
)

# What text may hold, the Python types that it stands for, and the function of pandas that reads it
_QUANTITIES: list[tuple[str, re.Pattern[str], tuple[type, ...], str]] = [
    # A number with a leading zero, or of very many digits, is a code.
    (
        "numbers",
        re.compile(r"\s*[-+]?[$€£]?((0|[1-9][\d,]{0,14})(\.\d*)?|\.\d+)([eE][-+]?\d+)? ?[%€]?\s*"),
        (int, float),
        "to_numeric",
    ),
    (
        "dates",
        re.compile(r"(\d{4}[-/]\d\d[-/]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4})([T ]\d\d?:\d\d.*)?"),
        (dt.date, dt.datetime),
        "to_datetime",
    ),
    ("times of day", re.compile(r"([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d)?"), (dt.time,), "to_datetime"),
]


def refuse_quantities_as_text(schema: Schema, identifiers: Collection[int]) -> None:
    """For the columns that nobody chose to make categories."""
    for column, values in enumerate(schema.categories):
        if len(values) < MANY_VALUES or column in schema.chosen:
            continue
        complaint = _complaint(values)
        if complaint and not (column in identifiers and _are_serial_numbers(values)):
            raise Subject(schema.name(column)).error(
                complaint + "; or if they are categories, list it in " + keyword("categorical"),
                option="categorical",
            )


def _complaint(values: tuple[Any, ...]) -> str | None:
    sample = values[:: len(values) // _MOST_SAMPLED + 1]
    for noun, pattern, types, converter in _QUANTITIES:

        def fits(value: Any, pattern: re.Pattern[str] = pattern, types: Any = types) -> bool:
            return (
                bool(pattern.fullmatch(value)) if isinstance(value, str) else type(value) in types
            )

        if not fits(sample[len(sample) // 2]) or sum(map(fits, sample)) < _USUAL_SHARE * len(
            sample
        ):
            continue
        if (odd := next((value for value in values if not fits(value)), None)) is None:
            cells = "column.astype(str)" if dt.time in types else "column"
            how = " as text" * isinstance(values[-1], str)
            return (
                f"holds {noun}{how}, such as {quoted(values[-1])}. Convert it, as "
                f"pandas.{converter}({cells}) does"
            )
        if not (isinstance(odd, str) and odd.isdecimal()):  # such as 007, which makes all codes
            return (
                f"holds {noun} apart from cells such as {quoted(odd)}. Make those missing, as "
                f'pandas.{converter}(column, errors="coerce") does'
            )
    return None


def _are_serial_numbers(values: tuple[Any, ...]) -> bool:
    """Digits of one length, or that fill most of their range. Amounts do neither."""
    if not all(isinstance(value, str) and value.isdecimal() for value in values):
        return False
    numbers = list(map(int, values))
    return len(set(map(len, values))) == 1 or max(numbers) - min(numbers) < 2 * len(numbers)


def refuse_amounts(classes: Array, n_rows: int) -> None:
    """As classes. Codes fill most of their range, or else have many rows each."""
    if _may_be_amounts(classes):
        span = float(classes[-1]) - float(classes[0])
        if len(classes) < span / 2 and n_rows < _FEWEST_ROWS_A_CODE * len(classes):
            raise InputError(
                f"y has {len(classes):,} different numbers, from {classes[0]} to {classes[-1]}, "
                "which look like amounts. Use CompactTreeRegressor; or if they are classes, give "
                "them as text or with a category type"
            )


def _may_be_amounts(classes: Array) -> bool:
    """A run of whole numbers with no gap is what an encoder of labels gives."""
    if len(classes) <= MOST_CLASS_CODES or classes.dtype.kind not in "iuf":
        return False
    return float(classes[-1]) - float(classes[0]) >= len(classes)


def warn_of_many_classes(classes: Array, n_rows: int, *, is_chosen: bool) -> None:
    """`is_chosen` says that y has a category type."""
    n_classes = len(classes)
    if (_may_be_amounts(classes) and not is_chosen) or n_classes > max(n_rows / 2, _MANY_CLASSES):
        warn(
            f"y has {counted(n_classes, 'value')} in {counted(n_rows, 'row')}, and each becomes a "
            "class. If it is an amount, use CompactTreeRegressor"
        )


def outline(numbers: Floats) -> Floats:
    """The few of them that `refuse_placeholder` judges by: the ends, with and without the nines."""
    ends = np.array([numbers.min(), numbers.max()])
    if not _are_nines(ends).any() or not len(others := numbers[~_are_nines(numbers)]):
        return ends
    return np.append(ends, [others.min(), others.max()])


def _are_nines(numbers: Floats) -> Array:
    """Such as 999, -9999.99, and the 9997 and 9998 that surveys use beside 9999."""
    sizes = np.maximum(abs(numbers), 1)
    shortfalls = 10 ** np.rint(np.log10(sizes)) - sizes
    found: Array = (sizes > 990) & (shortfalls > 0) & (shortfalls <= 3)
    return found


def refuse_placeholder(numbers: Floats) -> None:
    """In a regression's target, where a few such rows would outweigh all the others."""
    numbers = outline(numbers)
    if abs(largest := max(numbers, key=abs)) < 9990:
        return
    others = numbers[~_are_nines(numbers)]
    if len(set(others)) > 1 and abs(others).max() * _FAR_OUT < abs(largest):
        raise InputError(
            Phrase("y", "the target")
            + f" has {round(largest, 2):.15g}, which looks like a placeholder, since the others "
            f"are from {others.min():g} to {others.max():g}. "
            + Phrase("Leave out such rows", "List it in --missing, as it is typed")
            + "; or if the amount is real, round it"
        )


def refuse_other_order(X: Any, **paired: Any) -> None:
    """pandas would pair rows by their labels, and NumPy by position. Either may be meant."""
    if not hasattr(X, "iloc"):
        return
    for name, series in paired.items():
        if not hasattr(series, "iloc") or len(series) != len(X) or X.index.equals(series.index):
            continue
        if X.index.isin(series.index).all() and series.index.isin(X.index).all():
            raise InputError(
                f"X and {name} have the same index labels in another order. Pass "
                f"{name}.loc[X.index] to pair the rows by label, or {name}.to_numpy() by position",
                option=name,
            )


def refuse_other_decimal_mark(name: str, then: str | None, now: str | None, cells: Any) -> None:
    """`id3fast.read` takes 1.200 for 1.2 where nothing tells it otherwise, as training could."""
    if (then, now) == (",", ".") and (cells % 1).any() and (abs(cells) < 1000).all():
        raise Subject(name).error(
            "was read with decimal points, and in training with decimal commas. Give id3fast.read "
            "like=model, to read it as in training"
        )
