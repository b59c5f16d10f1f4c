"""Divides the counting of some nodes into passes whose messages are of bounded size."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..._base.errors import Subject
from ..._base.types import Array
from ..._encoding.schema import Schema

CELL_BYTES = 32  # at most, for a value and a class at a node
COUNT_BYTES = 2**25  # the most that any one message of counts takes,
MOST_COUNT_BYTES = 2**30  # unless a single column at a single node needs more


def fill(sizes: Array, capacity: float) -> Iterator[slice]:
    """Stretches of items whose sizes add up to the capacity at most, or of one item."""
    start, ends = 0, np.cumsum(sizes)
    while start < len(sizes):
        stop = int(np.searchsorted(ends, ends[start] - sizes[start] + capacity, "right"))
        yield slice(start, stop := max(stop, start + 1))
        start = stop


def count_bytes(n_rows: Array, n_classes: Array, n_codes: Sequence[int]) -> Array:
    """[node, column]: the most that those counts can take."""
    sizes: Array = CELL_BYTES * np.minimum(np.outer(n_classes, n_codes), n_rows[:, None])
    return sizes


def node_ranges(sizes: Array) -> list[slice]:
    """The nodes to count together, given their `count_bytes`."""
    return list(fill(sizes.sum(axis=1), COUNT_BYTES))


def column_ranges(sizes: Array, schema: Schema) -> list[range]:
    """The columns of each pass, given the `count_bytes` of one of the `node_ranges`."""
    sizes = sizes.sum(axis=0)
    if sizes.max() > MOST_COUNT_BYTES:
        raise Subject(schema.name(int(sizes.argmax()))).error(
            "has too many values for "
            f"so many classes: the limit on a Dask table is {MOST_COUNT_BYTES // CELL_BYTES:,} "
            "pairs of a value and a class; round it, bin it or drop it"
        )
    return [range(piece.start, piece.stop) for piece in fill(sizes, COUNT_BYTES)]
