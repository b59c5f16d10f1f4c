"""Which boxes a picture shows, and their words and colours."""

import heapq
import math
import textwrap
from collections import defaultdict
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

from ..._base.words import counted
from ..._model.wording import check_max_depth
from .colours import LINE, NUMBERS, OTHER_CLASSES, PAPER, class_colours, shade, tint
from .labels import wrap, wrap_apart
from .rates import rate_text
from .readers import Key, PictureNode, TreeReader

_MOST_KEPT_BRANCHES = 20  # of a root that has too many to show
_MOST_RATES = 4  # lines in a box, the last of which may be for all other classes
_NOTE_WIDTH = 70  # characters
_UNSEEN = "* Also any value that training never saw"
_SHADES = 5  # in the legend
_Labels: TypeAlias = dict[str, tuple[str, ...]]


class Box(NamedTuple):
    parent: int  # a position among the boxes, or -1
    depth: int
    branch: tuple[str, ...]  # these four are lines of text
    title: tuple[str, ...]
    details: tuple[str, ...]
    rates: tuple[str, ...] = ()
    fill: str = PAPER
    border: str = LINE
    bar: tuple[tuple[str, float], ...] = ()  # the class mix: colours and their shares
    hides_branches: bool = False
    is_group: bool = False  # whether the branch lists several values
    is_leaf: bool = False
    number: str = ""
    is_marked: bool = False  # whether it is on the path of a row
    nodes: tuple[int, ...] = ()  # of `tree_`


class Entry(NamedTuple):
    """Of the legend."""

    colours: tuple[str, ...]  # one for a class, several for a scale, and none for a note
    lines: tuple[str, ...]
    is_list: bool = False  # of a group's values; it has a row to itself


class Diagram(NamedTuple):
    boxes: list[Box]  # breadth first
    legend: list[Entry]
    caption: str  # how the tree was trimmed; empty if it is whole
    overflowed: bool  # it shows less than max_depth asked for

    @property
    def text(self) -> str:
        """Every character that a picture of it may need."""
        parts = [
            (*box.branch, *box.title, *box.details, *box.rates, box.number) for box in self.boxes
        ]
        return "".join(map("".join, [*parts, *(entry.lines for entry in self.legend), " ·"]))


def make_diagram(
    reader: TreeReader, max_depth: int | None, most_boxes: float = math.inf
) -> Diagram:
    """As many whole levels as both limits allow."""
    check_max_depth(max_depth)
    shown: list[tuple[Any, int, int, int]] = []  # with the parent, depth and hidden leaves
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
            goes_on, n_left_out = (
                True,
                reader.n_leaves(reader.root) - sum(map(reader.n_leaves, families[0])),
            )
            n_left_out = max(n_left_out, 1)  # A dict may use one subtree twice.
        first = len(shown)
        for (parent, node), children in zip(level, families, strict=True):
            n_hidden = 0 if goes_on or not children else reader.n_leaves(node)
            shown.append((node, parent, depth, n_hidden))
        if not goes_on:
            break
        level = [(first + i, child) for i, children in enumerate(families) for child in children]
        depth += 1
    nodes = reader.read([node for node, *_ in shown])
    painter = (_NumberPainter if reader.key.scale else _Painter)(reader.key, nodes)
    boxes = [painter.box(node, *place) for node, (_, *place) in zip(nodes, shown, strict=True)]
    if n_left_out:
        boxes.append(Box(0, 1, (), (), (_more_leaves(n_left_out),), hides_branches=True))
    caption = f"Trimmed to depth {depth}" if n_below or n_left_out else ""
    unseen = _UNSEEN * any(node.takes_unseen for node in nodes)
    notes = [Entry((), _note_lines(note)) for note in (*reader.key.notes, unseen, caption) if note]
    notes += [
        Entry((), lines, True) for lines in dict.fromkeys(node.listed for node in nodes) if lines
    ]
    return Diagram(boxes, painter.legend() + notes, caption, wanted or n_left_out > 0)


def _note_lines(note: str) -> tuple[str, ...]:
    return tuple(textwrap.wrap(note, _NOTE_WIDTH, max_lines=6, placeholder=" …"))


def _heaviest(reader: TreeReader, children: Any, count: int) -> list[Any]:
    kept = heapq.nlargest(count, range(len(children)), key=lambda i: reader.weight(children[i]))
    return [children[i] for i in sorted(kept)]


class _Painter:
    """Gives the nodes of one picture their lines of text and their colours."""

    def __init__(self, key: Key, nodes: list[PictureNode]) -> None:
        self._key, focus = key, key.focus
        weights = key.classes if focus is None else key.classes | {focus: math.inf}
        self._colours = class_colours(weights, key.colours)
        self._ranks = {name: rank for rank, name in enumerate(key.classes)}
        rated = (name for node in nodes for name in self._rated(node))
        texts = (text for node in nodes for text in (node.branch, node.title, node.heading))
        self._labels: _Labels = wrap_apart([*self._colours, *rated, *texts])
        # The scale ends at the highest rate shown, or a rare class would leave every box white.
        self._top_rate = max(map(self._focus_rate, nodes)) or 1.0

    def box(self, node: PictureNode, parent: int, depth: int, n_hidden: int) -> Box:
        border = self._colours.get(node.title, OTHER_CLASSES) if node.is_leaf else LINE
        if self._key.focus is None:
            fill = tint(border) if node.is_leaf else PAPER
        else:
            fill = self._shade(self._focus_rate(node) / self._top_rate)
        return Box(
            parent,
            depth,
            self._labels[node.branch],
            self._labels[node.heading or node.title],
            (*[node.size] * bool(node.size), *[_more_leaves(n_hidden)] * bool(n_hidden)),
            (
                *(() if node.heading and len(self._key.classes) <= 2 else self._rates(node)),
                *node.remarks,
            ),
            fill,
            border,
            _bar(node.mix, self._colours),
            hides_branches=n_hidden > 0,
            is_group=node.is_group,
            is_leaf=node.is_leaf,
            number=node.number,
            is_marked=node.is_marked,
            nodes=node.nodes,
        )

    def legend(self) -> list[Entry]:
        legend = [Entry((colour,), self._labels[name]) for name, colour in self._colours.items()]
        if target := self._key.target:
            legend.insert(0, Entry((), wrap(f"{target}:")))
        if n_others := len(self._key.classes) - len(self._colours):
            others = counted(str(n_others), "other class", "other classes")
            legend.append(Entry((OTHER_CLASSES,), (others,)))
        if self._key.focus is not None:
            shades = tuple(self._shade(step / (_SHADES - 1)) for step in range(_SHADES))
            lines = self._named(self._key.focus, f"0% to {rate_text(self._top_rate)}")
            legend.append(Entry(shades, lines))
        return legend

    def _focus_rate(self, node: PictureNode) -> float:
        focus = self._key.focus
        return 0.0 if focus is None else node.mix.get(focus, 0.0) / sum(node.mix.values())

    def _shade(self, level: float) -> str:
        return shade(self._colours.get(self._key.focus or "", OTHER_CLASSES), level)

    def _rated(self, node: PictureNode) -> list[str]:
        """The classes whose rates a box gives: the focus, a leaf's own, then the most frequent."""
        if not node.mix:
            return []
        wanted = [self._key.focus, node.title if node.is_leaf else None]
        frequent = heapq.nlargest(_MOST_RATES + 1, node.mix, key=node.mix.__getitem__)
        names = [name for name in dict.fromkeys([*wanted, *frequent]) if name is not None]
        return names if len(names) <= _MOST_RATES else names[: _MOST_RATES - 1]

    def _rates(self, node: PictureNode) -> tuple[str, ...]:
        rated, total = set(self._rated(node)), sum(node.mix.values())
        lines: list[str] = []
        for name in sorted(rated, key=self._ranks.__getitem__):
            lines += self._named(name, rate_text(node.mix.get(name, 0.0) / total))
        if others := [count for name, count in node.mix.items() if name not in rated]:
            lines.append(f"{counted(len(others), 'other')}: {rate_text(sum(others) / total)}")
        return tuple(lines)

    def _named(self, name: str, text: str) -> tuple[str, ...]:
        *first, last = self._labels[name]
        return (*first, f"{last}: {text}")


class _NumberPainter(_Painter):
    """Shades every box by its number, from the lowest shown to the highest."""

    def __init__(self, key: Key, nodes: list[PictureNode]) -> None:
        super().__init__(key, nodes)
        self._low, self._high = (end(nodes, key=attrgetter("level")) for end in (min, max))

    def box(self, node: PictureNode, parent: int, depth: int, n_hidden: int) -> Box:
        level = (node.level - self._low.level) / (self._high.level - self._low.level or 1)
        box = super().box(node, parent, depth, n_hidden)._replace(fill=shade(NUMBERS, level))
        return (
            box._replace(border=NUMBERS)
            if node.is_leaf
            else box._replace(rates=(f"mean {node.value}", *box.rates))
        )

    def legend(self) -> list[Entry]:
        shades = tuple(shade(NUMBERS, step / (_SHADES - 1)) for step in range(_SHADES))
        *first, last = wrap(self._key.scale)
        return [Entry(shades, (*first, f"{last}: {self._low.value} to {self._high.value}"))]


def _bar(mix: dict[str, float], colours: dict[str, str]) -> tuple[tuple[str, float], ...]:
    total = sum(mix.values())
    shares: defaultdict[str, float] = defaultdict(float)
    for name, weight in mix.items():
        shares[colours.get(name, OTHER_CLASSES)] += weight / total
    return tuple(sorted(shares.items(), key=lambda part: part[0] == OTHER_CLASSES))


def _more_leaves(count: int) -> str:
    return "+ " + counted(str(count), "leaf", "leaves")
