"""The training rows again, encoded as the model has them."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..._base.errors import InputError
from ..._base.types import Array
from ..._encoding.schema import Schema
from ..._encoding.sources import Source
from ..._encoding.tables import Table, check_not_empty, encode_like, width_of
from ..._encoding.targets import (
    Training,
    check_total_weight,
    labels_like,
    read_weights,
    without_weightless,
)
from ..._model.model import Model
from ..._model.splits import cells_of

REMEDY = "Give the X, y and sample_weight that the tree was fitted on"


def training_like(
    model: Model, source: Source, y: Any, sample_weight: Any, *, n_threads: int
) -> Training:
    """With the model's class weights in the rows' weights."""
    check_not_empty(source.n_rows, source.n_columns)
    labels = labels_like(y, source.n_rows, model.classes)
    if (weights := read_weights(sample_weight, source.n_rows)) is not None:
        check_total_weight(float(weights.sum()))
    numbers = np.arange(source.n_rows) if weights is None else np.flatnonzero(weights)
    source, labels, weights = without_weightless(source, labels, weights)
    if labels.min() < 0:
        row = numbers.item(labels.argmin())
        raise InputError(f"y has a class in row {row} that training never saw. {REMEDY}", row=row)
    table = _as_in_training(encode_like(source, model.schema, n_threads), numbers)
    training = Training(table, labels.astype(np.uint32), model.classes, weights)
    return training.with_class_scales(model.tree._decision.class_scales)


def _as_in_training(table: Table, row_numbers: Array) -> Table:
    """The learners take no unseen code, and read from the schema which columns are float32."""
    schema, codes_missing = table.schema, [False] * len(table.schema)
    for column in (j for j, kind in enumerate(schema.kinds) if kind == "nominal"):
        cells, name = cells_of(table, column), schema.name(column)
        if (most := int(cells.max())) > schema.missing_code(column):
            row = row_numbers.item(cells.argmax())
            raise InputError(
                f"column {name!r} has a value in row {row} that training never saw. {REMEDY}",
                column=name,
                row=row,
            )
        codes_missing[column] = most == schema.missing_code(column)
    widths = (width_of(kind, is_single=j in table.singles) for j, kind in enumerate(schema.kinds))
    return replace(table, schema=replace(schema, widths=tuple(widths)), codes_missing=codes_missing)


def with_columns(training: Training, columns: list[int]) -> Training:
    """As if the table had only those, which are ascending."""
    table, old = training.table, training.table.schema
    if len(columns) == len(old):
        return training
    schema = Schema(
        names=tuple(map(old.name, columns)),
        kinds=tuple(old.kinds[j] for j in columns),
        categories=tuple(old.categories[j] for j in columns),
        widths=old.widths and tuple(old.widths[j] for j in columns),
        orders={at: old.orders[j] for at, j in enumerate(columns) if j in old.orders},
    )
    kept, is_nominal = np.isin(np.arange(len(old)), columns), np.equal(old.kinds, "nominal")
    narrow = Table(
        schema,
        codes=table.codes.T[kept[is_nominal]].T,
        numbers=table.numbers.T[kept[~is_nominal]].T,
        codes_missing=[table.codes_missing[j] for j in columns],
        singles=frozenset(at for at, j in enumerate(columns) if j in table.singles),
    )
    return replace(training, table=narrow)
