"""Decides from a column's distinct texts what kind of column it is."""

import re
import unicodedata
from collections.abc import Sequence
from functools import partial
from itertools import compress, repeat
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import warn
from .._base.phrases import Phrase, keyword
from .._base.types import Array
from .._base.words import quoted
from .._encoding.schema import Kind
from .notations import CODE, NUMBER_WITH_UNIT, QuantityKind, Spelling, quantity_kind
from .options import setting
from .quantities import MISSING_WORDS

_KINDS: tuple[Kind, ...] = ("utc_datetime", "datetime", "duration", "number")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,30}")
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)

# Numbers among text are categories, as in 2, 3, 4, 5more, only if the text is common
# and the numbers are few. Otherwise the text is taken for a mistake.
_MOST_STRAY_SHARE = 0.2
_MANY_VALUES = 10
_FEWEST_MEASUREMENTS = 5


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
            n_alike >= _MANY_VALUES and n_alike * 2 > len(texts)
        ):
            return KindChoice(quantity)
        remark = f"{quoted(texts[int(np.argmin(alike))])} is not {quantity.noun}"
    _warn_of_units(name, texts)
    return KindChoice(None, remark)


def _warn_of_units(name: str, texts: Sequence[str]) -> None:
    if len(texts) < _FEWEST_MEASUREMENTS or not all(map(NUMBER_WITH_UNIT.fullmatch, texts)):
        return
    units = {found.groups(): found[0] for found in map(NUMBER_WITH_UNIT.fullmatch, texts) if found}
    units.pop(("", ""), None)
    if 1 <= len(units) <= 2:
        warn(
            f"column {quoted(name)} is read as categories, though cells such as "
            f"{quoted(units.popitem()[1])} look like numbers. Leave only the numbers, "
            "or list it in " + keyword("categorical"),
            column=name,
            option="categorical",
        )


def typed_categories(texts: Sequence[str], *, fractions: bool = True) -> Sequence[Any]:
    """Numbers or booleans if that is how Python writes all the texts, and else the texts.

    They print alike, but numbers sort differently, and the order of classes breaks ties.
    """
    if {"True", "False"}.issuperset(texts):
        return [text == "True" for text in texts]
    if all(map(_INTEGER.fullmatch, texts)):
        return list(map(int, texts))
    try:
        numbers = list(map(float, texts))
    except ValueError:
        return texts
    exact = all(
        text in (repr(number), repr(number).removesuffix(".0")) and number == number
        for text, number in zip(texts, numbers, strict=True)
    )
    return numbers if exact and (fractions or all(map(float.is_integer, numbers))) else texts


def loose_forms(texts: Sequence[str]) -> list[str]:
    """Equal for texts that differ only in case, width or a final period."""
    folded = map(str.casefold, map(partial(unicodedata.normalize, "NFKC"), texts))
    return list(map(str.removesuffix, folded, repeat(".")))


def warn_of_categories(name: str, texts: Sequence[str]) -> None:
    """Of values that were probably not meant as categories of their own."""
    if words := sorted(MISSING_WORDS.intersection(texts)):
        flags = " ".join(setting("missing", word).command_line for word in words)
        warn(
            f"column {quoted(name)} has {', '.join(map(quoted, words))} among its values, kept as "
            "typed. If that means missing, use " + Phrase(f"missing={words}", flags)
            + "; if not, list the column in " + keyword("categorical"),
            column=name, option="missing",
        )  # fmt: skip
    forms = loose_forms(texts)
    if len(set(forms)) == len(forms):
        return
    seen: dict[str, str] = {}
    for form, text in zip(forms, texts, strict=True):
        if (other := seen.setdefault(form, text)) != text:
            how = "case" if other.casefold() == text.casefold() else "width or a final period"
            warn(
                f"column {quoted(name)} has values that differ only in {how}, such as "
                f"{quoted(other)} and {quoted(text)}; they are different categories. "
                "Spell them alike, or list the column in " + keyword("categorical"),
                column=name,
                option="categorical",
            )
            return
