"""What every file reader gives: rows, a chunk at a time, that know where they came from."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from .._base.backend import HAVE_NATIVE, native
from .._base.errors import InputError, Subject
from .._base.phrases import Phrase
from .._base.types import Array
from .._base.words import quoted
from .._encoding.columns import Column, Indexed, Plain
from .._encoding.factorize import code_column, factorize
from .._encoding.sources import Source
from .notations import Spelling

SAMPLED_LINES = 200  # that a file's layout is judged by
_CELLS_IN_A_CHUNK = 1 << 16
_FEWEST_ROWS_IN_A_CHUNK = 256
_PADDING = "\0\u200b\ufeff"  # invisible, but not spaces to `str.strip`


@dataclass
class Chunk:
    source: Source
    lines: range | Array  # where each row starts in the file, from 1

    def take(self, wanted: Array) -> "Chunk":
        if wanted.all():
            return self
        return Chunk(self.source.take(wanted), np.asarray(self.lines)[wanted])

    def texts(self, column: int) -> Indexed:
        """A column of a text file, trimmed. Its values may repeat."""
        found = as_typed(self.source.column(column))
        return Indexed(tidy(found.values), found.index)

    def bytes_of(self, column: int) -> Array | None:
        """A column of a text file as padded UTF-8, if it was split that way."""
        cells = self.source.column(column)
        return cells.cells if isinstance(cells, Plain) and cells.cells.dtype.kind == "S" else None


def as_typed(column: Column) -> Indexed:
    """Cells that are texts or UTF-8, as an index into the texts that have rows."""
    if HAVE_NATIVE and isinstance(column, Plain) and column.cells.dtype.kind == "S":
        first_rows, index = native.factorize_padded(column.cells[:, None].view(np.uint8))
        return Indexed(list(map(bytes.decode, column.cells[first_rows].tolist())), index)
    found = factorize(column, Subject(argument="a column"))
    index = found.index if found.keys is None else code_column(found, range(len(found.values)))
    is_bytes = found.values and isinstance(found.values[0], bytes)
    return Indexed(list(map(bytes.decode, found.values)) if is_bytes else found.values, index)


def joined(parts: Sequence[Plain]) -> Plain:
    """The column of several chunks."""
    cells = np.concatenate([part.cells for part in parts])
    if all(part.missing is None for part in parts):
        return Plain(cells, None, parts[0].utc)
    masks = [
        np.zeros(len(part.cells), bool) if part.missing is None else part.missing for part in parts
    ]
    return Plain(cells, np.concatenate(masks), parts[0].utc)


RowProgress: TypeAlias = Callable[[int, float | None], None]  # rows so far, and any known share


class ColumnReader(Protocol):
    label: str  # the file, as messages name it
    names: tuple[str, ...]

    def chunks(self, columns: Sequence[int]) -> Iterator[Chunk]:
        """The rows, once. Columns keep their places, but only those listed need be there."""

    def share_read(self) -> float | None: ...


@dataclass(frozen=True, kw_only=True)
class Declared:
    """What a file says of its own columns, by name. Options override it."""

    target: str | None = None
    nominal: Sequence[str] = ()  # categories, even if they look like numbers
    numeric: Sequence[str] = ()
    dates: Mapping[str, str | None] = field(default_factory=dict)  # any `strptime` format
    ignored: Sequence[str] = ()


class TextReader(ABC):
    """A `ColumnReader` of `str` cells, with "" or another of `spelling.missing` for none."""

    label: str
    names: tuple[str, ...]
    spelling = Spelling()
    has_header = True  # whether `names` are the file's own, and not x0, x1, ...
    guessed_header = False  # whether nothing but its place says that the first row is the header
    first_rows: Sequence[Sequence[str]] = ()  # of a file with no header
    notes: Sequence[str] = ()  # lines for the report, such as what was skipped
    declared = Declared()
    keeps_spaces = False  # set before `chunks`, to have even the spaces that start a cell
    weight_column: int | None = None  # set before `chunks`, if one is read as weights
    keeps_empty_rows = False  # set before `chunks`, to have those above the last filled one

    @abstractmethod
    def chunks(self, columns: Sequence[int]) -> Iterator[Chunk]: ...

    @abstractmethod
    def share_read(self) -> float | None: ...


def rows_in_a_chunk(n_columns: int) -> int:
    return max(_CELLS_IN_A_CHUNK // max(n_columns, 1), _FEWEST_ROWS_IN_A_CHUNK)


def tidy(texts: Iterable[str]) -> list[str]:
    """Without the differences that nobody can see: outer spaces, and how accents are stored."""
    trimmed = list(map(str.strip, texts))
    whole = "".join(trimmed)
    if any(char in whole for char in _PADDING):
        trimmed = [text.strip(_PADDING).strip() for text in trimmed]
    return trimmed if whole.isascii() else list(map(partial(unicodedata.normalize, "NFC"), trimmed))


class Place(NamedTuple):
    """A column of a file, for messages."""

    label: str
    column: str

    def error(self, text: str, line: int, complaint: Phrase, option: str | None) -> InputError:
        cell = f"{self.label}, line {line}, column {quoted(self.column)}: {quoted(text)} "
        return InputError(cell + complaint, column=self.column, row=line, option=option)


def first_line_of(value: object, column: Indexed, lines: range | Array) -> int:
    return int(lines[int(np.argmax(column.index == column.values.index(value)))])
