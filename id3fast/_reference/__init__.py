"""The textbook algorithms in plain Python: the oracle for the kernels, and their fallback.

Each learner is written out whole: of a policy it reads only the name and the estimator's options.
It uses lists, dicts and `math`, and shares no counting or scoring code with the kernels.
"""

import math
from collections import defaultdict
from typing import Any

from .._encoding.targets import Training
from .._model.policy import Policy
from ..tree import Tree
from .classify import Classifier
from .costs import costs_of
from .id3 import ID3
from .multiway import grow_and_prune, learner_for
from .nodes import examples_of, flatten

__all__ = ["Classifier", "count_cells", "learn", "score_columns"]


def learn(training: Training, policy: Policy) -> Tree:
    examples, schema = examples_of(training), training.table.schema
    costs = costs_of(policy.decision, len(training.classes))
    root = grow_and_prune(learner_for(schema, policy, examples), examples, policy, costs)
    return flatten(root, schema, len(training.classes), decision=policy.decision)


def count_cells(training: Training) -> dict[tuple[int, int, int], float]:
    """The weight of each (column, code, label) that a complete nominal table has."""
    cells: dict[tuple[int, Any, int], float] = defaultdict(float)
    for example in examples_of(training):
        for column, code in enumerate(example.row):
            cells[column, code, example.label] += example.weight
    return cells


def score_columns(training: Training) -> list[tuple[float, float]]:
    """Each column's gain and split information at the root, by ID3's rules."""
    examples, schema = examples_of(training), training.table.schema
    learner = ID3(schema, Policy(algorithm="id3"))
    found = [learner.candidate(examples, column) for column in range(len(schema))]
    return [(one.gain, one.split_info) if one else (-math.inf, 0.0) for one in found]
