"""Turns warnings and errors into single lines that use the command line's words."""

import errno
import os
import sys
import warnings
from collections.abc import Callable

from .._base.errors import PlacedError, UsageError
from .console import Console

# The statuses that a shell gives a process that these signals end
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def run_guarded(command: Callable[[], None], console: Console) -> int:
    """Run a command, and return its exit status."""
    try:
        with warnings.catch_warnings():
            _show_warnings(console)
            try:
                command()
            finally:
                _flush_output()
    except SystemExit:  # argparse, after --help or --version
        return 0
    except KeyboardInterrupt:
        console.say("id3fast: interrupted")
        return _INTERRUPTED
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        if _is_closed_pipe(error):
            return _PIPE_CLOSED
        console.say(f"id3fast: error: {_describe(error)}")
        return 2 if isinstance(error, UsageError) else 1
    return 0


def _is_closed_pipe(error: Exception) -> bool:
    """Windows reports one as an invalid argument, with no file's name."""
    if os.name == "nt" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def _show_warnings(console: Console) -> None:
    shown: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if (text := _one_line(message)) not in shown:
            shown.add(text)
            console.say(f"id3fast: warning: {text}")

    warnings.showwarning = show
    warnings.simplefilter("always", UserWarning)
    warnings.simplefilter("always", RuntimeWarning)


def _flush_output() -> None:
    if sys.stdout is None:
        return
    try:
        sys.stdout.flush()
    except OSError:
        # Or the interpreter would try again as it exits, and print its own complaint.
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), sys.stdout.fileno())
        raise


def _describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, UnicodeEncodeError):
        return (
            f"the output's encoding, {error.encoding}, has no {error.object[error.start]!a}; "
            "set PYTHONIOENCODING=utf-8"
        )
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return _one_line(error)


def _one_line(problem: object) -> str:
    message = problem.phrase.command_line if isinstance(problem, PlacedError) else str(problem)
    return " ".join(message.splitlines())
