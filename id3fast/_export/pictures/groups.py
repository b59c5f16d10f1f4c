"""Shortens the long groups of values on branches, and keeps different ones apart."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from ..._model.conditions import Branch
from ..._model.wording import Wording
from .labels import guess_width

_Group: TypeAlias = tuple[int, ...]  # codes
_Key: TypeAlias = tuple[int, _Group]  # with their column

_MOST_EMS = 19.0  # of the values shown, so that a label takes about three lines
_MOST_WHOLE_EMS = 25.0  # A count would take as much room as the rest of such a group.
_LIST_NAMES = "ABCDEF"
_LIST_EMS, _MOST_LIST_LINES = 62.0, 2  # of a group that the legend lists


class ShortGroups(NamedTuple):
    """By column and codes, what stands for each group that is too long for its branch."""

    members: dict[_Key, list[str]]  # a few values to list in place of its own
    named: dict[_Key, tuple[str, tuple[str, ...]]]  # or a name, and the legend's lines


def short_groups(wording: Wording, branches: Iterable[tuple[int, Branch]]) -> ShortGroups:
    keys = dict.fromkeys((column, one.codes) for column, one in branches if len(one.codes) > 1)
    groups: defaultdict[int, set[_Group]] = defaultdict(set)
    for column, codes in keys:
        groups[column].add(codes)
    members = {
        (column, group): texts
        for column, own in groups.items()
        for group, texts in _shortened(wording, column, own).items()
    }
    result = ShortGroups(members, {})
    for column, codes in keys:
        if len(result.named) == len(_LIST_NAMES):
            break
        shown = members.get((column, codes))
        if shown and shown[-1].endswith(" more"):  # A run's ends already say it all.
            name = f"list {_LIST_NAMES[len(result.named)]}"
            lines = _listed(f"{name} ({wording.column(column)}):", wording.members(column, codes))
            if lines:
                result.named[column, codes] = name, lines
    return result


def _listed(heading: str, texts: list[str]) -> tuple[str, ...]:
    """Nothing if it would take too much room."""
    lines = [heading]
    for text in [*(f"{text}," for text in texts[:-1]), texts[-1]]:
        if guess_width(f"{lines[-1]} {text}", 1) <= _LIST_EMS:
            lines[-1] += f" {text}"
        elif (
            len(lines) == _MOST_LIST_LINES
            or max(guess_width(text, 1), guess_width(heading, 1)) > _LIST_EMS
        ):
            return ()
        else:
            lines.append(text)
    return tuple(lines)


def _shortened(wording: Wording, column: int, groups: set[_Group]) -> dict[_Group, list[str]]:
    result, shown = {}, {}
    for group in groups:
        codes, texts = wording.in_order(column, group), wording.members(column, group)
        ends = list(accumulate(guess_width(f"{text}, ", 1) for text in texts[:100]))
        if len(codes) < 3 or ends[-1] <= _MOST_WHOLE_EMS:
            continue
        ranks = wording.schema.ranks.get(column)
        if ranks and ranks[codes[-1]] - ranks[codes[0]] == len(codes) - 1:
            result[group] = [texts[0], "…", texts[-1]]
        else:
            shown[group] = tuple(codes[: max(sum(end <= _MOST_EMS for end in ends), 1)])
    _tell_apart(shown)
    for group, codes in shown.items():
        n_more = len(group) - len(codes)
        result[group] = wording.members(column, codes) + [f"+{n_more:,} more"] * (n_more > 0)
    return result


def _tell_apart(shown: dict[_Group, _Group]) -> None:
    """Groups that would look alike each show one more value, which they don't all have."""
    pending: list[Sequence[_Group]] = [list(shown)]
    while pending:
        by_look = defaultdict(list)
        for group in pending.pop():
            by_look[shown[group], len(group)].append(group)
        for alike in (one for one in by_look.values() if len(one) > 1):
            common = set(alike[0]).intersection(*alike)
            for group in alike:
                shown[group] += (next(code for code in group if code not in common),)
            pending.append(alike)
