"""Draws a tree with matplotlib, trimmed to what the figure or the axes can show."""

import functools
import io
import math
from collections.abc import Callable
from typing import Any, cast

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import BoxStyle, FancyBboxPatch
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from ..._base.errors import warn
from ..._base.phrases import Phrase
from .colours import LINE, MARK, PAPER
from .diagram import Diagram, make_diagram
from .fonts import Typeface
from .readers import TreeReader
from .scene import (
    LINE_WIDTH,
    MARKED_WIDTH,
    Label,
    Measure,
    Point,
    Rectangle,
    Scene,
    make_scene,
    page_scene,
)

_MAX_DEPTH = Phrase("max_depth", "--show-depth")
_INCH = 72.0
# A4 less a printer's margins, upright and on its side. A new figure tries to fit one.
_PAGES = [(7.87 * _INCH, 11.29 * _INCH), (11.29 * _INCH, 7.87 * _INCH)]
# The most boxes, and the most square points of a new figure: unasked, and with a max_depth
_LIMITS, _ASKED_LIMITS = (120, 6e6), (1000, 25e6)
_LONGEST_SIDE = 200 * _INCH  # the most that a PDF page may have
_LEAST_SCALE, _MOST_SCALE = 0.5, 1.4  # of the lettering, on a user's axes
_PNG_DPI, _MOST_PNG_PIXELS = 150.0, 30e6


def draw(reader: TreeReader, max_depth: int | None, ax: Axes | None) -> Figure:
    if ax is None:
        from matplotlib import pyplot

        return shown_once(_draw_new(reader, max_depth, pyplot.figure))
    return shown_once(_draw_on(reader, max_depth, checked_axes(ax)))


def checked_axes(ax: object) -> Axes:
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}")
    return ax


def shown_once(figure: Figure) -> Figure:
    if figure.canvas.manager and "inline" in matplotlib.get_backend():
        vars(figure)["_repr_mimebundle_"] = functools.partial(_shown_by_notebook, figure)
    return figure


def render(reader: TreeReader, max_depth: int | None, format: str) -> bytes:
    figure = _draw_new(reader, max_depth, Figure)
    dpi = min(_PNG_DPI, math.sqrt(_MOST_PNG_PIXELS / figure.get_size_inches().prod()))
    # Without dates and random names, the same tree gives the same bytes.
    metadata = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}[format]
    file = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "id3fast"}):
        figure.savefig(file, format=format, dpi=dpi, metadata=metadata)
    return file.getvalue()


def _shown_by_notebook(figure: Figure, **_: Any) -> None:
    """A notebook shows a cell's value and then every open figure, which would make it twice."""
    from matplotlib import pyplot

    pyplot.close(figure)


def _draw_new(
    reader: TreeReader, max_depth: int | None, new_figure: Callable[..., Figure]
) -> Figure:
    most_boxes, most_area = _LIMITS if max_depth is None else _ASKED_LIMITS

    def place(diagram: Diagram, measure: Measure) -> tuple[Scene, float, bool]:
        scene, scale = page_scene(diagram, measure, _PAGES)
        longest = max(scene.width, scene.height)
        return scene, scale, longest <= _LONGEST_SIDE and scene.width * scene.height <= most_area

    advice = _MAX_DEPTH + f" chooses the depth, up to about {_ASKED_LIMITS[0]} boxes"
    scene, scale, typeface = _fitted_scene(reader, max_depth, most_boxes, place, advice)
    room = scene.width * scale, scene.height * scale
    figure = new_figure(figsize=(room[0] / _INCH, room[1] / _INCH), facecolor=PAPER, layout="none")
    _paint(scene, typeface, figure.add_axes((0, 0, 1, 1)), room, scale)
    return figure


def _draw_on(reader: TreeReader, max_depth: int | None, ax: Axes) -> Figure:
    figure = ax.figure.figure  # ax.figure may be a subfigure
    pixels = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    room = pixels.width * _INCH / figure.dpi, pixels.height * _INCH / figure.dpi

    def place(diagram: Diagram, measure: Measure) -> tuple[Scene, float, bool]:
        scene = make_scene(diagram, measure, [room])
        return scene, min(scene.scale_in(room), _MOST_SCALE), scene.scale_in(room) >= _LEAST_SCALE

    advice = "lower " + _MAX_DEPTH + ", or enlarge ax or leave it out"
    scene, scale, typeface = _fitted_scene(reader, max_depth, _ASKED_LIMITS[0], place, advice)
    _paint(scene, typeface, ax, room, scale)
    return figure


def _fitted_scene(
    reader: TreeReader,
    max_depth: int | None,
    most_boxes: int,
    place: Callable[[Diagram, Measure], tuple[Scene, float, bool]],
    advice: Phrase,
) -> tuple[Scene, float, Typeface]:
    """`place` gives a diagram's scene, its scale, and whether it fits."""
    diagram = make_diagram(reader, max_depth, most_boxes)
    typeface = Typeface(diagram.text)
    scene, scale, fits = place(diagram, typeface.measure)
    while not fits and diagram.boxes[1:]:
        diagram = make_diagram(reader, max_depth, int(len(diagram.boxes) * 0.95))
        scene, scale, fits = place(diagram, typeface.measure)
    if diagram.overflowed:
        warn(
            f"the tree is too large to draw readably, so it is {diagram.caption.lower()}; "
            + advice,
            option="max_depth",
        )
    if lacking := sorted(typeface.lacking.intersection(diagram.text)):
        warn(
            f"no installed font has {''.join(lacking[:8])!r}, so the plot shows escapes instead; "
            "install one that does (for Chinese: Noto Sans CJK or WenQuanYi Micro Hei)"
        )
    return scene, scale, typeface


def _paint(scene: Scene, typeface: Typeface, ax: Axes, room: Point, scale: float) -> None:
    """Centres the scene in the axes, whose data units become its points."""
    spare_x, spare_y = (room[0] / scale - scene.width) / 2, (room[1] / scale - scene.height) / 2
    ax.set_axis_off()
    ax.set_aspect("equal")
    ax.set_xlim(-spare_x, scene.width + spare_x)
    ax.set_ylim(scene.height + spare_y, -spare_y)
    line_width = LINE_WIDTH * scale
    sheet = Rectangle(0, 0, scene.width, scene.height, PAPER)  # for dark styles
    patches = [_patch(rectangle, scale) for rectangle in (sheet, *scene.rectangles)]
    ax.add_collection(PatchCollection(patches, match_original=True), autolim=False)
    lines = LineCollection(scene.lines, colors=LINE, linewidths=line_width, linestyles="solid")
    ax.add_collection(lines, autolim=False)
    if scene.marked_lines:
        marked = LineCollection(scene.marked_lines, colors=MARK, linewidths=MARKED_WIDTH * scale)
        ax.add_collection(marked, autolim=False)
    for label in scene.labels:
        ax.add_artist(_ScaledText(label, typeface))


def _patch(rectangle: Rectangle, scale: float) -> FancyBboxPatch:
    return FancyBboxPatch(
        (rectangle.x, rectangle.y),
        rectangle.width,
        rectangle.height,
        boxstyle=BoxStyle.Round(pad=0, rounding_size=rectangle.radius),
        facecolor=rectangle.fill,
        edgecolor=rectangle.border,
        linewidth=rectangle.line_width * scale,
        linestyle="dashed" if rectangle.dashed else "solid",
    )


class _ScaledText(Text):
    """Text sized in data units, so it stays in its box when the axes are resized or zoomed."""

    def __init__(self, label: Label, typeface: Typeface) -> None:
        super().__init__(
            label.x,
            label.y,
            typeface.spell(label.text),
            color=label.colour,
            fontproperties=typeface.font(label.size),
            horizontalalignment="center" if label.is_centred else "left",
            verticalalignment="baseline",
            usetex=False,
            parse_math=False,
            in_layout=False,
        )
        self._data_size = label.size

    def draw(self, renderer: RendererBase) -> None:
        self._resize()
        super().draw(renderer)

    def get_window_extent(self, *arguments: Any, **options: Any) -> Bbox:
        self._resize()
        return super().get_window_extent(*arguments, **options)

    def _resize(self) -> None:
        ax = cast(Axes, self.axes)
        pixels = abs(ax.bbox.width / ax.viewLim.width) * self._data_size
        # Through the font, since set_fontsize would ask for another redraw.
        self.get_fontproperties().set_size(round(pixels * _INCH / ax.figure.dpi, 2))
