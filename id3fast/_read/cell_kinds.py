"""Decides from a column's distinct texts what kind of column it is."""

import re
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from .._base.errors import Subject
from .._base.phrases import Phrase, keyword
from .._base.types import Array
from .._base.words import quoted
from .._encoding.schema import Kind
from .._encoding.suspects import MANY_VALUES
from .notations import CODE, MISSING_WORDS, NUMBER_WITH_UNIT, QuantityKind, Spelling, quantity_kind

_KINDS: tuple[Kind, ...] = ("utc_datetime", "datetime", "duration", "number")
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)

# Numbers among text are categories, as in 2, 3, 4, 5more, only if the text is common
# and the numbers are few. Otherwise the text is taken for a mistake.
_MOST_STRAY_SHARE = 0.2
_MOST_UNITS = (
    3  # as in 5 kg, 9 lb and 80 g. With more they are codes, such as the seats 12A to 12F.
)


class KindChoice(NamedTuple):
    """How a column is to be read, and a remark on that for the report."""

    quantity: QuantityKind | None  # None for categories
    remark: str | Phrase = ""


def choose_kind(name: str, texts: Sequence[str], index: Array, spelling: Spelling) -> KindChoice:
    """`index` holds the position of each cell among the texts."""
    telling = [
        not (text in spelling.missing or text in MISSING_WORDS or _INFINITY.fullmatch(text))
        for text in texts
    ]
    texts = list(compress(texts, telling))
    remark = ""
    for kind in _KINDS:
        quantity = quantity_kind(kind, spelling)
        alike = np.fromiter(map(bool, map(quantity.resembles, texts)), bool, len(texts))
        if (n_alike := int(alike.sum())) == 0:
            continue
        if kind == "number" and (code := next(filter(CODE.fullmatch, texts), None)):
            return KindChoice(None, f"codes such as {quoted(code)}; see " + keyword("numeric"))
        if n_alike == len(texts):
            return KindChoice(quantity)
        counts = np.bincount(index, minlength=len(telling))[telling]
        if counts[~alike].sum() <= _MOST_STRAY_SHARE * counts.sum() or (
            n_alike >= MANY_VALUES and n_alike * 2 > len(texts)
        ):
            return KindChoice(quantity)
        remark = f"{quoted(texts[int(np.argmin(alike))])} is not {quantity.noun}"
    _refuse_units(name, texts)
    return KindChoice(None, remark)


def _refuse_units(name: str, texts: Sequence[str]) -> None:
    if len(texts) < MANY_VALUES or not all(map(NUMBER_WITH_UNIT.fullmatch, texts)):
        return
    units = {found.groups(): found[0] for found in map(NUMBER_WITH_UNIT.fullmatch, texts) if found}
    units.pop(("", ""), None)
    if 1 <= len(units) <= _MOST_UNITS:
        raise Subject(name).error(
            f"has numbers with a unit, such as {quoted(units.popitem()[1])}. Leave only the "
            "numbers, or list it in " + keyword("categorical"),
            option="categorical",
        )
