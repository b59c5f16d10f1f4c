"""Encodes a whole table: for training, or by the schema that training found."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from operator import add
from typing import Any, NamedTuple

import numpy as np

from .._base.backend import native
from .._base.errors import InputError, Subject
from .._base.threads import map_tasks
from .._base.types import Array
from .columns import Column, Indexed, Plain, has_category_type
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
from .numeric import float_type, holds_float32, numbers_like, training_numbers
from .roles import listed_columns
from .schema import Kind, Schema, column_name
from .sources import Source
from .values import is_missing, plain

_NOMINAL: tuple[Kind] = ("nominal",)
_NUMBER: tuple[Kind] = ("number",)


@dataclass(frozen=True)
class EncodedTable:
    """The nominal columns, in order, are in `codes`, and the numeric ones in `numbers`.

    Either may be a view of the user's array, so nothing writes to them.
    """

    schema: Schema
    codes: Array  # unsigned
    numbers: Array  # float32 or float64
    codes_missing: Sequence[bool]  # by column of the table; False for a numeric one
    float32_columns: frozenset[int] = (
        frozenset()
    )  # the columns of float32 cells, which mean their decimals

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def n_values(self) -> list[int]:
        """The codes that each column uses, or -1 for a numeric one."""
        return list(map(add, self.schema.n_categories, self.codes_missing))

    def cells(self, column: int) -> Array:
        """A column's codes or numbers."""
        is_nominal = self.schema.kinds[column] == "nominal"
        return (self.codes if is_nominal else self.numbers)[:, self.schema.places[column]]

    def take(self, rows: Array) -> EncodedTable:
        codes, numbers = (one.T.take(rows, axis=1).T for one in (self.codes, self.numbers))
        return replace(self, codes=codes, numbers=numbers)

    def for_kernels(self) -> native.EncodedRows:
        return native.EncodedRows(self.codes, self.numbers, self.schema.n_categories)

    def has_missing(self) -> list[bool]:
        """For each column, whether any cell is missing."""
        numeric = map(bool, np.isnan(self.numbers.min(axis=0, initial=0)))
        pairs = zip(self.schema.kinds, self.codes_missing, strict=True)
        return [missing if kind == "nominal" else next(numeric) for kind, missing in pairs]


class _Encoded(NamedTuple):
    kind: Kind
    cells: Array
    categories: tuple[Any, ...] = ()
    codes_missing: bool = False
    is_float32: bool = False
    order: tuple[Any, ...] | None = None
    is_chosen: bool = False


def encode_table(source: Source, categorical: object, n_threads: int = 1) -> EncodedTable:
    """Find the schema of a training table, and encode it."""
    check_not_empty(source.n_rows, source.n_columns)
    listed, width, matrix = listed_columns(categorical, source), source.n_columns, source.matrix
    if len(listed) == width and (found := _list_integers(matrix)):
        matrix, values = found
        if not all(map(are_codes, values)):
            matrix = recode(matrix, values, [range(len(one)) for one in values])
        schema = Schema(
            source.names,
            _NOMINAL * width,
            tuple(values),
            widths=(None,) * width,
            chosen=frozenset(listed),
        )
        return _wrap_codes(schema, matrix.view(f"u{matrix.itemsize}"))
    if not listed and matrix is not None and _is_float_matrix(matrix):
        widths = (8 * matrix.itemsize,) * width
        schema = Schema(source.names, _NUMBER * width, ((),) * width, widths=widths)
        return _wrap_numbers(schema, matrix)

    def encode(j: int) -> _Encoded:
        subject, column = Subject(column_name(source.names, j)), source.column(j)
        kind, column, _ = (None, column, False) if j in listed else inspect_column(column)
        if kind is None or kind == "nominal":
            categories, codes, any_missing = encode_nominal(column, subject, decimals=True)
            is_chosen = j in listed or source.reading is not None or has_category_type(column)
            return _Encoded(
                "nominal",
                codes,
                categories,
                any_missing,
                holds_float32(column),
                order_of(column),
                is_chosen,
            )
        assert isinstance(column, Plain)
        numbers = training_numbers(column, kind, subject)
        return _Encoded(kind, numbers, is_float32=holds_float32(column))

    columns = map_tasks(encode, range(width), n_threads)
    schema = Schema(
        source.names,
        kinds=tuple([one.kind for one in columns]),
        categories=tuple([one.categories for one in columns]),
        widths=tuple([width_of(one.kind, is_float32=one.is_float32) for one in columns]),
        orders={j: one.order for j, one in enumerate(columns) if one.order is not None},
        reading=source.reading,
        chosen=frozenset(j for j, one in enumerate(columns) if one.is_chosen),
    )
    return _join(schema, columns, source.n_rows)


def encode_like(
    source: Source,
    schema: Schema,
    n_threads: int = 1,
    *,
    only: Collection[int] | None = None,
    watched: bool = False,
) -> EncodedTable:
    """Encode a table whose columns `align` has put in the schema's order.

    With `only`, the other columns needn't be read, and may be all zeros. If those are `watched`,
    an unseen value that is a near miss of a known one is refused.
    """
    if (table := encode_matrix_like(source, schema, only if only and watched else ())) is not None:
        return table

    def encode(j: int) -> _Encoded:
        if only is not None and j not in only:
            return _Encoded(schema.kinds[j], np.zeros(source.n_rows, np.uint8))
        return encode_column_like(source.column(j), schema, j, watched=watched)

    return _join(schema, map_tasks(encode, range(len(schema)), n_threads), source.n_rows)


def encode_matrix_like(
    source: Source, schema: Schema, watched: Collection[int]
) -> EncodedTable | None:
    """The table, if it is a matrix that can be encoded whole."""
    if (matrix := source.matrix) is None:
        return None
    kinds = set(schema.kinds)
    if kinds == {"nominal"} and (found := _list_integers(matrix)):
        matrix, values = found
        codes = [_codes_like(one, schema, j, watched=j in watched) for j, one in enumerate(values)]
        return _wrap_codes(schema, recode(matrix, values, codes))
    if kinds == {"number"} and _is_float_matrix(matrix):
        return _wrap_numbers(schema, matrix)
    return None


def encode_column_like(column: Column, schema: Schema, j: int, *, watched: bool) -> _Encoded:
    subject, kind = Subject(schema.name(j)), schema.kinds[j]
    if kind != "nominal":
        return _Encoded(kind, numbers_like(column, kind, subject), is_float32=holds_float32(column))
    column = factorize(column, subject, decimals=True)
    codes = _codes_like(column.values, schema, j, watched=watched)
    return _Encoded(kind, code_column(column, codes), codes_missing=schema.missing_code(j) in codes)


def _codes_like(values: Sequence[Any], schema: Schema, j: int, *, watched: bool) -> list[int]:
    if (decimals := schema.widened.get(j)) is not None:
        values = list(map(decimals.get, values, values))
    codes = codes_of_values(values, schema.codes[j])
    if watched and max(codes, default=0) > (missing := schema.missing_code(j)):
        unseen = [value for value, code in zip(values, codes, strict=True) if code > missing]
        subject = Subject(schema.name(j))
        schema.known_values[j].refuse_near_misses(unseen, subject, only=min(codes) >= missing)
    return codes


def width_of(kind: Kind, *, is_float32: bool) -> int | None:
    return 32 if is_float32 else None if kind == "nominal" else 64


def order_of(column: Column) -> tuple[Any, ...] | None:
    if isinstance(column, Plain) or column.declared is None:
        return None
    return tuple(dict.fromkeys(plain(one) for one in column.declared() if not is_missing(one)))


def coded(column: Column, name: str, *, decimals: bool = False) -> Indexed:
    """In the narrowest codes, with sorted values and then None if any cell is missing."""
    values, codes, any_missing = encode_nominal(column, Subject(name), decimals=decimals)
    order = order_of(column)
    declared = None if order is None else list(order).copy  # a function that can be pickled
    return Indexed(
        [*values, None] if any_missing else values,
        codes,
        declared=declared,
        is_category=has_category_type(column),
    )


def check_not_empty(n_rows: int, n_columns: int) -> None:
    if n_rows == 0:
        raise InputError("X is empty: it has 0 rows, and at least 1 is needed")
    if n_columns == 0:
        raise InputError(
            f"X has no columns: 0 feature(s) (shape=({n_rows}, 0)) "
            "while a minimum of 1 is required."
        )


def _is_float_matrix(matrix: Array | None) -> bool:
    return matrix is not None and matrix.dtype in (np.float32, np.float64)


def _list_integers(matrix: Array | None) -> tuple[Array, list[tuple[int, ...]]] | None:
    """An integer matrix that the kernels can recode whole, and each column's values."""
    if matrix is None or matrix.dtype.kind not in "iu":
        return None
    matrix = narrowed(matrix)
    values: list[Any] = distinct_integers(matrix)
    return None if None in values else (matrix, values)


def _wrap_codes(schema: Schema, codes: Array) -> EncodedTable:
    return EncodedTable(schema, codes, np.empty((len(codes), 0)), (False,) * len(schema))


def _wrap_numbers(schema: Schema, matrix: Any) -> EncodedTable:
    is_float32 = matrix.itemsize == 4
    no_codes, float32_columns = (
        np.empty((len(matrix), 0), np.uint8),
        frozenset(range(len(schema) * is_float32)),
    )
    return EncodedTable(schema, no_codes, matrix, (False,) * len(schema), float32_columns)


def _join(schema: Schema, columns: list[_Encoded], n_rows: int) -> EncodedTable:
    nominal = [column.cells for column in columns if column.kind == "nominal"]
    numeric = [column.cells for column in columns if column.kind != "nominal"]
    code_type = np.result_type(np.uint8, *{one.dtype for one in nominal})
    codes = np.array(nominal, code_type).reshape(len(nominal), n_rows).T
    numbers: Array = np.array(numeric, float_type(numeric)).reshape(len(numeric), n_rows).T
    float32_columns = frozenset(
        j for j, column in enumerate(columns) if column.is_float32 and column.kind != "nominal"
    )
    return EncodedTable(
        schema, codes, numbers, [column.codes_missing for column in columns], float32_columns
    )
