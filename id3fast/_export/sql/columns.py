"""The conditions that SQL can put on each column that a tree tests."""

import datetime as dt
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..._base.errors import Subject
from ..._encoding.decimals import bounds_for_float32
from ..._encoding.schema import DAY, Kind, Schema
from ..._model.model import Model
from ..._model.wording import last_nanosecond, threshold_value
from .dialects import Cell, Dialect
from .literals import family, has_zone, refusal, sql_value


class SqlColumn:
    """A missing cell may pass ">" and "<>", since NaN does. Rule it out first with `missing`."""

    def __init__(self, schema: Schema, column: int, dialect: Dialect) -> None:
        self.name, self.kind = dialect.identifier(schema.name(column)), schema.kinds[column]
        self._dialect, self._owner = dialect, Subject(schema.name(column))
        self._is_single = column in schema.float32_columns
        self._values = list(map(sql_value, schema.categories[column]))
        self._family = family(self._values, self._owner) if self._values else None
        dialect.check_times(schema.categories[column], self._owner)
        # A text that training had as a category is no gap.
        gaps = dict.fromkeys(["", *(schema.reading.missing if schema.reading else ())])
        value = dialect.without_gaps(self.name, [one for one in gaps if one not in self._values])
        self._source = Cell(self.name, value, self._kind_of_cells(), self._family is bool)
        self.check = dialect.check(self._source, schema.name(column))
        self._cell = self._compared_cell()
        self._signs_of_missing = dialect.missing(value, may_be_nan=self._source.kind == "number")
        self.missing = _any_of(self._signs_of_missing)
        self.known = dialect.known(self.missing)

    def or_missing(self, condition: str) -> str:
        return _any_of([condition, *self._signs_of_missing])

    def is_one_of(self, codes: Sequence[int]) -> str:
        return self._among(codes, "=", "IN")

    def is_none_of(self, codes: Sequence[int]) -> str:
        return self._among(codes, "<>", "NOT IN")

    def _among(self, codes: Sequence[int], for_one: str, for_several: str) -> str:
        values = [self._values[code] for code in codes]
        if self._is_single and self._family is float:  # An engine widens such a cell as it is.
            with np.errstate(over="ignore"):
                values = list(dict.fromkeys(values + [float(np.float32(one)) for one in values]))
        literals = [literal for value in values for literal in self._category(value)]
        if len(literals) == 1:
            return f"{self._cell} {for_one} {literals[0]}"
        return f"{self._cell} {for_several} ({', '.join(literals)})"

    def bound(self, operator: str, threshold: float) -> str:
        """`operator` is "<=" or ">"."""
        if self.kind != "number" and math.isfinite(threshold):
            return self._time_bound(operator, threshold)
        if self._is_single:
            threshold = bounds_for_float32(np.array([threshold])).item()
        return self._dialect.number_bound(
            self._source, operator, threshold, is_float32=self._is_single
        )

    def _kind_of_cells(self) -> Kind:
        if self._family is dt.date:
            return "utc_datetime" if has_zone(self._values[0]) else "datetime"
        return "number" if self._family is float else self.kind

    def _compared_cell(self) -> str:
        dialect, (_, value, kind, is_boolean) = self._dialect, self._source
        if self._family is str:  # No gap is among the categories, so it can stay as it is.
            return dialect.text_cell(self.name)
        if is_boolean:
            return dialect.boolean_cell(self.name)
        if self._family is float:
            has_decimals = not self._is_single and any(map(_is_no_single, self._values))
            return (dialect.decimal_cell if has_decimals else dialect.number_cell)(value)
        if self._family is dt.date:
            return dialect.time_key(dialect.time_category_cell(self.name, kind))
        if kind in ("datetime", "utc_datetime"):
            return dialect.time_cell(value, kind)
        return dialect.time_key(value) if self._family is dt.time else value

    def _category(self, value: Any) -> list[str]:
        assert self._family is not None
        literals = self._dialect.category(self._source, value, self._family, self._owner)
        is_time = self._family in (dt.date, dt.time)
        return list(map(self._dialect.time_key, literals)) if is_time else literals

    def _time_bound(self, operator: str, threshold: float) -> str:
        time = threshold_value(threshold + DAY * (self.kind == "date"), self.kind)
        if isinstance(time, float):
            raise refusal(self._owner, "it is cut at a time outside the years 1 to 9999")
        if self.kind == "date":  # Such a column may be given times, so it is cut at the next day.
            return f"{self._cell} {'<' if operator == '<=' else '>='} {self._dialect.moment(time)}"
        if self.kind == "duration":
            bound = self._dialect.literal(time, dt.timedelta, self._owner)
        else:
            bound = self._dialect.time_bound(time, last_nanosecond(threshold) % 1000)
        return f"{self._cell} {operator} {bound}"


def _is_no_single(value: Any) -> bool:
    with np.errstate(over="ignore", under="ignore"):
        return isinstance(value, float) and float(np.float32(value)) != value


def _any_of(conditions: Sequence[str]) -> str:
    return conditions[0] if len(conditions) == 1 else f"({' OR '.join(conditions)})"


def used_columns(model: Model, dialect: Dialect) -> dict[int, SqlColumn]:
    schema, tested = model.schema, sorted(model.used_columns)
    _refuse_lookalikes(schema, tested, dialect)
    return {column: SqlColumn(schema, column, dialect) for column in tested}


def own_prefix(columns: Iterable[SqlColumn]) -> str:
    """What starts an expression's own names, so that they hide no column."""
    longest = max(len(column.name[1:]) - len(column.name[1:].lstrip("_")) for column in columns)
    return "_" * (longest + 1)


def _refuse_lookalikes(schema: Schema, tested: list[int], dialect: Dialect) -> None:
    """The engine would read the wrong one."""
    alike: dict[object, list[str]] = {}
    keys = [dialect.name_key(schema.name(j)) for j in range(len(schema))]
    for column, key in enumerate(keys):
        alike.setdefault(key, []).append(schema.name(column))
    for column in tested:
        if len(names := alike[keys[column]]) > 1:
            subject = Subject(argument=f"columns {names[0]!r} and {names[1]!r}")
            raise refusal(
                subject, f"their names differ only {dialect.ignored_in_names}; rename one"
            )
