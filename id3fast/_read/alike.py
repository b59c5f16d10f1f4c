"""Reads a whole file as the columns of a fitted model."""

from itertools import accumulate, chain

import numpy as np

from .._base.errors import InputError, Subject
from .._encoding.columns import Column, Indexed, Plain
from .._encoding.factorize import code_column, factorize
from .._encoding.schema import Schema
from .._encoding.sources import Source
from .._model.model import Model
from .chunks import TextReader, coded, joined
from .inputs import open_table
from .matching import CategoryColumn, MatchedColumns
from .names import Names
from .options import ReadOptions
from .quantities import MISSING_WORDS
from .roles import no_class


def read_alike(path: str, options: ReadOptions, model: Model) -> tuple[Source, Indexed | None]:
    """The columns, and the classes if a target is named. Rows that lack one are left out."""
    schema = model.schema
    with open_table(path, options, schema) as reader:
        matched = MatchedColumns(reader, model, options)
        readers, places = list(matched.columns.values()), list(matched.places.values())
        if options.target is not None:
            places.append(Names(reader.names).place(options.target, "target"))
            classes = Schema(None, ("nominal",), (tuple(model.class_values),), (None,))
            readers.append(CategoryColumn(reader, places[-1], classes, 0, matched.spelling))
        parts, n_rows = [], 0
        for chunk in reader.chunks(sorted(set(places))):
            parts.append([one.read(chunk) for one in readers])
            n_rows += chunk.source.n_rows
        if not parts:
            raise InputError(f"{reader.label} has names of columns, but no rows")
        matched.warn_of_doubts(categories=False)  # `predict` tells of those.
    columns = list(map(_whole, zip(*parts, strict=True)))
    names, found = tuple(map(schema.name, matched.places)), list(matched.places)
    reading = schema.reading and schema.reading.select(found)
    source = Source(names, n_rows, len(names), columns.__getitem__, reading=reading)
    if options.target is None:
        return source, None
    target = columns.pop()
    assert isinstance(target, Indexed)
    has_text = any(isinstance(value, str) for value in model.class_values)
    absent = {None} if has_text or not isinstance(reader, TextReader) else {None, *MISSING_WORDS}
    kept = np.array([value not in absent for value in target.values])[target.index]
    if not kept.any():
        raise no_class(reader.label, reader.names[places[-1]])
    return source.take(kept), coded(target.take(kept), options.target)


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
