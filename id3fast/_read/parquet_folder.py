"""Opens a folder of Parquet files as a Dask table, with the columns that one file would have.

Dask's own reader trusts a stale `_metadata`, reads hidden files, and fails on a null partition.
"""

import contextlib
import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa

from .._base.errors import InputError, Subject
from .._encoding.sources import check_names, read_column
from .chunks import Place
from .formats import PARQUET_START, PARQUET_SUFFIXES, suffix_of
from .parquet import (
    as_in_pandas,
    is_ordered,
    levels_of,
    lost_categories,
    open_parquet,
    pandas_columns,
    schema_of,
    table_columns,
)
from .weights import typed_weights

_BLOCK = 16 << 20  # bytes of a file for each partition; codes are some times larger in memory
_KEY = re.compile(r"([^/=]+)=([^/]*)")
_NULL_KEY = "__HIVE_DEFAULT_PARTITION__"
_CODE = re.compile(r"0\d+|0[xX].*|\d{19,}")  # which a number wouldn't keep
_KEY_TYPES = (
    pa.int64(), pa.float64(), pa.bool_(), pa.date32(),
    *(pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")),
)  # fmt: skip
# Tables whose log says which of their files hold the rows: its place, and a package that reads it
_LOGGED_TABLES = (
    ("a Delta Lake table", "_delta_log", "deltalake"),
    ("an Iceberg table", "metadata/[v0-9]*.metadata.json*", "pyiceberg"),
    ("a Hudi table", ".hoodie", "hudi"),
)


class _Piece(NamedTuple):
    file: str
    row_groups: list[int]
    keys: dict[str, Any]  # the columns that folders named KEY=VALUE give, as arrays of one cell


class _Form:
    """The types that all pieces are given."""

    def __init__(self, schema: Any, levels: dict[str, Any]) -> None:
        self.schema, self._levels, self._noted = schema, levels, pandas_columns(schema)

    def frame(self, table: Any) -> Any:
        return pd.DataFrame({name: self._series(name, table[name]) for name in table.column_names})

    def _series(self, name: str, cells: Any) -> Any:
        cells = as_in_pandas(cells, self._noted.get(name, {}), self._levels.get(name))
        # In NumPy's types, one null would turn a column of integers into floats.
        return cells if isinstance(cells, pd.Series) else pd.arrays.ArrowExtensionArray(cells)


class Weighing(NamedTuple):
    """The column of weights, and that of the classes: a row with no class needs no weight."""

    weight: str
    target: str


def read_folder(path: str | os.PathLike[str], weighing: Weighing | None = None) -> Any:
    """Any weights come as floats, and are checked as they are read, while their file is known."""
    root = Path(os.path.abspath(path))
    for above in root.parents:
        _refuse_logged_table(above)
    files = list(_files(root))
    if not files:
        raise InputError(f"{path} has no Parquet file whose name doesn't start with . or _")
    schemas, blocks = zip(*map(_survey, files), strict=True)
    stored = _common_schema(files, schemas)
    keys = _partition_keys([file.relative_to(root) for file in files], stored)
    fields = [*(pa.field(name, cells.type) for name, cells in keys.items()), *stored]
    whole = pa.schema(fields, stored.metadata)
    schema = pa.schema(map(whole.field, _in_order(whole)), stored.metadata)
    pieces = [
        _Piece(str(file), row_groups, {name: cells.take([at]) for name, cells in keys.items()})
        for at, file in enumerate(files)
        for row_groups in blocks[at]
    ]
    form = _Form(schema, _levels(pieces, schema))
    meta = form.frame(schema.empty_table())
    if weighing is not None:
        meta[weighing.weight] = pd.Series(dtype=float)
    return dd.from_map(
        _read_piece, pieces, form=form, weighing=weighing, meta=meta, enforce_metadata=False
    )


def _refuse_logged_table(folder: Path) -> None:
    for what, log, package in _LOGGED_TABLES:
        if glob.glob(log, root_dir=folder):
            raise InputError(
                f"{folder} is {what}, whose Parquet files may still hold deleted and replaced "
                f"rows. Read it with Spark or the package {package}, and write its rows as plain "
                "Parquet outside that folder"
            )


def _files(folder: Path) -> Iterator[Path]:
    """Like pandas, this passes over hidden names and those of writers' own files."""
    _refuse_logged_table(folder)
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith((".", "_")):
            continue
        if entry.is_dir():
            yield from _files(entry)
        elif suffix_of(entry.name) in PARQUET_SUFFIXES or _starts_as_parquet(entry):
            yield entry


def _starts_as_parquet(file: Path) -> bool:
    """Hive gives its files no suffix."""
    if not file.is_file():
        return False
    with open(file, "rb") as stream:
        return stream.read(len(PARQUET_START)) == PARQUET_START


@contextlib.contextmanager
def _opened(file: str | Path) -> Iterator[Any]:
    try:
        with open_parquet(file) as parquet:
            yield parquet
    except (OSError, pa.ArrowException) as error:
        raise OSError(f"can't read {file} as Parquet: {error}") from error


def _survey(file: Path) -> tuple[Any, list[list[int]]]:
    """A file's schema, and its row groups in blocks."""
    blocks: list[list[int]] = [[]]
    filled = 0
    with _opened(file) as parquet:
        for group in range(parquet.num_row_groups):
            size = parquet.metadata.row_group(group).total_byte_size
            if filled and filled + size > _BLOCK:
                blocks.append([])
                filled = 0
            blocks[-1].append(group)
            filled += size
        return schema_of(parquet), blocks


def _common_schema(files: Sequence[Path], schemas: Sequence[Any]) -> Any:
    """The first file's columns, in types wide enough for every file's."""
    first = schemas[0]
    check_names(first.names)
    names = table_columns(first)
    for file, schema in zip(files, schemas, strict=True):
        if absent := set(names) - set(schema.names):
            raise OSError(
                f"can't read {file} as Parquet: "
                f"it lacks the column {min(absent)!r}, which {files[0]} has. "
                "Add the column, or move the file out of the folder"
            )

    def widest(name: str) -> Any:
        forms = [pa.schema([schema.field(name)]) for schema in schemas]
        try:
            return pa.unify_schemas(forms, promote_options="permissive").field(0)
        except pa.ArrowException:  # The cast may still work, and names the file if it doesn't.
            return first.field(name)

    return pa.schema(map(widest, names), first.metadata)


def _levels(pieces: Sequence[_Piece], schema: Any) -> dict[str, Any]:
    """Of the categories that Parquet lost. An order counts only if all pieces have the same."""
    noted, levels = pandas_columns(schema), {}
    for field in schema:
        note = noted.get(field.name, {})
        if lost_categories(field.type, note) and is_ordered(note):
            tables = (_read_table(piece, schema, [field.name])[0] for piece in pieces)
            levels[field.name] = levels_of(pa.chunked_array([one[0].unique() for one in tables]))
    return levels


def _in_order(schema: Any) -> list[str]:
    """Where pandas noted no order, partition columns stay first, and so aren't the class."""
    places = {name: place for place, name in enumerate(pandas_columns(schema))}
    fields = sorted(schema, key=lambda field: places.get(field.name, -1))
    return table_columns(pa.schema(fields, schema.metadata))


def _partition_keys(files: Sequence[Path], stored: Any) -> dict[str, Any]:
    """For each column that only the folders' names hold, every file's cell."""
    found = [
        {unquote(key): unquote(text) for key, text in _KEY.findall(file.parent.as_posix())}
        for file in files
    ]
    noted, keys = pandas_columns(stored), {}
    for name in dict.fromkeys(name for one in found for name in one):
        if name not in stored.names:
            texts = [None if one.get(name) == _NULL_KEY else one.get(name) for one in found]
            keys[name] = _typed(texts, noted.get(name, {}))
    return keys


def _typed(texts: list[str | None], noted: dict[str, Any]) -> Any:
    cells = pa.array(texts, pa.string())
    is_text = noted.get("pandas_type") == "unicode" or "str" in str(noted.get("numpy_type"))
    known = list(filter(None, texts))
    if not (is_text or any(map(_CODE.fullmatch, known)) or _are_versions(known)):
        for wanted in _KEY_TYPES:
            with contextlib.suppress(pa.ArrowInvalid):
                if len((typed := cells.cast(wanted)).unique()) == len(cells.unique()):
                    return typed
    return cells


def _are_versions(texts: list[str]) -> bool:
    """As 1.9 and 1.10 are: a float is written with no spare zero, and decimals to one length."""
    ends = [found[1] for text in texts if (found := re.fullmatch(r"\d+\.(\d+)", text))]
    return len(set(map(len, ends))) > 1 and any(end[1:].endswith("0") for end in ends)


def _read_piece(
    piece: _Piece, form: _Form, weighing: Weighing | None, columns: list[str] | None = None
) -> Any:
    """Dask passes the `columns` that it needs."""
    names = form.schema.names if columns is None else columns
    if weighing is None or weighing.weight not in names:
        return form.frame(_read_table(piece, form.schema, names)[0])
    table, n_above = _read_table(piece, form.schema, list(dict.fromkeys([*names, weighing.target])))
    frame = form.frame(table)
    cells = read_column(frame[weighing.weight], Subject(weighing.weight))
    has_class, place = frame[weighing.target].notna().to_numpy(), Place(piece.file, weighing.weight)
    frame[weighing.weight] = typed_weights(cells, has_class, place, n_above + 1)
    return frame[names]


def _read_table(piece: _Piece, schema: Any, names: list[str]) -> tuple[Any, int]:
    """The piece's rows, and the number of rows above them in its file."""
    with _opened(piece.file) as parquet:
        stored = [name for name in names if name not in piece.keys]
        table = parquet.read_row_groups(piece.row_groups, stored)
        n_rows, n_above = (
            sum(parquet.metadata.row_group(group).num_rows for group in groups)
            for groups in (piece.row_groups, range(min(piece.row_groups, default=0)))
        )
        cells = {
            name: piece.keys[name].take(pa.repeat(0, n_rows))
            if name in piece.keys
            else table[name].cast(schema.field(name).type)
            for name in names
        }
    return pa.table(cells), n_above
