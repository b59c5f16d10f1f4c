"""Reads a file's columns as the kinds that a model has them."""

import contextlib
import datetime as dt
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import filterfalse
from typing import Any

import numpy as np

from .._base.errors import Subject, warn
from .._base.words import counted, quoted
from .._encoding.columns import Column, Indexed
from .._encoding.factorize import code_column, factorize
from .._encoding.reading import Reading
from .._encoding.schema import Schema
from .._encoding.values import is_missing
from .._model.model import Model
from .cell_kinds import loose_forms
from .chunks import Chunk, Place, Reader, TextReader, as_typed, tidy
from .names import Names
from .notations import DATED_CLOCK, Notation, Spelling, quantity_kind
from .options import ReadOptions, setting
from .places import find_places
from .quantities import Quantities, read_one


def cells_of(reader: Reader, chunk: Chunk, place: int, *, raw: bool = False) -> Indexed:
    """A column as an index into its values, which are texts if the file is text."""
    if isinstance(reader, TextReader):
        return as_typed(chunk.source.column(place)) if raw else chunk.texts(place)
    found = factorize(chunk.source.column(place), Subject(reader.names[place]), decimals=True)
    return Indexed(found.values, code_column(found, range(len(found.values))))


class MatchedColumns:
    """Those of the model's columns that a file has.

    They are read as training read them, unless options say otherwise.
    """

    def __init__(self, reader: Reader, model: Model, options: ReadOptions) -> None:
        self._model, schema = model, model.schema
        dropped = Names(reader.names).places(options.drop, "drop")
        if options.target is not None:
            dropped.append(Names(reader.names).place(options.target, "target"))
        self.places = find_places(reader, model, dropped)
        spelling = reader.spelling.told(options) if isinstance(reader, TextReader) else Spelling()
        reading = schema.reading or Reading((), (None,) * len(schema))
        self.spelling = replace(
            spelling,
            missing=spelling.missing.union(reading.missing if options.missing is None else ()),
            first_year=spelling.first_year or reading.first_year,
        )
        self.columns: dict[int, CategoryColumn | QuantityColumn] = {}
        for j, place in self.places.items():
            remembered = reading.notations[j] if schema.reading else DATED_CLOCK
            spelling = replace(self.spelling, remembered=remembered)
            kind = CategoryColumn if schema.kinds[j] == "nominal" else QuantityColumn
            self.columns[j] = kind(reader, place, schema, j, spelling)

    def warn_of_doubts(self, *, categories: bool = True) -> None:
        for j in sorted(self._model.tested_columns):
            if categories or isinstance(self.columns[j], QuantityColumn):
                self.columns[j].warn_of_doubts()


class QuantityColumn:
    def __init__(
        self, reader: Reader, place: int, schema: Schema, column: int, spelling: Spelling
    ) -> None:
        self._place, self._name = place, reader.names[place]
        self._quantities = None
        self._used: list[Notation] = []
        if isinstance(reader, TextReader):
            quantity = quantity_kind(schema.kinds[column], spelling)
            self._quantities = Quantities(quantity, spelling, Place(reader.label, self._name))

    def read(self, chunk: Chunk) -> Column:
        if (quantities := self._quantities) is None:
            return chunk.source.column(self._place)
        readings = quantities.read_chunk(chunk, self._place)
        notation = quantities.choose()
        # Earlier rows have had their answers, so a later cell must not change their meaning.
        for earlier in self._used:
            quantities.check_alike(earlier, notation)
        self._used += [notation] * (notation not in self._used)
        return readings[notation]

    def warn_of_doubts(self) -> None:
        if (quantities := self._quantities) is None or not self._used:
            return
        first, used = quantities.quantity.notations[0], self._used[-1]
        quantities.warn_of_century(used)
        if first.rank < 0 and used.name not in (None, first.name):
            option = quantities.quantity.option
            warn(
                f"column {quoted(self._name)} doesn't fit training's {quoted(first.name)}, so it "
                f"is read with {quoted(used.name)}. Confirm that with "
                + setting(option, used.name or ""),
                column=self._name,
                option=option,
            )


class CategoryColumn:
    """Finds the category that each cell spells, whatever the category's type."""

    def __init__(
        self, reader: Reader, place: int, schema: Schema, column: int, spelling: Spelling
    ) -> None:
        self._reader, self._place = reader, place
        self._is_text = isinstance(reader, TextReader)
        self._categories = schema.categories[column]
        self._codes = schema.codes[column]
        self._texts = tidy(map(str, self._categories))
        # Later entries win: a category that is the very text, and then a missing mark.
        self._meanings: dict[Any, Any] = dict(zip(self._texts, self._categories, strict=True))
        self._n_indistinct = len(self._categories) - len(self._meanings)
        self._meanings.update(zip(self._categories, self._categories, strict=True))
        self._meanings.update(schema.widened.get(column, {}))
        self._meanings.update(dict.fromkeys(spelling.missing if self._is_text else ()))
        self._converters = list(_converters(set(map(type, self._categories)), spelling))
        self._n_unseen = 0
        self._first_unseen: tuple[Any, int] | None = None

    def read(self, chunk: Chunk) -> Column:
        cells = cells_of(self._reader, chunk, self._place)
        meanings = self._meanings
        values = list(map(meanings.get, cells.values))
        if others := list(filterfalse(meanings.__contains__, cells.values)):
            found = {value: self._convert(value) for value in others}
            values = list(map(found.get, cells.values, values))
            unseen = np.array([one is not None and one not in self._codes for one in values])
            if (rows := np.flatnonzero(unseen[cells.index])).size:
                self._n_unseen += rows.size
                first = (cells.values[cells.index[rows[0]]], int(chunk.lines[rows[0]]))
                self._first_unseen = self._first_unseen or first
        return Indexed(values, cells.index)

    def _convert(self, value: Any) -> Any:
        if is_missing(value):
            return None
        text = tidy([str(value)])[0]
        for convert in self._converters:
            with contextlib.suppress(ValueError, ArithmeticError):
                if (meaning := self._meanings.get(convert(text))) is not None:
                    return meaning
        return value

    def warn_of_doubts(self) -> None:
        column = self._reader.names[self._place]
        name = quoted(column)
        if self._is_text and self._n_indistinct:
            warn(
                f"the model has categories of column {name} that differ only in type or outer "
                "spaces, which a text file can't tell apart; use Parquet",
                column=column,
            )
        if self._first_unseen is None:
            return
        value, line = self._first_unseen
        similar = dict(zip(loose_forms(self._texts), self._categories, strict=True))
        twin = similar.get(loose_forms([str(value)])[0])
        warn(
            f"column {name} has {counted(self._n_unseen, 'cell')} that training never saw, such as "
            f"{quoted(value)} ({'line' if self._is_text else 'row'} {line})"
            + ("" if twin is None else f"; training had {quoted(twin)}"),
            column=column,
            row=line,
        )


def _converters(types: set[type], spelling: Spelling) -> Iterator[Callable[[str], Any]]:
    """Other spellings under which a text may be found among categories of these types."""

    def parser_of(kind: Any) -> Callable[[str], Any]:
        return partial(read_one, quantity=quantity_kind(kind, spelling), spelling=spelling)

    yield str
    for words in (("true", "false"), ("TRUE", "FALSE"), ("True", "False")):
        yield partial(_respelled, words)
    if types & {bool, int, float}:
        yield parser_of("number")
    if float in types:
        yield lambda text: np.float32(text).item() if abs(float(text)) < 1e38 else None
    if Decimal in types:
        yield Decimal
    if dt.date in types:
        yield parser_of("date")
    if dt.datetime in types:
        yield dt.datetime.fromisoformat
    if dt.timedelta in types:
        yield parser_of("duration")


def _respelled(words: tuple[str, str], text: str) -> str:
    """Spreadsheets and languages each have their own case for true and false."""
    return next((word for word in words if word.lower() == text.lower()), text)
