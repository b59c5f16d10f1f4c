"""Hands out a text file in blocks of whole lines, and splits a block with the `csv` module."""

import csv
import io
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple, TextIO

from .._base.errors import InputError
from .._base.phrases import keyword

Row = list[str]

# In characters. An unclosed quote or a file with no line ends stops here, not when memory does.
LONGEST_CELL = 1 << 24
LONGEST_LINE = 1 << 25


class SplitLines(NamedTuple):
    rows: list[Row]
    starts: list[int]  # each row's line, and then the line after them all


class Blocks:
    def __init__(self, file: TextIO, label: str) -> None:
        self._file, self._label = file, label
        self._returned = io.StringIO()
        csv.field_size_limit(LONGEST_CELL)

    def put_back(self, text: str) -> None:
        self._returned = io.StringIO(text + self._returned.read(), newline="")

    def next_line(self) -> str:
        """Empty only at the end."""
        return self._returned.readline() or self._read(0)

    def next_block(self, size: int) -> str:
        """Whole lines of about that many characters. Empty only at the end."""
        return self._returned.read() + self._read(size)

    def share_read(self) -> float | None:
        try:
            size = os.fstat(self._file.fileno()).st_size
            return self._file.buffer.tell() / size if size else None
        except OSError:  # a pipe, or a compressed file
            return None

    def _read(self, size: int) -> str:
        try:
            start, rest = self._file.read(size), self._file.readline(LONGEST_LINE + 1)
        except UnicodeError:
            raise InputError(
                f"{self._label} is not {self._file.encoding} text. Name its encoding with "
                + keyword("encoding") + ", such as cp1252, gbk, utf-16 or utf-16-le",
                option="encoding",
            ) from None  # fmt: skip
        begun = 0 if len(rest) < LONGEST_LINE - size else len(start) - 1 - _last_break(start)
        if begun + len(rest) > LONGEST_LINE:
            raise InputError(
                f"{self._label} has a line of more than {LONGEST_LINE:,} characters, "
                "which is the limit"
            )
        return start + rest

    def split(self, lines: list[str], first: int, delimiter: str) -> SplitLines:
        """`first` numbers the first line. If the last ends inside quotes, more are appended."""
        n_lines, rows, starts = len(lines), [], [first]

        def more() -> Iterator[str]:
            while line := self.next_line():
                lines.append(line)
                yield line

        reader = split_rows(chain(lines[:], more()), delimiter)
        try:
            while reader.line_num < n_lines:
                rows.append(next(reader))
                starts.append(first + reader.line_num)
        except csv.Error as error:
            fault = (
                f"a quote is not closed, or text follows the closing quote ({error}). "
                'Inside quotes, write a quote as ""'
            )
            if "field limit" in str(error):
                fault = f"a cell has more than {LONGEST_CELL:,} characters, which is the limit"
                fault += "; see if a quote is not closed" * (
                    first + reader.line_num > starts[-1] + 1
                )
            raise InputError(f"{self._label}, line {starts[-1]}: {fault}", row=starts[-1]) from None
        return SplitLines(rows, starts)


def lines_of(text: str) -> list[str]:
    """With their ends. `str.splitlines` would also split at form feeds and the like."""
    return list(io.StringIO(text, newline=""))


def split_rows(lines: Iterable[str], delimiter: str, *, strict: bool = True) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _last_break(text: str) -> int:
    return max(text.rfind("\n"), text.rfind("\r"))
