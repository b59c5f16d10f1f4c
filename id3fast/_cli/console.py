"""Standard error: notes, warnings, errors and the progress line."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from .._export.wording import printable

PROGRESS_DELAY = 0.5  # seconds before the first progress line, and between two


class Console:
    def __init__(self) -> None:
        self.quiet = False
        self._on_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._progress_width = 0
        self._last_progress = time.monotonic()

    def note(self, text: str) -> None:
        if not self.quiet:
            self.say(text)

    def say(self, text: str) -> None:
        self._clear_progress()
        _write(printable(text) + "\n")

    def progress(self, text: str) -> None:
        now = time.monotonic()
        if self._on_terminal and not self.quiet and now - self._last_progress >= PROGRESS_DELAY:
            _write("\r" + text.ljust(self._progress_width))
            self._progress_width, self._last_progress = len(text), now

    def share_of(self, work: str) -> Callable[[float], None]:
        return lambda share: self.progress(f"{work} ({share:.0%})")

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        """Takes the progress line away at the end, since results may go to the same terminal."""
        try:
            yield
        finally:
            self._clear_progress()

    def _clear_progress(self) -> None:
        if self._progress_width:
            _write(f"\r{' ' * self._progress_width}\r")
            self._progress_width = 0


def _write(text: str) -> None:
    # With nowhere to report to, the work itself can still succeed.
    if sys.stderr is not None:
        with contextlib.suppress(OSError):
            sys.stderr.write(text)
            sys.stderr.flush()


def counted(count: int, one: str, several: str = "") -> str:
    return f"1 {one}" if count == 1 else f"{count:,} {several or one + 's'}"


def quoted(text: object) -> str:
    """A cell or a name, short enough for a one-line message."""
    shown = repr(text)
    return shown if len(shown) <= 60 else f"{shown[:56]}...{shown[-1]}"
