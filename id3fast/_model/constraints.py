"""The options `event` and `monotone`, which have to wait for the columns and the classes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._base.errors import InputError, Subject, UsageError, bad_option
from .._base.phrases import keyword, named
from .._base.types import Array
from .._base.words import quoted
from .._encoding.roles import column_position, is_whole
from .._encoding.schema import Schema
from .class_options import class_positions
from .model import are_flags
from .options import Options


class Constraints:
    """Checks at once whatever can be checked without the table."""

    def __init__(self, event: Any, monotone: object) -> None:
        if monotone is not None and not isinstance(monotone, Mapping):
            raise bad_option("monotone", "a dict such as {column: 1}", monotone, or_none=True)
        self._event, self._monotone = event, dict(monotone or {})
        for column, direction in self._monotone.items():
            if not is_whole(direction) or direction not in (-1, 0, 1):
                raise UsageError(
                    named("monotone") + f" gives {quoted(column)} the direction "
                    f"{quoted(direction)}; it must be 1 for rising, or -1 for falling",
                    option="monotone",
                )

    def applied(self, options: Options, schema: Schema, classes: Array) -> tuple[Options, Schema]:
        """A constrained column of booleans becomes ordered."""
        if self._event is None and not self._monotone:
            return options, schema
        event, directions = None, dict[int, int]()
        if self._event is not None:
            [event] = class_positions(classes, "event", [self._event])
        for key, direction in self._monotone.items():
            column = column_position(key, schema, "monotone")
            if directions.setdefault(column, direction) != direction:
                raise Subject(schema.name(column)).error("has two directions", option="monotone")
            if direction:
                schema = ordered(schema, column)
        sign = _sign(classes, event) if any(directions.values()) else 0
        monotone = tuple((j, sign * int(one)) for j, one in sorted(directions.items()) if one)
        return options.changed(event=event, monotone=monotone), schema


def ordered(schema: Schema, column: int) -> Schema:
    if schema.kinds[column] != "nominal" or column in schema.orders:
        return schema
    if all(type(value) is bool for value in schema.categories[column]):
        return replace(schema, orders={**schema.orders, column: (False, True)})
    raise Subject(schema.name(column)).error(
        "has categories in no order, so it can't be in " + keyword("monotone") + ". Give it as "
        "numbers, or as an ordered category type, which a Parquet file can hold too",
        option="monotone",
    )


def _sign(classes: Array, event: int | None) -> int:
    """The learner's directions are those of class 1."""
    if len(classes) > 2:
        raise InputError(
            named("monotone") + f" needs two classes, and y has {len(classes):,}",
            option="monotone",
        )
    if len(classes) == 2 and event is None and not are_flags(classes):
        first, second = map(quoted, classes.tolist())
        raise InputError(
            named("monotone") + f" needs to know whose probability is meant: {first} or {second}. "
            "Name it with " + keyword("event"),
            option="event",
        )
    return -1 if event == 0 else 1
