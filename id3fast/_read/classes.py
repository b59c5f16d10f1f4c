"""Turns the texts of a file's class column into classes."""

import contextlib
from collections.abc import Sequence
from typing import Any

from .._base.errors import InputError, warn
from .._base.phrases import keyword
from .._base.words import counted, quoted
from .._encoding.columns import Indexed
from .._encoding.targets import array_of_classes, refuse_continuous
from .cell_kinds import typed_categories, warn_of_categories
from .notations import CODE, Spelling, quantity_kind, resembles_number
from .quantities import MISSING_WORDS, read_one

_FEW_CLASSES = 10


def typed_classes(
    column: Indexed, name: str, spelling: Spelling, *, as_typed: bool, fractions: bool
) -> Indexed:
    """With None for a cell that is no class. See `typed_categories` for `fractions`."""
    texts = [text for text in column.values if text is not None]
    if not as_typed:
        rest = [text for text in texts if text not in MISSING_WORDS]
        if rest and all(resembles_number(one) or one.lower() in ("true", "false") for one in rest):
            texts = rest
        warn_of_categories(name, texts)
    values = typed_categories(texts, fractions=fractions)
    if values is texts and not as_typed:
        values = _merged(texts, name, spelling)
    meanings = dict(zip(texts, values, strict=True))
    return Indexed(list(map(meanings.get, column.values)), column.index)


def _merged(texts: list[str], name: str, spelling: Spelling) -> Sequence[Any]:
    """Whole numbers, if one is spelled in two ways, as 1 and 1.00 are. Or else the texts."""
    if not all(map(resembles_number, texts)):
        return texts
    with contextlib.suppress(ValueError):
        quantity = quantity_kind("number", spelling)
        numbers: list[Any] = [read_one(text, quantity, spelling) for text in texts]
        if len(set(numbers)) == len(numbers):
            return texts
        if all(number % 1 == 0 for number in numbers) and not any(map(CODE.fullmatch, texts)):
            return list(map(int, numbers))
        # 1.1 and 1.10 may be versions, and 7 and 007 codes.
        last = dict(zip(numbers, texts, strict=True))
        one, other = next((a, last[n]) for a, n in zip(texts, numbers, strict=True) if a != last[n])
        warn(
            f"column {quoted(name)} has the classes {quoted(one)} and {quoted(other)}, which are "
            "equal as numbers. Spell them alike, or list the column in " + keyword("categorical"),
            column=name,
            option="categorical",
        )
    return texts


def check_classes(classes: Indexed, name: str) -> None:
    """The last column is the class by default, and may well be the wrong one."""
    subject = f"the class column, {quoted(name)},"
    try:
        refuse_continuous(array_of_classes(tuple(classes.values)))
    except ValueError:
        raise InputError(
            f"{subject} holds fractions. Choose another with " + keyword("target")
            + ", or list it in " + keyword("categorical") + " if each number is a class",
            column=name, option="target",
        ) from None  # fmt: skip
    n_classes = len(classes.values)
    if n_classes == 1 or n_classes > max(len(classes.index) / 2, _FEW_CLASSES):
        warn(
            f"{subject} has {counted(n_classes, 'value')} in {counted(len(classes.index), 'row')}; "
            "if it isn't the class, use " + keyword("target"),
            column=name,
            option="target",
        )
