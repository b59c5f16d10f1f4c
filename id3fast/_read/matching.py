"""Reads a file for a fitted model: finds the model's columns, and reads them as training did.

`id3fast predict` takes a chunk at a time from `MatchedColumns`, and `read_alike` takes them all.
"""

import contextlib
import datetime as dt
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import accumulate, chain, filterfalse
from typing import Any

import numpy as np

from .._base.errors import InputError, Subject, warn
from .._base.phrases import as_phrase, keyword
from .._base.types import Floats
from .._base.words import counted, quoted
from .._encoding.alignment import MOST_LISTED
from .._encoding.columns import Column, Indexed, Plain, has_value
from .._encoding.factorize import code_column, factorize
from .._encoding.reading import Reading
from .._encoding.schema import Schema
from .._encoding.sources import Source
from .._encoding.tables import coded
from .._encoding.values import is_missing
from .._model.model import Model
from .categories import tidied, typed
from .chunks import (
    Chunk,
    ColumnReader,
    Place,
    TextReader,
    as_typed,
    first_line_of,
    joined,
    tidy,
)
from .inputs import open_table
from .names import Names, listing
from .notations import (
    DATED_CLOCK,
    MISSING_CATEGORIES,
    Notation,
    Spelling,
    quantity_kind,
    resembles_number,
)
from .options import ReadOptions, setting
from .quantities import Quantities, read_one
from .roles import no_class
from .weights import typed_weights

_IF_NO_HEADER = (
    ". If those are no names, use " + keyword("skip_rows") + " or " + keyword("header", False)
)


def read_alike(
    path: str, options: ReadOptions, model: Model, usual_weight: str | None = None
) -> tuple[Source, Column | None, Floats | None]:
    """The columns, and any named target and weights. Rows that lack the target are left out."""
    schema = model.schema
    with open_table(path, options, schema) as reader:
        if options.weight is None and usual_weight is not None:
            if Names(reader.names).find(usual_weight) is not None:
                options = replace(options, weight=usual_weight)
            else:
                warn(
                    f"{reader.label} lacks training's weights, {quoted(usual_weight)}, "
                    "so each row counts as 1"
                )
        matched = MatchedColumns(reader, model, options)
        readers, places = list(matched.columns.values()), list(matched.places.values())
        number, marks = (
            Schema(None, ("number",), ((),), (64,)),
            {".", ","}.intersection(schema.reading.notations if schema.reading else ()),
        )
        spelling = replace(matched.spelling, remembered=marks.pop() if len(marks) == 1 else None)
        if options.weight is not None:
            places.append(Names(reader.names).place(options.weight, "weight"))
            readers.append(QuantityColumn(reader, places[-1], number, 0, spelling))
        if options.target is not None:
            places.append(Names(reader.names).place(options.target, "target"))
            if model.is_regression:
                readers.append(QuantityColumn(reader, places[-1], number, 0, spelling))
            else:
                own = Schema(None, ("nominal",), (tuple(model.answers),), (None,))
                readers.append(CategoryColumn(reader, places[-1], own, 0, matched.spelling))
        parts, n_rows = [], 0
        for chunk in reader.chunks(sorted(set(places))):
            parts.append([one.read(chunk) for one in readers])
            n_rows += chunk.source.n_rows
        if not parts:
            raise InputError(f"{reader.label} has names of columns, but no rows")
        matched.warn_of_doubts(categories=False)  # `predict` tells of those.
    columns = list(map(_whole, zip(*parts, strict=True)))
    for at, j in enumerate(matched.places):
        # A stored model knows no values of an untested column, which an edit may yet need.
        if schema.n_categories[j] == 0 and isinstance(reader, TextReader):
            texts, _ = tidied(
                coded(columns[at], ""), Place(reader.label, schema.name(j)), strict=False
            )
            columns[at] = coded(typed(texts, as_typed=False), "")
    names, found = tuple(map(schema.name, matched.places)), list(matched.places)
    reading = schema.reading and schema.reading.select(found)
    source = Source(names, n_rows, len(names), columns.__getitem__, reading=reading)
    if options.target is None:
        return source, None, None
    target = columns.pop()
    kept = has_value(target)
    if not kept.any():
        raise no_class(reader.label, reader.names[places[-1]])
    target, weights = target.take(kept), None
    if options.weight is not None:
        weights = typed_weights(columns.pop(), kept, Place(reader.label, options.weight))[kept]
    target = coded(target, options.target) if isinstance(target, Indexed) else target
    return source.take(kept), target, weights


def _whole(parts: tuple[Column, ...]) -> Column:
    if all(isinstance(part, Plain) for part in parts):
        return joined(parts)  # type: ignore[arg-type]
    found = [factorize(part, Subject()) for part in parts]
    starts = accumulate((len(part.values) for part in found), initial=0)
    index = [
        code_column(part, range(len(part.values))).astype(np.int32) + start
        for part, start in zip(found, starts, strict=False)
    ]
    column = Indexed(
        list(chain.from_iterable(part.values for part in found)), np.concatenate(index)
    )
    return coded(column, "")


def cells_of(reader: ColumnReader, chunk: Chunk, place: int, *, raw: bool = False) -> Indexed:
    """A column as an index into its values, which are texts if the file is text."""
    if isinstance(reader, TextReader):
        return as_typed(chunk.source.column(place)) if raw else chunk.texts(place)
    found = factorize(chunk.source.column(place), Subject(reader.names[place]), decimals=True)
    return Indexed(found.values, code_column(found, range(len(found.values))))


class MatchedColumns:
    """Those of the model's columns that a file has.

    They are read as training read them, unless options say otherwise.
    """

    def __init__(self, reader: ColumnReader, model: Model, options: ReadOptions) -> None:
        self._model, schema = model, model.schema
        dropped = Names(reader.names).places(options.drop, "drop")
        for option in "target", "weight":
            if (name := getattr(options, option)) is not None:
                dropped.append(Names(reader.names).place(name, option))
        self.places = _find_places(reader, model, dropped)
        if isinstance(reader, TextReader):
            reader.keeps_empty_rows = True  # or the answers would fall out of step with the rows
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
            sign = reading.signs[j] if reading.signs else None
            spelling = replace(self.spelling, remembered=remembered, sign=sign)
            kind = CategoryColumn if schema.kinds[j] == "nominal" else QuantityColumn
            self.columns[j] = kind(reader, place, schema, j, spelling)

    def warn_of_doubts(self, *, categories: bool = True) -> None:
        for j in sorted(self._model.used_columns):
            if categories or isinstance(self.columns[j], QuantityColumn):
                self.columns[j].warn_of_doubts()


# Where the columns are


def is_matched_by_name(reader: ColumnReader, model: Model) -> bool:
    has_names = not isinstance(reader, TextReader) or reader.has_header
    return has_names and model.schema.names is not None


def _find_places(reader: ColumnReader, model: Model, dropped: Collection[int]) -> dict[int, int]:
    """For each of the model's columns, its place. By name, untested ones may be absent."""
    schema, found = model.schema, _by_name(reader, model, dropped)
    if is_matched_by_name(reader, model):
        if len(found) < len(schema):
            _check_enough(reader, model, found)
        return found
    kept = [place for place in range(len(reader.names)) if place not in dropped]
    if len(found) == len(schema):
        if not isinstance(reader, TextReader) or reader.has_header:
            return found
        # A model from a file with no header has the names x0, x1, ..., which find its columns
        # again in a file of the same layout.
        if schema.names is not None and len(kept) != len(schema):
            _check_layout(reader, model, found.values())
            return found
    if len(kept) != len(schema):
        raise InputError(
            f"without names, columns match by position, but {reader.label} has {len(kept)} and "
            f"the model {len(schema)}"
            + ("; leave some out with " + keyword("drop") if len(kept) > len(schema) else ""),
            option="drop",
        )
    return dict(enumerate(kept))


def _by_name(reader: ColumnReader, model: Model, dropped: Collection[int]) -> dict[int, int]:
    """A name that is only alike counts if nothing else lays claim to that column."""
    names, wanted = Names(reader.names), list(map(model.schema.name, range(len(model.schema))))
    places = list(map(names.find, wanted))
    claims = Counter([*places, *dropped])
    return {
        j: place
        for j, place in enumerate(places)
        if place is not None and (claims[place] == 1 or reader.names[place] == wanted[j])
    }


def _check_enough(reader: ColumnReader, model: Model, found: dict[int, int]) -> None:
    """For a file that lacks some of the model's names, and so gives less proof of having any."""
    schema, names = model.schema, Names(reader.names)
    guessed = isinstance(reader, TextReader) and reader.guessed_header
    if absent := [schema.name(j) for j in sorted(model.used_columns.difference(found))]:
        raise InputError(
            f"{reader.label} lacks columns that the model needs: "
            f"{listing(absent, MOST_LISTED)}; it has {names}"
            + (_IF_NO_HEADER if guessed and not found else ""),
            column=absent[0],
        )
    if found and reader.names == tuple(map(str, range(len(reader.names)))):
        raise InputError(
            f"{reader.label} has the names {names}, which may be mere positions, so it needs "
            f"all {len(schema)} columns of the model"
        )
    if guessed:
        matched = [reader.names[place] for place in found.values()]
        if all(resembles_number(one) or any(one in at for at in schema.codes) for one in matched):
            raise InputError(
                f"the first row of {reader.label} may be data, since it has no name that could "
                "only be a column of the model. Use " + keyword("header", False)
                + ", or " + keyword("header", True) + " if these are names",
                option="header",
            )  # fmt: skip


def _check_layout(reader: TextReader, model: Model, places: Collection[int]) -> None:
    """Refuse a file narrower than training's, unless what it lacks moved none of the columns."""
    layout = model.schema.reading and model.schema.reading.layout
    come_first = max(places) < len(places)
    if not layout or len(reader.names) >= layout.width or come_first:
        return
    if len(reader.names) == layout.width - 1 and layout.target > max(places):
        # The class has gone, unless it is found one place to the left.
        cells = {cell for row in reader.first_rows for cell in row[layout.target - 1 :][:1] if cell}
        if not cells or not cells.issubset(tidy(map(str, model.answers))):
            return
    raise InputError(
        f"{reader.label} has {len(reader.names)} columns, and training's file had "
        f"{layout.width} with the class in x{layout.target}, so it is unclear which are the "
        f"model's {len(places)}. Leave out the others with " + keyword("drop"),
        option="drop",
    )


# What their cells mean


class QuantityColumn:
    def __init__(
        self, reader: ColumnReader, place: int, schema: Schema, column: int, spelling: Spelling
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
        self, reader: ColumnReader, place: int, schema: Schema, column: int, spelling: Spelling
    ) -> None:
        self._reader, self._place = reader, place
        self._is_text = isinstance(reader, TextReader)
        self._codes, self._known = schema.codes[column], schema.known_values[column]
        categories = schema.categories[column]
        texts = tidy(map(str, categories))
        # Such as "a" and "a ", or 1 and "1"
        self._indistinct = {text for text, n in Counter(texts).items() if n > 1 and self._is_text}
        # Later entries win.
        self._meanings: dict[Any, Any] = dict.fromkeys(MISSING_CATEGORIES if self._is_text else ())
        self._meanings.update(zip(texts, categories, strict=True))
        self._meanings.update(zip(categories, categories, strict=True))
        self._meanings.update(schema.widened.get(column, {}))
        self._meanings.update(dict.fromkeys(spelling.missing if self._is_text else ()))
        self._converters = list(_converters(set(map(type, categories)), spelling))
        self._has_text = any(isinstance(one, str) for one in categories)
        self._n_unseen = 0
        self._first_unseen: tuple[Any, int] | None = None

    def read(self, chunk: Chunk) -> Column:
        cells = cells_of(self._reader, chunk, self._place)
        for text in self._indistinct.intersection(cells.values):
            complaint = (
                "may be any of the model's categories that differ only in type or outer spaces, "
                "which a text file can't tell apart. Use Parquet"
            )
            place = Place(self._reader.label, self._reader.names[self._place])
            raise place.error(
                text, first_line_of(text, cells, chunk.lines), as_phrase(complaint), None
            )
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
                if (meaning := self._meanings.get(converted := convert(text))) is not None:
                    return meaning
                if not self._has_text:
                    value = converted  # A new code among numbers is a number too.
        twin = self._known.twin_of(text)
        return value if twin is None else twin

    def warn_of_doubts(self) -> None:
        if self._first_unseen is not None:
            (value, line), column = self._first_unseen, self._reader.names[self._place]
            warn(
                f"column {quoted(column)} has {counted(self._n_unseen, 'cell')} that training "
                f"never saw, such as {quoted(value)} ({'line' if self._is_text else 'row'} {line})",
                column=column,
                row=line,
            )


def _converters(types: set[type], spelling: Spelling) -> Iterator[Callable[[str], Any]]:
    """Other spellings under which a text may be found among categories of these types."""

    def parser_of(kind: Any) -> Callable[[str], Any]:
        return partial(read_one, quantity=quantity_kind(kind, spelling), spelling=spelling)

    yield str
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
