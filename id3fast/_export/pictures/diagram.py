"""Which boxes a picture shows, and their words and colours."""

import heapq
import math
from collections import defaultdict
from typing import Any, NamedTuple, TypeAlias

from ..._base.words import counted
from ..._model.wording import check_max_depth
from .colours import LINE, OTHER_CLASSES, PAPER, class_colours, tint
from .labels import wrap, wrap_apart
from .readers import Node, Reader

_MOST_KEPT_BRANCHES = 20  # of a root that has too many to show
_Labels: TypeAlias = dict[str, tuple[str, ...]]


class Box(NamedTuple):
    parent: int  # a position among the boxes, or -1
    depth: int
    branch: tuple[str, ...]  # these three are lines of text
    title: tuple[str, ...]
    details: tuple[str, ...]
    fill: str = PAPER
    border: str = LINE
    bar: tuple[tuple[str, float], ...] = ()  # the class mix: colours and their shares
    hides_branches: bool = False
    is_group: bool = False  # whether the branch lists several values


class Diagram(NamedTuple):
    boxes: list[Box]  # breadth first
    legend: list[tuple[str, tuple[str, ...]]]  # colours and their lines of text
    caption: str  # how the tree was trimmed; empty if it is whole
    overflowed: bool  # it shows less than max_depth asked for

    @property
    def text(self) -> str:
        lines = [line for box in self.boxes for line in (*box.branch, *box.title, *box.details)]
        return "".join([*lines, *(line for _, name in self.legend for line in name), self.caption])


def make_diagram(reader: Reader, max_depth: int | None, most_boxes: float = math.inf) -> Diagram:
    """As many whole levels as both limits allow."""
    check_max_depth(max_depth)
    colours = class_colours(reader.classes)
    shown: list[tuple[Node, int, int, int]] = []  # with the parent, depth and hidden branches
    level: list[tuple[int, Any]] = [(-1, reader.root)]  # each node, after its parent's box
    depth = n_left_out = 0
    while True:
        families = [reader.children(node) for _, node in level]
        n_below = sum(map(len, families))
        wanted = n_below > 0 and depth != max_depth
        goes_on = wanted and not n_left_out and len(shown) + len(level) + n_below <= most_boxes
        if wanted and not goes_on and depth == 0 and most_boxes >= 3:
            # The root alone would say too little.
            n_kept = int(min(_MOST_KEPT_BRANCHES, most_boxes - 2))
            families = [_heaviest(reader, families[0], n_kept)]
            goes_on, n_left_out = True, n_below - n_kept
        first = len(shown)
        for (parent, node), children in zip(level, families, strict=True):
            n_hidden = 0 if goes_on else len(children)
            shown.append((reader.read(node), parent, depth, n_hidden))
        if not goes_on:
            break
        level = [(first + i, child) for i, children in enumerate(families) for child in children]
        depth += 1
    labels = wrap_apart(
        [*colours, *(text for one, *_ in shown for text in (one.branch, one.title))]
    )
    boxes = [_box(*one, colours, labels) for one in shown]
    if n_left_out:
        boxes.append(Box(0, 1, (), (), (_more_branches(n_left_out),), hides_branches=True))
    caption = f"Trimmed to depth {depth}" if n_below or n_left_out else ""
    legend = _legend(colours, len(reader.classes), labels)
    return Diagram(boxes, legend, caption, wanted or n_left_out > 0)


def _heaviest(reader: Reader, children: Any, count: int) -> list[Any]:
    kept = heapq.nlargest(count, range(len(children)), key=lambda i: reader.weight(children[i]))
    return [children[i] for i in sorted(kept)]


def _box(
    node: Node, parent: int, depth: int, n_hidden: int, colours: dict[str, str], labels: _Labels
) -> Box:
    details = (*wrap(node.rows), *([_more_branches(n_hidden)] if n_hidden else []))
    border = colours.get(node.title, OTHER_CLASSES) if node.is_leaf else LINE
    fill = tint(border) if node.is_leaf else PAPER
    words = labels[node.branch], labels[node.title], details
    bar = _bar(node.mix, colours)
    return Box(parent, depth, *words, fill, border, bar, n_hidden > 0, node.is_group)


def _bar(mix: dict[str, float], colours: dict[str, str]) -> tuple[tuple[str, float], ...]:
    total = sum(mix.values())
    shares: defaultdict[str, float] = defaultdict(float)
    for name, weight in mix.items():
        shares[colours.get(name, OTHER_CLASSES)] += weight / total
    return tuple(sorted(shares.items(), key=lambda part: part[0] == OTHER_CLASSES))


def _more_branches(count: int) -> str:
    return "+ " + counted(str(count), "branch", "branches")


def _legend(
    colours: dict[str, str], n_classes: int, labels: _Labels
) -> list[tuple[str, tuple[str, ...]]]:
    legend = [(colour, labels[name]) for name, colour in colours.items()]
    if n_others := n_classes - len(colours):
        legend.append((OTHER_CLASSES, (counted(str(n_others), "other class", "other classes"),)))
    return legend
