"""Runs the command line in this process, on files in the test's own folder."""

import contextlib
import io
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from helpers import EXAMPLES

from id3fast import load
from id3fast._model.model import Model
from id3fast.cli import main

WEATHER = (EXAMPLES / "weather-numeric.csv").read_text()


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Terminal(io.StringIO):
    def isatty(self):
        return True


def run(*arguments, stdin=b"", out=None, err=None):
    out, err = out or io.StringIO(), err or io.StringIO()
    with (
        mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        status = main(list(map(str, arguments)))
    return Result(status, out.getvalue(), err.getvalue())


FIT_ID3 = ("fit", "--algorithm=id3")  # whose tree shows every value that was read


def succeed(*arguments, **streams):
    result = run(*arguments, **streams)
    assert result.status == 0, result.err
    return result


def fail(*arguments, **streams):
    """The message, which must be one line."""
    status, _, err = run(*arguments, **streams)
    assert status in (1, 2)
    [line] = err.splitlines()
    assert line.startswith("id3fast: error: ")
    return line


def write(text, name="table.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def one_column(cells, delimiter=";"):
    """A file with these cells in a column `x`, and classes that alternate."""
    rows = (f"{cell}{delimiter}{'pq'[at % 2]}\n" for at, cell in enumerate(cells))
    return write(f"x{delimiter}class\n" + "".join(rows))


def tree(*arguments):
    return succeed(*FIT_ID3, *arguments).out


def fitted(*arguments):
    """The model that the command fits, with the categories that its file leaves out."""
    with mock.patch.object(Model, "for_storing", lambda model, keep_grown: model):
        succeed(*FIT_ID3, *arguments, "-o", "model.json")
    return load("model.json")
