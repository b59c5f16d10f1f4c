"""Turns every cell into a bin: a whole number, in the order in which its column may be cut.

In an ordered column it is a pair: the bin, and the cell itself where a bin has several values.
"""

import math
import struct
from bisect import bisect_left
from copy import copy
from dataclasses import replace
from typing import Any

from ..._encoding.tables import EncodedTable
from ..nodes import Row, rows_of

SAMPLE_SIZE = 4095  # distinct values, beside the least
WORD = 2**64


class Bins:
    def __init__(self, table: EncodedTable, weights: list[float], max_bins: int) -> None:
        schema = table.schema
        # The sample hashes a float32 cell's own value, and not its decimal.
        self.rows: list[Row] = rows_of(replace(table, float32_columns=frozenset()))
        self.is_ordered: list[bool] = []
        self.cells = [list(row) for row in self.rows]
        self.is_numeric = [kind != "nominal" for kind in schema.kinds]
        self.words: list[dict[Any, int]] = []  # by column: what each value adds to a row's hash
        for column, kind in enumerate(schema.kinds):
            values = {row[column] for row in self.rows} - {None}
            if kind != "nominal":
                cells = [
                    (row[column], weight) for row, weight in zip(self.rows, weights, strict=True)
                ]
                edges = _edges(_sample(values), cells, max_bins)
                count, bins = len(edges), {value: bisect_left(edges, value) for value in values}
            elif column in schema.orders:
                count, bins = len(schema.orders[column]), dict(enumerate(schema.ranks[column]))
            else:
                count, bins = len(schema.categories[column]), {code: code for code in values}
            self.is_ordered.append(kind != "nominal" or column in schema.orders)
            if kind == "nominal":
                self.words.append({**bins, None: count})
            elif len(values) <= SAMPLE_SIZE:
                self.words.append({one: at for at, one in enumerate([*sorted(values), None])})
            else:
                self.words.append({None: _hashed(math.nan)} | {one: _hashed(one) for one in values})
            for row in self.rows:
                if (cell := row[column]) is not None:
                    value = 0 if len(values) <= count else cell
                    row[column] = (bins[cell], value) if self.is_ordered[-1] else cell

    def with_column(self, numbers: list[float]) -> "Bins":
        """For hashing rows. The numbers count by their ranks."""
        wider = copy(self)
        wider.cells = [[*row, number] for row, number in zip(self.cells, numbers, strict=True)]
        wider.is_numeric = [*self.is_numeric, True]
        wider.words = [*self.words, {one: at for at, one in enumerate(sorted(set(numbers)))}]
        return wider


def mixed_bits(word: int) -> int:
    """The finaliser of SplitMix64."""
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % WORD
    word = (word ^ word >> 27) * 0x94D049BB133111EB % WORD
    return word ^ word >> 31


def _hashed(value: float) -> int:
    return mixed_bits(int.from_bytes(struct.pack(">d", value + 0.0), "big"))


def _sample(values: set[float]) -> list[float]:
    """The least value and the others of least hash, ascending."""
    ascending = sorted(values)
    return ascending[:1] + sorted(sorted(ascending[1:], key=_hashed)[:SAMPLE_SIZE])


def _edges(sample: list[float], cells: list[tuple[Any, float]], max_bins: int) -> list[float]:
    """The greatest cell that each bin takes. `cells` have their weights."""
    if len(sample) <= max_bins:
        return sample
    weights = [0.0] * len(sample)
    for cell, weight in cells:
        if cell is not None:
            weights[min(bisect_left(sample, cell), len(sample) - 1)] += weight
    total, before, greatest = sum(weights), 0.0, {}
    for value, weight in zip(sample, weights, strict=True):
        mass = (weight / total + 1 / len(sample)) / 2
        greatest[int((before + mass / 2) * max_bins + 1e-9)] = value
        before += mass
    return [*list(greatest.values())[:-1], math.inf]
