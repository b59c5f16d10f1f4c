"""Reads the rows of a CSV or TSV file, a chunk at a time."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, compress, pairwise
from operator import itemgetter
from typing import TextIO

import numpy as np

from .._base.errors import InputError
from .._base.phrases import Phrase, keyword
from .._base.words import counted
from .._encoding.columns import Plain
from .._encoding.schema import Schema, column_name
from .._encoding.sources import Source, n_rows_of, read_table
from .blocks import LONGEST_LINE, Blocks, Row, SplitLines, lines_of
from .chunks import SAMPLED_LINES, Chunk, TextReader, rows_in_a_chunk, tidy
from .grid import GridSplitter
from .layout import (
    check_header,
    check_header_is_no_data,
    check_row_labels,
    choose_delimiter,
    count_titles,
    filled_width,
    has_row_names,
    refuse_second_header,
    refuse_wide_characters,
)
from .notations import Spelling, has_comma_numbers, resembles_number
from .options import ReadOptions
from .orange import orange_declarations

_MOST_COLUMNS = 1 << 20
_SAMPLED_CHARACTERS, _FEWEST_SAMPLED_LINES = 1 << 16, 8
_USUAL_CELL = 8  # characters, for the size of a block
_NAMED_DELIMITER = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)  # for Excel
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|合计|总计", re.IGNORECASE)


class DelimitedReader(TextReader):
    """Blank lines are skipped. A column with no name is left out of `names`."""

    def __init__(
        self, file: TextIO, label: str, options: ReadOptions, schema: Schema | None
    ) -> None:
        """`schema` is that of a model, if the rows are for it to classify."""
        self.label, self._file, self._options = label, file, options
        self._blocks, self._line = Blocks(file, label), 1  # the next line's number
        self._header: Row = []  # as typed
        self._markers = [""]
        self._width, self._schema = 0, schema
        self._n_empty = 0  # rows since the last filled one, if they are kept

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
        while n_filled < SAMPLED_LINES and size < LONGEST_LINE:
            # A wide file shows its layout in few lines, and a padded one has no more to show.
            has_shown = size > _SAMPLED_CHARACTERS and n_filled >= _FEWEST_SAMPLED_LINES
            is_padded = n_filled > 1 and len(sample) > n_filled + SAMPLED_LINES
            if has_shown or is_padded or not (line := self._blocks.next_line()):
                break
            sample.append(line)
            n_filled, size = n_filled + bool(line.strip(' \t,;|"\r\n')), size + len(line)
        if self._options.encoding is None:
            refuse_wide_characters(sample[0], self.label)
        return sample

    def _read_header(
        self, split: SplitLines, rows: list[Row], lines: list[int], quoted: bool
    ) -> Row:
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
            refuse_second_header(rows, lines, self.label)
            self._header = split.rows[at]
        if not row_names and not any(header[:1]) and self._schema is None:
            check_row_labels(rows, lines[0], self.label)
            notes.append("skipped the first column, which has no name, as row labels")
        self.notes = notes
        return header

    def chunks(self, columns: Sequence[int]) -> Iterator[Chunk]:
        grid = GridSplitter(self._delimiter, self._header)
        size = rows_in_a_chunk(self._width) * min(self._width, 1 << 13) * _USUAL_CELL
        while text := self._blocks.next_block(size):
            if not self.keeps_empty_rows and not text.strip(self._padding):
                self._line += len(lines_of(text))
                continue
            text = self._without_totals(text, size)
            chunk = None if self.keeps_spaces else self._regular_chunk(grid, text)
            for one in chain(self._empty_rows(), [chunk]) if chunk else self._any_chunks(text):
                yield Chunk(one.source.select(self._named), one.lines)

    @property
    def _padding(self) -> str:
        return " \t\r\n" + self._delimiter

    def _without_totals(self, text: str, size: int) -> str:
        """A file's last row may start with a word such as Total, which no row near it does."""
        filled = text.rstrip(self._padding)
        start = max(filled.rfind("\n"), filled.rfind("\r")) + 1
        word = filled[start:].lstrip(self._padding).partition(self._delimiter)[0]
        if not _TOTAL.fullmatch(word.strip('" ')) or word in text[:start]:
            return text
        if filled.count('"', start) % 2:  # It is the end of a quoted cell.
            return text
        while rest := self._blocks.next_block(size):
            if rest.strip(self._padding):
                return text + rest
        self.notes = [*self.notes, "skipped the last row, which holds totals"]
        return text[:start]

    def _empty_rows(self) -> Iterator[Chunk]:
        """Those that a filled row has now shown not to be padding."""
        while n_rows := min(self._n_empty, rows_in_a_chunk(self._width)):
            self._n_empty -= n_rows
            yield Chunk(read_table([[""] * self._width] * n_rows), np.full(n_rows, self._line))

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

    def _any_chunks(self, text: str) -> Iterator[Chunk]:
        typed = lines_of(text)
        split = self._blocks.split(typed, self._line, self._delimiter)
        if len(typed) > len(split.rows):
            self._refuse_swallowed_rows(split)
        if self.keeps_spaces and self._delimiter != " ":
            self._restore_spaces(split, typed)
        self._line = split.starts[-1]
        rows, lines = self._filled_rows(split)
        n_last_empty = 0
        if self.keeps_empty_rows and len(rows) < len(split.rows):
            # A blank line has too few cells to be a row, unless the file has one column.
            pairs = zip(split.rows, split.starts, strict=False)
            empty = {line for row, line in pairs if max(len(row), 1) >= self._width} - {*lines}
            inner = {line for line in empty if lines and line < lines[-1]}
            by_line = dict(zip(lines, rows, strict=True))
            lines, n_last_empty = sorted({*lines, *inner}), len(empty - inner)
            rows = [by_line.get(line) or [""] * self._width for line in lines]
        if rows:
            self._check_rows(rows, lines)
            yield from self._empty_rows()
            yield Chunk(read_table(rows), np.array(lines))
        self._n_empty += n_last_empty

    def _filled_rows(self, split: SplitLines) -> tuple[list[Row], list[int]]:
        filled = list(map(str.strip, map("".join, split.rows)))
        return list(compress(split.rows, filled)), list(compress(split.starts, filled))

    def _restore_spaces(self, split: SplitLines, typed: list[str]) -> None:
        """Spaces at the start of a cell are skipped only so that a quote may follow them."""
        for row, (start, end) in zip(split.rows, pairwise(split.starts), strict=True):
            lines = typed[start - self._line : end - self._line]
            spaced = next(csv.reader(lines, delimiter=self._delimiter), [])
            if len(spaced) == len(row):
                pairs = zip(spaced, row, strict=True)
                row[:] = [one if one.lstrip(" ") == cell else cell for one, cell in pairs]

    def _refuse_swallowed_rows(self, split: SplitLines) -> None:
        """Two stray quotes in one column make a well-formed cell of all between them."""
        for row, (start, end) in zip(split.rows, pairwise(split.starts), strict=True):
            if end - start == 1 or len(row) == 1:
                continue
            lines = self._delimiter.join(row).splitlines()
            inner = [line.split(self._delimiter) for line in lines]
            if any(len(cells) != len(row) for cells in inner):
                continue
            # Lines of prose may have as many commas, but not the cells of other columns.
            j = 0 if "\n" in row[-1] or "\r" in row[-1] else len(row) - 1
            cell = inner[0 if j else -1][j].strip()
            others = (other[j].strip() for other in split.rows if len(other) == len(row))
            if cell and (cell in others or (resembles_number(cell) and resembles_number(row[j]))):
                fault = f"a quoted cell takes in {end - start} lines that look like rows"
                raise self._error(start, f"{fault}. Remove the stray quotes, or those line breaks")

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
