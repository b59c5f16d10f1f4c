"""The types of the evidence for a tree: what `evaluate` and `stability` give."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ._base.aligned import aligned
from ._base.errors import InputError, require
from ._base.types import Floats
from ._base.words import printable, rounded_text, weight_text
from ._export.pictures.rates import rate_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

__all__ = ["ClassSummary", "LeafEvidence", "NumberSummary", "Report", "SplitStability"]


class LeafEvidence(NamedTuple):
    """How one leaf did on one sample: an item of `Report.leaves`.

    Attributes
    ----------
    sample : str
    node : int
        A leaf; or a test of ID3 or C4.5, for the rows that have no one branch there.
    when : str
        The conditions, as in `rules()`.
    rows : int
    weight : float
    value : float
        The event's rate, or the mean. With no event, the rate of the leaf's own class. NaN if no
        row came.
    low, high : float
        Its 95% interval: Wilson's for a rate, and Student's for a mean.
    predicted : float
        The tree's probability, or its number.
    lift : float
        `value` over that of the whole sample. NaN if the target has negative numbers.
    outside : bool
        Whether `predicted` lies outside the interval. About 1 sound leaf in 20 does.
    """

    sample: str
    node: int
    when: str
    rows: int
    weight: float
    value: float
    low: float
    high: float
    predicted: float
    lift: float
    outside: bool


class ClassSummary(NamedTuple):
    """A classifier's scores on one sample: an item of `Report.summary`.

    Attributes
    ----------
    sample : str
    rows : int
    accuracy : float
    auc, ks : float
        How well the event's probability ranks the rows. NaN unless the sample has both kinds.
    log_loss : float
    psi : float
        How far the leaves' shares of the rows have drifted from training's.
    recall, precision, flagged : float
        The share of the events that `predict` finds, the share of events among the rows that it
        calls so, and those rows' share of all. NaN with no event.
    """

    sample: str
    rows: int
    accuracy: float
    auc: float
    ks: float
    log_loss: float
    psi: float
    recall: float
    precision: float
    flagged: float


class NumberSummary(NamedTuple):
    """A regressor's scores on one sample: an item of `Report.summary`.

    Attributes
    ----------
    sample : str
    rows : int
    r2, rmse, mae : float
    psi : float
        How far the leaves' shares of the rows have drifted from training's.
    """

    sample: str
    rows: int
    r2: float
    rmse: float
    mae: float
    psi: float


class SplitStability(NamedTuple):
    """How often one split came back: an item of `stability()`.

    Attributes
    ----------
    node : int
    column : str
    recurs : float
        The share of the refits that test that column at the same depth or above.
    low, high : float, time, category or None
        The middle 90% of their thresholds, taking each refit's nearest to this one. For ordered
        categories, that is the last value on the lower side. None for other categories.
    """

    node: int
    column: str
    recurs: float
    low: Any
    high: Any


_HEADS = {"auc": "AUC", "ks": "KS", "log_loss": "log loss", "r2": "R²"}
_HEADS |= {name: name.upper() for name in ("rmse", "mae", "psi")}


@dataclass(frozen=True, repr=False)
class Report:
    """What `evaluate` returns. It prints as tables, and each of its lists makes a data frame.

    Attributes
    ----------
    leaves : list of LeafEvidence
        For each sample and leaf.
    summary : list of ClassSummary or NumberSummary
        For each sample.
    event : class or None
        Whose rates these are.
    """

    leaves: list[LeafEvidence]
    summary: list[ClassSummary] | list[NumberSummary]
    event: Any
    _measure: str  # what `value` is, in words
    # By sample: from the highest prediction down, the shares of the rows and of the events so far
    _gains: Mapping[str, Floats] = field(compare=False)
    _answers: tuple[Any, ...]  # by node, which tells a tree from its twin with another cut-off

    def __repr__(self) -> str:
        lines = list(aligned(self._summary_cells()))
        for name in (one.sample for one in self.summary):
            own = [one for one in self.leaves if one.sample == name]
            has_weights = any(one.rows != one.weight for one in own)
            rows = [
                [
                    "node",
                    "rows",
                    *["weight"] * has_weights,
                    self._measure,
                    "95% interval",
                    "predicted",
                    "lift",
                    "when",
                ]
            ]
            for one in own:
                sizes = [f"{one.rows:,}", *[weight_text(one.weight)] * has_weights]
                predicted = "! " * one.outside + self._text(one.predicted)
                figures = [
                    self._text(one.value),
                    self._interval(one),
                    predicted,
                    _fixed(one.lift, 2),
                ]
                rows.append([str(one.node), *sizes, *figures, one.when])
            lines += ["", f"{printable(name)}:", *aligned(rows, left=[len(rows[0]) - 1])]
        if any(one.outside for one in self.leaves):
            lines += ["", "! The prediction lies outside the interval."]
        return "\n".join(lines)

    def plot(self, *, ax: Axes | None = None) -> Figure:
        """Draw the gains chart: the share of the events that the riskiest rows hold.

        For a regression, it is their share of the target's total.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure.

        Returns
        -------
        matplotlib.figure.Figure
        """
        if not self._gains:
            raise InputError(
                "a gains chart needs a sample with some events, or with numbers that aren't "
                "negative. For more than two classes, give evaluate an event="
            )
        require("matplotlib", "plot", "drawing a chart")
        from ._export.pictures.charts import draw_gains

        found = "the total" if self._is_regression else printable(str(self.event))
        return draw_gains(self._gains, found, ax)

    @property
    def _is_regression(self) -> bool:
        return isinstance(self.summary[0], NumberSummary)

    def _text(self, value: float) -> str:
        if math.isnan(value):
            return "-"
        if not self._is_regression:
            return rate_text(value)
        return rounded_text(value, min(abs(value), 10 * self._span))

    @cached_property
    def _span(self) -> float:
        predicted = [one.predicted for one in self.leaves]
        return max(predicted) - min(predicted) or math.inf

    def _interval(self, one: LeafEvidence) -> str:
        return "-" if math.isnan(one.low) else f"{self._text(one.low)} to {self._text(one.high)}"

    def _summary_cells(self) -> list[list[str]]:
        names = self.summary[0]._fields
        cells = [[_HEADS.get(name, name) for name in names]]
        for sample, rows, *scores in self.summary:
            texts = (
                rounded_text(score, score) if name in ("rmse", "mae") else _fixed(score, 3)
                for name, score in zip(names[2:], scores, strict=True)
            )
            cells.append([printable(sample), f"{rows:,}", *texts])
        return cells


def _fixed(number: float, decimals: int) -> str:
    return f"{number:.{decimals}f}" if math.isfinite(number) else "-"
