"""Where results go, and the checks that come before any long work."""

import contextlib
import io
import os
import sys
from collections.abc import Callable, Iterator

from .._base.errors import UsageError
from .._persist.atomic import replacing


def use_utf8_when_redirected() -> None:
    """Gives a pipe or a file the bytes that -o would write, whatever the locale or the system."""
    for stream in sys.stdout, sys.stderr:
        # Windows' console is UTF-8 already, and its NUL passes for a terminal.
        if isinstance(stream, io.TextIOWrapper) and (os.name == "nt" or not stream.isatty()):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def check_output(path: str, *inputs: str) -> None:
    """Refuse an output that can't be written, or that is an input. "-" is a standard stream."""
    if path == "-":
        if sys.stdout is None:
            raise OSError("standard output is closed")
        return
    if not os.path.basename(path) or os.path.isdir(path):
        raise UsageError(f"can't write {path!r}: give the name of a file, not of a folder")
    if os.path.isfile(path) and any(_is_same_file(path, one) for one in inputs):
        raise UsageError(f"won't write over {path}, which is an input")
    # A file is replaced by way of a draft beside it; a pipe or a device is written in place.
    places = [path] if os.path.exists(path) else []
    if not places or os.path.isfile(path):
        places.append(os.path.dirname(os.path.realpath(path)))
        if not os.path.isdir(places[-1]):
            raise OSError(f"can't write {path}: its folder doesn't exist")
    if not all(os.access(place, os.W_OK) for place in places):
        raise OSError(f"can't write {path}: permission denied")


def _is_same_file(path: str, other: str) -> bool:
    try:
        return os.path.samestat(os.stat(path), os.stat(0 if other == "-" else other))
    except OSError:
        return False


@contextlib.contextmanager
def text_output(path: str) -> Iterator[Callable[[str], object]]:
    """A function that writes text. A file is UTF-8, and appears only if all goes well."""
    if path == "-":
        yield lambda text: print(text, end="", flush=True)
    else:
        with replacing(path) as file:
            yield lambda text: file.write(text.encode(errors="backslashreplace"))


def write_bytes(path: str, data: bytes) -> None:
    with contextlib.nullcontext(sys.stdout.buffer) if path == "-" else replacing(path) as file:
        file.write(data)
