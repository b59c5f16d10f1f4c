"""A small random forest on id3fast.kernels: each node sees only a few of the columns."""

from typing import NamedTuple

import numpy as np

from id3fast import kernels


class Node(NamedTuple):
    shares: np.ndarray  # of each class
    column: int
    children: dict[int, "Node"]


def grow(codes, labels, rows, class_counts, n_tried, rng):
    shares = class_counts / class_counts.sum()
    if shares.max() == 1:
        return Node(shares, -1, {})
    tried = rng.choice(codes.shape[1], n_tried, replace=False)
    gains = kernels.gains(codes, labels, rows=rows)[tried]
    if gains.max() == 0:
        return Node(shares, -1, {})
    column = tried[gains.argmax()]
    counts = kernels.count_tables(codes, labels, rows=rows, n_classes=len(shares))[column]
    children = {
        code: grow(codes, labels, part, counts[code], n_tried, rng)
        for code, part in kernels.partition(codes, column, rows=rows).items()
    }
    return Node(shares, column, children)


def add_votes(node, codes, rows, votes):
    if not node.children:
        votes[rows] += node.shares
        return
    for code, part in kernels.partition(codes, node.column, rows=rows).items():
        add_votes(node.children.get(code, Node(node.shares, -1, {})), codes, part, votes)


def fit_forest(codes, labels, n_trees, n_tried, rng):
    trees = []
    for _ in range(n_trees):
        rows = rng.integers(0, len(codes), len(codes))
        class_counts = np.bincount(labels[rows], minlength=labels.max() + 1)
        trees.append(grow(codes, labels, rows, class_counts, n_tried, rng))
    return trees


def predict(trees, codes):
    votes = np.zeros((len(codes), len(trees[0].shares)))
    for tree in trees:
        add_votes(tree, codes, np.arange(len(codes)), votes)
    return votes.argmax(axis=1)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 3, (3000, 8))
    labels = (codes[:, :5].sum(axis=1) > 5) ^ (rng.random(3000) < 0.1)
    labels = labels.astype(int)
    for n_trees in (1, 25):
        forest = fit_forest(codes[:600], labels[:600], n_trees, 4, rng)
        print(f"{n_trees} trees: {np.mean(predict(forest, codes[600:]) == labels[600:]):.3f} right")
