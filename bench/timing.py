"""One rule for timing everything."""

import gc
import statistics
import time
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, NamedTuple

BUDGET = 0.5  # seconds
MOST_RUNS = 2001
ROUNDS = 5
PATIENCE = 8.0  # seconds, after which three rounds will do


def median_time(run: Callable[..., Any], prepare: Callable[[], tuple] = tuple) -> tuple[float, Any]:
    """The median of as many runs as fit in the budget, and the last result.

    `prepare` makes each run's arguments, outside the timing.
    """
    times = []
    gc.collect()
    while sum(times) < BUDGET and len(times) < MOST_RUNS:
        arguments, result = prepare(), None
        start = time.perf_counter()
        result = run(*arguments)
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


class Race(NamedTuple):
    ours: float
    theirs: float
    ratio: float
    lowest: float
    highest: float

    def __str__(self) -> str:
        digits = 0 if self.ratio >= 20 else 1 if self.ratio >= 3 else 2
        return f"{self.ratio:.{digits}f}x ({self.lowest:.{digits}f}-{self.highest:.{digits}f})"


def race(ours: Callable[[], float], theirs: Callable[[], float]) -> Race:
    """The medians of alternating rounds, since a shared machine's speed drifts.

    Each side is a function that returns its seconds.
    """
    rounds, deadline = [], time.perf_counter() + PATIENCE
    while len(rounds) < (ROUNDS if time.perf_counter() < deadline else 3):
        rounds.append((ours(), theirs()))
    ratios = [slow / quick for quick, slow in rounds]
    medians = map(statistics.median, (*zip(*rounds, strict=True), ratios))
    return Race(*medians, min(ratios), max(ratios))


def timed(run: Callable[..., Any], *arguments: Any) -> Callable[[], float]:
    return lambda: median_time(lambda: run(*arguments))[0]


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    """As Markdown, ready for the docs. Each row is printed as soon as it is made."""
    print()
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(row), "|", flush=True)
