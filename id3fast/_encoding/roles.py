"""Finds the columns that options name, such as those that `categorical` makes nominal."""

from collections.abc import Collection
from numbers import Integral
from typing import Any

from .._base.errors import InputError, bad_option
from .._base.words import quoted
from .schema import Schema
from .sources import Source


def listed_columns(categorical: Any, source: Source) -> Collection[int]:
    """The columns that the `categorical` option, or a `Table`'s, makes nominal."""
    names, width = source.names, source.n_columns
    if isinstance(categorical, str) and categorical in ("auto", "all"):
        return range(width) if categorical == "all" else source.listed
    if isinstance(categorical, str | bytes) or not isinstance(categorical, Collection):
        raise bad_option("categorical", "'auto', 'all' or a list of columns", categorical)
    places = {name: j for j, name in enumerate(names or ())}
    listed = set(source.listed)
    for item in categorical:
        if isinstance(item, str) and item in places:
            listed.add(places[item])
        elif (
            isinstance(item, Integral)
            and not isinstance(item, bool)
            and -width <= int(item) < width
        ):
            listed.add(position := int(item) % width)
            if names and places.get(str(item), position) != position:
                raise InputError(
                    f"{item} in categorical is the label of one column, and the position of the "
                    f"one labelled {names[position]}. Give a label as text: {str(item)!r} or "
                    f"{names[position]!r}",
                    column=names[position],
                    option="categorical",
                )
        else:
            raise InputError(
                f"categorical lists {item!r}, which is neither a column's name nor a position "
                f"below {width}",
                option="categorical",
            )
    return listed


def is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def column_position(column: Any, schema: Schema, option: str) -> int:
    names = list(map(schema.name, range(len(schema))))
    if isinstance(column, str) and column in names:
        return names.index(column)
    if is_whole(column) and -len(names) <= column < len(names):
        name, label = names[column], str(column)
        if label in names and label != name:
            raise InputError(
                f"{label} in {option} is the label of one column, and the position of the one "
                f"labelled {name}. Give a label as text: {label!r} or {name!r}",
                column=name,
                option=option,
            )
        return int(column) % len(names)
    shown = ", ".join(map(quoted, names[:8])) + (", ..." if len(names) > 8 else "")
    raise InputError(
        f"{option} has {quoted(column)}, which is neither a column's name ({shown}) nor a position "
        f"below {len(names)}",
        option=option,
    )
