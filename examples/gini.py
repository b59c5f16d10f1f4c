"""A tree with a criterion of its own, Gini's, on id3fast.kernels. It grows a depth at a time."""

from pathlib import Path

import numpy as np

import id3fast
from id3fast import kernels


def purity(counts):
    return np.einsum("...k,...k", counts, counts) / np.maximum(np.einsum("...k->...", counts), 1)


def best_splits(table, counted):
    """A number is cut, and a category goes against the rest. Missing cells go right."""
    best, splits = np.full(len(counted.sums), 1e-9), [None] * len(counted.sums)
    for column in table.columns:
        counts, values = counted[column], kernels.bins(table, column)  # [node, bin, class]
        is_numeric, total = isinstance(values, np.ndarray), counts.sum(axis=1, keepdims=True)
        left = counts[:, :-1].cumsum(axis=1) if is_numeric else counts[:, :-1]
        gains = purity(left) + purity(total - left) - purity(total)
        for node in np.flatnonzero(gains.max(axis=1, initial=0) > best):
            best[node], value = gains[node].max(), values[gains[node].argmax()]
            splits[node] = kernels.Split(column, *([value] if is_numeric else [None, [value]]))
    return splits


def grow(table, labels, depth):
    """The splits of each depth's nodes, and the rows of the last nodes."""
    levels, nodes, n_classes = [], [np.arange(len(table))], labels.max() + 1
    for _ in range(depth):
        counted = kernels.histograms(table, labels=labels, rows=nodes, n_classes=n_classes)
        levels.append(best_splits(table, counted))
        nodes = [side for pair in kernels.partition(table, levels[-1], rows=nodes) for side in pair]
    return levels, nodes


if __name__ == "__main__":
    table, y = id3fast.read(Path(__file__).with_name("loans.csv"))
    labels = np.unique(y, return_inverse=True)[1]
    levels, leaves = grow(table, labels, 3)
    right = sum(np.bincount(labels[rows], minlength=1).max() for rows in leaves)
    print(f"The root tests {levels[0][0].column}, and {right} of {len(y)} rows are right")
