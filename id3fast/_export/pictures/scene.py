"""A diagram as shapes in place. Lengths are in points, from the top left corner."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from .colours import FAINT_INK, INK
from .diagram import Box, Diagram
from .layout import spread

Point: TypeAlias = tuple[float, float]
Measure: TypeAlias = Callable[[str, float], float]  # the width of a text at a font size

TITLE_SIZE, BRANCH_SIZE, DETAIL_SIZE = 10.5, 9.5, 8.0
LINE_WIDTH = 0.9
_LEADING = 1.3  # a line's height, in font sizes
_PADDING, _BAR, _LEAST_WIDTH = 6.0, 4.0, 44.0  # of a box
_GAP = 8.0  # between neighbours in a level
_GROUP_GAP = 14.0  # more beside a list of values, or two of them read as one
_STEM, _STUB = 10.0, 8.0  # of an edge: from the parent to the fork; on either side of its label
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


class Label(NamedTuple):
    x: float  # of its middle
    y: float  # of its baseline
    text: str
    size: float
    colour: str


@dataclass
class Scene:
    width: float = 0.0
    height: float = 0.0
    lines: list[list[Point]] = field(default_factory=list)
    rectangles: list[Rectangle] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    def scale_in(self, room: Point) -> float:
        return min(room[0] / self.width, room[1] / self.height)

    def write(self, lines: Sequence[str], x: float, top: float, size: float, colour: str) -> None:
        for i, line in enumerate(lines):
            self.labels.append(Label(x, top + (i * _LEADING + 1) * size, line, size, colour))


def make_scene(diagram: Diagram, measure: Measure, room: Point) -> Scene:
    """The tree grows downwards, unless it would fit the room much better sideways."""
    downwards, sideways = (_scene(diagram, measure, turned) for turned in (False, True))
    is_better = min(sideways.scale_in(room), 1.0) > 1.15 * downwards.scale_in(room)
    return sideways if is_better else downwards


def _scene(diagram: Diagram, measure: Measure, sideways: bool) -> Scene:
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
    centres = spread([box.parent for box in boxes], breadths)
    forks, starts, length = _levels(boxes, sizes, label_sizes)
    breadth = max(centre + own / 2 for centre, own in zip(centres, breadths, strict=True))
    width, height = turn(breadth, length)

    scene = Scene()
    legend_width, legend_height = _add_legend(scene, diagram, measure, width)
    scene.width = max(width, legend_width) + 2 * _MARGIN
    scene.height = legend_height + height + 3 * _MARGIN
    origin = turn((scene.width - width) / 2, legend_height + 2 * _MARGIN)

    def at(across: float, along: float) -> Point:
        return turn(origin[0] + across, origin[1] + along)

    for box, centre, size, label_size in zip(boxes, centres, sizes, label_sizes, strict=True):
        fork, start = forks[box.depth], starts[box.depth]
        _add_box(scene, box, *at(centre - size[0] / 2, start), *turn(*size))
        if box.parent < 0:
            continue
        # The edge is broken for its label; widely beside it, or "> 3" would look like an arrow.
        clearance = 3.5 if sideways else 1.5
        middle, half = (fork + start) / 2, label_size[1] / 2 + (clearance if box.branch else 0.0)
        source = centres[box.parent]
        stem = [at(source, starts[box.depth - 1] + sizes[box.parent][1]), at(source, fork)]
        scene.lines.append([*stem, at(centre, fork), at(centre, middle - half)])
        scene.lines.append([at(centre, middle + half), at(centre, start)])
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


def _box_size(box: Box, measure: Measure) -> Point:
    title = _text_size(box.title, TITLE_SIZE, measure)
    details = _text_size(box.details, DETAIL_SIZE, measure)
    width = max(title[0] + 2 * _PADDING, details[0] + 2 * _PADDING, _LEAST_WIDTH)
    return width, title[1] + details[1] + _PADDING + (_BAR + 3 if box.bar else 0.0)


def _add_box(scene: Scene, box: Box, x: float, y: float, width: float, height: float) -> None:
    scene.rectangles.append(
        Rectangle(x, y, width, height, box.fill, box.border, 4.0, box.hides_branches)
    )
    top = y + _PADDING / 2
    scene.write(box.title, x + width / 2, top, TITLE_SIZE, INK)
    top += _text_height(box.title, TITLE_SIZE)
    scene.write(box.details, x + width / 2, top, DETAIL_SIZE, FAINT_INK)
    left, top = x + _PADDING, top + _text_height(box.details, DETAIL_SIZE) + 1.5
    for colour, share in box.bar:
        part = share * (width - 2 * _PADDING)
        scene.rectangles.append(Rectangle(left, top, part, _BAR, colour))
        left += part


def _add_legend(scene: Scene, diagram: Diagram, measure: Measure, tree_width: float) -> Point:
    """Fills rows at the top with the classes and the caption, and returns their size."""
    entries: list[tuple[str | None, tuple[str, ...]]] = [*diagram.legend]
    if diagram.caption:
        entries.append((None, (diagram.caption,)))
    x = y = width = height = 0.0
    for colour, lines in entries:
        text_width, text_height = _text_size(lines, BRANCH_SIZE, measure)
        entry_width = text_width + (_SWATCH + 4 if colour else 0.0)
        if x and x + entry_width > max(tree_width, _LEAST_LEGEND_WIDTH):
            x, y = 0.0, height + 3
        if colour:
            swatch = Rectangle(_MARGIN + x, _MARGIN + y + 2, _SWATCH, _SWATCH, colour, radius=2.0)
            scene.rectangles.append(swatch)
        middle = _MARGIN + x + entry_width - text_width / 2
        scene.write(lines, middle, _MARGIN + y, BRANCH_SIZE, INK if colour else FAINT_INK)
        width, height = max(width, x + entry_width), max(height, y + text_height)
        x += entry_width + 12
    return width, height
