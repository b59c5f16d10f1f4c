"""The conditions that SQL can put on each column that a tree tests."""

import datetime as dt
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..._base.errors import Subject
from ..._encoding.decimals import bounds_for_singles
from ..._encoding.schema import Kind, Schema
from ..._model.model import Model
from ..._model.wording import last_nanosecond, threshold_value
from .dialects import Dialect
from .literals import family, has_zone, refusal, sql_value


class SqlColumn:
    """A missing cell may pass ">" and "<>", since NaN does. Rule it out first with `missing`."""

    def __init__(self, schema: Schema, column: int, dialect: Dialect) -> None:
        self.name, self.kind = dialect.identifier(schema.name(column)), schema.kinds[column]
        self._dialect, self._owner = dialect, Subject(schema.name(column))
        self._is_single = column in schema.singles
        self._values = list(map(sql_value, schema.categories[column]))
        self._family = family(self._values, self._owner) if self._values else None
        dialect.check_times(schema.categories[column], self._owner)
        self._cell = self._compared_cell()
        may_be_nan = self.kind == "number" or self._family is float
        self._signs_of_missing = dialect.missing(self.name, may_be_nan=may_be_nan)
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
        if len(values) == 1:
            return f"{self._cell} {for_one} {self._category(values[0])}"
        return f"{self._cell} {for_several} ({', '.join(map(self._category, values))})"

    def bound(self, operator: str, threshold: float) -> str:
        """`operator` is "<=" or ">"."""
        if self.kind != "number" and math.isfinite(threshold):
            return f"{self._cell} {operator} {self._time(threshold)}"
        if self._is_single:
            threshold = bounds_for_singles(np.array([threshold])).item()
        return self._dialect.number_bound(self.name, operator, threshold)

    def _compared_cell(self) -> str:
        if self._family is str:
            return self._dialect.text_cell(self.name)
        if self.kind in ("date", "datetime", "utc_datetime"):
            return self._dialect.time_cell(self.name, self.kind)
        if self._family is dt.date:
            kind: Kind = "utc_datetime" if has_zone(self._values[0]) else "datetime"
            return self._dialect.time_key(self._dialect.time_category_cell(self.name, kind))
        return self._dialect.time_key(self.name) if self._family is dt.time else self.name

    def _category(self, value: Any) -> str:
        assert self._family is not None
        literal = self._dialect.literal(value, self._family, self._owner)
        return self._dialect.time_key(literal) if self._family in (dt.date, dt.time) else literal

    def _time(self, threshold: float) -> str:
        # A column of dates may be given times, so its bound is a time too.
        time = threshold_value(threshold, "datetime" if self.kind == "date" else self.kind)
        if isinstance(time, float):
            raise refusal(self._owner, "it is cut at a time outside the years 1 to 9999")
        if self.kind == "duration":
            return self._dialect.literal(time, dt.timedelta, self._owner)
        nanoseconds = None if self.kind == "date" else last_nanosecond(threshold) % 1000
        return self._dialect.time_bound(time, nanoseconds)


def _any_of(conditions: Sequence[str]) -> str:
    return conditions[0] if len(conditions) == 1 else f"({' OR '.join(conditions)})"


def tested_columns(model: Model, dialect: Dialect) -> dict[int, SqlColumn]:
    schema, tested = model.schema, sorted(model.tested_columns)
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
