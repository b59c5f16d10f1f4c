"""The commands and their flags."""

import argparse
import dataclasses
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from .. import __version__
from .._base.errors import UsageError
from .._read.options import ReadOptions, checked_options

PICTURE_FORMATS = ("svg", "png", "pdf")
TREE_OPTIONS = (
    "criterion", "max_depth", "min_cases", "min_gain", "pruning", "confidence",
    "subtree_raising", "max_leaves", "objective", "lookahead", "min_leaf", "smoothing", "max_bins",
    "loss", "weighting", "n_jobs", "backend",
)  # fmt: skip

# Of the flags that name classes
_N_VALUES = {"--class-weight": 1, "--cost": 3, "--probability": 1, "--event": 1}
_SHIELD = "\0"  # which no argument can hold


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


def parse_options(argv: Sequence[str] | None) -> argparse.Namespace:
    """An option that wasn't given is None, unless it has a default here."""
    parser = _Parser(
        prog="id3fast", description="Compact, C4.5 and ID3 decision trees.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"id3fast {__version__}")
    commands = parser.add_subparsers(
        dest="command", required=True, metavar="{fit,predict,evaluate,export}"
    )
    for name, summary, add_options in (
        ("fit", "learn a tree from a table, and print it", _add_fit),
        ("predict", "write the prediction for each row of a table, as CSV", _add_predict),
        ("evaluate", "show how each leaf of a model does on some tables", _add_evaluate),
        (
            "export",
            "write a model as text, rules, a picture, a web page, SQL, Python or ONNX",
            _add_export,
        ),
    ):
        add_options(
            commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        )
    return parser.parse_args(_unambiguous(sys.argv[1:] if argv is None else argv))


def _unambiguous(argv: Sequence[str]) -> list[str]:
    """Keeps argparse from taking the class -1 for a flag, or the file for the node of --why."""
    words = list(argv)
    for at, word in enumerate(argv):
        if word == "--":
            break
        if word == "--why" and not "".join(argv[at + 1 : at + 2]).lstrip("-").isdecimal():
            words[at] = "--why=0"
        for place in range(at + 1, min(at + 1 + _N_VALUES.get(word, 0), len(words))):
            if not words[place].startswith("--"):
                words[place] = _SHIELD + words[place]
    return words


def _unshielded(word: str) -> str:
    return word.removeprefix(_SHIELD)


def read_options(options: argparse.Namespace) -> ReadOptions:
    names = [field.name for field in dataclasses.fields(ReadOptions)]
    return checked_options(**{name: getattr(options, name) for name in names if name in options})


def _add_fit(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _add_file(parser, "a CSV, TSV, ARFF, C4.5 or Parquet file, or a folder of Parquet files")
    add("-o", "--output", metavar="MODEL", help="save the model to this file")
    add("--plot", metavar="FILE", help="draw the tree to a .png, .svg or .pdf file")
    _add_looks(parser)
    add("--cv", type=_whole_number(2), metavar="K", help="cross-validate in K folds")
    add("--seed", type=_whole_number(0), metavar="N", help="picks the folds (default: 0)")
    add(
        "--why",
        nargs="?",
        const=0,
        type=_whole_number(0),
        metavar="NODE",
        help="score each column's best test at this node (default: the root)",
    )
    add("--scheduler", metavar="ADDRESS", help="for a folder: train on this Dask cluster")
    add("-q", "--quiet", action="store_true", help="no report of the columns, and no progress")

    group = parser.add_argument_group("columns", "COLUMNS is a name, or names and commas.")
    add = group.add_argument
    add("--target", metavar="NAME", help="the column to predict (default: the last)")
    add(
        "--task",
        type=str.lower,
        choices=("auto", "classification", "regression"),
        help="auto: a target with fractions, or over 100 numbers, is a regression (default)",
    )
    add("--weight", metavar="NAME", help="a column of weights")
    add(
        "--weighting",
        choices=("auto", "counts", "relative"),
        help="counts: a weight of 3 is three rows; relative: only ratios matter (default: auto)",
    )
    add("--drop", action="append", metavar="COLUMNS", help="leave these out")
    add("--categorical", action="append", metavar="COLUMNS", help="read as categories; or: all")
    add("--numeric", action="append", metavar="COLUMNS", help="read as numbers, even 007")

    add = parser.add_argument_group("rare classes and costly errors").add_argument
    add(
        "--class-weight",
        action="append",
        type=_unshielded,
        metavar="CLASS=WEIGHT",
        help="repeatable, and other classes weigh 1; or: balanced",
    )
    add(
        "--cost",
        action="append",
        nargs=3,
        type=_unshielded,
        metavar=("ACTUAL", "PREDICTED", "COST"),
        help="the cost of one kind of error; repeatable, and other errors cost 1",
    )

    add = parser.add_argument_group("the tree").add_argument
    add(
        "--algorithm",
        type=str.lower,
        choices=("compact", "c45", "id3"),
        default="compact",
        help="default: compact",
    )
    add("--criterion", choices=("gain", "gain_ratio"), help="id3 only (default: gain)")
    add("--max-depth", type=_whole_number(0), metavar="N", help="the most tests on a path")
    add("--min-cases", type=float, metavar="N", help="rows that two branches need (id3: 0, c45: 2)")
    add("--min-gain", type=float, metavar="BITS", help="id3 only: the gain that a split needs")
    add("--pruning", choices=("none", "pessimistic"), help="id3: none, c45: pessimistic")
    add("--confidence", type=float, metavar="P", help="less prunes more (default: 0.25)")
    add("--subtree-raising", action=argparse.BooleanOptionalAction, help="c45 only (default: on)")
    add("--n-jobs", type=int, metavar="N", help="threads; -1 for one a processor (default: 1)")
    add("--backend", choices=("auto", "native", "python"), help="default: auto")

    add = parser.add_argument_group("the compact tree").add_argument
    add("--max-leaves", type=int, metavar="N", help="default: chosen by inner cross-validation")
    add("--objective", choices=("auto", "accuracy", "log_loss"), help="default: auto")
    add(
        "--loss",
        choices=("squared_error", "poisson"),
        help="of a regression; poisson is for counts and rates",
    )
    add("--event", type=_unshielded, metavar="CLASS", help="the class of interest, such as bad")
    add(
        "--monotone",
        action="append",
        metavar="COLUMN=1|-1",
        help="the number or the event's probability never falls (1) or rises (-1); repeatable",
    )
    add("--lookahead", type=int, metavar="N", help="splits to try at the root; try 16 (default: 0)")
    add("--min-leaf", type=float, metavar="N", help="the fewest rows in a leaf (default: 1)")
    add("--smoothing", type=float, metavar="N", help="rows that a parent counts as (default: 10)")
    add("--max-bins", type=int, metavar="N", help="of a numeric column (default: 255)")
    _add_text_options(parser)


def _add_predict(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _add_model(parser)
    _add_file(parser, "a CSV, TSV, ARFF, C4.5 or Parquet file")
    add("--probabilities", action="store_true", help="add each class's probability")
    add("--leaf", action="store_true", help="add the node where each row ends")
    add("--keep", action="append", metavar="COLUMNS", help="copy these to the output; or: all")
    add("--drop", action="append", metavar="COLUMNS", help="skip these in matching by position")
    add("--raw", action="store_true", help="don't make text safe for spreadsheets and terminals")
    add("-q", "--quiet", action="store_true", help="no progress")
    _add_text_options(parser)


def _add_evaluate(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file that fit -o or save() wrote")
    add("files", nargs="+", metavar="FILE", help="tables with the target; - for standard input")
    add("-o", "--output", metavar="PAGE", help="also write the tree and the report as .html")
    add("--target", metavar="NAME", help="default: the model's")
    add("--weight", metavar="NAME", help="a column of weights (default: the model's)")
    add("--event", type=_unshielded, metavar="CLASS", help="whose rate to give")
    add("--drop", action="append", metavar="COLUMNS", help="skip these in matching by position")
    _add_text_options(parser)


def _add_export(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=("text", "rules", "dot", *PICTURE_FORMATS, "html", "sql", "python", "onnx"),
        help="default: what the output's name ends in; or else sql with --dialect, or text",
    )
    _add_looks(parser)

    group = parser.add_argument_group("SQL")
    group.add_argument(
        "--dialect",
        type=str.lower,
        metavar="ENGINE",
        help="required: sqlite, duckdb, postgresql, mysql (MariaDB too) or spark",
    )
    add = group.add_mutually_exclusive_group().add_argument
    add("--leaf", action="store_true", default=None, help="give the node, not the class")
    add("--probability", type=_unshielded, metavar="CLASS", help="give this class's probability")
    group.add_argument(
        "--no-blend",
        dest="blend",
        action="store_false",
        default=None,
        help="give no answer where C4.5 would share a row among branches; for ONNX too",
    )


def _add_file(parser: argparse.ArgumentParser, kinds: str) -> None:
    parser.add_argument("file", metavar="FILE", help=f"{kinds}; - for standard input")


def _add_model(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file that fit -o or save() wrote")
    add("-o", "--output", default="-", metavar="FILE", help="default: standard output")


def _add_looks(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--show-depth", type=_whole_number(0), metavar="N", help="show only the top N levels")
    add("--node-numbers", action="store_true", default=None, help="show each node's number")
    add(
        "--merge-leaves",
        action="store_true",
        default=None,
        help="show sibling leaves that agree as one",
    )


def _add_text_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("CSV and TSV files").add_argument
    add("--encoding", metavar="NAME", help="default: utf-8")
    add("--delimiter", metavar="CHAR", help="default: comma, tab, ; or |")
    add("--skip-rows", type=_whole_number(0), metavar="N", help="lines above the header")
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the first row names the columns; without, they are x0, x1, ...",
    )
    add("--missing", action="append", metavar="TEXT", help="a cell that means missing; repeatable")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
    add(
        "--date-format",
        action="append",
        metavar="FORMAT",
        help="such as %%d/%%m/%%Y, or %%H:%%M for times of day; repeatable",
    )
    add(
        "--first-year",
        type=int,
        metavar="YEAR",
        help="the earliest year that two digits mean; needed for 30 to 68",
    )


def _whole_number(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) < 2**32):
            raise argparse.ArgumentTypeError(
                f"needs a whole number from {least} to {2**32 - 1}, not {text!r}"
            )
        return int(text)

    return parse
