"""What a model knows of its columns: their names, kinds and categories."""

import datetime as dt
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Any, Literal, TypeAlias

import numpy as np

from .near_misses import KnownValues
from .reading import Reading
from .values import numbered

# Every kind but "nominal" is numeric. Times are float64 microseconds, from 1970 for dates.
Kind: TypeAlias = Literal["nominal", "number", "date", "datetime", "utc_datetime", "duration"]

EPOCH = dt.datetime(1970, 1, 1)
DAY = 86_400e6  # in microseconds


@dataclass(frozen=True)
class Schema:
    """A nominal column's k categories are sorted and have the codes below k.

    Code k stands for a missing cell, and k + 1 for a value that training never saw.
    A numeric column has no categories.
    """

    names: tuple[str, ...] | None
    kinds: tuple[Kind, ...]
    categories: tuple[tuple[Any, ...], ...]
    # By column, the bits of its floats in training: 32 or 64; None for a nominal one unless it was
    # float32
    widths: tuple[int | None, ...]
    # For each ordered category column, all its declared values in their declared order
    orders: Mapping[int, tuple[Any, ...]] = field(default_factory=dict)
    reading: Reading | None = None  # if the table came from a file
    # These two aren't stored. The columns that training left out as identifiers; and those that
    # are categories by choice, through an option, a category type or a file's reader.
    identifiers: frozenset[int] = frozenset()
    chosen: frozenset[int] = field(default=frozenset(), compare=False)

    def __len__(self) -> int:
        return len(self.kinds)

    def name(self, column: int) -> str:
        return column_name(self.names, column)

    def missing_code(self, column: int) -> int:
        return len(self.categories[column])

    def without_values(self, columns: Collection[int]) -> "Schema":
        """With no categories for those columns."""
        categories = tuple(() if j in columns else one for j, one in enumerate(self.categories))
        orders = {j: order for j, order in self.orders.items() if j not in columns}
        return replace(self, categories=categories, orders=orders)

    @cached_property
    def float32_columns(self) -> frozenset[int]:
        """The columns that held float32 in training."""
        return frozenset(j for j, width in enumerate(self.widths) if width == 32)

    @cached_property
    def places(self) -> list[int]:
        """Each column's position among the nominal ones, or among the numeric ones."""
        nominal, numeric = count(), count()
        return [next(nominal if kind == "nominal" else numeric) for kind in self.kinds]

    @cached_property
    def ranks(self) -> dict[int, list[int]]:
        """For each ordered column, each category's position among the declared values."""
        places = {j: {one: at for at, one in enumerate(order)} for j, order in self.orders.items()}
        return {j: [found[one] for one in self.categories[j]] for j, found in places.items()}

    @cached_property
    def codes(self) -> list[dict[Any, int]]:
        """For each column, the code of each category."""
        return list(map(numbered, self.categories))

    @cached_property
    def known_values(self) -> list[KnownValues]:
        return list(map(KnownValues, self.categories))

    @cached_property
    def widened(self) -> dict[int, dict[float, float]]:
        """For each column of float32 categories, which are decimals: each by its exact double."""
        found = {j: self.categories[j] for j in self.float32_columns if self.categories[j]}
        with np.errstate(over="ignore"):
            return {
                j: {float(np.float32(one)): one for one in values if isinstance(one, float)}
                for j, values in found.items()
            }

    @cached_property
    def n_categories(self) -> list[int]:
        """As the kernels take it: -1 for a numeric column."""
        pairs = zip(self.kinds, self.categories, strict=True)
        return [len(values) if kind == "nominal" else -1 for kind, values in pairs]


def column_name(names: tuple[str, ...] | None, column: int) -> str:
    return f"x{column}" if names is None else names[column]
