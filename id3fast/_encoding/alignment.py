"""Finds a model's columns in a table of new rows."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from .._base.errors import InputError
from .columns import Column, Plain
from .near_misses import loose_name
from .schema import Schema
from .sources import Source
from .suspects import refuse_other_decimal_mark

MOST_LISTED = 50  # absent columns, so that the error can serve as the list of the tested ones


def align(source: Source, schema: Schema, tested: Collection[int], estimator: str) -> Source:
    """The schema's columns in its order: by name where both sides have names, or else by position.

    By name, only the tested ones must be there. Reading one that isn't raises an `InputError`.
    """
    if source.reading is not None and schema.reading is not None:
        marks = {schema.name(j): schema.reading.notations[j] for j in tested}
        for j, name in enumerate(source.names or ()):
            if isinstance(column := source.column(j), Plain) and column.cells.dtype.kind == "f":
                now = source.reading.notations[j]
                refuse_other_decimal_mark(name, marks.get(name), now, column.cells)
    if source.n_rows == source.n_columns == 0:
        empty = Plain(np.empty(0, object))
        return Source(schema.names, 0, len(schema), lambda _: empty)
    if source.names is not None and source.names == schema.names:
        return source
    if schema.names is not None:
        if (names := _telling_names(source, schema.names)) is not None:
            return _by_name(replace(source, names=names), schema.names, tested)
    elif source.names is not None:
        # A model with no names prints x0, x1, ..., and its frame had the labels 0, 1, ...
        places, columns = {name: j for j, name in enumerate(source.names)}, range(len(schema))
        wanted = list(map(str if places.keys() == set(map(str, columns)) else schema.name, columns))
        if places.keys() >= set(wanted):
            return source.select([places[name] for name in wanted])
    if source.n_columns != len(schema):
        raise InputError(
            f"X has {source.n_columns} features, but {estimator} is expecting {len(schema)} "
            "features as input"
            + ". Columns can be left out only where both X and training have names"
            * (source.n_columns < len(schema))
        )
    return source


def _telling_names(source: Source, trained: tuple[str, ...]) -> tuple[str, ...] | None:
    """The names to match by, or None if only the positions can tell."""
    if source.names is not None:
        return source.names
    if (fields := source.row_fields) is not None:
        # `itertuples` puts the index first, where it would stand in for a column that is absent.
        telling = {"Index", *trained}
        moved = any(a != b and a in telling for a, b in zip(fields, trained, strict=False))
        return fields if moved or (len(fields) != len(trained) and telling & {*fields}) else None
    if source.matrix is not None:
        return None
    # A frame's labels 0, 1, 2... may be mere positions, so they can't stand for just some columns.
    if source.n_columns == 0 or (
        source.n_columns >= len(trained) and set(trained) == set(map(str, range(len(trained))))
    ):
        return tuple(map(str, range(source.n_columns)))
    return None


def _by_name(source: Source, names: tuple[str, ...], tested: Collection[int]) -> Source:
    places = {name: j for j, name in enumerate(source.names or ())}
    if absent := [j for j in tested if names[j] not in places]:
        raise _lacking([names[j] for j in sorted(absent)], "the tree tests", source)

    def column(j: int) -> Column:
        if names[j] not in places:
            raise _lacking([name for name in names if name not in places], "training had", source)
        return source.column(places[names[j]])

    listed = frozenset(j for j, name in enumerate(names) if places.get(name) in source.listed)
    return Source(names, source.n_rows, len(names), column, listed=listed)


def _lacking(absent: Sequence[str], which: str, source: Source) -> InputError:
    message = f"X lacks columns that {which}: {', '.join(map(repr, absent[:MOST_LISTED]))}"
    if len(absent) > MOST_LISTED:
        message += f" and {len(absent) - MOST_LISTED:,} more"
    if source.row_fields is not None and any(name[:1] == "_" for name in source.row_fields):
        message += ". Its rows have lost some names, as those of itertuples do; pass dicts"
    elif twins := [
        name for name in source.names or () if loose_name(name) == loose_name(absent[0])
    ]:
        message += f". It has {twins[0]!r}, but names must match exactly"
    return InputError(message, column=absent[0])
