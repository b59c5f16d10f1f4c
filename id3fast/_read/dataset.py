"""Reads a whole file for training, less the rows that have no class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from .._base.errors import Subject, warn
from .._base.words import counted, quoted
from .._encoding.columns import Column, Indexed, Plain
from .._encoding.factorize import encode_nominal
from .._encoding.sources import Source, from_columns
from .._encoding.targets import array_of_classes, refuse_continuous
from .cell_kinds import KindChoice
from .chunks import RowProgress, TextReader
from .inputs import open_table
from .notations import quantity_kind
from .options import ReadOptions
from .roles import Roles, assign_roles
from .text_column import TextColumn

if TYPE_CHECKING:
    from .parquet import ParquetReader

_FEW_CLASSES = 10


@dataclass
class Dataset:
    label: str
    roles: Roles
    source: Source
    classes: Indexed  # its values are sorted, and all have rows
    n_without_class: int
    remarks: list[list[str]]  # for each column of `source`
    notes: Sequence[str] = ()  # on the file as a whole


def read_dataset(path: str, options: ReadOptions, progress: RowProgress) -> Dataset:
    with open_table(path, options) as reader:
        if isinstance(reader, TextReader):
            roles = assign_roles(reader.names, options, reader.label, reader.declared)
            dataset = _read_text(reader, roles, progress)
            dataset.notes = reader.notes
        else:
            roles = assign_roles(reader.names, options, reader.label)
            dataset = _read_parquet(reader, roles, progress)
    _check_classes(dataset.classes, roles.target_name)
    for j, remarks in enumerate(dataset.remarks):
        if n_missing := _count_missing(dataset.source.column(j)):
            remarks.insert(0, f"{n_missing:,} missing")
    return dataset


def _read_text(reader: TextReader, roles: Roles, progress: RowProgress) -> Dataset:
    def gatherer(j: int) -> TextColumn:
        choice, name, declared = None, reader.names[j], reader.declared
        if j in roles.categorical or j == roles.target:
            choice = KindChoice(None)
        elif j in roles.numeric or name in declared.numeric:
            choice = KindChoice(quantity_kind("number", reader.spelling))
        elif name in declared.nominal:
            choice = KindChoice(None)
        elif name in declared.dates:
            form = reader.spelling.date_format or declared.dates[name]
            spelling = replace(reader.spelling, date_format=form)
            choice = KindChoice(
                quantity_kind("utc_datetime" if "%z" in (form or "") else "datetime", spelling)
            )
        return TextColumn(name, reader.label, reader.spelling, choice)

    gatherers = {j: gatherer(j) for j in [roles.target, *roles.features]}
    n_rows = n_kept = 0
    for chunk in reader.chunks(list(gatherers)):
        n_rows += chunk.source.n_rows
        classes = chunk.texts(roles.target)
        absent = np.array(list(map(reader.spelling.missing.__contains__, classes.values)))
        chunk = chunk.take(~absent[classes.index])
        n_kept += chunk.source.n_rows
        for j, column in gatherers.items():
            column.add(chunk.texts(j), chunk.lines)
        progress(n_rows, reader.share_read())
    _check_rows(reader.label, roles, n_rows, n_kept)
    target, _ = gatherers[roles.target].finish(fractions=roles.target not in roles.categorical)
    columns, remarks = zip(*(gatherers.pop(j).finish() for j in roles.features), strict=True)
    source = from_columns(roles.feature_names, columns)
    classes = _coded(target, roles.target_name)
    return Dataset(reader.label, roles, source, classes, n_rows - n_kept, list(remarks))


def _read_parquet(reader: ParquetReader, roles: Roles, progress: RowProgress) -> Dataset:
    classes = _coded(reader.column(roles.target), roles.target_name)
    known = [value for value in classes.values if value is not None]
    kept = classes.index < len(known)
    n_rows, n_kept = len(kept), int(np.count_nonzero(kept))
    _check_rows(reader.label, roles, n_rows, n_kept)
    if roles.target in roles.categorical and any(isinstance(one, float) for one in known):
        known = list(map(repr, known))
    columns = []
    for j in roles.features:
        column = reader.column(j) if n_kept == n_rows else reader.column(j).take(kept)
        columns.append(_coded(column, reader.names[j]) if isinstance(column, Indexed) else column)
        progress(n_rows, len(columns) / len(roles.features))
    source = from_columns(roles.feature_names, columns)
    classes = _coded(Indexed(known, classes.index[kept]), roles.target_name)
    return Dataset(reader.label, roles, source, classes, n_rows - n_kept, [[] for _ in columns])


def _check_rows(label: str, roles: Roles, n_rows: int, n_with_class: int) -> None:
    if n_rows == 0:
        raise ValueError(f"{label} has names of columns, but no rows")
    if n_with_class == 0:
        raise roles.no_class(label)


def _check_classes(classes: Indexed, name: str) -> None:
    """The last column is the class by default, and may well be the wrong one."""
    subject = f"the class column, {quoted(name)},"
    try:
        refuse_continuous(array_of_classes(tuple(classes.values)))
    except ValueError:
        raise ValueError(
            f"{subject} holds fractions. Choose another with --target, "
            "or list it in --categorical if each number is a class"
        ) from None
    n_classes = len(classes.values)
    if n_classes == 1 or n_classes > max(len(classes.index) / 2, _FEW_CLASSES):
        warn(
            f"{subject} has {counted(n_classes, 'value')} in {counted(len(classes.index), 'row')}; "
            "if it isn't the class, use --target"
        )


def _coded(column: Column, name: str) -> Indexed:
    """In the narrowest codes, with sorted values and then None if any cell is missing."""
    values, codes, any_missing = encode_nominal(column, Subject(name))
    return Indexed([*values, None] if any_missing else values, codes)


def _count_missing(column: Column) -> int:
    if isinstance(column, Plain):
        n_masked = 0 if column.missing is None else np.count_nonzero(column.missing)
        return int(n_masked + np.count_nonzero(column.cells != column.cells))
    absent = np.equal(np.fromiter(column.values, object), np.array(None))
    return int(np.count_nonzero(absent[column.index]))
