"""Spreads a tree's nodes across their levels, as tightly as their sizes allow."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import TypeAlias

# How far a subtree reaches to either side of its root, at each of its levels
Outline: TypeAlias = list[tuple[float, float]]


def spread(parents: Sequence[int], breadths: Sequence[float], room: float) -> list[float]:
    """The centre of each node, given breadth first. No two of a level overlap, and the first
    edge of all is at 0. A parent is midway between its first and last child, or as near to that
    as lets the tree fit the room.
    """
    children: list[list[int]] = [[] for _ in parents]
    for node in range(1, len(parents)):
        children[parents[node]].append(node)
    tidy = _tidy(parents, children, breadths)
    widest = extent(tidy, breadths)
    if widest <= room or any(len(own) == 1 for own in children):
        return tidy
    order = _in_order(children)
    forward = _pressed(order, parents, children, breadths)
    backward = _pressed(order[::-1], parents, children, breadths)
    least = extent(forward, breadths)
    if least > room:
        return tidy
    # Any mean of sound layouts is sound.
    part = (widest - room) / (widest - least)
    centres = [
        (1 - part) * own + part * (left + least - right) / 2
        for own, left, right in zip(tidy, forward, backward, strict=True)
    ]
    edge = min(centre - own / 2 for centre, own in zip(centres, breadths, strict=True))
    return [centre - edge for centre in centres]


def extent(centres: Sequence[float], breadths: Sequence[float]) -> float:
    return max(centre + own / 2 for centre, own in zip(centres, breadths, strict=True))


def _in_order(children: list[list[int]]) -> list[tuple[int, int]]:
    """Each node with its depth, after all that is under its first child and before the rest."""
    order, pending = [], [(0, 0, False)]
    while pending:
        node, depth, is_due = pending.pop()
        if is_due or not children[node]:
            order.append((node, depth))
        else:
            first, *rest = ((child, depth + 1, False) for child in children[node])
            pending += [*reversed(rest), (node, depth, True), first]
    return order


def _pressed(
    order: list[tuple[int, int]],
    parents: Sequence[int],
    children: list[list[int]],
    breadths: Sequence[float],
) -> list[float]:
    """Centres as near to one side as they can be, with each parent over its children's span."""
    centres, ends = [0.0] * len(parents), [0.0] * len(parents)
    for node, depth in order:
        centre = ends[depth] + breadths[node] / 2
        for relative in children[node][:1] + children[node][-1:]:
            centre = max(centre, centres[relative])  # One that is yet to be placed is at 0.
        if node and node in (children[parents[node]][0], children[parents[node]][-1]):
            centre = max(centre, centres[parents[node]])
        centres[node], ends[depth] = centre, centre + breadths[node] / 2
    return centres


def _tidy(
    parents: Sequence[int], children: list[list[int]], breadths: Sequence[float]
) -> list[float]:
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
