"""Reads a whole file as the columns of a fitted model."""

from itertools import accumulate, chain

import numpy as np

from .._base.errors import InputError, Subject
from .._encoding.columns import Column, Indexed, Plain
from .._encoding.factorize import code_column, encode_nominal, factorize
from .._encoding.schema import Schema
from .._encoding.sources import Source, from_columns
from .._model.model import Model
from .chunks import TextReader, joined
from .inputs import open_table
from .matching import CategoryColumn, MatchedColumns
from .names import Names
from .options import ReadOptions
from .quantities import MISSING_WORDS


def read_alike(path: str, options: ReadOptions, model: Model) -> tuple[Source, Indexed | None]:
    """The columns, and the classes if a target is named. Rows that lack one are left out."""
    schema = model.schema
    with open_table(path, options, fewest_columns=len(schema)) as reader:
        matched = MatchedColumns(reader, model, options)
        readers, places = list(matched.columns), list(matched.places)
        if options.target is not None:
            places.append(Names(reader.names).place(options.target, "target"))
            classes = Schema(None, ("nominal",), (tuple(model.class_values),))
            readers.append(CategoryColumn(reader, places[-1], classes, 0, matched.spelling))
        parts = [
            [one.read(chunk) for one in readers] for chunk in reader.chunks(sorted(set(places)))
        ]
        if not parts:
            raise InputError(f"{reader.label} has names of columns, but no rows")
        matched.warn_of_doubts(categories=False)  # `predict` tells of those.
    columns = list(map(_whole, zip(*parts, strict=True)))
    target = None
    if options.target is not None:
        target = columns.pop()
        assert isinstance(target, Indexed)
        has_text = any(isinstance(value, str) for value in model.class_values)
        absent = (
            {None} if has_text or not isinstance(reader, TextReader) else {None, *MISSING_WORDS}
        )
        kept = np.array([value not in absent for value in target.values])[target.index]
        target, columns = _whole((target.take(kept),)), [column.take(kept) for column in columns]
    source = from_columns([schema.name(j) for j in range(len(schema))], columns)
    source.reading = schema.reading
    assert target is None or isinstance(target, Indexed)
    return source, target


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
    values, codes, any_missing = encode_nominal(column, Subject())
    return Indexed([*values, None] if any_missing else values, codes)
