"""Makes Dask tables, and fits them as it does frames."""

from itertools import pairwise

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from helpers import fit_quietly, random_table

from id3fast import ID3Classifier


def cut_at(frame, *shares):
    """A Dask table with partitions that end at those shares of the rows."""
    edges = [0, *(int(share * len(frame)) for share in shares), len(frame)]
    pieces = [frame.iloc[start:stop] for start, stop in pairwise(edges)]
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(lambda piece: piece, pieces, meta=frame.iloc[:0])


def fit(table, model=None, weight=None):
    X = table[[name for name in table.columns if name not in ("y", weight)]]
    return fit_quietly(model or ID3Classifier(), X, table["y"], weight and table[weight])


def random_frame(seed, rng):
    """A small table, and the name of its column of weights if it has one."""
    X, y = random_table(seed, most_rows=150)
    frame = pd.DataFrame({name: pd.Series(cells, dtype=cells.dtype) for name, cells in X.items()})
    frame["y"], weight = y, [None, "w", "w"][seed % 3]
    if weight:
        frame["w"] = np.append(1, rng.integers(0, 4, len(y) - 1) * [1, 1, 0.37][seed % 3])
    return frame, weight
