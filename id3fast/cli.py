"""The `id3fast` command."""

from collections.abc import Sequence

from ._cli import evaluate, export, fit, predict
from ._cli.console import Console
from ._cli.failures import run_guarded
from ._cli.options import parse_options
from ._cli.outputs import use_utf8_when_redirected

__all__ = ["main"]

_COMMANDS = {"fit": fit.run, "predict": predict.run, "evaluate": evaluate.run, "export": export.run}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command.

    Parameters
    ----------
    argv : sequence of str, optional
        The arguments after the program's name. By default, those of this process.

    Returns
    -------
    int
        The exit status.
    """
    console = Console()

    def command() -> None:
        use_utf8_when_redirected()
        options = parse_options(argv)
        console.quiet = getattr(options, "quiet", False)
        _COMMANDS[options.command](options, console)

    return run_guarded(command, console)
