"""Makes Dask tables, and fits them as it does frames."""

from itertools import pairwise

import dask
import dask.dataframe as dd
from helpers import fit_quietly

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
