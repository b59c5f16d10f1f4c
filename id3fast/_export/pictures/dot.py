"""The tree in Graphviz's language, with the boxes of the plot."""

import html
from collections import Counter
from collections.abc import Sequence

from ..._model.model import Model
from ..view import PLAIN, Style
from .colours import FAINT_INK, INK, LINE, MARK
from .diagram import Box, Diagram, Entry, make_diagram
from .readers import ModelReader

_WIDEST_UPRIGHT_LEVEL = 8  # A tree with more boxes side by side grows sideways.
_BAR_WIDTH = 56
_LEGEND_COLUMNS = 5
_LEFT = 'align="left" balign="left"'
_FONT = f'fontname="Helvetica", fontcolor="{INK}"'


def to_dot(model: Model, max_depth: int | None = None, style: Style = PLAIN) -> str:
    diagram = make_diagram(ModelReader(model, style), max_depth)
    widest = max(Counter(box.depth for box in diagram.boxes).values())
    direction, gap = ("LR", 0.7) if widest > _WIDEST_UPRIGHT_LEVEL else ("TB", 0.3)
    lines = [
        "digraph tree {",
        f"  graph [rankdir={direction}, nodesep=0.12, ranksep={gap}, pad=0.15, {_FONT},",
        f"    fontsize=10, labelloc=t, labeljust=l, label=<{_legend(diagram)}>]",
        f'  node [shape=box, width=0, height=0, margin="0.08,0.04", {_FONT}, fontsize=11]',
        f'  edge [arrowhead=none, color="{LINE}", {_FONT}, fontsize=10]',
    ]
    for number, box in enumerate(diagram.boxes):
        shape = "rounded," * box.is_leaf + "filled" + ",dashed" * box.hides_branches
        look = f'style="{shape}", color="{box.border}", fillcolor="{box.fill}"'
        marked = f', color="{MARK}", penwidth=2.4' * box.is_marked
        look += marked or ", penwidth=1.6" * box.is_leaf
        lines.append(f"  {number} [{look}, label=<{_content(box)}>]")
        if box.parent >= 0:
            label = _table([f"<td>{_text(box.branch)}</td>"], padding=2)
            lines.append(f"  {box.parent} -> {number} [label=<{label}>{marked}]")
    return "\n".join([*lines, "}", ""])


def _text(lines: Sequence[str]) -> str:
    # Graphviz expands \N and the like even in HTML labels, and refuses an empty one.
    escaped = (html.escape(line, quote=False).replace("\\", "\\\\") for line in lines)
    return "<br/>".join(escaped) or " "


def _table(rows: Sequence[str], padding: int) -> str:
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<table border="0" cellspacing="0" cellpadding="{padding}">{body}</table>'


def _patch(colour: str, width: int, height: int) -> str:
    return f'<td bgcolor="{colour}" width="{width}" height="{height}" fixedsize="true"></td>'


def _centred(cells: str, width: int, height: int) -> str:
    """Cells that keep their size inside a larger one."""
    size = f'width="{width}" height="{height}" fixedsize="true"'
    return (
        f'<td><table border="0" cellspacing="0" cellpadding="0" {size}>'
        f"<tr>{cells}</tr></table></td>"
    )


def _small(lines: Sequence[str]) -> str:
    return f'<font point-size="9">{_text(lines)}</font>'


def _content(box: Box) -> str:
    parts = [(colour, width) for colour, share in box.bar if (width := round(share * _BAR_WIDTH))]
    bar = "".join(_patch(colour, width, 4) for colour, width in parts)
    rows = [
        f"<td>{_small([box.number + ' ']) if box.number else ''}{_text(box.title)}</td>",
        f"<td>{_small([*box.details, *box.rates])}</td>",
    ]
    rows += [_centred(bar, sum(width for _, width in parts), 4)] * bool(parts)
    return _table(rows, padding=1)


def _entry(entry: Entry) -> str:
    if not entry.colours:
        return f'<td colspan="2"><font color="{FAINT_INK}">{_text(entry.lines)}  </font></td>'
    patches = "".join(_patch(colour, 9, 9) for colour in entry.colours)
    swatch = _centred(patches, 9 * len(entry.colours), 9)
    return f'{swatch}<td align="left">{_text(entry.lines)}  </td>'


def _legend(diagram: Diagram) -> str:
    entries = [_entry(entry) for entry in diagram.legend if not entry.is_list]
    starts = range(0, len(entries), _LEGEND_COLUMNS)
    rows = ["".join(entries[i : i + _LEGEND_COLUMNS]) for i in starts]
    # A table of their own keeps long lists from stretching the legend's columns.
    lists = [f"<td {_LEFT}>{_text(entry.lines)}</td>" for entry in diagram.legend if entry.is_list]
    legend = _table(rows, padding=2)
    return _table([f"<td>{legend}</td>", *lists], padding=2) if lists else legend
