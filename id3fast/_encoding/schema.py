"""What a model knows of its columns: their names, kinds and categories."""

import datetime as dt
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

from .reading import Reading

# Every kind but "nominal" is numeric. Times are float64 microseconds, from 1970 for dates.
Kind: TypeAlias = Literal["nominal", "number", "date", "datetime", "utc_datetime", "duration"]

EPOCH = dt.datetime(1970, 1, 1)


@dataclass(frozen=True)
class Schema:
    """A nominal column's k categories are sorted and have the codes below k.

    Code k stands for a missing cell, and k + 1 for a value that training never saw.
    A numeric column has no categories.
    """

    names: tuple[str, ...] | None
    kinds: tuple[Kind, ...]
    categories: tuple[tuple[Any, ...], ...]
    reading: Reading | None = None  # if the table came from a file

    def __len__(self) -> int:
        return len(self.kinds)

    def name(self, column: int) -> str:
        return column_name(self.names, column)

    def missing_code(self, column: int) -> int:
        return len(self.categories[column])

    @cached_property
    def codes(self) -> list[dict[Any, int]]:
        """For each column, the code of each category."""
        return [dict(zip(values, range(len(values)), strict=True)) for values in self.categories]

    @cached_property
    def n_categories(self) -> list[int]:
        """As the kernels take it: -1 for a numeric column."""
        pairs = zip(self.kinds, self.categories, strict=True)
        return [len(values) if kind == "nominal" else -1 for kind, values in pairs]


def column_name(names: tuple[str, ...] | None, column: int) -> str:
    return f"x{column}" if names is None else names[column]
