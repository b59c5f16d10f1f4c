"""Reading a file as the command line does."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ._base.errors import InputTypeError, refuse_options
from ._base.phrases import as_phrase
from ._base.types import Array
from ._base.words import counted
from ._encoding.columns import Column, Plain, array_of
from ._encoding.targets import array_of_classes
from .table import Table

if TYPE_CHECKING:
    from ._estimator.estimator import TreeEstimator

__all__ = ["read"]

_Texts = str | Sequence[str] | None


def read(
    path: str | os.PathLike[str],
    *,
    target: str | None = None,
    drop: _Texts = None,
    categorical: _Texts = None,
    numeric: _Texts = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    skip_rows: int | None = None,
    header: bool | None = None,
    missing: _Texts = None,
    decimal: str | None = None,
    date_format: _Texts = None,
    first_year: int | None = None,
    like: TreeEstimator | None = None,
) -> tuple[Table, Any]:
    """Read a table from a file, as ``id3fast fit`` does.

    A model that is fitted on the result remembers how the file was read, so that
    ``id3fast predict`` and `like` read the next file in the same way.

    Parameters
    ----------
    path : str or path
        A CSV, TSV, ARFF, C4.5 or Parquet file. Text may be compressed.
    target : str, optional
        The column to predict. By default, the one that the file declares, or else the last.
    drop : str or list of str, optional
        Columns to leave out.
    categorical : str or list of str, optional
        Columns to read as categories, or "all".
    numeric : str or list of str, optional
        Columns to read as numbers, even with leading zeros.
    encoding : str, optional
        Such as "cp1252". By default, UTF-8.
    delimiter : str, optional
        One character, "tab" or "space". By default, whichever of comma, tab, ; and | fits.
    skip_rows : int, optional
        The number of lines above the header.
    header : bool, optional
        Whether the first row names the columns. If not, they are x0, x1, ...
    missing : str or list of str, optional
        Cells that mean missing, besides an empty one.
    decimal : {".", ","}, optional
        The decimal mark.
    date_format : str or list of str, optional
        How dates are written, such as "%d/%m/%Y", or "%H:%M" for times of day.
    first_year : int, optional
        The earliest year that two digits can mean. Without it, 30 to 68 are an error.
    like : fitted estimator, optional
        Read this model's columns for it to predict, as ``id3fast predict`` does. A file
        with names needs only those that the tree tests.

    Returns
    -------
    X : Table
        The other columns, of the rows that have a class.
    y : ndarray of shape (n_rows,)
        The classes or the numbers. None if `like` is given with no `target`.

    Raises
    ------
    InputError
        If the file is malformed or can be read in two ways. It names the remedy.

    Examples
    --------
    >>> import pathlib, tempfile, id3fast
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "sales.csv")
    ...     _ = path.write_text("amount;size\\n800;low\\n1.234,50;high\\n")
    ...     X, y = id3fast.read(path, target="size")
    >>> X["amount"].tolist(), y.tolist()
    ([800.0, 1234.5], ['low', 'high'])
    >>> id3fast.ID3Classifier().fit(X, y).predict({"amount": [1500]}).tolist()
    ['high']
    """
    # Imported on use, to keep `import id3fast` quick.
    from ._read.dataset import read_dataset
    from ._read.matching import read_alike
    from ._read.options import checked_options

    options = checked_options(
        target=target, drop=drop, categorical=categorical, numeric=numeric, encoding=encoding,
        delimiter=delimiter, skip_rows=skip_rows, header=header, missing=missing,
        decimal=decimal, date_format=date_format, first_year=first_year,
    )  # fmt: skip
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(
            f"path must name a file, not be a {type(path).__name__}", option="path"
        )
    path = os.fspath(path)
    if like is not None:
        if not hasattr(type(like), "_model"):
            raise InputTypeError("like must be a fitted id3fast estimator", option="like")
        refuse_options(options, ["categorical", "numeric"], "a file that is read like a model")
        source, classes, _ = read_alike(path, options, like._model)
        return Table(source), classes and _array_of_target(classes)
    dataset = read_dataset(path, options, lambda *_: None)
    notes = list(dataset.notes)
    if dataset.n_without_class:
        notes.append(f"left out {counted(dataset.n_without_class, 'row')} for having no class")
    for name, remarks in zip(dataset.roles.feature_names, dataset.remarks, strict=True):
        notes += [f"{name}: {as_phrase(remark).python}" for remark in remarks if remark]
    table = Table(dataset.source, categorical=dataset.roles.categorical_names)
    table.notes = tuple(notes)
    y = dataset.target
    values = y.cells if isinstance(y, Plain) else array_of_classes(tuple(y.values))
    table._id3fast_target = dataset.roles.target_name, values
    return table, _array_of_target(y)


def _array_of_target(target: Column) -> Array:
    if isinstance(target, Plain):
        return array_of(target)
    return array_of_classes(tuple(target.values)).take(target.index)
