"""Puts the page together. Users' text goes in escaped, or as JSON that page.js sets as text."""

import base64
import hashlib
import json
import math
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from ..._base.errors import InputError, bad_option
from ..._base.words import counted, printable
from ..._model.model import Model
from ..._model.wording import check_max_depth
from ..pictures.diagram import Entry, make_diagram
from ..pictures.readers import ModelReader
from ..pictures.svg import to_svg
from ..view import PLAIN, Style
from .cases import tracing_data
from .leaves import Cell, Figures, leaf_table

MOST_LEAVES = 10_000
_MOST_NOTEBOOK_LEAVES = 200  # A larger page would weigh on every saved notebook.


def to_html(
    model: Model,
    max_depth: int | None = None,
    style: Style = PLAIN,
    title: object = None,
    figures: Figures = Figures(),  # noqa: B008
    summary: Sequence[Sequence[str]] = (),
) -> str:
    """`figures` and `summary` are a report's. Branches below `max_depth` start folded."""
    check_max_depth(max_depth)
    if not isinstance(title, str | None):
        raise bad_option("title", "text", title, or_none=True)
    if model.tree.n_leaves > MOST_LEAVES:
        raise InputError(
            f"the tree has {model.tree.n_leaves:,} leaves, and a page holds {MOST_LEAVES:,}; "
            "prune it, or use to_text()"
        )
    reader = ModelReader(model, style)
    diagram, target = make_diagram(reader, None), style.target_name or model.target
    data = {
        "boxes": [box._asdict() for box in diagram.boxes],
        "openDepth": None if max_depth is None else int(max_depth),
        **tracing_data(reader.view),
    }
    script, scores = _own("page.js"), ""
    if summary:
        scores = _table("scores", summary[0], [list(map(Cell, row)) for row in summary[1:]])
    page = Template(_own("page.html")).substitute(
        title=escape(
            printable(title or (f"Decision tree for {target}" if target else "Decision tree"))
        ),
        size=counted(model.tree.n_leaves, "leaf", "leaves"),
        style=_own("page.css"),
        legend="".join(map(_entry, diagram.legend)),
        picture=_image(reader),
        scores=scores,
        leaves=_table("leaves", *leaf_table(reader.view, figures)),
        marks="" if summary else " hidden",
        data=_json(data),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()


def mime_bundle(repr_text: str, model: Model | None) -> dict[str, str]:
    """For a notebook. Its HTML is the picture, which a script replaces with the page if it runs."""
    if model is None:
        return {"text/plain": repr_text}
    reader = ModelReader(model)
    bundle = {"text/plain": repr_text, "image/svg+xml": to_svg(reader)}
    if model.tree.n_leaves <= _MOST_NOTEBOOK_LEAVES:
        page = _json(to_html(model, style=Style(node_numbers=True)))
        name = "id3fast-" + hashlib.sha256(page.encode()).hexdigest()[:16]
        script = f'({_own("notebook.js").rstrip().removesuffix(";")})("{name}", {page});'
        bundle["text/html"] = f'<div class="{name}">{_image(reader)}</div><script>{script}</script>'
    return bundle


def _own(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _json(data: Any) -> str:
    """With no "<", nothing in it can end its script."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _image(reader: ModelReader) -> str:
    source = base64.b64encode(to_svg(reader).encode()).decode()
    return f'<img alt="The tree" style="max-width:100%" src="data:image/svg+xml;base64,{source}">'


def _entry(entry: Entry) -> str:
    swatches = "".join(f'<i style="background:{colour}"></i>' for colour in entry.colours)
    return f"<li>{swatches} {escape(' '.join(entry.lines))}</li>"


def _table(name: str, heads: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    def cell(one: Cell) -> str:
        key = "" if one.key is None else f' data-key="{one.key if math.isfinite(one.key) else ""}"'
        return f"<td{key}>{escape(one.text)}</td>"

    head = "".join(
        f'<th scope="col"><button type="button">{escape(one)}</button></th>' for one in heads
    )
    body = "\n".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows)
    return f'<table id="{name}"><thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table>'
