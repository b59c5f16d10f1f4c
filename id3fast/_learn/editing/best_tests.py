"""Each column's best test at a node, even where the learner would allow it none."""

from typing import NamedTuple

import numpy as np

from ..._base.types import Array
from ..._encoding.decimals import as_decimals
from ..._model.policy import ID3
from ..._model.splits import Reach, Split
from .learners import Job
from .stumps import measure


class Best(NamedTuple):
    split: Split
    gain: float
    split_info: float
    net_gain: float | None  # less any charge; None if the learner doesn't allow the test
    has_cases: bool  # whether its branches are heavy enough for the learner


def best_tests(job: Job, reach: Reach) -> tuple[list[Best | None], int | None]:
    """By column, with None where it divides no rows; and the column that the learner would take."""
    policy = job.policy
    learner = job.binary() if policy.binary_tests else job.multiway()
    found, winner = learner.score(reach, policy)
    uncharged = unlimited = found
    if None in found:
        if policy.charges_for_cuts:
            uncharged = learner.score(reach, policy.with_options(charges_for_cuts=False)).found
        free = policy.with_options(min_leaf=0) if policy.binary_tests else ID3
        unlimited = learner.score(reach, free).found
    tests: list[Best | None] = []
    for allowed, heavy, any_test in zip(found, uncharged, unlimited, strict=True):
        if (first := allowed or heavy or any_test) is None:
            tests.append(None)
            continue
        split, has_cases = first[0], bool(allowed or heavy)
        if policy.snaps_thresholds and not has_cases and split.threshold is not None:
            split = split._replace(threshold=_snapped(job, split.column, split.threshold))
        scores = measure(job.model, job.training, reach, split)
        tests.append(scores and Best(split, *scores, allowed and allowed[1], has_cases))
    return tests, winner


def could_be_split(job: Job, reach: Reach, column: int) -> bool:
    """Of a column with no best test: whether a given threshold or group would divide the rows."""
    cells = job.training.table.cells(column)[reach.rows]
    return job.policy.binary_tests and len(np.unique(cells)) > 1


def _snapped(job: Job, column: int, threshold: float) -> float:
    """The largest value of the whole column that is not above the threshold."""
    table = job.training.table
    below = Split(column, threshold).branches(table, np.arange(len(table))) == 0
    cell: Array = table.cells(column)[below].max(keepdims=True)
    return (
        float((as_decimals(cell.astype(np.float32)) if column in table.singles else cell)[0]) + 0.0
    )
