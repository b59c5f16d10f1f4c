"""Makes the leaves of any binary tree obey monotone constraints.

The search refuses a split whose two sides are in the wrong order, but cousins can still be:

    debt <= 3   young: 30% (100 rows)     debt > 3   25% (400 rows)
                old:    5%

A young person's risk would fall with debt. So those two leaves are pooled, at 26%, and the third
keeps its own rate. This is isotonic regression, by Burdakov's generalisation of "pool adjacent
violators". It needs only the tree, so it holds for every size and after every edit.

Side 0 of a split on a constrained column has the lower values, ordered categories included.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from .._base.types import Floats
from .conditions import Branch, side_of
from .structure import Structure, split_at

_Region = dict[int, Branch]  # by column, the cells that some rows have


def pooled(
    tree: Structure, values: Floats, weights: Floats, monotone: Sequence[tuple[int, int]]
) -> Floats:
    """By node. Only leaves change."""
    directions, walk = dict(monotone), _Walk(tree)
    order, below = [], defaultdict[int, set[int]](set)  # by leaf: those that mustn't exceed it
    pending = [(0, _Region())]
    while pending:  # A leaf comes after all that are below it.
        node, region = pending.pop()
        if node not in walk.sides:
            order.append(node)
            continue
        column, sides = walk.sides[node]
        step = directions.get(column, 1)
        if column in directions and all(side.takes_known for side in sides):
            for pair in walk.neighbours(node, region):
                low, high = pair[::step]
                below[high].add(low)
        pending += [(one.child, _within(region, column, one) or {}) for one in sides[::-step]]
    value, weight, pool_of = values.tolist(), weights.tolist(), dict(zip(order, order, strict=True))

    def pool(leaf: int) -> int:
        while pool_of[leaf] != leaf:
            pool_of[leaf] = pool_of[pool_of[leaf]]
            leaf = pool_of[leaf]
        return leaf

    for leaf in order:
        while others := set(map(pool, below[leaf])) - {leaf}:
            if value[highest := max(others, key=value.__getitem__)] <= value[leaf]:
                break
            weight[leaf] += weight[highest]
            rise = (value[highest] - value[leaf]) * (weight[highest] / weight[leaf])
            value[leaf] = min(value[leaf] + rise, value[highest])
            below[leaf], pool_of[highest] = others | below[highest], leaf
    result = values.copy()
    result[order] = [value[pool(leaf)] for leaf in order]
    return result


class _Walk:
    def __init__(self, tree: Structure) -> None:
        self.sides: dict[int, tuple[int, list[Branch]]] = {}  # by split, with its column
        for node in (tree.feature >= 0).nonzero()[0].tolist():
            split, children = split_at(tree, node), enumerate(tree.children(node))
            self.sides[node] = split.column, [side_of(split, *child) for child in children]

    def neighbours(self, node: int, region: _Region) -> Iterator[tuple[int, int]]:
        """The pairs of leaves that a row can step between, as its cell crosses that split."""
        crossed, (first, second) = self.sides[node]
        pending = [(first.child, second.child, region)]
        while pending:
            low, high, region = pending.pop()
            if low not in self.sides and high not in self.sides:
                yield low, high
                continue
            is_low = low in self.sides
            column, sides = self.sides[low if is_low else high]
            if column == crossed:  # Only the side next to the crossing counts.
                sides = [[one for one in sides if one.takes_known][-1 if is_low else 0]]
            for side in sides:
                if (
                    both := region if column == crossed else _within(region, column, side)
                ) is not None:
                    pending.append((side.child, high, both) if is_low else (low, side.child, both))


def _within(region: _Region, column: int, side: Branch) -> _Region | None:
    """None if no row can be in both."""
    cells = side.within(region[column]) if column in region else side
    above, up_to = cells.interval or (None, None)
    if above is not None and up_to is not None and above >= up_to:
        cells = cells._replace(interval=None)
    return {**region, column: cells} if cells.takes_known or cells.takes_missing else None
