"""Turns a compact tree's risks into a decision."""

from numbers import Real
from typing import Any

import numpy as np

from .._base.errors import InputError, bad_option, warn
from .._base.types import CLASS_TIE, Array, Floats
from .._base.words import percent_text, quoted
from .._model.model import Model
from .scores import by_level


def checked_share(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise bad_option(name, "a share above 0 and at most 1, such as 0.95", value)
    return float(value)


def event_of(model: Model) -> int:
    if model.event is None:
        raise InputError(
            "a cut-off needs the class of interest; fit the tree with event=, such as "
            f"event={quoted(model.answers[0])}",
            option="event",
        )
    return model.event


def cutoff_for(recall: float, is_event: Array, risks: Floats, weights: Floats | None) -> float:
    """The highest risk from which up that share of the events are found."""
    levels, sums = by_level(is_event, risks, weights)
    levels, found = levels[::-1], sums[::-1, 1].cumsum()
    if not found[-1:].any():
        raise InputError("no row of y is an event, so no recall can be met", option="recall")
    if (cutoff := levels.item(np.argmax(found >= recall * found[-1] * (1 - CLASS_TIE)))) == 0:
        most = found[levels > 0].max(initial=0) / found[-1]
        raise InputError(
            f"no cut-off has a recall of {percent_text(recall)}. The most is {percent_text(most)}, "
            "since the tree gives the other events a probability of 0; fit it with some smoothing",
            option="recall",
        )
    return float(cutoff)


def with_cutoff(model: Model, cutoff: float) -> Model:
    model = model.with_decision(event=event_of(model), cutoff=cutoff)
    flagged = model.tree.label[model.tree.feature < 0] == model.event
    if flagged.all() or not flagged.any():
        warn(
            f"at a cut-off of {percent_text(cutoff)}, {'every' if flagged.any() else 'no'} row "
            f"gets {quoted(model.answers[event_of(model)])}. More leaves, or objective='log_loss', "
            "tell risks further apart"
        )
    return model
