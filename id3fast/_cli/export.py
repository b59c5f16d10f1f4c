"""`id3fast export`"""

import sys
from argparse import Namespace
from typing import Any

from .._base.errors import UsageError, refuse_options, require
from .._base.words import printable, quoted
from .._estimator.estimator import TreeEstimator
from .._export.pictures.plot import check_can_draw, picture_bytes
from .._export.view import Style
from .._read.formats import suffix_of
from ..estimators import load
from .class_flags import find_class
from .console import Console
from .options import PICTURE_FORMATS
from .outputs import check_output, text_output, write_bytes

_LOOKS = ("show_depth", "node_numbers", "merge_leaves")
_SQL_OPTIONS = ("dialect", "leaf", "probability", "blend")
_OPTIONS_BY_FORMAT = {
    **dict.fromkeys(("text", "dot", "html", *PICTURE_FORMATS), _LOOKS),
    "rules": (),
    "sql": _SQL_OPTIONS,
    "python": (),
    "onnx": ("blend",),
}


def run(options: Namespace, console: Console) -> None:
    path = options.output
    check_output(path, options.model)
    form = options.format or _format_of(path) or ("sql" if options.dialect else "text")
    others = [name for name in _LOOKS + _SQL_OPTIONS if name not in _OPTIONS_BY_FORMAT[form]]
    refuse_options(options, others, f"--format {form}")
    to_terminal = path == "-" and sys.stdout.isatty()
    if to_terminal and form in ("png", "pdf", "onnx"):
        what = "an ONNX model" if form == "onnx" else f"a {form} picture"
        raise UsageError(f"{what} needs a file: use -o tree.{form}")
    if form in PICTURE_FORMATS:
        check_can_draw()
        write_picture(load(options.model), path, form, options)
    elif form == "onnx":
        require("onnx", "onnx", "--format onnx")
        graph = load(options.model).to_onnx(blend=options.blend is None)
        write_bytes(path, graph.SerializeToString())
    else:
        text = as_text(load(options.model), form, options)
        # SQL must keep its names as they are, even what would steer a terminal.
        if to_terminal and any(printable(one) != one for one in text.split("\n")):
            raise UsageError(f"this {form} holds control characters, so it needs a file: use -o")
        with text_output(path) as write:
            write(text.removesuffix("\n") + "\n")


def write_picture(model: TreeEstimator, path: str, form: str, options: Namespace) -> None:
    write_bytes(
        path, picture_bytes(model._model, form, options.show_depth, Style(**_looks(options)))
    )


def _looks(options: Namespace) -> dict[str, Any]:
    return {"node_numbers": bool(options.node_numbers), "merge_leaves": bool(options.merge_leaves)}


def _format_of(path: str) -> str | None:
    """None for a name that suits any text."""
    suffix = suffix_of(path)
    if suffix in ("", "txt"):
        return None
    if (form := {"py": "python", "htm": "html"}.get(suffix, suffix)) not in _OPTIONS_BY_FORMAT:
        raise UsageError(
            f"-o: no format has the suffix {quoted('.' + suffix)}. Use another suffix, or choose "
            f"with --format. The formats are {', '.join(_OPTIONS_BY_FORMAT)}"
        )
    return form


def as_text(model: TreeEstimator, form: str, options: Namespace) -> str:
    if form == "rules":
        return "\n".join(map(str, model.rules()))
    if form == "python":
        return model.to_python()
    if form == "sql":
        return _sql(model, options)
    if form == "html":
        return model.to_html(max_depth=options.show_depth, merge_leaves=bool(options.merge_leaves))
    show = model.to_dot if form == "dot" else model.to_text
    return show(max_depth=options.show_depth, **_looks(options))


def _sql(model: TreeEstimator, options: Namespace) -> str:
    output: str | tuple[str, Any] | None = "leaf" if options.leaf else None
    if options.probability is not None:
        classes = model._model.answers
        if model._model.is_regression:
            raise UsageError("--probability is about classes, and a regression has none")
        output = "probability", find_class(options.probability, classes, "--probability")
    return model.to_sql(dialect=options.dialect, output=output, blend=options.blend is None)
