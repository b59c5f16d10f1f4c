"""Spreads a tree's nodes across their levels, as tightly as their sizes allow."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import TypeAlias

# How far a subtree reaches to either side of its root, at each of its levels
Outline: TypeAlias = list[tuple[float, float]]


def spread(parents: Sequence[int], breadths: Sequence[float]) -> list[float]:
    """The centre of each node, given breadth first. No two of a level overlap, and the first
    edge of all is at 0. A parent is midway between its first and last child.
    """
    children: list[list[int]] = [[] for _ in parents]
    for node in range(1, len(parents)):
        children[parents[node]].append(node)
    centres = [0.0] * len(parents)  # from the parent's centre, until the last loop
    outlines: dict[int, Outline] = {}
    for node in reversed(range(len(parents))):
        below = [outlines.pop(child) for child in children[node]]
        outline: Outline = []
        for child, own, offset in zip(children[node], below, _offsets(below), strict=True):
            centres[child] = offset
            outline = _joined(outline, own, offset)
        outlines[node] = [(-breadths[node] / 2, breadths[node] / 2), *outline]
    centres[0] = -min(low for low, _ in outlines[0])
    for node in range(1, len(parents)):
        centres[node] += centres[parents[node]]
    return centres


def _offsets(outlines: list[Outline]) -> list[float]:
    # The mean of packing from either side centres small subtrees between large ones.
    mirrored = [[(-high, -low) for low, high in outline] for outline in reversed(outlines)]
    pairs = zip(_packed(outlines), reversed(_packed(mirrored)), strict=True)
    offsets = [(forward - backward) / 2 for forward, backward in pairs]
    return [offset - (offsets[0] + offsets[-1]) / 2 for offset in offsets]


def _packed(outlines: list[Outline]) -> list[float]:
    offsets: list[float] = []
    placed: Outline = []
    for outline in outlines:
        overlaps = (high - low for (_, high), (low, _) in zip(placed, outline, strict=False))
        offsets.append(max(overlaps, default=0.0))
        placed = _joined(placed, outline, offsets[-1])
    return offsets


def _joined(placed: Outline, following: Outline, offset: float) -> Outline:
    moved = [(low + offset, high + offset) for low, high in following]
    return [((one or other)[0], (other or one)[1]) for one, other in zip_longest(placed, moved)]
