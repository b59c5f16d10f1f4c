"""Turns every cell into a bin: a whole number, in the order in which its column may be cut."""

import math
import struct
from bisect import bisect_left
from dataclasses import replace

from ..._encoding.tables import Table
from ..nodes import Row, rows_of

SAMPLE_SIZE = 4095  # distinct values, beside the least
WORD = 2**64


class Bins:
    def __init__(self, table: Table, max_bins: int) -> None:
        schema = table.schema
        # The sample hashes a float32 cell's own value, and not its decimal.
        self.rows: list[Row] = rows_of(replace(table, singles=frozenset()))
        self.is_ordered: list[bool] = []
        self.counts: list[int] = []  # by column: its bins
        self.cells = [list(row) for row in self.rows]
        self.is_numeric = [kind != "nominal" for kind in schema.kinds]
        self.is_exact: list[bool] = []  # whether each bin holds one value
        for column, kind in enumerate(schema.kinds):
            values = {row[column] for row in self.rows} - {None}
            if kind != "nominal":
                edges = _edges(_sample(values), max_bins)
                count, bins = len(edges), {value: bisect_left(edges, value) for value in values}
            elif column in schema.orders:
                count, bins = len(schema.orders[column]), dict(enumerate(schema.ranks[column]))
            else:
                count, bins = len(schema.categories[column]), {code: code for code in values}
            self.is_ordered.append(kind != "nominal" or column in schema.orders)
            self.counts.append(count)
            self.is_exact.append(len(values) <= count)
            for row in self.rows:
                row[column] = bins.get(row[column])


def mixed_bits(word: int) -> int:
    """The finaliser of SplitMix64."""
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % WORD
    word = (word ^ word >> 27) * 0x94D049BB133111EB % WORD
    return word ^ word >> 31


def _sample(values: set[float]) -> list[float]:
    """The least value and the others of least hash, ascending."""

    def hashed(value: float) -> int:
        return mixed_bits(int.from_bytes(struct.pack(">d", value + 0.0), "big"))

    ascending = sorted(values)
    return ascending[:1] + sorted(sorted(ascending[1:], key=hashed)[:SAMPLE_SIZE])


def _edges(sample: list[float], max_bins: int) -> list[float]:
    """The greatest cell that each bin takes."""
    if len(sample) <= max_bins:
        return sample
    edges = [sample[k * len(sample) // max_bins - 1] for k in range(1, max_bins)]
    if max_bins >= 16:  # The least value is often a zero that many rows have.
        edges[0] = sample[0]
    return [*edges, math.inf]
