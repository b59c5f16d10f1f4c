"""Messages that name an option, which Python and the command line each spell in their own way."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Phrase:
    """One piece of a message in both spellings. `+` joins it to text or to another."""

    python: str
    command_line: str

    def __add__(self, other: str | Phrase) -> Phrase:
        other = as_phrase(other)
        return Phrase(self.python + other.python, self.command_line + other.command_line)

    def __radd__(self, other: str) -> Phrase:
        return as_phrase(other) + self


def as_phrase(text: str | Phrase) -> Phrase:
    return Phrase(text, text) if isinstance(text, str) else text


def flag(name: str, value: object = None) -> str:
    """The command line's name for an option, which says "no" if the value is False."""
    return f"--{'no-' if value is False else ''}{name.replace('_', '-')}"


def named(name: str) -> Phrase:
    """min_cases, or --min-cases"""
    return Phrase(name, flag(name))


def keyword(name: str, value: object = None) -> Phrase:
    """categorical= or min_cases=2; on the command line, --categorical or --min-cases 2"""
    if value is None:
        return Phrase(f"{name}=", flag(name))
    typed = flag(name, value) if isinstance(value, bool) else f"{flag(name)} {value}"
    return Phrase(f"{name}={value!r}" if isinstance(value, str) else f"{name}={value}", typed)
