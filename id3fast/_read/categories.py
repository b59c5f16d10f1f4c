"""Turns the texts of a column of categories, or of classes, into values."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.errors import InputError, warn
from .._base.phrases import Phrase, keyword
from .._base.words import counted, quoted
from .._encoding.columns import Indexed
from .._encoding.near_misses import case_may_matter, loose_form
from .chunks import Place
from .notations import CODE, MISSING_CATEGORIES, Spelling, quantity_kind, resembles_number
from .options import setting
from .quantities import read_one

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,30}")
_FEW_CLASSES = 10
_MOST_SHOWN = 3  # merged spellings, in the report


def tidied(
    column: Indexed, place: Place, *, strict: bool = True
) -> tuple[Indexed, list[str | Phrase]]:
    """With None for the words for missing, and each value in its commonest spelling.

    Also gives remarks on that. `column` has distinct texts, and None for missing cells.
    Texts that may be one value or two are an error, or unless `strict` they stay apart.
    """
    counts = np.bincount(column.index, minlength=len(column.values)).tolist()
    texts = {text: n for text, n in zip(column.values, counts, strict=True) if text is not None}
    words = sorted(MISSING_CATEGORIES.intersection(texts))
    for word in words:
        del texts[word]
    for word in {"NA", "na"}.intersection(words if strict else ()):
        _refuse_code_for_missing(word, list(texts), place)
    usual: dict[str, str] = {}  # by loose form
    meanings = {
        text: usual.setdefault(loose_form(text), text)
        for text in sorted(texts, key=lambda text: (-texts[text], text))
    }
    merged = [(text, meant) for text, meant in meanings.items() if text != meant]
    for text, meant in merged:
        if case_may_matter(text, meant) or CODE.fullmatch(text) or CODE.fullmatch(meant):
            if strict:
                raise _may_be_one(meant, text, place)
            meanings[text] = text
    remarks: list[str | Phrase] = [f"{quoted(a)} read as {quoted(b)}" for a, b in merged]
    if len(remarks) > _MOST_SHOWN:
        remarks[_MOST_SHOWN:] = [f"{len(merged) - _MOST_SHOWN:,} more spellings merged"]
    if words:
        remarks.insert(0, f"{', '.join(map(quoted, words))} read as missing")
    return Indexed(list(map(meanings.get, column.values)), column.index), remarks


def _refuse_code_for_missing(word: str, others: list[str], place: Place) -> None:
    """NA is also Namibia, and North America."""
    pattern = re.compile("[A-Z]{2}" if word.isupper() else "[a-z]{2}")
    if others and all(map(pattern.fullmatch, others)):
        raise InputError(
            f"{place.label}, column {quoted(place.column)}: {quoted(word)} may be a code like "
            f"{quoted(others[0])}, or mean missing. List the column in " + keyword("categorical")
            + ", or use " + setting("missing", word),
            column=place.column, option="categorical",
        )  # fmt: skip


def _may_be_one(text: str, other: str, place: Place) -> InputError:
    return InputError(
        f"{place.label}, column {quoted(place.column)}: {quoted(text)} and {quoted(other)} may be "
        "one value or two. Spell them alike, or to keep them apart list the column in "
        + keyword("categorical"),
        column=place.column,
        option="categorical",
    )


def typed(column: Indexed, *, as_typed: bool, fractions: bool = True) -> Indexed:
    """As booleans, or as numbers if that is how Python writes all the texts.

    They print alike, but numbers sort differently, and the order of classes breaks ties.
    Without `fractions`, texts stay unless all are whole numbers.
    """
    texts = list(dict.fromkeys(text for text in column.values if text is not None))
    words = texts if as_typed else map(str.capitalize, texts)
    values: Sequence[Any] = texts
    if {"True", "False"}.issuperset(words):
        values = [text.lower() == "true" for text in texts]
    elif all(map(_INTEGER.fullmatch, texts)):
        values = list(map(int, texts))
    elif all(map(_is_float, texts)) and len(set(numbers := list(map(float, texts)))) == len(texts):
        values = numbers if fractions or all(map(float.is_integer, numbers)) else texts
    meanings = dict(zip(texts, values, strict=True))
    return Indexed(list(map(meanings.get, column.values)), column.index)


def _is_float(text: str) -> bool:
    try:
        exact = repr(float(text))
    except ValueError:
        return False
    return text in (exact, exact.removesuffix(".0")) and exact != "nan"


def with_equal_numbers_merged(classes: Indexed, spelling: Spelling, place: Place) -> Indexed:
    """1 and 1,00 are one class. But 1.1 and 1.10 may be versions."""
    texts = list(dict.fromkeys(text for text in classes.values if text is not None))
    if not all(map(resembles_number, texts)) or any(map(CODE.fullmatch, texts)):
        return classes
    try:
        quantity = quantity_kind("number", spelling)
        numbers: dict[str, Any] = {text: read_one(text, quantity, spelling) for text in texts}
    except ValueError:
        return classes
    first: dict[float, str] = {}
    for text, number in numbers.items():
        if (other := first.setdefault(number, text)) != text and number % 1:
            raise _may_be_one(other, text, place)
    if len(first) == len(texts):
        return classes
    spelled = {text: first[n] if n % 1 else str(int(n)) for text, n in numbers.items()}
    return Indexed(list(map(spelled.get, classes.values)), classes.index)


def check_classes(classes: Indexed, name: str) -> None:
    """The last column is the class by default, and may well be the wrong one."""
    subject = f"the class column, {quoted(name)},"
    n_classes = len(classes.values)
    if n_classes == 1 or n_classes > max(len(classes.index) / 2, _FEW_CLASSES):
        warn(
            f"{subject} has {counted(n_classes, 'value')} in {counted(len(classes.index), 'row')}; "
            "if it isn't the class, use " + keyword("target"),
            column=name,
            option="target",
        )
