"""Errors and warnings. Each carries the column, row and option that it is about."""

import functools
import importlib.util
import sys
import warnings
from collections.abc import Iterable
from types import FrameType
from typing import NamedTuple

from .phrases import Phrase, as_phrase, flag, named


class PlacedError(Exception):
    """`str` gives the message in Python's spelling, and `phrase` has it in both."""

    def __init__(
        self,
        message: str | Phrase,
        *,
        column: str | None = None,
        row: int | None = None,
        option: str | None = None,
    ) -> None:
        self.phrase = as_phrase(message)
        self.column, self.row, self.option = column, row, option
        super().__init__(self.phrase.python)


def placed(complaint: PlacedError, words: str) -> PlacedError:
    """The same complaint, with words in front that say where it arose."""
    fields = {name: getattr(complaint, name) for name in ("column", "row", "option")}
    return type(complaint)(words + complaint.phrase, **fields)


class InputError(PlacedError, ValueError):
    """A table, file or option that can't be used. It is a `ValueError`.

    Attributes
    ----------
    column : str or None
        The name of the column at fault.
    row : int or None
        The row at fault, counted from 0; in a text file, its line, counted from 1.
    option : str or None
        The parameter at fault, or the one that would help.
    """

    __module__ = "id3fast"


class InputTypeError(PlacedError, TypeError):
    """A table or cell of a type that can't be used. It is a `TypeError`.

    Attributes
    ----------
    column, row, option
        As for `InputError`.
    """

    __module__ = "id3fast"


class UsageError(InputError):
    """Options that are wrong whatever the table holds."""


class _AbsentExtra(PlacedError, ImportError):
    pass


class InputWarning(PlacedError, UserWarning):
    """Input that can be used, but is probably not what was meant. It is a `UserWarning`.

    The message names the remedy. ``warnings.simplefilter("ignore", id3fast.InputWarning)``
    turns all of them off.

    Attributes
    ----------
    column, row, option
        As for `InputError`.
    """

    __module__ = "id3fast"


class Subject(NamedTuple):
    """Whose cells a message is about: a column's, or else those of an argument such as y."""

    column: str | None = None
    argument: str = ""

    def __str__(self) -> str:
        return self.argument if self.column is None else f"column {self.column!r}"

    def error(
        self, complaint: str | Phrase, *, row: int | None = None, option: str | None = None
    ) -> InputError:
        """An error whose message starts with this subject."""
        return InputError(f"{self} " + complaint, column=self.column, row=row, option=option)


class NotFittedError(ValueError, AttributeError):
    """An estimator was used before `fit`.

    With scikit-learn installed it is also `sklearn.exceptions.NotFittedError`.
    """

    __module__ = "id3fast"

    def __reduce__(self) -> tuple[object, ...]:
        return not_fitted, self.args


@functools.cache
def _not_fitted_class() -> type[NotFittedError]:
    try:
        from sklearn import exceptions
    except ImportError:
        return NotFittedError
    bases = (NotFittedError, exceptions.NotFittedError)
    return type("NotFittedError", bases, {"__module__": "id3fast"})


def not_fitted(message: str) -> NotFittedError:
    return _not_fitted_class()(message)


def bad_option(name: str, wanted: str, value: object, *, or_none: bool = False) -> UsageError:
    # The command line has no None: there the flag is left out.
    choices = Phrase("None or " * or_none + wanted, wanted)
    return UsageError(named(name) + " must be " + choices + f", not {value!r}", option=name)


def refuse_options(options: object, names: Iterable[str], subject: str) -> None:
    """Refuse the first of those attributes that was given, and so isn't None."""
    for name in names:
        if (value := getattr(options, name, None)) is not None:
            option = Phrase(name, flag(name, value))
            raise UsageError(option + f" doesn't apply to {subject}", option=name)


def require(package: str, extra: str, purpose: str) -> None:
    if importlib.util.find_spec(package) is None:
        wanted = Phrase(f'"id3fast[{extra}]"', f"'id3fast[{extra}]'")
        raise _AbsentExtra(f"{purpose} needs {package}: pip install " + wanted)


def warn(
    message: str | Phrase,
    *,
    column: str | None = None,
    row: int | None = None,
    option: str | None = None,
) -> None:
    issue_warning(InputWarning(message, column=column, row=row, option=option))


def issue_warning(warning: Warning) -> None:
    """Warn at the first caller outside this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "id3fast":
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
