"""`id3fast predict`"""

import sys
from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from .._base.errors import UsageError
from .._base.types import Array
from .._encoding.columns import object_array
from .._encoding.sources import Source
from .._encoding.used_columns import UsedColumns, encode_columns
from .._estimator.estimator import TreeEstimator
from .._read.chunks import Chunk, ColumnReader, TextReader
from .._read.inputs import open_table
from .._read.matching import MatchedColumns, cells_of, is_matched_by_name
from .._read.names import Names
from ..estimators import load
from .console import Console
from .csv_output import csv_cells, csv_lines
from .options import read_options
from .outputs import check_output, text_output

_MOST_PROBABILITIES = 1 << 18  # at a time


def run(options: Namespace, console: Console) -> None:
    reading = read_options(options)
    check_output(options.output, options.model, options.file)
    model = load(options.model)
    if options.probabilities and model._model.is_regression:
        raise UsageError("--probabilities is about classes, and a regression has none")
    if options.output == "-" and sys.stdout.isatty():
        console.quiet = True  # The rows themselves show the progress.
    with (
        open_table(options.file, reading, model._model.schema) as reader,
        console.counting_rows("predicted") as progress,
    ):
        answers = _Answers(model, reader, options)
        with text_output(options.output) as write:
            # The header waits for the first rows, so that most failures leave no output.
            header, n_rows = answers.header(), 0
            for chunk in reader.chunks(answers.places):
                for text in answers.lines(chunk):
                    write(header + text)
                    header = ""
                n_rows += chunk.source.n_rows
                progress(n_rows, reader.share_read())
            write(header)
        answers.matched.warn_of_doubts()


class _Answers:
    def __init__(self, model: TreeEstimator, reader: ColumnReader, options: Namespace) -> None:
        self._predictor, self._reader, self._options = model._fitted, reader, options
        self.matched = MatchedColumns(reader, model._model, read_options(options))
        self._kept = Names(reader.names).places(options.keep, "keep")
        # By position, a cell of the wrong kind in any column may be the only sign of a mismatch.
        by_name = is_matched_by_name(reader, model._model)
        self._read = sorted(model._model.used_columns if by_name else self.matched.places)
        self.places = sorted({*map(self.matched.places.__getitem__, self._read), *self._kept})
        if isinstance(reader, TextReader):
            reader.keeps_spaces = bool(options.raw and self._kept)
        self._classes = object_array(csv_cells(self._predictor.model.answers, options.raw))

    def header(self) -> str:
        kept = [self._reader.names[place] for place in self._kept]
        added = ["prediction", *["leaf"] * self._options.leaf]
        if self._options.probabilities:
            added += [f"probability_{value}" for value in self._predictor.model.answers]
        while not set(kept).isdisjoint(added):  # as when the input is an earlier output
            added = [f"new_{name}" for name in added]
        return csv_lines([[cell] for cell in csv_cells(kept + added, self._options.raw)])

    def lines(self, chunk: Chunk) -> Iterator[str]:
        """The chunk's output, in pieces whose size doesn't follow the number of classes."""
        raw, columns = self._options.raw, []
        for place in self._kept:
            cells = cells_of(self._reader, chunk, place, raw=raw)
            columns.append(object_array(csv_cells(cells.values, raw))[cells.index])
        table = self._encoded(chunk)
        columns.append(self._classes[self._predictor.labels(table)])
        if self._options.leaf:
            columns.append(self._predictor.stops(table).astype(str))
        if not self._options.probabilities:
            yield csv_lines(columns)
            return
        step = max(_MOST_PROBABILITIES // len(self._classes), 1)
        for start in range(0, len(table), step):
            rows = slice(start, start + step)
            shares = _spelled(self._predictor.probabilities(table.take(rows)))
            yield csv_lines([*(column[rows] for column in columns), shares])

    def _encoded(self, chunk: Chunk) -> UsedColumns:
        model, cells = (
            self._predictor.model,
            {j: self.matched.columns[j].read(chunk) for j in self._read},
        )
        source = Source(None, chunk.source.n_rows, len(model.schema), cells.__getitem__)
        # The columns count their unseen values over the whole file, and warn at its end.
        return encode_columns(source, model.schema, model.used_columns, watched=False)


def _spelled(probabilities: Array) -> list[str]:
    """Each row's cells, joined. With many classes most are 0, which needs no formatting."""
    cells, some = np.empty(probabilities.shape, object), probabilities != 0
    cells.fill("0.0")
    cells[some] = object_array(list(map(repr, probabilities[some].tolist())))
    return list(map(",".join, cells.tolist()))
