"""Plots. `import id3fast` loads this file, so all that draws is imported on use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..._base.errors import require
from ..._model.model import Model
from ..view import PLAIN, Style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot_tree(tree: Any, *, max_depth: int | None = None, ax: Axes | None = None) -> Figure:
    """Draw a tree with matplotlib, which the `plot` extra installs.

    Parameters
    ----------
    tree : dict, class or fitted estimator
        A dict is the classic form, ``{column: {value: subtree or class}}``.
    max_depth : int, optional
        The most tests to show on a path.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure of the size that the tree needs.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if hasattr(type(tree), "_model"):  # asked of the class, so that an unfitted model says so
        return plot_model(tree._model, max_depth, ax)
    check_can_draw()
    from .figure import draw
    from .readers import DictReader

    return draw(DictReader(tree), max_depth, ax)


def plot_model(
    model: Model, max_depth: int | None = None, ax: Axes | None = None, style: Style = PLAIN
) -> Figure:
    check_can_draw()
    from .figure import draw
    from .readers import ModelReader

    return draw(ModelReader(model, style), max_depth, ax)


def picture_bytes(
    model: Model, format: str, max_depth: int | None = None, style: Style = PLAIN
) -> bytes:
    """The plot as the content of a file, made without pyplot or a screen."""
    if format not in ("png", "svg", "pdf"):
        raise ValueError(f"format must be 'png', 'svg' or 'pdf', not {format!r}")
    check_can_draw()
    from .figure import render
    from .readers import ModelReader

    return render(ModelReader(model, style), max_depth, format)


def check_can_draw() -> None:
    require("matplotlib", "plot", "drawing a tree")


plot_tree.__module__ = "id3fast"  # which pickles name, so that this file is free to move
