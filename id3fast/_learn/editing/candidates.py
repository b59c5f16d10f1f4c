"""Why a node has its split: every column's best one, with its scores and what became of it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base.types import TIE, Array
from ..._base.words import weight_text
from ..._encoding.decimals import as_decimals
from ..._model.conditions import branch_of, missing_branch
from ..._model.learner import NodeSample
from ..._model.options import C45Options, CompactOptions, ID3Options, MultiwayOptions
from ..._model.structure import Split, split_at
from ..._model.wording import Wording
from ...tree import Candidate
from .job import Job
from .rows import branches_of, class_weights, rows_at

_MOST_VALUES_SHOWN = 8
_NEEDS_QUOTES = re.compile(r'(?!".*"$).*\||\(missing\)$')  # to pass for one value, and a known one


class Best(NamedTuple):
    split: Split
    gain: float
    split_info: float
    net_gain: float | None  # less any penalty; None if the learner doesn't allow the split
    has_cases: bool  # whether its branches are heavy enough for the learner


def best_of_columns(job: Job, sample: NodeSample) -> tuple[list[Best | None], int | None]:
    """By column, even one that the learner allows no split; and the column that it would take.

    None stands for a column that divides no rows.
    """
    allowed = heavy = unlimited = job.best_splits(sample)
    if None in allowed.splits:
        if isinstance(job.options, CompactOptions):
            unlimited = job.best_splits(sample, min_leaf=0, monotone=())
        else:
            id3 = ID3Options().changed(row_weight=job.options.row_weight)
            unlimited = replace(job, options=id3).best_splits(sample)
        if isinstance(job.options, C45Options):
            heavy = job.best_splits(sample, penalises_cuts=False)
    splits = {}
    for column, any_split in enumerate(unlimited.splits):
        if split := allowed.splits[column] or heavy.splits[column]:
            splits[column] = split
        elif any_split and not job.model.shares_missing:
            splits[column] = any_split
        elif any_split and (split := _as_in_c45(job, sample, any_split)):
            splits[column] = split
    found: list[Best | None] = [None] * len(allowed.splits)
    measured = job.measure(sample, list(splits.values()))
    for (column, split), scores in zip(splits.items(), measured, strict=True):
        net_gain = allowed.gains[column] if allowed.splits[column] else None
        has_cases = bool(allowed.splits[column] or heavy.splits[column])
        found[column] = Best(split, *scores, net_gain, has_cases)
    return found, allowed.winner


def could_be_split(job: Job, sample: NodeSample, column: int) -> bool:
    """Of a column with no best split: whether a given threshold or group would divide the rows."""
    cells = job.training.table.cells(column)[sample.rows]
    return isinstance(job.options, CompactOptions) and len(np.unique(cells)) > 1


def _as_in_c45(job: Job, sample: NodeSample, split: Split) -> Split | None:
    """It must divide the known rows, and its threshold is a value of the whole column."""
    table, column = job.training.table, split.column
    if (
        len(
            {*branches_of(split, table, sample.rows).tolist()}
            - {missing_branch(table.schema, column)}
        )
        < 2
    ):
        return None
    if split.threshold is None:
        return split
    cell: Array = table.cells(column)[branches_of(split, table, np.arange(len(table))) == 0]
    cell = cell.max(keepdims=True)
    cell = as_decimals(cell.astype(np.float32)) if column in table.float32_columns else cell
    return split._replace(threshold=float(cell[0]) + 0.0)


def list_candidates(job: Job, node: int) -> list[Candidate]:
    model, sample = job.model, rows_at(job.model, job.training, node)
    contest = _Contest(job, sample)
    own = split_at(model.tree, node) if model.tree.feature[node] >= 0 else None
    ranked = []
    for column, best in enumerate(contest.tests):
        chosen = own is not None and own.column == column
        if own is not None and chosen:
            reason = contest.why_chosen(own, is_forced=node in model.forced)
            [(gain, split_info)] = job.measure(sample, [own])
            best = Best(own, gain, split_info, None, has_cases=True)
        elif column == contest.winner:
            reason = contest.why_passed_over(own, is_forced=node in model.forced)
        else:
            reason = contest.why_lost(column)
        if (free := contest.forbidden(column)) and best and best.split != free:
            reason += f"; monotone forbids its best test, {_test_text(job, sample, free)}"
        gain, split_info = (best.gain, best.split_info) if best else (0.0, 0.0)
        text = _test_text(job, sample, best.split) if best else ""
        name, ratio = model.schema.name(column), _ratio(gain, split_info)
        # Rounding must not put equal scores out of the columns' order.
        score = round(ratio if contest.rules.by_ratio else gain, 10)
        rank = column != contest.winner, best is None, -score, column
        ranked.append((rank, Candidate(name, text, gain, split_info, ratio, chosen, reason)))
    return [candidate for _, candidate in sorted(ranked)]


class _Contest:
    """The learner's choice at a node, in words."""

    def __init__(self, job: Job, sample: NodeSample) -> None:
        self._job, self._sample, self._options = job, sample, job.options
        # The compact tree too takes the highest gain, with no tolerance and no average.
        self.rules = job.options if isinstance(job.options, MultiwayOptions) else ID3Options()
        self.tests, self.winner = best_of_columns(job, sample)
        self._is_pure = bool(np.ptp(job.training.labels[sample.rows]) == 0)
        if self.rules.tolerance:
            weights = class_weights(job.training, sample) / job.options.row_weight
            self._is_pure |= bool(weights.sum() - weights.max() < self.rules.tolerance)
        self._unconstrained: Sequence[Split | None] = ()
        if job.model.leaves.decision.monotone:
            self._unconstrained = job.best_splits(sample, monotone=()).splits
        if self._is_pure:
            self.winner = None
        self._score_name = "gain ratio" if self.rules.by_ratio else "gain"
        self._average = self._average_gain() if self.rules.by_ratio else None

    def forbidden(self, column: int) -> Split | None:
        """The column's best split, if that goes against its constraint."""
        free = self._unconstrained[column] if self._unconstrained else None
        return free if free and self._job.forbids(self._sample, free) else None

    def why_chosen(self, own: Split, *, is_forced: bool) -> str:
        best = self.tests[own.column]
        is_best = best is not None and best.split == own
        if is_forced:
            reason = "an edit chose it"
        elif is_best and own.column == self.winner:
            return self._highest()
        else:
            reason = f"{self._movers()} moved it here"
        if best is None or is_best:
            return reason
        return (
            f"{reason}; the column's best test is {_test_text(self._job, self._sample, best.split)}"
        )

    def why_passed_over(self, own: Split | None, *, is_forced: bool) -> str:
        """Of the winner, where the tree has another test or none."""
        depth = self._options.max_depth
        if own is not None:
            outcome = f"{'an edit' if is_forced else self._movers()} moved another test here"
        elif depth is not None and self._sample.depth >= depth:
            outcome = f"max_depth is {depth}"
        else:
            outcome = "pruning or an edit made this a leaf"
        return f"{self._highest()}, but {outcome}"

    def why_lost(self, column: int) -> str:
        options, best = self._options, self.tests[column]
        if column in self._job.model.schema.identifiers:
            return "it is left out as an identifier"
        if self._is_pure:
            return f"the node has one {'value' if options.loss else 'class'}"
        if best is None:
            if isinstance(options, CompactOptions) and could_be_split(
                self._job, self._sample, column
            ):
                return f"its values here share one bin, since max_bins is {options.max_bins}"
            return "it does not divide these rows"
        if best.net_gain is None:
            if self._job.forbids(self._sample, best.split):
                return "monotone forbids it"
            if best.has_cases:
                return "the penalty for its values takes all its gain"
            return (
                self._too_few(best)
                if best.gain > self.rules.tolerance or not self.rules.tolerance
                else "no gain"
            )
        net, charged = best.net_gain, ""
        if best.gain - net > max(self.rules.tolerance, 10 * TIE):
            charged = f"the penalty for its values lowers its gain to {net:.3g}"
        if net < self.rules.min_gain - TIE and isinstance(options, MultiwayOptions):
            return f"its gain is below min_gain, {self.rules.min_gain:g}"
        if self._average is not None and net < self._average - (self.rules.average_slack or TIE):
            below = f"below average gain ({self._average:.3g})"
            return f"{below}: {charged}" if charged else below
        if self.winner is None or (winner := self.tests[self.winner]) is None:
            if self._average is None and net > self.rules.tolerance:
                return "it has too many values to set the average gain, and no other column does"
            return "no gain"
        lead = self._score(winner, winner.net_gain or 0.0) - self._score(best, net)
        if lead <= max(self.rules.tolerance, TIE):
            return f"tied with {self._name(self.winner)}, which comes first"
        if charged and self._score(best, best.gain) >= self._score(winner, winner.gain) - TIE:
            return charged
        return f"lower {self._score_name}"

    def _highest(self) -> str:
        assert self.winner is not None
        winner = self.tests[self.winner]
        top = self._score(winner, winner.gain) if winner else 0.0
        if all(self._score(one, one.gain) <= top + TIE for one in self.tests if one):
            return f"highest {self._score_name}"
        return f"highest {self._score_name} under the learner's rules"

    def _movers(self) -> str:
        """A model doesn't record these, nor the columns that `regrow` went without."""
        if self.rules.pruning and self.rules.subtree_raising:
            return "pruning (subtree raising) or an edit"
        if self._job.model.params.get("max_features") is not None:
            return "max_features or an edit"
        return "lookahead or an edit" if getattr(self._options, "lookahead", 0) else "an edit"

    def _too_few(self, best: Best) -> str:
        options = self._options
        if isinstance(options, CompactOptions):
            return f"too few cases: each side needs {weight_text(options.min_leaf)}"
        if best.split.threshold is not None and self.rules.min_side_share:
            return "too few cases on a side of any cut that gains"
        return f"too few cases: two branches need {weight_text(self.rules.min_cases)} each"

    def _average_gain(self) -> float | None:
        n_rows = self._job.training.total_weight / self._options.row_weight
        many = self.rules.many_values_share * n_rows
        sizes = self._job.model.schema.n_categories
        counts = [n < 0 or many - n > self.rules.tolerance for n in sizes]
        gains = [
            best.net_gain
            for best, is_counted in zip(self.tests, counts, strict=True)
            if best and best.net_gain is not None and (is_counted or not any(counts))
        ]
        return sum(gains) / len(gains) if gains else None

    def _score(self, best: Best, gain: float) -> float:
        return _ratio(gain, best.split_info) if self.rules.by_ratio else gain

    def _name(self, column: int) -> str:
        return Wording(self._job.model).column(column)


def _ratio(gain: float, split_info: float) -> float:
    return gain / split_info if split_info > TIE else 0.0


def _test_text(job: Job, sample: NodeSample, split: Split) -> str:
    """The first branch of a cut or a group, or else all the branches: "soil = clay | sand"."""
    if split.threshold is None and split.group is None:
        return _values_text(job, sample, split)
    wording, column = Wording(job.model), split.column
    sides = [branch_of(split, job.model.schema, side) for side in (0, 1)]
    branch = min(sides, key=lambda one: one.is_complement and bool(one.codes))
    members = _shortened(wording.members(column, branch.codes))
    return f"{wording.column(column)} {wording.branch(column, branch, members)}"


def _values_text(job: Job, sample: NodeSample, split: Split) -> str:
    wording, column = Wording(job.model), split.column
    codes = np.unique(branches_of(split, job.training.table, sample.rows)).tolist()
    known = [code for code in codes if code != job.model.schema.missing_code(column)]
    texts = (wording.category(column, code) for code in wording.in_order(column, known))
    values = _shortened([f'"{text}"' if _NEEDS_QUOTES.match(text) else text for text in texts])
    if len(codes) > len(known) and not job.model.shares_missing:
        values.append("(missing)")
    return f"{wording.column(column)} = {' | '.join(values)}"


def _shortened(values: list[str]) -> list[str]:
    n_more = len(values) - _MOST_VALUES_SHOWN
    return values if n_more < 2 else [*values[:_MOST_VALUES_SHOWN], f"{n_more:,} more"]
