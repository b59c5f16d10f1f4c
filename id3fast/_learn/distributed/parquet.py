"""Opens a folder of Parquet files, and names an unreadable file, which Dask does not."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import dask.dataframe as dd
import fsspec
import pyarrow as pa
import pyarrow.parquet as pq

_SUFFIXES = (".parq", ".parquet", ".pq")
_BLOCK = "16MiB"  # of a file for each partition; codes are some times larger in memory


def read_folder(path: str | os.PathLike[str]) -> Any:
    path = os.path.abspath(path)
    if not _files(path):
        raise ValueError(f"{path} has no file whose name ends in {', '.join(_SUFFIXES)}")
    with _naming_files_of([path]):
        # In NumPy's types, one null would turn a column of integers into floats.
        table = dd.read_parquet(
            path, split_row_groups="adaptive", blocksize=_BLOCK, dtype_backend="pyarrow"
        )
        _ = table.npartitions  # This reads every file's footer.
    return table


def naming_unreadable_files(table: Any) -> contextlib.AbstractContextManager[None]:
    readers = [step for step in table.expr.walk() if type(step).__name__.startswith("ReadParquet")]
    return _naming_files_of([reader.path for reader in readers])


@contextlib.contextmanager
def _naming_files_of(paths: list[Any]) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, pa.ArrowException) as error:
        tables = []
        with contextlib.suppress(OSError):
            tables = list(map(_files, paths))
        # Footers are quick to check, so every file's comes before any file's pages.
        for whole in (False, True):
            for files in tables:
                for file in files:
                    if fault := _fault_of(file, files[0], whole):
                        raise OSError(f"can't read {file.path} as Parquet: {fault}") from error
        raise


def _files(path: Any) -> list[Any]:
    system, _, places = fsspec.get_fs_token_paths(path)
    names = [name for place in places for name in system.find(place)]
    return [fsspec.core.OpenFile(system, name) for name in names if name.endswith(_SUFFIXES)]


def _fault_of(file: Any, first: Any, whole: bool) -> str | None:
    try:
        with first as stream:
            expected = pq.read_schema(stream).names
        with file as stream:
            parquet = pq.ParquetFile(stream)
            for _ in parquet.iter_batches() if whole else ():
                pass
    except (OSError, pa.ArrowException) as error:
        return str(error)
    absent = set(expected) - set(parquet.schema_arrow.names)
    return f"it lacks the column {min(absent)!r}, which {first.path} has" if absent else None
