"""The training rows again, encoded as the model has them."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..._base.errors import InputError
from ..._base.types import Array
from ..._encoding.schema import Schema
from ..._encoding.sources import Source
from ..._encoding.tables import Table, check_not_empty, encode_like, encode_table, width_of
from ..._encoding.targets import (
    Training,
    check_total_weight,
    labels_like,
    read_weights,
    without_weightless,
)
from ..._model.model import Model
from ..compact.bins import with_declared_values

REMEDY = "Give the X, y and sample_weight that the tree was fitted on"


def training_like(
    model: Model, source: Source, y: Any, sample_weight: Any, *, n_threads: int
) -> tuple[Model, Training]:
    """The model with the categories that storing left out, and its rows with its class weights."""
    check_not_empty(source.n_rows, source.n_columns)
    labels = labels_like(y, source.n_rows, model.classes)
    if (weights := read_weights(sample_weight, source.n_rows)) is not None:
        check_total_weight(float(weights.sum()))
    numbers = np.arange(source.n_rows) if weights is None else np.flatnonzero(weights)
    source, labels, weights = without_weightless(source, labels, weights)
    if labels.min() < 0:
        row = numbers.item(labels.argmin())
        raise InputError(f"y has a class in row {row} that training never saw. {REMEDY}", row=row)
    model = replace(model, schema=_with_all_values(model, source))
    table = _as_in_training(encode_like(source, model.schema, n_threads), numbers)
    training = Training(table, labels.astype(np.uint32), model.classes, weights)
    return model, training.with_class_scales(model.tree._decision.class_scales)


def _with_all_values(model: Model, source: Source) -> Schema:
    schema = model.schema
    blank = [j for j, n_values in enumerate(schema.n_categories) if n_values == 0]
    if not blank:
        return schema
    found = encode_table(source.select(blank), "all").schema
    categories = list(schema.categories)
    for at, column in enumerate(blank):
        categories[column] = found.categories[at]
    orders = {**schema.orders, **{blank[at]: order for at, order in found.orders.items()}}
    schema = replace(schema, categories=tuple(categories), orders=orders)
    return schema if model.tree.sides is None else with_declared_values(schema)


def _as_in_training(table: Table, row_numbers: Array) -> Table:
    """The learners take no unseen code, and read from the schema which columns are float32."""
    schema, codes_missing = table.schema, [False] * len(table.schema)
    for column in (j for j, kind in enumerate(schema.kinds) if kind == "nominal"):
        cells, name = table.cells(column), schema.name(column)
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
        widths=tuple(old.widths[j] for j in columns),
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
