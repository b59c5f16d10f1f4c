"""`id3fast export`"""

import sys
from argparse import Namespace
from typing import Any

from .._base.errors import UsageError, refuse_options
from .._base.words import printable
from .._estimator.classifier import TreeClassifier
from .._export.pictures.plot import check_can_draw, picture_bytes
from .._export.view import Style
from .._read.formats import suffix_of
from ..estimators import load
from .console import Console
from .options import PICTURE_FORMATS
from .outputs import check_output, text_output, write_bytes


def run(options: Namespace, console: Console) -> None:
    path = options.output
    form = options.format or _format_of(path)
    check_output(path, options.model)
    if form in ("rules", "sql"):
        refuse_options(options, ["show_depth", "node_numbers", "merge_leaves"], f"--format {form}")
    if form in PICTURE_FORMATS:
        if form != "svg" and path == "-" and sys.stdout.isatty():
            raise UsageError(f"a {form} picture needs a file: use -o tree.{form}")
        check_can_draw()
        write_picture(load(options.model), path, form, options)
        return
    text = as_text(load(options.model), form, options)
    # SQL must keep its text as it is, even what would steer a terminal.
    if (
        path == "-"
        and sys.stdout.isatty()
        and any(printable(one) != one for one in text.split("\n"))
    ):
        raise UsageError(f"this {form} holds control characters, so it needs a file: use -o")
    with text_output(path) as write:
        write(text.removesuffix("\n") + "\n")


def write_picture(model: TreeClassifier, path: str, form: str, options: Namespace) -> None:
    write_bytes(
        path, picture_bytes(model._model, form, options.show_depth, Style(**_looks(options)))
    )


def _looks(options: Namespace) -> dict[str, Any]:
    return {"node_numbers": bool(options.node_numbers), "merge_leaves": bool(options.merge_leaves)}


def _format_of(path: str) -> str:
    suffix = suffix_of(path)
    return suffix if suffix in ("rules", "dot", "sql", *PICTURE_FORMATS) else "text"


def as_text(model: TreeClassifier, form: str, options: Namespace) -> str:
    if form == "rules":
        return "\n".join(map(str, model.rules()))
    if form == "sql":
        return model.to_sql()
    show = model.to_dot if form == "dot" else model.to_text
    return show(max_depth=options.show_depth, **_looks(options))
