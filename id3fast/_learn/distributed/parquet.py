"""Names an unreadable file of a table from `dask.dataframe.read_parquet`, which Dask does not."""

import contextlib
from collections.abc import Iterator
from typing import Any

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq

_SUFFIXES = (".parq", ".parquet", ".pq")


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
