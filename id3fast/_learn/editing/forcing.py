"""Makes a whole test of the column, and any threshold or groups, that a person asks for."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._base.errors import InputError, Subject
from ..._base.types import CLASS_TIE, TIE
from ..._base.words import quoted
from ..._model.node_tests import ABOVE, ABSENT, BELOW
from ..._model.splits import BinaryRoutes, Reach, Split
from .arguments import read_groups, read_threshold
from .best_tests import best_tests, could_be_split
from .learners import Job
from .stumps import measure


def forced_split(job: Job, reach: Reach, column: int, threshold: Any, groups: Any) -> Split:
    schema = job.model.schema
    if column in schema.identifiers:
        raise Subject(schema.name(column)).error(
            "is left out as an identifier; to keep it, list it in categorical=", option="column"
        )
    if groups is not None and not job.policy.binary_tests:
        raise InputError(
            "groups is for CompactTreeClassifier; this tree has a branch for each value",
            option="groups",
        )
    if groups is not None and threshold is not None:
        raise InputError("give threshold or groups, not both", option="groups")
    if groups is not None:
        return _grouped(job, reach, column, read_groups(groups, schema, column))
    if threshold is not None:
        return _cut(job, reach, column, read_threshold(threshold, schema, column))
    if (best := best_tests(job, reach)[0][column]) is not None:
        return best.split
    complaint = "does not divide the rows at this node"
    if could_be_split(job, reach, column):
        option = "groups" if schema.kinds[column] == "nominal" else "threshold"
        complaint = (
            f"has no best test here, where the rows have one class or one bin; give {option}="
        )
    raise Subject(schema.name(column)).error(complaint, option="column")


def _cut(job: Job, reach: Reach, column: int, threshold: float) -> Split:
    split = Split(column, threshold)
    present = set(np.unique(split.branches(job.training.table, reach.rows)).tolist())
    # Infinity tells only missing from known, which is no test where missing rows are shared.
    of_missing = threshold == math.inf and not job.model.shares_missing
    if not present >= {BELOW, ABSENT if of_missing else ABOVE}:
        raise Subject(job.model.schema.name(column)).error(
            f"has no value {'above' if BELOW in present else 'at or below'} that threshold among "
            "the rows at this node",
            option="threshold",
        )
    if not job.policy.binary_tests:
        return split
    if of_missing:
        return split._replace(routes=BinaryRoutes((), rest=0, missing=1, saw_missing=True))
    split = split._replace(routes=BinaryRoutes((), 0, 0, saw_missing=ABSENT in present))
    split = _with_side_for_missing(job, reach, split)
    return _rerouted(split, rest=_heavier(job, reach, split))


def _grouped(job: Job, reach: Reach, column: int, groups: list[set[int]]) -> Split:
    """The first group takes side 0."""
    schema = job.model.schema
    subject, missing = Subject(schema.name(column)), schema.missing_code(column)
    present = set(np.unique(Split(column).branches(job.training.table, reach.rows)).tolist())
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
    routes = BinaryRoutes(
        tuple(sorted(first - {missing})),
        rest=1,
        missing=int(missing in second),
        saw_missing=is_placed or missing in present,
    )
    split = Split(column, None, routes)
    split = split if is_placed else _with_side_for_missing(job, reach, split)
    # Values that neither of two groups names take the heavier side, as in a learned test.
    if (
        len(groups) == 2
        and routes.group
        and (second == {missing} or not _heavier(job, reach, split))
    ):
        return _rerouted(split, group=tuple(sorted(second - {missing})), rest=0)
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


def _with_side_for_missing(job: Job, reach: Reach, split: Split) -> Split:
    """The side that gains more; or if no row here is missing, the heavier."""
    assert split.routes is not None
    if not split.routes.saw_missing:
        return _rerouted(split, missing=_heavier(job, reach, split))
    both = [_rerouted(split, missing=side) for side in (0, 1)]
    first, second = (measure(job.model, job.training, reach, one) or (0.0, 0.0) for one in both)
    return both[0] if first[0] > second[0] + TIE else both[1]


def _heavier(job: Job, reach: Reach, split: Split) -> int:
    first, second = np.bincount(split.branches(job.training.table, reach.rows), reach.weights, 2)
    return int(second > first * (1 + CLASS_TIE))


def _rerouted(split: Split, **changes: Any) -> Split:
    assert split.routes is not None
    return split._replace(routes=split.routes._replace(**changes))
