"""Makes a whole split of the column, and any threshold or groups, that a person asks for."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._base.errors import InputError, Subject
from ..._base.types import CLASS_TIE, TIE
from ..._base.words import quoted
from ..._model.learner import NodeSample
from ..._model.options import CompactOptions
from ..._model.structure import ABOVE, ABSENT, BELOW, Split
from .arguments import read_groups, read_threshold
from .candidates import best_of_columns, could_be_split
from .job import Job
from .rows import branches_of


def forced_split(job: Job, sample: NodeSample, column: int, threshold: Any, groups: Any) -> Split:
    split, subject = (
        _asked_for(job, sample, column, threshold, groups),
        Subject(job.model.schema.name(column)),
    )
    if column not in dict(job.model.leaves.decision.monotone):
        return split
    if groups is not None:
        split = _as_cut(job, sample, split, subject)
    if job.forbids(sample, split):
        raise subject.error(
            "is in monotone, and the two sides of this test go the other way", option="monotone"
        )
    return split


def _as_cut(job: Job, sample: NodeSample, split: Split, subject: Subject) -> Split:
    """Groups of ordered categories, with the lower on side 0, as `monotone` needs them."""
    schema, column = job.model.schema, split.column
    codes = np.argsort(schema.ranks[column])
    sides = np.isin(codes, split.group or ()) != split.rest
    if sides.min() == sides.max():  # It only tells missing from known.
        return split._replace(group=(), rest=int(sides[0]))
    has_rows = np.isin(codes, job.training.table.cells(column)[sample.rows])
    if np.count_nonzero(np.diff(sides)) > 1 or len(set(sides[has_rows])) < 2:
        raise subject.error(
            "is in monotone, so its groups must be the lower values and the higher ones, each "
            "with rows at this node",
            option="groups",
        )
    return split._replace(rest=1 - split.rest, missing=1 - split.missing) if sides[0] else split


def _asked_for(job: Job, sample: NodeSample, column: int, threshold: Any, groups: Any) -> Split:
    schema = job.model.schema
    if column in schema.identifiers:
        raise Subject(schema.name(column)).error(
            "is left out as an identifier; to keep it, list it in categorical=", option="column"
        )
    if groups is not None and not isinstance(job.options, CompactOptions):
        raise InputError(
            "groups is for a compact tree; this tree has a branch for each value",
            option="groups",
        )
    if groups is not None and threshold is not None:
        raise InputError("give threshold or groups, not both", option="groups")
    if groups is not None:
        return _grouped(job, sample, column, read_groups(groups, schema, column))
    if threshold is not None:
        return _cut(job, sample, column, read_threshold(threshold, schema, column))
    if (best := best_of_columns(job.with_columns([column]), sample)[0][0]) is not None:
        return best.split._replace(column=column)
    complaint = "does not divide the rows at this node"
    if could_be_split(job, sample, column):
        option = "groups" if schema.kinds[column] == "nominal" else "threshold"
        complaint = (
            f"has no best test here, where the rows have one class or one bin; give {option}="
        )
    raise Subject(schema.name(column)).error(complaint, option="column")


def _cut(job: Job, sample: NodeSample, column: int, threshold: float) -> Split:
    split = Split(column, threshold)
    present = set(np.unique(branches_of(split, job.training.table, sample.rows)).tolist())
    # Infinity tells only missing from known, which is no split where missing rows are shared.
    of_missing = threshold == math.inf and not job.model.shares_missing
    if not present >= {BELOW, ABSENT if of_missing else ABOVE}:
        raise Subject(job.model.schema.name(column)).error(
            f"has no value {'above' if BELOW in present else 'at or below'} that threshold among "
            "the rows at this node",
            option="threshold",
        )
    if not isinstance(job.options, CompactOptions):
        return split
    if of_missing:
        return split._replace(group=(), rest=0, missing=1, saw_missing=True)
    split = split._replace(group=(), saw_missing=ABSENT in present)
    split = _with_side_for_missing(job, sample, split)
    return split._replace(rest=_heavier(job, sample, split))


def _grouped(job: Job, sample: NodeSample, column: int, groups: list[set[int]]) -> Split:
    """The first group takes side 0."""
    schema = job.model.schema
    subject, missing = Subject(schema.name(column)), schema.missing_code(column)
    present = set(np.unique(branches_of(Split(column), job.training.table, sample.rows)).tolist())
    first, second = groups[0], groups[1] if len(groups) == 2 else present - groups[0] - {missing}
    if left_out := present - first - second - {missing}:
        value = quoted(schema.categories[column][min(left_out)])
        raise subject.error(f"has {value} at this node, which is in neither group", option="groups")
    if len(groups) == 2 and column in schema.orders:
        first, second = _with_neighbours(schema.ranks[column], first, second)
    if not second and missing not in first:
        second = {missing}
    if not (first & present and second & present):
        raise subject.error("has no rows at this node on one side of those groups", option="groups")
    is_placed = missing in first | second
    split = Split(
        column,
        group=tuple(sorted(first - {missing})),
        rest=1,
        missing=int(missing in second),
        saw_missing=is_placed or missing in present,
    )
    split = split if is_placed else _with_side_for_missing(job, sample, split)
    # Values that neither of two groups names take the heavier side, as in a learned split.
    if (
        len(groups) == 2
        and split.group
        and (second == {missing} or not _heavier(job, sample, split))
    ):
        return split._replace(group=tuple(sorted(second - {missing})), rest=0)
    return split


def _with_neighbours(
    ranks: Sequence[int], first: set[int], second: set[int]
) -> tuple[set[int], set[int]]:
    """An ordered value in neither group joins the nearest value that is in one, or the lower."""
    by_rank = np.argsort(ranks)
    named = np.flatnonzero(np.isin(by_rank, list(first | second)))
    nearest = named[np.searchsorted((named[:-1] + named[1:]) / 2, np.arange(len(ranks)))]
    joins_first = np.isin(by_rank[nearest], list(first))
    return first.union(by_rank[joins_first].tolist()), second.union(by_rank[~joins_first].tolist())


def _with_side_for_missing(job: Job, sample: NodeSample, split: Split) -> Split:
    """The side that gains more; or if no row here is missing, the heavier."""
    if not split.saw_missing:
        return split._replace(missing=_heavier(job, sample, split))
    both = [split._replace(missing=side) for side in (0, 1)]
    first, second = job.measure(sample, both)
    return both[0] if first[0] > second[0] + TIE else both[1]


def _heavier(job: Job, sample: NodeSample, split: Split) -> int:
    first, second = np.bincount(
        branches_of(split, job.training.table, sample.rows), sample.weights, 2
    )
    return int(second > first * (1 + CLASS_TIE))
