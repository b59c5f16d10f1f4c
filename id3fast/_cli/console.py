"""Standard error: notes, warnings, errors and progress."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from .._base.types import Progress
from .._base.words import counted, printable
from .._read.chunks import RowProgress

PROGRESS_DELAY = 0.5  # seconds before the first progress line, and between two

_WITH_SHARE = "{desc} ({percentage:.0f}%) |{bar:20}| {remaining} left"


class Console:
    def __init__(self) -> None:
        self.quiet = False
        self._bar: Any = None

    def note(self, text: str) -> None:
        if not self.quiet:
            self.say(text)

    def say(self, text: str) -> None:
        # With nowhere to report to, the work itself can still succeed.
        if sys.stderr is not None:
            with contextlib.suppress(OSError):
                if self._bar is not None:
                    self._bar.clear()
                print(printable(text), file=sys.stderr, flush=True)

    @contextlib.contextmanager
    def working(self, work: str) -> Iterator[Progress]:
        """Shows progress on a terminal, and takes it away at the end, before any results."""
        if self.quiet or sys.stderr is None or not sys.stderr.isatty():
            yield lambda share: None
            return
        from tqdm import tqdm  # slow to import

        timing = {"delay": PROGRESS_DELAY, "mininterval": PROGRESS_DELAY, "miniters": 0}
        self._bar = tqdm(desc=work, total=1.0, leave=False, bar_format=_WITH_SHARE, **timing)
        with self._bar as bar:
            try:
                yield lambda share: bar.update(min(share, 1.0) - bar.n)
            finally:
                self._bar = None

    @contextlib.contextmanager
    def counting_rows(self, verb: str) -> Iterator[RowProgress]:
        def show(n_rows: int, share: float | None) -> None:
            if self._bar is not None:
                self._bar.desc = f"{verb} {counted(n_rows, 'row')}"
                self._bar.bar_format = "{desc}" if share is None else _WITH_SHARE
            progress(share or 0.0)

        with self.working(verb) as progress:
            yield show
