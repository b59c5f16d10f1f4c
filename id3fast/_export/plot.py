"""Plots. `import id3fast` loads this file, so all that draws is imported on use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._model import Model

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot_tree(tree: Any, *, max_depth: int | None = None, ax: Axes | None = None) -> Figure:
    """Draw a classic nested dict, a bare class or a fitted model with matplotlib.

    It goes on a new figure of the size it needs, or on `ax`. `max_depth` trims a large tree.
    """
    if hasattr(type(tree), "_model"):  # asked of the class, so that an unfitted model says so
        return plot_model(tree._model, max_depth, ax)
    _require_matplotlib()
    from .pictures.figure import draw
    from .pictures.readers import DictReader

    return draw(DictReader(tree), max_depth, ax)


def plot_model(model: Model, max_depth: int | None = None, ax: Axes | None = None) -> Figure:
    _require_matplotlib()
    from .pictures.figure import draw
    from .pictures.readers import ModelReader

    return draw(ModelReader(model), max_depth, ax)


def picture_bytes(model: Model, format: str, max_depth: int | None = None) -> bytes:
    """The plot as the content of a file, made without pyplot or a screen."""
    if format not in ("png", "svg", "pdf"):
        raise ValueError(f"format must be 'png', 'svg' or 'pdf', not {format!r}")
    _require_matplotlib()
    from .pictures.figure import render
    from .pictures.readers import ModelReader

    return render(ModelReader(model), max_depth, format)


def _require_matplotlib() -> None:
    try:
        import matplotlib  # noqa: F401
    except ImportError as error:
        raise ImportError('drawing a tree needs matplotlib: pip install "id3fast[plot]"') from error
