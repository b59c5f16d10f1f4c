"""What the ARFF and C4.5 readers share: a row to a line, under declared attributes."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Literal, TextIO

import numpy as np

from .._base.errors import InputError
from .._base.phrases import Phrase, keyword
from .._base.words import counted, quoted
from .._encoding.sources import check_names, read_table
from .blocks import Blocks, lines_of
from .chunks import Chunk, Declared, TextReader, first_line_of, rows_in_a_chunk, tidy
from .notations import Spelling
from .options import ReadOptions

_BLOCK = 1 << 16  # characters


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: Literal["nominal", "numeric", "date", "ignored"]
    values: Sequence[str] | None = None  # all that a nominal one may have, if they are listed
    date_format: str | None = None
    fault: str | Phrase = ""  # why it can't be read, which matters only if it is wanted


def _numbered_lines(blocks: Blocks) -> Iterator[tuple[int, str]]:
    texts = iter(partial(blocks.next_block, _BLOCK), "")
    for number, line in enumerate(chain.from_iterable(map(lines_of, texts)), 1):
        yield number, line.removeprefix("\ufeff").strip()


def error_at(label: str, line: int, complaint: str | Phrase, **fields: str) -> InputError:
    return InputError(f"{label}, line {line}: " + complaint, row=line, **fields)


class AttributeReader(TextReader):
    """A subclass calls `_declare` once it knows the attributes."""

    def __init__(self, file: TextIO, label: str, options: ReadOptions) -> None:
        self.label, self._blocks, self._options = label, Blocks(file, label), options
        self._lines = _numbered_lines(self._blocks)
        self.spelling = Spelling(missing=frozenset(["", *tidy(options.missing or ())]), decimal=".")

    def _declare(self, attributes: Sequence[Attribute], target: str | None = None) -> None:
        self._attributes = attributes
        self.names = tuple(tidy(one.name for one in attributes))
        check_names(self.names)

        def of_kind(kind: str) -> dict[str, Attribute]:
            pairs = zip(self.names, attributes, strict=True)
            return {name: one for name, one in pairs if one.kind == kind}

        self.declared = Declared(
            target=target and tidy([target])[0],
            nominal=list(of_kind("nominal")),
            numeric=list(of_kind("numeric")),
            dates={name: one.date_format for name, one in of_kind("date").items()},
            ignored=list(of_kind("ignored")),
        )

    @abstractmethod
    def _row(self, line: int, text: str) -> list[str]:
        """A line's cells, with "" for a missing one; none if the line holds no row."""

    def chunks(self, columns: Sequence[int]) -> Iterator[Chunk]:
        allowed = {}
        for j in columns:
            name, attribute = self.names[j], self._attributes[j]
            is_weight = attribute.kind == "numeric" and j == self.weight_column
            if attribute.fault and not is_weight:
                raise InputError(
                    f"{self.label}, column {quoted(name)}: " + attribute.fault
                    + "; or list the column in " + keyword("drop"),
                    column=name, option="drop",
                )  # fmt: skip
            if attribute.values is not None:
                allowed[j] = self.spelling.missing.union(tidy(attribute.values))
        rows, size = self._rows(), rows_in_a_chunk(len(self.names))
        while block := list(islice(rows, size)):
            lines, cells = zip(*block, strict=True)
            chunk = Chunk(read_table(cells), np.array(lines))
            for j, values in allowed.items():
                self._check_values(chunk, j, values)
            yield chunk

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        for line, text in self._lines:
            if row := self._row(line, text):
                if len(row) != len(self.names):
                    found = f"{counted(len(row), 'cell')}, but {len(self.names)} are declared"
                    raise error_at(self.label, line, f"{found}. Write a missing one as ?")
                yield line, row

    def _check_values(self, chunk: Chunk, place: int, allowed: frozenset[str]) -> None:
        texts, name = chunk.texts(place), self.names[place]
        for text in texts.values:
            if text not in allowed:
                raise error_at(
                    self.label,
                    first_line_of(text, texts, chunk.lines),
                    f"{quoted(text)} is not a declared value of column {quoted(name)}. "
                    "Correct it, declare it, or list it in " + keyword("missing"),
                    column=name,
                    option="missing",
                )

    def share_read(self) -> float | None:
        return self._blocks.share_read()
