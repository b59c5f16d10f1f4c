"""Reads a whole file for training, less the rows that have no class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from .._base.errors import InputError
from .._base.phrases import Phrase, as_phrase, keyword
from .._base.types import Floats
from .._base.words import quoted
from .._encoding.columns import Column, Indexed, Plain, has_value
from .._encoding.identifiers import FEWEST_NUMBERED_ROWS, is_name_of_identifier
from .._encoding.reading import FileLayout, Reading
from .._encoding.schema import Kind
from .._encoding.sources import Source, from_columns
from .._encoding.tables import coded
from .categories import check_classes, typed, with_equal_numbers_merged
from .cell_kinds import KindChoice
from .chunks import SAMPLED_LINES, Place, RowProgress, TextReader, rows_in_a_chunk
from .inputs import open_table
from .notations import MISSING_CATEGORIES, Spelling, is_clock, quantity_kind
from .options import ReadOptions
from .roles import Roles, assign_roles, no_class
from .target import TextTarget, amounts_in
from .text_column import ColumnPlan, Gathered, TextColumn
from .weights import TextWeights, check_total, typed_weights

if TYPE_CHECKING:
    from .parquet import ParquetReader


@dataclass
class Dataset:
    label: str
    roles: Roles
    source: Source
    target: Column  # amounts; or classes, whose values are sorted and all have rows
    n_without_class: int
    remarks: list[list[str | Phrase]]  # for each column of `source`
    notes: Sequence[str] = ()  # on the file as a whole
    weights: Floats | None = None


def read_dataset(path: str, options: ReadOptions, progress: RowProgress) -> Dataset:
    with open_table(path, options) as reader:
        if isinstance(reader, TextReader):
            roles = assign_roles(reader.names, options, reader.label, reader.declared)
            dataset = _read_text(reader, roles, reader.spelling.told(options), progress)
        else:
            roles = assign_roles(reader.names, options, reader.label)
            dataset = _read_parquet(reader, roles, progress)
    if isinstance(dataset.target, Indexed):
        check_classes(dataset.target, roles.target_name)
    if dataset.weights is not None and roles.weight is not None:
        check_total(dataset.weights.sum(), Place(dataset.label, roles.names[roles.weight]))
    for j, remarks in enumerate(dataset.remarks):
        if n_missing := _count_missing(dataset.source.column(j)):
            remarks.insert(0, f"{n_missing:,} missing")
    return dataset


def _read_text(
    reader: TextReader, roles: Roles, spelling: Spelling, progress: RowProgress
) -> Dataset:
    plans = {j: _plan(j, reader, roles, spelling) for j in [roles.target, *roles.features]}
    gatherers = {
        j: TextColumn(Place(reader.label, reader.names[j]), spelling, plan)
        for j, plan in plans.items()
    }
    place = Place(reader.label, roles.target_name)
    gatherers[roles.target] = of_target = TextTarget(place, spelling, plans[roles.target])
    weighing, reader.weight_column = None, roles.weight
    if roles.weight is not None:
        place = Place(reader.label, reader.names[roles.weight])
        gatherers[roles.weight] = weighing = TextWeights(place, spelling)
    n_rows = n_gathered = 0
    for chunk in reader.chunks(list(gatherers)):
        n_rows += chunk.source.n_rows
        texts = chunk.texts(roles.target)
        absent = np.array(list(map(spelling.missing.__contains__, texts.values)), bool)
        chunk = chunk.take(~absent[texts.index]) if absent.any() else chunk
        n_gathered += chunk.source.n_rows
        for j, gatherer in gatherers.items() if chunk.source.n_rows else ():
            gatherer.add(chunk, j)
        progress(n_rows, reader.share_read())
    _check_rows(reader.label, roles, n_rows, n_gathered)
    for gatherer in gatherers.values():
        gatherer.close()
    del gatherers[roles.target]
    commas = any(gatherer.has_decimal_commas() for gatherer in gatherers.values())
    target: Column | None = of_target.amounts(roles, points_may_group=commas)
    notes = list(reader.notes)
    if target is None:
        target, said = of_target.categories()
        if not (as_typed := plans[roles.target].as_typed):
            target = with_equal_numbers_merged(
                target, spelling, Place(reader.label, roles.target_name)
            )
        target = typed(target, as_typed=as_typed, fractions=roles.target not in roles.categorical)
        notes += [f"{roles.target_name}: {as_phrase(one).python}" for one in said]
    found = [gatherers.pop(j).finish(points_may_group=commas) for j in roles.features]
    for at in reversed(_row_numbers([one.column for one in found], roles)):
        name = quoted(roles.feature_names[at])
        notes.append(f"left out {name}, which numbers the rows; to keep it, list it as numeric")
        roles = replace(roles, features=roles.features[:at] + roles.features[at + 1 :])
        del found[at]
    columns = [one.column for one in found]
    # Only the whole column could show that NA is no class.
    kept = has_value(target)
    _check_rows(reader.label, roles, n_rows, int(np.count_nonzero(kept)))
    weights = None if weighing is None else weighing.weights(kept, points_may_group=commas)
    if not kept.all():
        target, columns = target.take(kept), [column.take(kept) for column in columns]
    source = from_columns(roles.feature_names, columns)
    layout = None if reader.has_header else FileLayout(len(reader.names), roles.target)
    source.reading = _reading(found, target, spelling, layout)
    target = (
        coded(target, roles.target_name) if isinstance(target, Indexed) else Plain(target.cells)
    )
    remarks = [one.remarks for one in found]
    n_left_out = n_rows - source.n_rows
    return Dataset(reader.label, roles, source, target, n_left_out, remarks, notes, weights)


def _plan(j: int, reader: TextReader, roles: Roles, spelling: Spelling) -> ColumnPlan:
    name, declared = reader.names[j], reader.declared
    if j in roles.categorical or j == roles.target:
        return ColumnPlan(KindChoice(None), j in roles.as_typed or name in declared.nominal)
    if j in roles.numeric:
        other_way = ", or take the column out of " + keyword("numeric")
        return ColumnPlan(KindChoice(quantity_kind("number", spelling)), other_way=other_way)
    if name in declared.nominal:
        return ColumnPlan(KindChoice(None), as_typed=True)
    choice = None
    if name in declared.numeric:
        choice = KindChoice(quantity_kind("number", spelling))
    elif name in declared.dates:
        form = declared.dates[name] or ""
        kind: Kind = "utc_datetime" if "%z" in form else "datetime"
        if form and not spelling.date_format:
            spelling = replace(spelling, date_format=(form,))
        choice = KindChoice(quantity_kind("duration" if is_clock(form) else kind, spelling))
    other_way = ", or list the column in " + keyword("categorical")
    if len(roles.features) > 1:
        other_way = ", or list the column in " + keyword("drop") + " or " + keyword("categorical")
    fewest_rows = SAMPLED_LINES + rows_in_a_chunk(len(reader.names))
    return ColumnPlan(choice, other_way=other_way, fewest_rows=fewest_rows)


def _row_numbers(columns: list[Column], roles: Roles) -> list[int]:
    """The positions of those that number the rows, where others are left to learn from."""
    found = []
    for at, (column, place) in enumerate(zip(columns, roles.features, strict=True)):
        is_named = is_name_of_identifier(roles.names[place])
        if (place and not is_named) or place in roles.numeric or not isinstance(column, Plain):
            continue
        if (cells := column.cells).dtype.kind != "i" or len(cells) < FEWEST_NUMBERED_ROWS:
            continue
        first, span = cells.item(0), cells.item(-1) - cells.item(0)
        counts = (cells[1:] > cells[:-1]).all() and span < 2 * len(cells)
        counts = counts and not (2 <= first < 100 or 1700 <= first < 2100)  # as ages and years may
        if counts or (is_named and len(np.unique(cells)) == len(cells)):
            found.append(at)
    return found if len(found) < len(columns) else []


def _reading(
    columns: list[Gathered], classes: Column, spelling: Spelling, layout: FileLayout | None
) -> Reading:
    """A column that showed no decimal mark gets that of the others."""
    marks = {spelling.decimal, *(one.notation for one in columns)} & {".", ","}
    mark = marks.pop() if len(marks) == 1 else None
    # SQL reads these words as missing too, so none may be a category anywhere.
    words = MISSING_CATEGORIES.intersection(word for one in columns for word in one.missing_words)
    for column in [classes, *(one.column for one in columns)] if words else ():
        words = words.difference(column.values) if isinstance(column, Indexed) else words
    return Reading(
        tuple(sorted(spelling.missing - {""} | words)),
        tuple(one.notation or mark for one in columns),
        spelling.first_year,
        layout,
        tuple(one.sign for one in columns),
    )


def _read_parquet(reader: ParquetReader, roles: Roles, progress: RowProgress) -> Dataset:
    cells = reader.column(roles.target)
    target = amounts_in(cells, roles) or coded(cells, roles.target_name)
    kept = has_value(target)
    n_rows, n_kept = len(kept), int(np.count_nonzero(kept))
    _check_rows(reader.label, roles, n_rows, n_kept)
    if isinstance(target, Indexed):
        known = [value for value in target.values if value is not None]
        if roles.target in roles.categorical and any(isinstance(one, float) for one in known):
            known = list(map(repr, known))
        target = coded(Indexed(known, target.index[kept]), roles.target_name)
    else:
        target = Plain(target.cells)
    weights = None
    if roles.weight is not None:
        place = Place(reader.label, reader.names[roles.weight])
        weights = typed_weights(reader.column(roles.weight), kept, place)[kept]
    columns = []
    for j in roles.features:
        column = reader.column(j) if n_kept == n_rows else reader.column(j).take(kept)
        columns.append(coded(column, reader.names[j]) if isinstance(column, Indexed) else column)
        progress(n_rows, len(columns) / len(roles.features))
    source = from_columns(roles.feature_names, columns)
    remarks: list[list[str | Phrase]] = [[] for _ in columns]
    return Dataset(reader.label, roles, source, target, n_rows - n_kept, remarks, weights=weights)


def _check_rows(label: str, roles: Roles, n_rows: int, n_with_class: int) -> None:
    if n_rows == 0:
        raise InputError(f"{label} has names of columns, but no rows")
    if n_with_class == 0:
        raise no_class(label, roles.target_name)
    roles.check_classes(label, n_rows, n_with_class)


def _count_missing(column: Column) -> int:
    return int(np.count_nonzero(~has_value(column)))
