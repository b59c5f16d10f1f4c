"""Leaves out columns of names, emails or customer numbers.

A split on one says nothing about new rows, and would put every value in the model and its exports.
"""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._base.errors import warn
from .._base.phrases import keyword
from .._base.types import Array
from .schema import Schema
from .tables import EncodedTable
from .values import is_missing

_FEWEST_VALUES = 10  # Fewer may all differ in a toy table.
_DISTINCT_SHARE = 0.9  # of the cells that aren't missing, since a few customers come twice
_PLACEHOLDERS = frozenset(["", "-", "?", "na", "n/a", "none", "null", "unknown", "missing"])
FEWEST_NUMBERED_ROWS = 8  # for a column of numbers to be taken for the rows' own
_NAME = re.compile(r"(?i:(.*[ _.])?id|index|row[ _.]?(n.*|id)?|no\.?|nr|#|unnamed: 0)|.*[a-z]I[dD]")


def is_name_of_identifier(name: str) -> bool:
    """Such as id, customer_id, PassengerId or rownames."""
    return _NAME.fullmatch(name) is not None


def count_known(values: Sequence[Any], index: Array) -> int:
    """The cells that aren't missing, nor a text that stands in for that."""
    is_known = [
        one.strip().lower() not in _PLACEHOLDERS if type(one) is str else not is_missing(one)
        for one in values
    ]
    return int(np.count_nonzero(np.take(is_known, index)))


def identifiers_among(
    schema: Schema, n_known: Callable[[int], int], kept: Collection[int], *, may_be_counts: bool
) -> frozenset[int]:
    """`n_known` gives a column's `count_known`. A table of counts by a key has no identifier."""
    sizes = schema.n_categories
    found = frozenset(
        j
        for j, n_values in enumerate(sizes)
        if n_values >= _FEWEST_VALUES and j not in kept and n_values >= _DISTINCT_SHARE * n_known(j)
    )
    is_key = all(j in found or n_values in (0, 1) for j, n_values in enumerate(sizes))
    return frozenset() if may_be_counts and is_key else found


def find_identifiers(
    table: EncodedTable, kept: Collection[int], *, may_be_counts: bool
) -> frozenset[int]:
    def n_known(column: int) -> int:
        """The first rows usually have enough to show that values repeat."""
        values, cells = [*table.schema.categories[column], None], table.cells(column)
        found = count_known(values, cells[: 4 * len(values)])
        return found if found > 2 * len(values) else count_known(values, cells)

    return identifiers_among(table.schema, n_known, kept, may_be_counts=may_be_counts)


def without_identifiers(table: EncodedTable, identifiers: frozenset[int]) -> EncodedTable:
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
