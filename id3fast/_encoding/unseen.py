"""Warns of values to classify that training never saw, where they look like a mistake."""

import datetime as dt
import unicodedata
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from .._base.errors import warn
from .._base.words import number_text
from .schema import Schema
from .sources import Source
from .values import python_values

_MOST_COMPARED = 10_000  # values; beyond them a column is one of names, and new ones are ordinary


def warn_of_unseen(
    name: str, known: Sequence[Any], values: Sequence[Any], codes: list[int]
) -> None:
    """`values` are a column's distinct cells, and `codes` theirs among the `known` categories."""
    if not known or max(codes, default=0) <= len(known):
        return
    pairs = zip(values, codes, strict=True)
    unseen = list(islice((value for value, code in pairs if code > len(known)), _MOST_COMPARED))
    if min(codes) >= len(known) and _are_foreign(unseen, known):
        warn(
            f"none of the values in column {name!r} is known from training: it has {unseen[0]!r}, "
            f"and training had values such as {known[0]!r}. Write them as in training",
            column=name,
        )
    elif len(known) <= _MOST_COMPARED:
        by_form = {loose_form(value): value for value in known}
        for value in unseen:
            if (twin := by_form.get(loose_form(value))) is not None:
                warn(
                    f"column {name!r} has {value!r}, which training never saw, though it saw "
                    f"{twin!r}. If they are one value, write it as in training",
                    column=name,
                )
                return


def warn_of_other_notations(schema: Schema, source: Source) -> None:
    """For a table from `id3fast.read`, which knew nothing of the training file."""
    if schema.reading is None or source.reading is None:
        return
    found = dict(zip(source.names or (), source.reading.notations, strict=False))
    for column, then in enumerate(schema.reading.notations):
        now = found.get(name := schema.name(column))
        if then and now and then != now and schema.kinds[column] != "nominal":
            warn(
                f"column {name!r} was read in the notation {now!r}, and in training "
                f"in {then!r}. Give id3fast.read like=model, to read it as in training",
                column=name,
            )


def _are_foreign(unseen: list[Any], known: Sequence[Any]) -> bool:
    """One new value is ordinary; several, or another type, suggest a mistake."""
    is_text = isinstance(unseen[0], str)
    return len(unseen) > 1 or all(isinstance(one, str) != is_text for one in (known[0], known[-1]))


def loose_form(value: Any) -> str:
    """Equal for values that differ only in type, letter case, width or outer spaces."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        [value] = python_values(np.array([value]))
    if isinstance(value, dt.datetime):  # A midnight is like its day.
        value = str(value).removesuffix(" 00:00:00")
    text = number_text(value) if isinstance(value, float) else str(value)
    return unicodedata.normalize("NFKC", text).strip().casefold().removesuffix(".0")
