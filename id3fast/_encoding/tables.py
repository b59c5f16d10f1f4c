"""Encodes a whole table: for training, or by the schema that training found."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from operator import add
from typing import Any, NamedTuple

import numpy as np

from .._base.backend import native
from .._base.errors import InputError, Subject, bad_option, warn
from .._base.threads import map_tasks
from .._base.types import Array
from .columns import Plain
from .factorize import (
    are_codes,
    code_column,
    codes_of_values,
    distinct_integers,
    encode_nominal,
    factorize,
    narrowed,
    recode,
)
from .kinds import inspect_column
from .numeric import numbers_like, training_numbers
from .schema import Kind, Schema, column_name
from .sources import Source
from .values import is_missing


@dataclass(frozen=True)
class Table:
    """The nominal columns, in order, are in `codes`, and the numeric ones in `numbers`.

    Either may be a view of the user's array, so nothing writes to them.
    """

    schema: Schema
    codes: Array  # unsigned
    numbers: Array  # float32 or float64
    codes_missing: Sequence[bool]  # by column of the table; False for a numeric one

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def n_values(self) -> list[int]:
        """The codes that each column uses, or -1 for a numeric one."""
        return list(map(add, self.schema.n_categories, self.codes_missing))

    def for_kernels(self) -> native.EncodedRows:
        return native.EncodedRows(self.codes, self.numbers, self.schema.n_categories)

    def has_missing(self) -> list[bool]:
        """For each column, whether any cell is missing."""
        numeric = map(bool, np.isnan(self.numbers.min(axis=0, initial=0)))
        pairs = zip(self.schema.kinds, self.codes_missing, strict=True)
        return [missing if kind == "nominal" else next(numeric) for kind, missing in pairs]


class _Encoded(NamedTuple):
    kind: Kind
    categories: tuple[Any, ...]
    cells: Array
    codes_missing: bool = False


def encode_table(source: Source, categorical: object, n_threads: int = 1) -> Table:
    """Find the schema of a training table, and encode it."""
    check_not_empty(source.n_rows, source.n_columns)
    listed, width, matrix = listed_columns(categorical, source), source.n_columns, source.matrix
    if len(listed) == width and (found := _list_integers(matrix)):
        matrix, values = found
        if not all(map(are_codes, values)):
            matrix = recode(matrix, values, [range(len(one)) for one in values])
        codes = matrix.view(f"u{matrix.itemsize}")
        return _wrap_codes(_schema_of_kind(source, "nominal", values), codes)
    if not listed and _is_float_matrix(matrix):
        return _wrap_numbers(_schema_of_kind(source, "number", [()] * width), matrix)

    def encode(j: int) -> _Encoded:
        subject, column = Subject(column_name(source.names, j)), source.column(j)
        kind, column, _ = (None, column, False) if j in listed else inspect_column(column)
        if kind is None or kind == "nominal":
            return _Encoded("nominal", *encode_nominal(column, subject))
        assert isinstance(column, Plain)
        return _Encoded(kind, (), training_numbers(column, kind, subject))

    columns = map_tasks(encode, range(width), n_threads)
    kinds, categories = tuple(c.kind for c in columns), tuple(c.categories for c in columns)
    return _join(Schema(source.names, kinds, categories, source.reading), columns, source.n_rows)


def encode_like(
    source: Source, schema: Schema, n_threads: int = 1, *, quiet: bool = False
) -> Table:
    """Encode a table whose columns `align` has put in the schema's order."""
    matrix, kinds = source.matrix, set(schema.kinds)
    check = (lambda *_: None) if quiet else _warn_if_all_unknown
    if kinds == {"nominal"} and (found := _list_integers(matrix)):
        matrix, values = found
        codes = list(map(codes_of_values, values, schema.codes))
        for j in range(len(schema)):
            check(schema, j, values[j], codes[j])
        return _wrap_codes(schema, recode(matrix, values, codes))
    if kinds == {"number"} and _is_float_matrix(matrix):
        return _wrap_numbers(schema, matrix)

    def encode(j: int) -> _Encoded:
        subject, kind = Subject(schema.name(j)), schema.kinds[j]
        if kind != "nominal":
            return _Encoded(kind, (), numbers_like(source.column(j), kind, subject))
        column = factorize(source.column(j), subject)
        codes = codes_of_values(column.values, schema.codes[j])
        check(schema, j, column.values, codes)
        return _Encoded(kind, (), code_column(column, codes), schema.missing_code(j) in codes)

    return _join(schema, map_tasks(encode, range(len(schema)), n_threads), source.n_rows)


def align(source: Source, schema: Schema, estimator: str) -> Source:
    """Match columns by name where both sides have names, and by position otherwise."""
    if source.n_rows == source.n_columns == 0:
        empty = Plain(np.empty(0, object))
        return Source(schema.names, 0, len(schema), lambda _: empty)
    # A frame's labels 0, 1, 2... count as no names, but still say which column is which.
    positions = list(map(str, range(len(schema)))) if source.matrix is None else []
    if source.names is None and set(positions) == set(schema.names or [""]):
        source = replace(source, names=tuple(map(str, range(source.n_columns))))
    if source.names is not None:
        places = {name: j for j, name in enumerate(source.names)}
        wanted = [schema.name(j) for j in range(len(schema))]
        if schema.names is None and places.keys() == set(positions):
            wanted = positions
        absent = [name for name in wanted if name not in places]
        if not absent:
            return source.select([places[name] for name in wanted])
        if schema.names is not None:
            more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
            raise InputError(
                f"X lacks columns that training had: {', '.join(map(repr, absent[:5]))}{more}",
                column=absent[0],
            )
    if source.n_columns != len(schema):
        raise InputError(
            f"X has {source.n_columns} features, but {estimator} is expecting {len(schema)} "
            "features as input"
        )
    return source


def check_not_empty(n_rows: int, n_columns: int) -> None:
    if n_rows == 0:
        raise InputError("X is empty: it has 0 rows, and at least 1 is needed")
    if n_columns == 0:
        raise InputError(
            f"X has no columns: 0 feature(s) (shape=({n_rows}, 0)) "
            "while a minimum of 1 is required."
        )


def listed_columns(categorical: Any, source: Source) -> Collection[int]:
    """The positions of the columns that the `categorical` option makes nominal."""
    names, width = source.names, source.n_columns
    if isinstance(categorical, str) and categorical in ("auto", "all"):
        return range(width if categorical == "all" or _is_matrix_of_codes(source) else 0)
    if isinstance(categorical, str | bytes) or not isinstance(categorical, Collection):
        raise bad_option("categorical", "'auto', 'all' or a list of columns", categorical)
    places = {name: j for j, name in enumerate(names or ())}
    listed = set()
    for item in categorical:
        if isinstance(item, str) and item in places:
            listed.add(places[item])
        elif (
            isinstance(item, Integral)
            and not isinstance(item, bool)
            and -width <= int(item) < width
        ):
            listed.add(int(item) % width)
        else:
            raise InputError(
                f"categorical lists {item!r}, which is neither a column's name nor a position "
                f"below {width}",
                option="categorical",
            )
    return listed


def _schema_of_kind(source: Source, kind: Kind, categories: Sequence[tuple[Any, ...]]) -> Schema:
    return Schema(source.names, (kind,) * source.n_columns, tuple(categories))


def _is_matrix_of_codes(source: Source) -> bool:
    """Only integers, and no names. scikit-learn requires DataFrame(array) to act as the array."""
    if source.names is not None:
        return False
    if source.matrix is not None and source.matrix.dtype != object:
        return source.matrix.dtype.kind in "iu"
    typed = (inspect_column(source.column(j)) for j in range(source.n_columns))
    return all(integral or (kind is None and source.n_rows) for kind, _, integral in typed)


def _is_float_matrix(matrix: Array | None) -> bool:
    return matrix is not None and matrix.dtype in (np.float32, np.float64)


def _list_integers(matrix: Array | None) -> tuple[Array, list[tuple[int, ...]]] | None:
    """An integer matrix that the kernels can recode whole, and each column's values."""
    if matrix is None or matrix.dtype.kind not in "iu":
        return None
    matrix = narrowed(matrix)
    values: list[Any] = distinct_integers(matrix)
    return None if None in values else (matrix, values)


def _wrap_codes(schema: Schema, codes: Array) -> Table:
    return Table(schema, codes, np.empty((len(codes), 0)), (False,) * len(schema))


def _wrap_numbers(schema: Schema, matrix: Any) -> Table:
    return Table(schema, np.empty((len(matrix), 0), np.uint8), matrix, (False,) * len(schema))


def _join(schema: Schema, columns: list[_Encoded], n_rows: int) -> Table:
    def stack(cells: list[Array], dtype: type) -> Array:
        return np.stack(cells).T if cells else np.empty((n_rows, 0), dtype)

    codes = stack([column.cells for column in columns if column.kind == "nominal"], np.uint8)
    numbers = stack([column.cells for column in columns if column.kind != "nominal"], np.float64)
    return Table(schema, codes, numbers, [column.codes_missing for column in columns])


def _warn_if_all_unknown(schema: Schema, j: int, values: Sequence[Any], codes: list[int]) -> None:
    """One new value is ordinary; several, or another type, suggest a mistake."""
    known = schema.categories[j]
    if not known or min(codes, default=0) < len(known):
        return
    values = [value for value in values if not is_missing(value)]
    if len(values) > 1 or (
        values
        and all(isinstance(one, str) != isinstance(values[0], str) for one in (known[0], known[-1]))
    ):
        warn(
            f"none of the values in column {schema.name(j)!r} is known from training: "
            f"it has {values[0]!r}, and training had values such as {known[0]!r}",
            column=schema.name(j),
        )
