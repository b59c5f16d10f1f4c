"""A diagram as shapes in place. Lengths are in points, from the top left corner."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple, TypeAlias

from .colours import FAINT_INK, INK, MARK, PAPER, SOFT_INK
from .diagram import Box, Diagram
from .layout import extent, spread

Point: TypeAlias = tuple[float, float]
Measure: TypeAlias = Callable[[str, float], float]  # the width of a text at a font size

TITLE_SIZE, BRANCH_SIZE, DETAIL_SIZE = 10.5, 9.0, 8.5
# Of a picture on a page: what keeps its smallest text at 7.5 points, and at 7
_EASY_SCALE, _LEAST_SCALE = 7.5 / DETAIL_SIZE, 7.0 / DETAIL_SIZE
_MOST_PAGE_BOXES = 200  # More could never fit.
LINE_WIDTH, _LEAF_LINE_WIDTH, MARKED_WIDTH = 0.9, 1.8, 2.4
_LEADING = 1.3  # a line's height, in font sizes
_PADDING, _BAR, _LEAST_WIDTH = 5.0, 4.0, 44.0  # of a box
_GAP = 7.0  # between neighbours in a level
_GROUP_GAP = 10.0  # more beside a list of values, or two of them read as one
_STEM, _STUB = 6.0, 5.5  # of an edge: from the parent to the fork; on either side of its label
_MARGIN, _SWATCH, _LEAST_LEGEND_WIDTH = 10.0, 9.0, 320.0


class Rectangle(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    border: str = "none"
    radius: float = 0.0
    dashed: bool = False
    line_width: float = LINE_WIDTH


class Label(NamedTuple):
    x: float  # of its middle if it is centred, or else of its start
    y: float  # of its baseline
    text: str
    size: float
    colour: str
    is_centred: bool = True


@dataclass
class Scene:
    width: float = 0.0
    height: float = 0.0
    lines: list[list[Point]] = field(default_factory=list)
    marked_lines: list[list[Point]] = field(default_factory=list)  # on a row's path
    rectangles: list[Rectangle] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    def scale_in(self, room: Point) -> float:
        return min(room[0] / self.width, room[1] / self.height)

    def best_scale(self, rooms: Sequence[Point]) -> float:
        return max(map(self.scale_in, rooms))

    def write(self, lines: Sequence[str], x: float, top: float, size: float, colour: str) -> None:
        for i, line in enumerate(lines):
            self.labels.append(Label(x, top + (i * _LEADING + 1) * size, line, size, colour))


def make_scene(diagram: Diagram, measure: Measure, rooms: Sequence[Point]) -> Scene:
    """The tree grows downwards, unless it would fit one of the rooms much better sideways."""
    downwards, sideways = (_scene(diagram, measure, turned) for turned in (False, True))
    is_better = min(sideways.best_scale(rooms), 1.0) > 1.15 * downwards.best_scale(rooms)
    return sideways if is_better else downwards


def page_scene(diagram: Diagram, measure: Measure, pages: Sequence[Point]) -> tuple[Scene, float]:
    """With the scale that puts it on one of the pages, or 1 if it can't be read on any."""
    if len(diagram.boxes) > _MOST_PAGE_BOXES:
        return make_scene(diagram, measure, pages), 1.0
    forms = [diagram._replace(boxes=[*map(one, diagram.boxes)]) for one in (_narrowed, _flattened)]
    # Tidy if that fits; or else squeezed, by as little as will do
    scales = (0.0, _EASY_SCALE, _LEAST_SCALE + 0.001)
    for form, turned, scale, page in product((diagram, *forms), (False, True), scales, pages):
        room = page[turned] / scale - 2 * _MARGIN if scale else math.inf
        scene = _scene(form, measure, turned, room)
        if scene.scale_in(page) >= _LEAST_SCALE:
            return scene, min(scene.best_scale(pages), 1.0)
    return make_scene(diagram, measure, pages), 1.0


def _narrowed(box: Box) -> Box:
    """With its share on a line below its count."""
    return box._replace(
        details=tuple(part for line in box.details for part in re.split(r" (?=\()", line))
    )


def _flattened(box: Box) -> Box:
    """With two rates on one line. Any other two lines are one long name's."""
    is_pair = len(box.rates) == 2 and all(re.search(r": \S+%$", one) for one in box.rates)
    return box._replace(rates=(" · ".join(box.rates),)) if is_pair else box


def _scene(diagram: Diagram, measure: Measure, sideways: bool, room: float = math.inf) -> Scene:
    def turn(first: float, second: float) -> Point:
        """From (x, y) to (across a level, along the edges), and back."""
        return (second, first) if sideways else (first, second)

    boxes = diagram.boxes
    sizes = [turn(*_box_size(box, measure)) for box in boxes]
    label_sizes = [turn(*_text_size(box.branch, BRANCH_SIZE, measure)) for box in boxes]
    breadths = [
        max(own[0], label[0] + _GROUP_GAP * box.is_group) + _GAP
        for box, own, label in zip(boxes, sizes, label_sizes, strict=True)
    ]
    centres = spread([box.parent for box in boxes], breadths, room)
    forks, starts, length = _levels(boxes, sizes, label_sizes)
    width, height = turn(extent(centres, breadths), length)

    scene = Scene()
    legend_width, legend_height = _add_legend(scene, diagram, measure, width)
    scene.width = max(width, legend_width) + 2 * _MARGIN
    scene.height = legend_height + height + 3 * _MARGIN
    origin = turn((scene.width - width) / 2, legend_height + 2 * _MARGIN)

    def at(across: float, along: float) -> Point:
        return turn(origin[0] + across, origin[1] + along)

    for box, centre, size, label_size in zip(boxes, centres, sizes, label_sizes, strict=True):
        fork, start = forks[box.depth], starts[box.depth]
        _add_box(scene, box, measure, *at(centre - size[0] / 2, start), *turn(*size))
        if box.parent < 0:
            continue
        # The edge is broken for its label; widely beside it, or "> 3" would look like an arrow.
        clearance = 3.5 if sideways else 1.5
        middle, half = (fork + start) / 2, label_size[1] / 2 + (clearance if box.branch else 0.0)
        source = centres[box.parent]
        stem = [at(source, starts[box.depth - 1] + sizes[box.parent][1]), at(source, fork)]
        lines = scene.marked_lines if box.is_marked else scene.lines
        lines.append([*stem, at(centre, fork), at(centre, middle - half)])
        lines.append([at(centre, middle + half), at(centre, start)])
        x, y = at(centre, middle)
        scene.write(box.branch, x, y - turn(*label_size)[1] / 2, BRANCH_SIZE, INK)
    return scene


def _levels(
    boxes: list[Box], sizes: list[Point], label_sizes: list[Point]
) -> tuple[list[float], list[float], float]:
    """Where each level's edges fork and its boxes start, and where the last level ends."""
    box_lengths = [0.0] * (boxes[-1].depth + 1)
    label_lengths = box_lengths.copy()
    for box, size, label_size in zip(boxes, sizes, label_sizes, strict=True):
        box_lengths[box.depth] = max(box_lengths[box.depth], size[1])
        label_lengths[box.depth] = max(label_lengths[box.depth], label_size[1])
    forks, starts, end = [0.0], [0.0], box_lengths[0]
    for box_length, label_length in zip(box_lengths[1:], label_lengths[1:], strict=True):
        forks.append(end + _STEM)
        starts.append(forks[-1] + label_length + 2 * _STUB)
        end = starts[-1] + box_length
    return forks, starts, end


def _text_height(lines: Sequence[str], size: float) -> float:
    return len(lines) * size * _LEADING


def _text_size(lines: Sequence[str], size: float, measure: Measure) -> Point:
    return max((measure(line, size) for line in lines), default=0.0), _text_height(lines, size)


def _number_width(box: Box, measure: Measure) -> float:
    """With the space after it."""
    return measure(box.number, DETAIL_SIZE) + 4 if box.number else 0.0


def _box_size(box: Box, measure: Measure) -> Point:
    title = _text_size(box.title, TITLE_SIZE, measure)
    details = _text_size((*box.details, *box.rates), DETAIL_SIZE, measure)
    width = max(title[0] + _number_width(box, measure), details[0]) + 2 * _PADDING
    return max(width, _LEAST_WIDTH), title[1] + details[1] + _PADDING + (_BAR + 3) * bool(box.bar)


def _add_box(
    scene: Scene, box: Box, measure: Measure, x: float, y: float, width: float, height: float
) -> None:
    radius, line_width = (7.0, _LEAF_LINE_WIDTH) if box.is_leaf else (1.0, LINE_WIDTH)
    border, line_width = (MARK, MARKED_WIDTH) if box.is_marked else (box.border, line_width)
    scene.rectangles.append(
        Rectangle(x, y, width, height, box.fill, border, radius, box.hides_branches, line_width)
    )
    left, middle, top = x + _PADDING, x + width / 2, y + _PADDING / 2
    taken = _number_width(box, measure)
    if box.number:
        centre = left + measure(box.number, DETAIL_SIZE) / 2
        scene.write([box.number], centre, top + TITLE_SIZE - DETAIL_SIZE, DETAIL_SIZE, SOFT_INK)
    clear = left + taken + _text_size(box.title, TITLE_SIZE, measure)[0] / 2
    scene.write(box.title, max(middle, clear), top, TITLE_SIZE, INK)
    top += _text_height(box.title, TITLE_SIZE)
    details = (*box.details, *box.rates)
    scene.write(details, middle, top, DETAIL_SIZE, SOFT_INK)
    top += _text_height(details, DETAIL_SIZE) + 2
    if box.bar:  # A white rim keeps the bar apart from a fill of its own colour.
        rim = Rectangle(left - 1, top - 1, width - 2 * _PADDING + 2, _BAR + 2, PAPER, radius=1.0)
        scene.rectangles.append(rim)
    for colour, share in box.bar:
        part = share * (width - 2 * _PADDING)
        scene.rectangles.append(Rectangle(left, top, part, _BAR, colour))
        left += part


def _add_legend(scene: Scene, diagram: Diagram, measure: Measure, tree_width: float) -> Point:
    """Fills rows at the top with the legend, and returns their size."""
    x = y = width = height = 0.0
    for colours, lines, is_list in diagram.legend:
        text_width, text_height = _text_size(lines, BRANCH_SIZE, measure)
        entry_width = text_width + (_SWATCH * len(colours) + 4 if colours else 0.0)
        if x and (is_list or x + entry_width > max(tree_width, _LEAST_LEGEND_WIDTH)):
            x, y = 0.0, height + 3
        for i, colour in enumerate(colours):
            corner = _MARGIN + x + i * _SWATCH, _MARGIN + y + 2
            radius = 2.0 if len(colours) == 1 else 0.0
            scene.rectangles.append(Rectangle(*corner, _SWATCH, _SWATCH, colour, radius=radius))
        left = _MARGIN + x + entry_width - text_width
        for i, line in enumerate(lines):
            top, ink = (
                _MARGIN + y + i * BRANCH_SIZE * _LEADING,
                INK if colours or is_list else FAINT_INK,
            )
            scene.labels.append(Label(left, top + BRANCH_SIZE, line, BRANCH_SIZE, ink, False))
        width, height = max(width, x + entry_width), max(height, y + text_height)
        x += entry_width + 12
    return width, height
