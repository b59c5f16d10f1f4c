"""Encodes only the columns that a tree tests, and leaves cells where they lie if it can."""

import numpy as np

from .._base.backend import HAVE_NATIVE, native
from .._base.threads import map_tasks
from .._base.types import Array, code_dtype
from .columns import Indexed, readable
from .factorize import codes_of_values
from .schema import Schema
from .sources import Source
from .tables import EncodedTable, encode_column_like, encode_matrix_like

_READ_IN_PLACE = frozenset(map(np.dtype, ["f8", "i8", "f4"]))


class UsedColumns:
    """An array for each of some columns: unsigned codes, or float32, float64 or int64 numbers.

    Any may be a view of the user's array, so nothing writes to them.
    """

    def __init__(
        self, schema: Schema, n_rows: int, cells: dict[int, Array], float32_columns: frozenset[int]
    ) -> None:
        self.schema, self.n_rows, self.cells, self.float32_columns = (
            schema,
            n_rows,
            cells,
            float32_columns,
        )

    def __len__(self) -> int:
        return self.n_rows

    def take(self, rows: slice) -> "UsedColumns":
        cells = {j: column[rows] for j, column in self.cells.items()}
        return UsedColumns(self.schema, len(range(self.n_rows)[rows]), cells, self.float32_columns)

    def as_table(self) -> EncodedTable:
        """With zeros in the other columns."""
        nominal = [j for j, kind in enumerate(self.schema.kinds) if kind == "nominal"]
        numeric = [j for j, kind in enumerate(self.schema.kinds) if kind != "nominal"]
        codes = np.zeros((self.n_rows, len(nominal)), np.uint32)
        numbers = np.zeros((self.n_rows, len(numeric)))
        for matrix, columns in (codes, nominal), (numbers, numeric):
            for at, j in enumerate(columns):
                matrix[:, at] = self.cells.get(j, 0)
        may_miss = [kind == "nominal" for kind in self.schema.kinds]
        return EncodedTable(self.schema, codes, numbers, may_miss, self.float32_columns)


def encode_used(
    source: Source, schema: Schema, tested: frozenset[int], n_threads: int = 1
) -> EncodedTable | UsedColumns:
    """As `encode_like` with those columns watched, but with no cells for the others."""
    if (table := encode_matrix_like(source, schema, tested)) is not None:
        return table
    return encode_columns(source, schema, tested, n_threads, watched=True)


def encode_columns(
    source: Source, schema: Schema, tested: frozenset[int], n_threads: int = 1, *, watched: bool
) -> UsedColumns:
    float32_columns = []

    def encode(j: int) -> Array:
        kind, column = schema.kinds[j], source.column(j)
        if isinstance(column, Indexed):
            if kind == "nominal" and (codes := _known_codes(column, schema, j)) is not None:
                return codes
        elif kind == "number" and column.missing is None and column.cells.dtype in _READ_IN_PLACE:
            if column.cells.itemsize == 4:
                float32_columns.append(j)
            # Those types are of the native byte order.
            return column.cells if column.cells.flags.aligned else readable(column.cells)
        encoded = encode_column_like(column, schema, j, watched=watched)
        if encoded.is_float32:
            float32_columns.append(j)
        return readable(encoded.cells)

    order = sorted(tested)
    arrays = map(encode, order) if n_threads == 1 else map_tasks(encode, order, n_threads)
    cells = dict(zip(order, arrays, strict=True))
    return UsedColumns(schema, source.n_rows, cells, frozenset(float32_columns))


def _known_codes(column: Indexed, schema: Schema, j: int) -> Array | None:
    """The codes in one pass, or None if an error or a warning may depend on the values in use."""
    index, missing = column.index, schema.missing_code(j)
    if column.keys is not None or not 0 < len(index) >= len(column.values) // 8:
        return None
    try:
        codes = [missing, *codes_of_values(column.values, schema.codes[j])]
    except (TypeError, ValueError):
        return None
    if max(codes) > missing:
        return None
    if HAVE_NATIVE and index.dtype == np.int8 and missing < 255:
        return native.recode_bytes(np.ascontiguousarray(index), codes)
    if index.dtype.kind not in "iu" or not -1 <= index.min() <= index.max() < len(codes) - 1:
        return None
    table = np.array([*codes[1:], missing], code_dtype(missing + 2))
    return table.take(index.astype(np.intp, copy=False))
