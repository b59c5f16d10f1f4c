"""What a caller can say about a file. None leaves the choice to the reader."""

import io
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from .._base.errors import UsageError, refuse_options
from .._base.phrases import Phrase, flag, named
from .._encoding.reading import LATEST_FIRST_YEAR

TEXT_OPTIONS = (
    "encoding", "delimiter", "skip_rows", "header", "missing", "decimal", "date_format",
    "first_year",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    # The roles of columns. An item of a list is a name, names with commas, or "all".
    target: str | None = None
    weight: str | None = None
    task: str | None = None  # as `choose_task` takes it
    drop: Sequence[str] | None = None
    categorical: Sequence[str] | None = None
    numeric: Sequence[str] | None = None

    # For text files
    encoding: str | None = None
    delimiter: str | None = None
    skip_rows: int | None = None
    header: bool | None = None
    missing: Sequence[str] | None = None
    decimal: str | None = None
    date_format: Sequence[str] | None = None
    first_year: int | None = None

    def refuse_text_options(self, subject: str) -> None:
        """For a file that has types of its own."""
        refuse_options(self, (*TEXT_OPTIONS, "numeric"), subject)


def checked_options(**given: Any) -> ReadOptions:
    """From keywords or flags, which are held to the same rules."""
    checked = {}
    for name, value in given.items():
        if value is not None:
            fault, check = _CHECKS[name]
            checked[name] = check(value)
            if checked[name] is None:
                alone = isinstance(value, list) and len(value) == 1
                complaint = fault.format(repr(value[0] if alone else value))
                raise UsageError(named(name) + ": " + complaint, option=name)
    return ReadOptions(**checked)


def setting(name: str, text: str) -> Phrase:
    """Such as missing='?', or --missing '?', ready to be pasted."""
    joint = "=" if text.startswith("-") else " "
    return Phrase(f"{name}={text!r}", flag(name) + joint + shlex.quote(text))


def _texts(value: Any) -> list[str] | None:
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return items if all(isinstance(item, str) for item in items) else None


def _whole_number(least: int, most: int) -> tuple[str, Callable[[Any], int | None]]:
    def check(value: Any) -> int | None:
        whole = isinstance(value, Integral) and not isinstance(value, bool)
        return int(value) if whole and least <= int(value) <= most else None

    return f"needs a whole number from {least} to {most}, not {{}}", check


def _encoding(name: Any) -> Any:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, TypeError, ValueError):
        return None
    return name


def _delimiter(text: Any) -> str | None:
    if not isinstance(text, str):
        return None
    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(text.lower(), text)
    return delimiter if len(delimiter) == 1 and delimiter not in '"\r\n' else None


def _date_formats(value: Any) -> list[str] | None:
    formats = _texts(value)
    return formats if all("%" in one for one in formats or ()) else None


_COLUMN = ("needs a column's name, not {}", lambda value: value if isinstance(value, str) else None)
_COLUMNS = ("needs a column's name or a list of names, not {}", _texts)
# For each option, the complaint of a wrong value, and a function that gives its value, or else None
_CHECKS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "target": _COLUMN,
    "weight": _COLUMN,
    "task": ("{} is no task", lambda value: value),
    "drop": _COLUMNS,
    "categorical": _COLUMNS,
    "numeric": _COLUMNS,
    "encoding": ("{} is no text encoding", _encoding),
    "delimiter": ("needs one character, tab or space, not {}", _delimiter),
    "skip_rows": _whole_number(0, 2**32 - 1),
    "header": (
        "needs True or False, not {}",
        lambda value: value if isinstance(value, bool) else None,
    ),
    "missing": ("needs a text or a list of texts, not {}", _texts),
    "decimal": ("needs '.' or ',', not {}", lambda value: value if value in (".", ",") else None),
    "date_format": ("needs a format such as %d/%m/%Y, not {}", _date_formats),
    "first_year": _whole_number(1, LATEST_FIRST_YEAR),
}
