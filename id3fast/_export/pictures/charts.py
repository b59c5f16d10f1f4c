"""Charts: a compact tree's losses against its number of leaves, and a report's gains."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from ..._base.types import Floats
from ..._base.words import counted, printable
from ..._model.model import Model, PathLosses
from .colours import FAINT_INK, class_colours
from .figure import checked_axes, shown_once

_LOSS_NAMES = {
    "log_loss": "log loss",
    "squared_error": "mean squared error",
    "poisson": "mean Poisson deviance",
}
_MOST_EVENLY_SPACED = 32  # More sizes get a log scale, or the first few would be lost in the tail.


def _axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(6.4, 4.0), layout="constrained")
    return checked_axes(ax)


def draw_gains(gains: Mapping[str, Floats], found: str, ax: Axes | None) -> Figure:
    ax, colours = _axes(ax), class_colours(dict.fromkeys(gains, 1.0))
    lines = [ax.plot(*one, color=colours.get(name), marker=".")[0] for name, one in gains.items()]
    lines += ax.plot([0, 1], [0, 1], color=FAINT_INK, linestyle="dashed", linewidth=1)
    ax.set_xlabel("share of the rows, from the highest prediction down")
    ax.set_ylabel(f"share of {found}", parse_math=False)
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(PercentFormatter(1.0))
    for text in ax.legend(lines, [*map(printable, gains), "at random"]).get_texts():
        text.set_parse_math(False)
    return shown_once(ax.figure.figure)


def draw_path(model: Model, losses: PathLosses, ax: Axes | None) -> Figure:
    ax = _axes(ax)
    sizes = np.arange(1, len(losses.train) + 1)
    is_long = len(sizes) > _MOST_EVENLY_SPACED
    curves = {"training": losses.train, "cross-validated": losses.cv}
    for name, colour in class_colours(dict.fromkeys(curves, 1.0)).items():
        if (known := ~np.isnan(curves[name])).any():
            marker = "" if is_long and known.all() else "."
            ax.plot(sizes[known], curves[name][known], color=colour, marker=marker, label=name)
    if (known := ~np.isnan(losses.cv_errors)).any():
        band = ((losses.cv + sign * losses.cv_errors)[known] for sign in (-1, 1))
        ax.fill_between(
            sizes[known],
            next(band),
            next(band),
            color=colour,
            alpha=0.2,
            linewidth=0,
            label="± 1 standard error",
        )
    n_chosen = model.tree.n_leaves
    chosen = f"chosen: {counted(n_chosen, 'leaf', 'leaves')}"
    ax.axvline(n_chosen, color=FAINT_INK, linestyle="dashed", linewidth=1, label=chosen)
    if is_long:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.xaxis.set_major_formatter("{x:,g}")
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    decision = model.leaves.decision
    if model.objective != "accuracy":
        loss = _LOSS_NAMES[model.objective]
    elif decision.costs is not None:
        loss = "mean cost"
    else:
        loss = "rows wrong"
        ax.yaxis.set_major_formatter(PercentFormatter(1.0))
    ax.set(xlabel="leaves", ylabel=loss + ", with class weights" * bool(decision.class_scales))
    ax.legend()
    return shown_once(ax.figure.figure)
