"""Reads the rows of a CSV or TSV file, a chunk at a time."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, compress, pairwise
from operator import itemgetter
from typing import TextIO

import numpy as np

from .._base.errors import InputError, warn
from .._base.phrases import Phrase, keyword
from .._base.words import counted, quoted
from .._encoding.columns import Plain
from .._encoding.schema import Schema, column_name
from .._encoding.sources import Source, n_rows_of, read_table
from .blocks import LONGEST_LINE, Blocks, Row, Split, lines_of
from .chunks import SAMPLED_LINES, Chunk, TextReader, rows_in_a_chunk, tidy
from .grid import GridSplitter
from .layout import (
    check_header,
    check_header_is_no_data,
    choose_delimiter,
    count_titles,
    filled_width,
    has_row_names,
    refuse_wide_characters,
    warn_of_second_header,
)
from .notations import Spelling, has_comma_numbers
from .options import ReadOptions
from .orange import orange_declarations

_MOST_COLUMNS = 1 << 20
_USUAL_CELL = 8  # characters, for the size of a block
_NAMED_DELIMITER = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)  # for Excel
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|合计|总计", re.IGNORECASE)


class DelimitedReader(TextReader):
    """Empty rows are skipped. A column with no name is left out of `names`."""

    def __init__(
        self, file: TextIO, label: str, options: ReadOptions, schema: Schema | None
    ) -> None:
        """`schema` is that of a model, if the rows are for it to classify."""
        self.label, self._file, self._options = label, file, options
        self._blocks, self._line = Blocks(file, label), 1  # the next line's number
        self._header: Row = []  # as typed
        self._markers = [""]
        self._width, self._warned_of_quotes = 0, False

        sample = self._read_sample()
        delimiter = options.delimiter
        if named := _NAMED_DELIMITER.fullmatch(sample[0]):
            self.notes = [f"skipped line {self._line}, which names the delimiter"]
            delimiter, sample, self._line = delimiter or named[1], sample[1:], self._line + 1
        self._delimiter = delimiter or choose_delimiter(sample, label, schema)
        top, split = self._line, self._blocks.split(sample, self._line, self._delimiter)
        rows, lines = self._filled_rows(split)
        if max(map(len, rows), default=0) > _MOST_COLUMNS:
            raise InputError(f"{label} has more than {_MOST_COLUMNS:,} columns, which is the limit")
        trimmed = list(map(tidy, rows))
        if not any(map(any, trimmed)):
            raise InputError(
                f"{label} is empty" + " below the skipped rows" * bool(options.skip_rows)
            )

        if options.header is False:
            # Empty columns at the end count only as far as the model needs them.
            width = max(*map(filled_width, trimmed), len(schema or ()))
            header = [column_name(None, j) for j in range(min(width, len(rows[0])))]
            self.has_header, self.first_rows = False, trimmed
        else:
            quoted_start = all(sample[line - top].startswith('"') for line in lines)
            header = self._read_header(split, trimmed, lines, quoted_start)
        self._blocks.put_back("".join(sample[self._line - top :]))
        self._width = len(header)
        self._named = [j for j, name in enumerate(header) if name]
        self.names = tuple(filter(None, header))
        self.spelling = Spelling(
            missing=frozenset([*self._markers, *tidy(options.missing or ())]),
            points_may_group=self._delimiter == ";" or has_comma_numbers(chain(*trimmed)),
        )

    def _read_sample(self) -> list[str]:
        """The first lines that aren't skipped, and at least one."""
        for _ in range(self._options.skip_rows or 0):
            if not self._blocks.next_line():
                break
            self._line += 1
        sample = [self._blocks.next_line().removeprefix("\ufeff")]
        n_filled, size = 0, len(sample[0])
        while (
            n_filled < SAMPLED_LINES and size < LONGEST_LINE and (line := self._blocks.next_line())
        ):
            sample.append(line)
            n_filled, size = n_filled + bool(line.strip(' \t,;|"\r\n')), size + len(line)
        if self._options.encoding is None:
            refuse_wide_characters(sample[0], self.label)
        return sample

    def _read_header(self, split: Split, rows: list[Row], lines: list[int], quoted: bool) -> Row:
        """The names. Leaves `_line` at the first line of data."""
        options, notes = self._options, list(self.notes)
        if row_names := has_row_names(rows, quoted):
            rows[0] = ["", *rows[0]]
            notes.append("skipped the first column, which holds R's row names")
        elif options.skip_rows is None and (n_titles := count_titles(rows)):
            rows, lines = rows[n_titles:], lines[n_titles:]
            notes.append(f"skipped {counted(lines[0] - self._line, 'line')} above the header")
        header, at = rows[0][: filled_width(rows[0])], split.starts.index(lines[0])
        below = list(map(tidy, split.rows[at + 1 : at + 3]))
        if declared := orange_declarations(header, below, self.label):
            self.declared, self._line = declared, split.starts[at + 3]
            self._markers.append("?")
            notes.append("took the kinds and roles from the two rows under the header")
            rows = rows[:1] + [row for row, n in zip(rows, lines, strict=True) if n >= self._line]
            lines = lines[:1] + [line for line in lines if line >= self._line]
        else:
            self._line = split.starts[at + 1]
        guessed = self.guessed_header = options.header is None and not declared
        if guessed:
            check_header_is_no_data(rows, lines[0], self.label)
        check_header(rows, lines, self.label)
        if guessed:
            warn_of_second_header(rows, lines, self.label)
            self._header = split.rows[at]
        self.notes, self.has_row_labels = notes, not row_names and not any(header[:1])
        return header

    def chunks(self, columns: Sequence[int]) -> Iterator[Chunk]:
        grid, last = GridSplitter(self._delimiter, self._header), None
        size = rows_in_a_chunk(self._width) * min(self._width, 1 << 13) * _USUAL_CELL
        while text := self._blocks.next_block(size):
            chunk = None if self.keeps_spaces else self._regular_chunk(grid, text)
            if (chunk := chunk or self._any_chunk(text)) is not None:
                last = chunk
                yield Chunk(chunk.source.select(self._named), chunk.lines)
        if last is not None:
            self._warn_of_totals(last)

    def share_read(self) -> float | None:
        return self._blocks.share_read()

    def _regular_chunk(self, grid: GridSplitter, text: str) -> Chunk | None:
        columns = grid.split(text)
        if columns is None or len(columns) < self._width:
            return None
        for j in set(range(1, len(columns))).difference(self._named):
            if not isinstance(column := columns[j], Plain) or (column.cells != b"").any():
                return None
        start, n_rows = self._line, n_rows_of(columns[0])
        self._line += n_rows
        return Chunk(
            Source(None, n_rows, self._width, columns.__getitem__), range(start, self._line)
        )

    def _any_chunk(self, text: str) -> Chunk | None:
        typed = lines_of(text)
        split = self._blocks.split(typed, self._line, self._delimiter)
        if len(typed) > len(split.rows):
            self._warn_of_swallowed_rows(split)
        if self.keeps_spaces and self._delimiter != " ":
            self._restore_spaces(split, typed)
        self._line = split.starts[-1]
        rows, lines = self._filled_rows(split)
        if not rows:
            return None
        self._check_rows(rows, lines)
        return Chunk(read_table(rows), np.array(lines))

    def _filled_rows(self, split: Split) -> tuple[list[Row], list[int]]:
        rows = split.rows
        filled = list(map(str.strip, map("".join, rows)))
        if self._width and not all(filled):  # The width is known once the header is read.
            for text, row, line in zip(filled, rows, split.starts, strict=False):
                if not text and max(len(row), 1) >= self._width:
                    self.n_empty_rows += 1
                    self.first_empty_line = self.first_empty_line or line
        return list(compress(rows, filled)), list(compress(split.starts, filled))

    def _restore_spaces(self, split: Split, typed: list[str]) -> None:
        """Spaces at the start of a cell are skipped only so that a quote may follow them."""
        for row, (start, end) in zip(split.rows, pairwise(split.starts), strict=True):
            lines = typed[start - self._line : end - self._line]
            spaced = next(csv.reader(lines, delimiter=self._delimiter), [])
            if len(spaced) == len(row):
                pairs = zip(spaced, row, strict=True)
                row[:] = [one if one.lstrip(" ") == cell else cell for one, cell in pairs]

    def _warn_of_swallowed_rows(self, split: Split) -> None:
        """Two stray quotes in one column make a well-formed cell of all between them."""
        for row, (start, end) in zip(split.rows, pairwise(split.starts), strict=True):
            expected = (end - start - 1) * (len(row) - 1)
            if self._warned_of_quotes or not expected:
                continue
            if any(cell.count(self._delimiter) == expected for cell in row):
                self._warned_of_quotes = True
                warn(
                    f"{self.label}, line {start}: a quoted cell takes in "
                    f"{end - start} lines that look like rows; check for a stray quote",
                    row=start,
                )

    def _warn_of_totals(self, chunk: Chunk) -> None:
        cells, line = chunk.texts(0), int(chunk.lines[-1])
        word = cells.values[cells.index[-1]]
        if _TOTAL.fullmatch(word) and np.count_nonzero(cells.index == cells.index[-1]) == 1:
            warn(
                f"{self.label}, line {line}: {quoted(word)} looks like a row of totals; remove it",
                row=line,
            )

    def _check_rows(self, rows: list[Row], lines: list[int]) -> None:
        """Also cuts off empty cells past the last column."""
        if self._header in rows:
            raise self._error(
                lines[rows.index(self._header)],
                "this repeats the header. Remove it; or use " + keyword("header", False)
                + " if both are data, or " + keyword("header", True) + " if only this one is",
                "header",
            )  # fmt: skip
        width = self._width
        if set(map(len, rows)) != {width}:
            for row, line in zip(rows, lines, strict=True):
                if len(row) < width or "".join(row[width:]).strip():
                    raise self._ragged(row, line)
                del row[width:]
        for j in sorted(set(range(1, width)).difference(self._named)):
            for line in compress(lines, map(str.strip, map(itemgetter(j), rows))):
                raise self._error(line, f"column {j + 1} has a value, but no name")

    def _ragged(self, row: Row, line: int) -> InputError:
        if len(row) < self._width:
            count, advice = len(row), "Fill in the row or remove it"
        else:
            count, advice = filled_width(row), f"Put quotes around cells with {self._delimiter!r}"
        return self._error(
            line,
            f"{counted(count, 'cell')}, but the first row has {self._width}. {advice}, or see "
            + keyword("delimiter") + " and " + keyword("skip_rows"),
        )  # fmt: skip

    def _error(self, line: int, fault: str | Phrase, option: str | None = None) -> InputError:
        return InputError(f"{self.label}, line {line}: " + fault, row=line, option=option)
