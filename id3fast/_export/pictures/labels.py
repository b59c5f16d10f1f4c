"""Breaks text into short lines, and guesses its width where no font can be asked."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

_LINE_EMS = 13.0
_MOST_LINES = 4
_MOST_LEAD = 8  # characters shown before a difference, which leaves room for it on any line
_BREAK_AFTER = " -_/,;，、"  # noqa: RUF001


def _ems(char: str) -> float:
    """A little over the character's width in Helvetica, in multiples of the font's size."""
    if char in " !'(),-./:;I[\\]fijlrt|":
        return 0.33
    if char in "%@MWmw…" or unicodedata.east_asian_width(char) in "WF":
        return 1.02
    if unicodedata.combining(char):
        return 0.0
    return 0.76 if char.isupper() or not char.isascii() else 0.58


def guess_width(text: str, size: float) -> float:
    return size * sum(map(_ems, text))


def wrap(text: str) -> tuple[str, ...]:
    """Text too long for a few lines loses its middle, since values often differ at the end."""
    lines = _wrapped(text, ", ")  # A list reads best with each value on one line.
    return lines if len(lines) < _MOST_LINES else _wrapped(text, None)


def _wrapped(text: str, best_break: str | None) -> tuple[str, ...]:
    lines: list[str] = []
    while text and len(lines) < _MOST_LINES - 1:
        end = _fitting(text)
        if end < len(text):
            last_break = max(text.rfind(char, end // 3, end) for char in _BREAK_AFTER)
            if best_break and (found := text.rfind(best_break, end // 3, end)) >= 0:
                last_break = found + len(best_break) - 1
            end = last_break + 1 or end
        lines.append(text[:end].rstrip(" "))
        text = text[end:]
    if _fitting(text) < len(text):
        text = "…" + text[-_fitting("…" + text[::-1]) + 1 :]
    return (*lines, text) if text else tuple(lines)


def wrap_apart(texts: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """Each text's lines. Texts that would look alike get a line more, from where they differ."""
    labels = {text: wrap(text) for text in dict.fromkeys(texts)}
    pending = [list(labels)]
    while pending:
        alike = defaultdict(list)
        for text in pending.pop():
            alike[labels[text]].append(text)
        for lines, group in alike.items():
            if len(group) == 1:
                continue
            shared = os.path.commonprefix(group)  # noqa: RUF071
            earliest = max(len(shared) - _MOST_LEAD, 0)
            start = max(earliest, *(shared.rfind(char, earliest, -1) + 1 for char in _BREAK_AFTER))
            at = len(lines) - (len(lines) >= _MOST_LINES)  # before the text's end, if that is cut
            for text in group:
                excerpt = "…" + text[start : start + _fitting("……" + text[start:]) - 2] + "…"
                labels[text] = (*lines[:at], excerpt, *lines[at:])
            pending.append(group)
    return labels


def _fitting(text: str) -> int:
    """How many of the first characters fit on a line."""
    width = 0.0
    for count, char in enumerate(text):
        width += max(_ems(char), 0.1)  # so that a line of accents alone ends too
        if width > _LINE_EMS:
            return count
    return len(text)
