"""Leaves out columns of names, emails or customer numbers.

A split on one says nothing about new rows, and would put every value in the model and its exports.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from .._base.errors import warn
from .._base.phrases import keyword
from .schema import Schema
from .tables import Table

_FEWEST_VALUES = 10  # Fewer may all differ in a toy table.
_DISTINCT_SHARE = 0.9  # of the cells that aren't missing, since a few customers come twice


def is_identifier(n_values: int, n_known: float) -> bool:
    """`n_known` is the number of rows that have a value."""
    return n_values >= max(_DISTINCT_SHARE * n_known, _FEWEST_VALUES)


def find_identifiers(table: Table, kept: Collection[int], rows_each: float) -> frozenset[int]:
    """The nominal columns that are identifiers, if each row stands for `rows_each`."""
    found = []
    for column, n_values in enumerate(table.schema.n_categories):
        if n_values >= _FEWEST_VALUES and column not in kept:
            n_known = len(table)
            if table.codes_missing[column]:
                n_known = int(np.count_nonzero(table.cells(column) != n_values))
            if is_identifier(n_values, n_known * rows_each):
                found.append(column)
    return frozenset(found)


def without_identifiers(table: Table, identifiers: frozenset[int]) -> Table:
    """Those columns keep their places, but every cell in them is missing."""
    if not identifiers:
        return table
    missing = [one or j in identifiers for j, one in enumerate(table.codes_missing)]
    schema = replace(table.schema.without_values(identifiers), identifiers=identifiers)
    table = replace(table, schema=schema, codes=table.codes.copy("K"), codes_missing=missing)
    for column in identifiers:
        table.cells(column)[:] = 0
    return table


def tell_of_identifiers(schema: Schema) -> None:
    for name in map(schema.name, sorted(schema.identifiers)):
        warn(
            f"column {name!r} is left out as an identifier, since nearly every row has a value "
            "of its own. To keep it, list it in " + keyword("categorical"),
            column=name,
            option="categorical",
        )
