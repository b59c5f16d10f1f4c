"""The conditions that SQL can put on each column that a tree tests."""

import datetime as dt
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._base.errors import Subject
from ..._encoding.decimals import bounds_for_singles
from ..._encoding.schema import Schema
from ..._model.model import Model
from ..._model.wording import last_nanosecond, threshold_value
from .literals import double, family, identifier, literal, refusal, sql_value


class SqlColumn:
    """A missing cell may pass ">" and "<>", since NaN does. Rule it out first with `missing`."""

    def __init__(self, schema: Schema, column: int) -> None:
        self.name, self.kind = identifier(schema.name(column)), schema.kinds[column]
        self._owner = Subject(schema.name(column))
        self._is_single = column in schema.singles
        self._values = list(map(sql_value, schema.categories[column]))
        self._family = family(self._values, self._owner) if self._values else None
        # No literal holds a NUL, so such a column is compared by its bytes.
        self._as_hex = self._family is str and any("\0" in value for value in self._values)
        self.missing = f"{self.name} IS NULL"
        if self.kind == "number" or self._family is float:
            # Where NaN is stored it is above every number, even when negated.
            self.missing = f"({self.missing} OR {self.name} > 0 AND -1e0 * {self.name} > 0)"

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
            return f"{self._subject()} {for_one} {self._category(values[0])}"
        return f"{self._subject()} {for_several} ({', '.join(map(self._category, values))})"

    def bound(self, operator: str, threshold: float) -> str:
        """`operator` is "<=" or ">"."""
        if self.kind != "number" and math.isfinite(threshold):
            return f"{self._subject()} {operator} {self._time(threshold)}"
        if self._is_single:
            threshold = bounds_for_singles(np.array([threshold])).item()
        # SQLite compares a large integer exactly, where `predict` first rounds it to a double.
        large = abs(threshold) >= 2**53
        subject = f"CAST({self.name} AS DOUBLE PRECISION)" if large else self.name
        return f"{subject} {operator} {double(threshold)}"

    def _subject(self) -> str:
        if self.kind == "datetime":
            # DuckDB would round the literal to suit a column of whole seconds. This widens one.
            return f"COALESCE({self.name}, CAST(NULL AS TIMESTAMP))"
        # Without the dot, SQLite's HEX would make NULL equal the empty text.
        return f"HEX({self.name} || '.')" if self._as_hex else self.name

    def _category(self, value: Any) -> str:
        assert self._family is not None
        if self._as_hex:
            value = f"{value}.".encode(errors="surrogatepass").hex().upper()
        return literal(value, self._family, self._owner)

    def _time(self, threshold: float) -> str:
        time = threshold_value(threshold, "duration" if self.kind == "duration" else "datetime")
        if isinstance(time, float):
            raise refusal(self._owner, "it is cut at a time outside the years 1 to 9999")
        if self.kind == "duration":
            return literal(time, dt.timedelta, self._owner)
        # With every digit written, SQLite's text sorts rightly however many digits it has.
        text = time.isoformat(" ", "seconds" if self.kind == "date" else "microseconds")
        if self.kind != "date":
            text += f"{last_nanosecond(threshold) % 1000:03}"
        return f"'{text}+00:00'" if self.kind == "utc_datetime" else f"'{text}'"


def tested_columns(model: Model) -> dict[int, SqlColumn]:
    schema, features = model.schema, model.tree.feature
    tested = np.unique(features[features >= 0]).tolist()
    _refuse_lookalikes(schema, tested)
    return {column: SqlColumn(schema, column) for column in tested}


def _refuse_lookalikes(schema: Schema, tested: list[int]) -> None:
    """SQLite and DuckDB ignore ASCII case even in a quoted name, and would read the wrong one."""
    alike: dict[bytes, list[str]] = {}
    keys = [schema.name(j).encode(errors="surrogatepass").lower() for j in range(len(schema))]
    for column, key in enumerate(keys):
        alike.setdefault(key, []).append(schema.name(column))
    for column in tested:
        if len(names := alike[keys[column]]) > 1:
            subject = Subject(argument=f"columns {names[0]!r} and {names[1]!r}")
            raise refusal(subject, "their names differ only in case; rename one")
