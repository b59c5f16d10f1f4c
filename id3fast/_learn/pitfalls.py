"""Warns of trees that follow from the input, but are probably not what was wanted."""

import math
from collections.abc import Callable

import numpy as np

from .._base.errors import warn
from .._base.phrases import Phrase, keyword, named
from .._encoding.suspects import warn_of_many_classes, warn_of_quantities_as_text
from .._encoding.tables import Table
from .._encoding.targets import Training
from .._model.model import Model
from .._model.policy import Policy

_FEWEST_IDENTIFIERS = 8
_MOST_CODES = 12  # More different integers in one column are more likely amounts.
_MOST_SHARED_COPIES = 30_000_000  # of rows at one test: some seconds of work

_DROP = Phrase("Drop it from X", "Use --drop to leave it out")


def warn_before_learning(training: Training, policy: Policy) -> None:
    table = training.table
    if 0 < policy.min_cases < 1 and training.weights is None:
        warn(
            named("min_cases") + f" is a number of rows, not a share, so {policy.min_cases} sets "
            f"no limit. For that share here, give {math.ceil(policy.min_cases * len(table))}",
            option="min_cases",
        )
    if policy.shares_missing and max(table.n_values) * len(table) > _MOST_SHARED_COPIES:
        _warn_of_shared_rows(table)


def warn_after_learning(
    model: Model,
    policy: Policy,
    *,
    categorical: object,
    n_rows: int,
    relearn: Callable[[Policy], Model],
    table: Table | None = None,
) -> None:
    """`table` has the training rows, if they are in memory."""
    schema = model.schema
    most_values = max(schema.n_categories)
    if most_values > _MOST_CODES and isinstance(categorical, str) and categorical == "auto":
        warned = _warn_of_amounts_as_codes(model)
    else:
        warned = []
    warned += warn_of_quantities_as_text(schema, categorical)
    if most_values >= 0.9 * n_rows:
        _warn_of_identifiers(model, n_rows, skipped=warned)
    if table is not None and table.numbers.size and len(schema) > 1:
        _warn_of_row_numbers(model, table)
    if schema.reading is None:  # A reader has said it in its own words.
        warn_of_many_classes(len(model.classes), n_rows)
    if model.tree.n_nodes == 1:
        _warn_of_small_weights(policy, model.tree.weight[0], n_rows, relearn)


def _warn_of_shared_rows(table: Table) -> None:
    nominal = [j for j, kind in enumerate(table.schema.kinds) if kind == "nominal"]
    for column, codes in zip(nominal, table.codes.T, strict=True):
        n_values = len(table.schema.categories[column])
        if not table.codes_missing[column] or n_values * len(table) <= _MOST_SHARED_COPIES:
            continue
        if (n_missing := np.count_nonzero(codes == n_values)) * n_values > _MOST_SHARED_COPIES:
            name = table.schema.name(column)
            warn(
                f"column {name!r} has {n_values:,} values and {n_missing:,} missing cells. A test "
                "of it copies each such row into every branch, so this fit may be very slow. Fill "
                "those cells with a value of their own, group the values, or "
                + Phrase("drop it from X", "use --drop"),
                column=name,
            )


def _warn_of_identifiers(model: Model, n_rows: int, *, skipped: list[int]) -> None:
    schema, fewest = model.schema, max(0.9 * n_rows, _FEWEST_IDENTIFIERS)
    tested = sorted(model.tested_columns.difference(skipped))
    for column in [j for j in tested if len(schema.categories[j]) >= fewest]:
        warn(
            f"column {schema.name(column)!r} looks like an identifier: it has "
            f"{len(schema.categories[column])} values in {n_rows} rows, so testing it says nothing "
            "about new rows. " + _DROP,
            column=schema.name(column),
        )


def _warn_of_row_numbers(model: Model, table: Table) -> None:
    n_rows, head = len(table), np.sort(table.numbers[:64], axis=0)
    if n_rows < _FEWEST_IDENTIFIERS:
        return
    # Among few rows, different whole numbers could fill most of their range by chance.
    widest = 1.1 * n_rows if n_rows < 50 else 2 * n_rows
    may_count = (head[1:] > head[:-1]).all(axis=0) & (head == np.rint(head)).all(axis=0)
    for source in np.flatnonzero(may_count).tolist():
        column = [j for j, kind in enumerate(table.schema.kinds) if kind != "nominal"][source]
        cells, name = table.numbers[:, source], table.schema.name(column)
        if table.schema.kinds[column] != "number" or column not in model.tested_columns:
            continue
        if cells.max() < cells.min().item() + widest and (np.diff(np.sort(cells)) >= 1).all():
            warn(
                f"column {name!r} looks like the numbers of the rows, so testing it says nothing "
                "about new rows. " + _DROP,
                column=name,
            )


def _warn_of_amounts_as_codes(model: Model) -> list[int]:
    """Returns the columns that the warning covers."""
    schema = model.schema
    if schema.names is not None or {type(one[0]) for one in schema.categories if one} != {int}:
        return []
    tested = sorted(model.tested_columns) if set(schema.kinds) == {"nominal"} else []
    if many := [j for j in tested if len(schema.categories[j]) > _MOST_CODES]:
        warn(
            "X holds only integers and has no column names, so it is read as categories, and "
            f"column {schema.name(many[0])!r} gets {len(schema.categories[many[0]])} branches. "
            'Pass categorical=[] if the integers are amounts, or categorical="all" for codes',
            column=schema.name(many[0]),
            option="categorical",
        )
    return many


def _warn_of_small_weights(
    policy: Policy, total_weight: float, n_rows: int, relearn: Callable[[Policy], Model]
) -> None:
    """For a tree that is one leaf: warn if `min_cases` alone made it so."""
    if total_weight >= n_rows or not policy.min_cases or policy.max_depth == 0:
        return
    stump = policy.with_options(max_depth=1, pruning=None)
    if relearn(stump).tree.n_nodes == 1 < relearn(stump.with_options(min_cases=0)).tree.n_nodes:
        warn(
            keyword("min_cases", policy.min_cases)
            + f" is a weight, and sample_weight adds up to only "
            f"{total_weight:.3g}, so the tree is one leaf. Scale the weights up, or lower "
            + named("min_cases"),
            option="min_cases",
        )
