"""The plot's picture as SVG, without matplotlib: for notebooks, and where scripts don't run."""

import html

from .colours import LINE, PAPER
from .diagram import make_diagram
from .labels import guess_width
from .readers import ModelReader
from .scene import LINE_WIDTH, Label, Rectangle, Scene, make_scene

_MOST_BOXES = 60
_CELL = (720.0, 900.0)  # points that a notebook shows without shrinking or much scrolling


def to_svg(reader: ModelReader) -> str:
    return _svg(make_scene(make_diagram(reader, None, _MOST_BOXES), guess_width, [_CELL]))


def _svg(scene: Scene) -> str:
    width, height = f"{scene.width:.0f}", f"{scene.height:.0f}"
    path = "".join(
        "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in line)
        for line in scene.lines + scene.marked_lines
    )
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
            f'viewBox="0 0 {width} {height}" stroke-width="{LINE_WIDTH}" text-anchor="middle" '
            'font-family="Helvetica, Arial, Liberation Sans, sans-serif" xml:space="preserve">',
            f'<rect width="100%" height="100%" fill="{PAPER}"/>',
            f'<path d="{path}" fill="none" stroke="{LINE}"/>',
            *map(_rectangle, scene.rectangles),
            *map(_label, scene.labels),
            "</svg>",
        ]
    )


def _rectangle(shape: Rectangle) -> str:
    dashes = ' stroke-dasharray="3 1.5"' if shape.dashed else ""
    return (
        f'<rect x="{shape.x:.1f}" y="{shape.y:.1f}" width="{shape.width:.1f}" '
        f'height="{shape.height:.1f}" rx="{shape.radius:g}" fill="{shape.fill}" '
        f'stroke="{shape.border}" stroke-width="{shape.line_width:g}"{dashes}/>'
    )


def _label(label: Label) -> str:
    anchor = "" if label.is_centred else ' text-anchor="start"'
    return (
        f'<text x="{label.x:.1f}" y="{label.y:.1f}" font-size="{label.size:g}" '
        f'fill="{label.colour}"{anchor}>{html.escape(label.text)}</text>'
    )
