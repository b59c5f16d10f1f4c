"""The recursion: split a batch of nodes, then grow their children.

The stack of batches is explicit, so depth never meets the interpreter's limit.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, Protocol, TypeVar

from ..._base.threads import run_tasks

Batch = TypeVar("Batch")  # nodes of one depth, ready to be counted
Group = TypeVar("Group")  # children that may split, whose rows are still with their parents
Splits = TypeVar("Splits", covariant=True)  # what was decided for the nodes of a batch

_PLACE, _OUTCOME = itemgetter(0), itemgetter(1)


class CountSource(Protocol[Batch, Group, Splits]):
    """One thread's way to the counts of a batch, wherever its rows are: in memory, or in Dask."""

    def split(self, batch: Batch, *, at_max_depth: bool) -> tuple[Splits, Sequence[Group]]:
        """The nodes' splits, and groups of the children that may split, left to right."""

    def load(self, group: Group) -> Sequence[tuple[int, Batch]]:
        """A group as one or more batches, each with the position of its first node."""


@dataclass(slots=True)
class _Outcome:
    """The splits of one batch, and the outcomes of its children's batches with their places."""

    splits: Any
    below: list[tuple[tuple[int, int], _Outcome]]


@dataclass(slots=True)
class _Task:
    nodes: Any  # a batch if `is_loaded`, and otherwise a group
    is_loaded: bool
    depth: int
    above: _Outcome
    place: tuple[int, int]  # below `above`: the group's number, and the first node within it


def recurse(
    root: Batch,
    make_source: Callable[[threading.Event | None], CountSource[Batch, Group, Splits]],
    *,
    max_depth: int | None,
    n_threads: int = 1,
) -> list[Splits]:
    """Every batch's splits, by depth and from left to right, whatever order they ran in."""

    def make_worker(stop: threading.Event | None) -> Callable[[_Task], Sequence[_Task]]:
        source = make_source(stop)

        def work(task: _Task) -> Sequence[_Task]:
            nodes, depth, above, place = task.nodes, task.depth, task.above, task.place
            if not task.is_loaded:
                batches = source.load(nodes)
                if len(batches) > 1:
                    return [_Task(one, True, depth, above, (place[0], at)) for at, one in batches]
                [(_, nodes)] = batches
            splits, groups = source.split(nodes, at_max_depth=depth + 1 == max_depth)
            outcome = _Outcome(splits, [])
            above.below.append((place, outcome))
            return [_Task(one, False, depth + 1, outcome, (k, 0)) for k, one in enumerate(groups)]

        return work

    outcomes = [_Outcome(None, [])]
    first = _Task(root, is_loaded=True, depth=0, above=outcomes[0], place=(0, 0))
    tasks = [] if max_depth == 0 else [first]
    del root, first  # A batch is freed once its children have their rows.
    run_tasks(tasks, make_worker, n_threads)
    for outcome in outcomes:
        outcome.below.sort(key=_PLACE)
        outcomes.extend(map(_OUTCOME, outcome.below))
        outcome.below.clear()
    return [outcome.splits for outcome in outcomes[1:]]
