"""Reads the rows of a CSV or TSV file, a chunk at a time."""

import contextlib
import csv
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice
from operator import itemgetter
from typing import TextIO

import numpy as np

from .._base.errors import warn
from .._base.types import Array
from .._base.words import counted, quoted
from .._encoding.schema import column_name
from .._encoding.sources import read_table
from .chunks import Chunk, Declared, TextReader, rows_in_a_chunk, tidy
from .layout import (
    Row,
    check_header,
    check_header_is_no_data,
    choose_delimiter,
    filled_width,
    split_rows,
    warn_of_second_header,
)
from .notations import Spelling, has_comma_numbers
from .options import ReadOptions

_SAMPLED_LINES = 200
_LONGEST_CELL = 1 << 24  # characters; an unclosed quote stops here, not at the end of memory
_LINE_BREAK = re.compile(r"\r\n?|\n")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|合计|总计", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Described:
    """What another file says of a table that has no header. Options override it."""

    names: Sequence[str]
    delimiter: str
    missing: Sequence[str]
    declared: Declared
    notes: Sequence[str] = ()


class DelimitedReader(TextReader):
    """Empty rows are skipped. A column with no name is left out of `names`."""

    def __init__(
        self,
        file: TextIO,
        label: str,
        options: ReadOptions,
        fewest_columns: int,
        described: Described | None = None,
    ) -> None:
        self.label, self._file, self._options = label, file, options
        self.has_header = options.header is not False
        csv.field_size_limit(_LONGEST_CELL)

        self._n_skipped = options.skip_rows or 0
        with self._decoding():
            below = islice(file, self._n_skipped, None)
            sample = [next(below, "").removeprefix("\ufeff"), *islice(below, _SAMPLED_LINES)]
        self._delimiter = (
            options.delimiter
            or (described and described.delimiter)
            or choose_delimiter(sample, label)
        )
        self._rows = split_rows(chain(sample, file), self._delimiter)

        rows, lines = self._read_rows(_SAMPLED_LINES)
        trimmed = list(map(tidy, rows))
        if not any(map(any, trimmed)):
            raise ValueError(
                f"{label} is empty" + " below the skipped rows" * bool(self._n_skipped)
            )
        if described is not None:
            header, self.has_header = list(described.names), True
            self.declared, self.notes = described.declared, described.notes
            self._header, self._first = [], (rows, lines)
        elif self.has_header:
            header = self._read_header(trimmed, list(lines))
            self._header, self._first = rows[0], (rows[1:], lines[1:])
        else:
            width = max(*map(filled_width, trimmed), min(fewest_columns, len(rows[0])))
            header = [column_name(None, j) for j in range(min(width, len(rows[0])))]
            self._header, self._first = [], (rows, lines)
        self._width = len(header)
        self._named = [j for j, name in enumerate(header) if name]
        self.names = tuple(filter(None, header))
        if not any(header[:1]):
            self.notes = ["the first column has no name, so it is left out as row labels"]
        self.spelling = Spelling(
            missing=frozenset(
                ["", *tidy(options.missing or ()), *(described.missing if described else ())]
            ),
            decimal=options.decimal,
            date_format=options.date_format,
            points_may_group=self._delimiter == ";" or has_comma_numbers(chain(*trimmed)),
        )

    def _read_header(self, rows: list[Row], lines: list[int]) -> Row:
        guessed = self._options.header is None
        if guessed:
            check_header_is_no_data(rows, lines[0], self.label)
        check_header(rows, lines, self.label)
        if guessed:
            warn_of_second_header(rows, lines, self.label)
        return rows[0][: filled_width(rows[0])]

    def chunks(self, columns: Sequence[int]) -> Iterator[Chunk]:
        rows, lines = self._first
        size = rows_in_a_chunk(self._width)
        more, more_lines = self._read_rows(size)
        # The first chunk is a full one, since it may have to settle how dates are spelled.
        rows, lines = rows + more, np.array([*lines, *more_lines])
        while rows:
            yield self._chunk(rows, lines)
            last, last_lines = rows, lines
            rows, lines = self._read_rows(size)
            if not rows:
                self._warn_of_totals(last, last_lines[-1])

    def share_read(self) -> float | None:
        try:
            size = os.fstat(self._file.fileno()).st_size
            return self._file.buffer.tell() / size if size else None
        except OSError:  # a pipe
            return None

    @contextlib.contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise ValueError(
                f"{self.label} is not {self._file.encoding} text. Name its encoding with "
                "--encoding, such as cp1252, gbk or utf-16; save a workbook as CSV"
            ) from None

    def _read_rows(self, count: int) -> tuple[list[Row], range | Array]:
        """Some rows that aren't empty, and their lines; none only at the end of the file."""
        while True:
            rows, lines = self._split(count)
            filled = list(map(str.strip, map("".join, rows)))
            if all(filled):
                return rows, lines
            widest = max(map(len, rows))
            self.n_empty_rows += sum(
                not text and len(row) == widest for text, row in zip(filled, rows, strict=True)
            )
            if any(filled):
                return list(compress(rows, filled)), np.array(list(compress(lines, filled)))

    def _split(self, count: int) -> tuple[list[Row], range | Array]:
        start = self._n_skipped + self._rows.line_num + 1
        rows: list[Row] = []
        try:
            with self._decoding():
                rows.extend(islice(self._rows, count))
        except csv.Error as error:
            raise ValueError(
                f"{self.label}, line {start + sum(map(_height, rows))}: a quote is not closed, "
                f'or text follows the closing quote ({error}). Inside quotes, write a quote as ""'
            ) from None
        if self._n_skipped + self._rows.line_num + 1 == start + len(rows):
            return rows, range(start, start + len(rows))
        heights = np.array(list(map(_height, rows)))
        lines = start + np.cumsum(heights) - heights
        self._warn_of_swallowed_rows(rows, lines, heights)
        return rows, lines

    def _warn_of_swallowed_rows(self, rows: list[Row], lines: Array, heights: Array) -> None:
        """Two stray quotes in one column make a well-formed cell of all between them."""
        for at in np.flatnonzero(heights > 1):
            expected = (heights[at] - 1) * (len(rows[at]) - 1)
            if expected and any(cell.count(self._delimiter) == expected for cell in rows[at]):
                warn(
                    f"{self.label}, line {lines[at]}: a quoted cell takes in "
                    f"{heights[at]} lines that look like rows; check for a stray quote"
                )
                return

    def _warn_of_totals(self, rows: list[Row], line: int) -> None:
        word = rows[-1][0]
        if _TOTAL.fullmatch(word.strip()) and sum(row[0] == word for row in rows) == 1:
            warn(f"{self.label}, line {line}: {quoted(word)} looks like a row of totals; remove it")

    def _chunk(self, rows: list[Row], lines: range | Array) -> Chunk:
        if self._options.header is None and self._header in rows:
            raise ValueError(
                f"{self.label}, line {lines[rows.index(self._header)]}: this repeats the header. "
                "Remove it; or use --no-header if both are data, or --header if only this one is"
            )
        width, lengths = self._width, set(map(len, rows))
        if lengths != {width}:
            for row, line in zip(rows, lines, strict=True):
                if len(row) < width or "".join(row[width:]).strip():
                    raise self._ragged(row, line)
                del row[width:]
        source = read_table(rows)
        for j in sorted(set(range(1, width)).difference(self._named)):
            for line in compress(lines, map(str.strip, map(itemgetter(j), rows))):
                raise ValueError(
                    f"{self.label}, line {line}: column {j + 1} has a value, but no name"
                )
        return Chunk(source if len(self._named) == width else source.select(self._named), lines)

    def _ragged(self, row: Row, line: int) -> ValueError:
        if len(row) < self._width:
            count, advice = len(row), "Fill in the row or remove it"
        else:
            count, advice = filled_width(row), f"Put quotes around cells with {self._delimiter!r}"
        return ValueError(
            f"{self.label}, line {line}: {counted(count, 'cell')}, but the first row has "
            f"{self._width}. {advice}, or see --delimiter and --skip-rows"
        )


def _height(row: Row) -> int:
    return 1 + len(_LINE_BREAK.findall(" ".join(row)))
