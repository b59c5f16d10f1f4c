"""Why a node has its test: every column's best one, with its scores and what became of it."""

import re
from dataclasses import replace

import numpy as np

from ..._base.types import TIE
from ..._base.words import weight_text
from ..._model.splits import Reach, Split, split_at
from ..._model.wording import Wording
from ...tree import Candidate
from .best_tests import Best, best_tests, could_be_split
from .learners import Job
from .rows import class_weights, rows_at
from .stumps import measure, stump

_MOST_VALUES_SHOWN = 8
_NEEDS_QUOTES = re.compile(r'(?!".*"$).*\||\(missing\)$')  # to pass for one value, and a known one


def list_candidates(job: Job, node: int) -> list[Candidate]:
    model, reach = job.model, rows_at(job.model, job.training, node)
    contest = _Contest(job, reach)
    own = split_at(model.tree, node) if model.tree.feature[node] >= 0 else None
    ranked = []
    for column, best in enumerate(contest.tests):
        chosen = own is not None and own.column == column
        if own is not None and chosen:
            reason = contest.why_chosen(own, is_forced=node in model.forced)
            gain, split_info = measure(model, job.training, reach, own) or (0.0, 0.0)
            best = Best(own, gain, split_info, None, has_cases=True)
        elif column == contest.winner:
            reason = contest.why_passed_over(own, is_forced=node in model.forced)
        else:
            reason = contest.why_lost(column)
        gain, split_info = (best.gain, best.split_info) if best else (0.0, 0.0)
        text = _test_text(job, reach, best.split) if best else ""
        name, ratio = model.schema.name(column), _ratio(gain, split_info)
        # Rounding must not put equal scores out of the columns' order.
        score = round(ratio if job.policy.by_ratio else gain, 10)
        rank = column != contest.winner, best is None, -score, column
        ranked.append((rank, Candidate(name, text, gain, split_info, ratio, chosen, reason)))
    return [candidate for _, candidate in sorted(ranked)]


class _Contest:
    """The learner's choice at a node, in words."""

    def __init__(self, job: Job, reach: Reach) -> None:
        self._job, self._reach, self._policy = job, reach, job.policy
        self.tests, self.winner = best_tests(job, reach)
        weights = class_weights(job.training, reach) / job.policy.row_weight
        self._is_pure = bool(
            (weights > 0).sum() == 1 or weights.sum() - weights.max() < job.policy.tolerance
        )
        if self._is_pure:
            self.winner = None
        self._score_name = "gain ratio" if job.policy.by_ratio else "gain"
        self._average = self._average_gain() if job.policy.by_ratio else None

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
            f"{reason}; the column's best test is {_test_text(self._job, self._reach, best.split)}"
        )

    def why_passed_over(self, own: Split | None, *, is_forced: bool) -> str:
        """Of the winner, where the tree has another test or none."""
        depth = self._policy.max_depth
        if own is not None:
            outcome = f"{'an edit' if is_forced else self._movers()} moved another test here"
        elif depth is not None and self._reach.depth >= depth:
            outcome = f"max_depth is {depth}"
        else:
            outcome = "pruning or an edit made this a leaf"
        return f"{self._highest()}, but {outcome}"

    def why_lost(self, column: int) -> str:
        policy, best = self._policy, self.tests[column]
        if column in self._job.model.schema.identifiers:
            return "it is left out as an identifier"
        if self._is_pure:
            return "the node has one class"
        if best is None:
            if could_be_split(self._job, self._reach, column):
                return f"its values here share one bin, since max_bins is {policy.max_bins}"
            return "it does not divide these rows"
        if best.net_gain is None:
            if best.has_cases:
                return "the charge for its values takes all its gain"
            return (
                self._too_few(best)
                if best.gain > policy.tolerance or not policy.tolerance
                else "no gain"
            )
        net, charged = best.net_gain, ""
        if best.gain - net > max(policy.tolerance, 10 * TIE):
            charged = f"the charge for its values lowers its gain to {net:.3g}"
        if net < policy.min_gain - TIE and not policy.binary_tests:
            return f"its gain is below min_gain, {policy.min_gain:g}"
        if self._average is not None and net < self._average - (policy.average_slack or TIE):
            below = f"below average gain ({self._average:.3g})"
            return f"{below}: {charged}" if charged else below
        if self.winner is None or (winner := self.tests[self.winner]) is None:
            if self._average is None and net > policy.tolerance:
                return "it has too many values to set the average gain, and no other column does"
            return "no gain"
        lead = self._score(winner, winner.net_gain or 0.0) - self._score(best, net)
        if lead <= max(policy.tolerance, TIE):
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
        if self._policy.pruning and self._policy.subtree_raising:
            return "pruning (subtree raising) or an edit"
        return "lookahead or an edit" if self._policy.lookahead else "an edit"

    def _too_few(self, best: Best) -> str:
        policy = self._policy
        if policy.binary_tests:
            return f"too few cases: each side needs {weight_text(policy.min_leaf)}"
        if best.split.threshold is not None and policy.min_side_share:
            return "too few cases on a side of any cut that gains"
        return f"too few cases: two branches need {weight_text(policy.min_cases)} each"

    def _average_gain(self) -> float | None:
        n_rows = self._job.training.total_weight / self._policy.row_weight
        many = self._policy.many_values_share * n_rows
        sizes = self._job.model.schema.n_categories
        counts = [n < 0 or many - n > self._policy.tolerance for n in sizes]
        gains = [
            best.net_gain
            for best, is_counted in zip(self.tests, counts, strict=True)
            if best and best.net_gain is not None and (is_counted or not any(counts))
        ]
        return sum(gains) / len(gains) if gains else None

    def _score(self, best: Best, gain: float) -> float:
        return _ratio(gain, best.split_info) if self._policy.by_ratio else gain

    def _name(self, column: int) -> str:
        return Wording(self._job.model).column(column)


def _ratio(gain: float, split_info: float) -> float:
    return gain / split_info if split_info > TIE else 0.0


def _test_text(job: Job, reach: Reach, split: Split) -> str:
    """The first branch of a cut or a group, or else all the branches: "soil = clay | sand"."""
    if split.threshold is None and split.routes is None:
        return _values_text(job, reach, split)
    wording = Wording(replace(job.model, tree=stump(job.model, job.training, reach, split)))
    column, branch = wording.tests.leading_to(wording.children(0)[0])
    members = _shortened(wording.members(column, branch.codes))
    return f"{wording.column(column)} {wording.branch(column, branch, members)}"


def _values_text(job: Job, reach: Reach, split: Split) -> str:
    wording, column = Wording(job.model), split.column
    codes = np.unique(split.branches(job.training.table, reach.rows)).tolist()
    known = [code for code in codes if code != job.model.schema.missing_code(column)]
    texts = (wording.category(column, code) for code in wording.in_order(column, known))
    values = _shortened([f'"{text}"' if _NEEDS_QUOTES.match(text) else text for text in texts])
    if len(codes) > len(known) and not job.model.shares_missing:
        values.append("(missing)")
    return f"{wording.column(column)} = {' | '.join(values)}"


def _shortened(values: list[str]) -> list[str]:
    n_more = len(values) - _MOST_VALUES_SHOWN
    return values if n_more < 2 else [*values[:_MOST_VALUES_SHOWN], f"{n_more:,} more"]
