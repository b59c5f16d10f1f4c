"""Spells values as CSV cells that neither a spreadsheet nor a terminal will act on."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from .._base.words import printable
from .._encoding.values import is_missing
from .._read.notations import resembles_number

_FORMULA = re.compile(r"\s*[-+=@\uff0d\uff0b\uff1d\uff20].")
# Spreadsheets in many countries also split at semicolons.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]|^\s|\s$')
_SURELY_PLAIN = re.compile(r"\w[\w.:/-]*")


def csv_cells(values: Sequence[Any], raw: bool) -> Sequence[str]:
    if set(map(type, values)) <= {str, int}:
        texts = list(map(str, values))
        if all(map(_SURELY_PLAIN.fullmatch, texts)):
            return texts
    return [_cell(value, raw) for value in values]


def _cell(value: Any, raw: bool) -> str:
    text = "" if is_missing(value) else str(value)
    if not raw:
        text = printable(text)
        if _FORMULA.match(text) and not resembles_number(text):
            text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def csv_lines(columns: Sequence[Iterable[str]]) -> str:
    lines = list(map(",".join, zip(*columns, strict=True)))
    if "" in lines:  # Readers would skip the line.
        lines = [line or '""' for line in lines]
    return "\n".join(lines) + "\n"
