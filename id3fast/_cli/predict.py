"""`id3fast predict`"""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator

from .._base.errors import warn
from .._base.words import counted
from .._encoding.columns import object_array
from .._encoding.sources import Source
from .._encoding.tables import encode_like
from .._estimator.classifier import TreeClassifier
from .._read.chunks import Chunk, Reader, TextReader
from .._read.inputs import open_table
from .._read.matching import CategoryColumn, QuantityColumn, cells_of, match_columns
from .._read.names import Names
from ..estimators import load
from .console import Console
from .csv_output import csv_cells, csv_lines
from .options import read_options
from .outputs import check_output, text_output


def run(options: Namespace, console: Console) -> None:
    check_output(options.output, options.model, options.file)
    model = load(options.model)
    if options.output == "-" and sys.stdout.isatty():
        console.quiet = True  # The rows themselves show the progress.
    with (
        open_table(
            options.file, read_options(options), fewest_columns=model.n_features_in_
        ) as reader,
        console.counting_rows("predicted") as progress,
    ):
        answers = _Answers(model, reader, options)
        with text_output(options.output) as write:
            # The header waits for the first rows, so that most failures leave no output.
            header, n_rows = answers.header(), 0
            for chunk in reader.chunks(answers.places):
                write(header + csv_lines(list(answers.columns(chunk))))
                header, n_rows = "", n_rows + chunk.source.n_rows
                progress(n_rows, reader.share_read())
            write(header)
        answers.warn_of_doubts()


class _Answers:
    def __init__(self, model: TreeClassifier, reader: Reader, options: Namespace) -> None:
        self._predictor, self._reader, self._options = model._fitted, reader, options
        self._schema = schema = model._model.schema
        names = Names(reader.names)
        matched = match_columns(reader, schema, names.places(options.drop, "--drop"))
        self._kept = names.places(options.keep, "--keep")
        self.places = sorted({*matched, *self._kept})
        self._features = [
            (CategoryColumn if kind == "nominal" else QuantityColumn)(reader, place, schema, j)
            for j, (kind, place) in enumerate(zip(schema.kinds, matched, strict=True))
        ]
        self._classes = object_array(csv_cells(self._predictor.model.class_values, options.raw))

    def header(self) -> str:
        kept = [self._reader.names[place] for place in self._kept]
        added = ["prediction"]
        if self._options.probabilities:
            added += [f"probability_{value}" for value in self._predictor.model.class_values]
        while not set(kept).isdisjoint(added):  # as when the input is an earlier output
            added = [f"new_{name}" for name in added]
        return csv_lines([[cell] for cell in csv_cells(kept + added, self._options.raw)])

    def columns(self, chunk: Chunk) -> Iterator[Iterable[str]]:
        for place in self._kept:
            cells = cells_of(self._reader, chunk, place)
            yield object_array(csv_cells(cells.values, self._options.raw))[cells.index]
        schema, features = self._schema, self._features
        source = Source(
            schema.names, chunk.source.n_rows, len(schema), lambda j: features[j].read(chunk)
        )
        table = encode_like(source, schema)
        yield self._classes[self._predictor.labels(table)]
        if self._options.probabilities:
            for shares in self._predictor.probabilities(table).T.tolist():
                yield map(repr, shares)

    def warn_of_doubts(self) -> None:
        tested = set(self._predictor.model.tree.feature.tolist())
        for j, feature in enumerate(self._features):
            if j in tested and isinstance(feature, CategoryColumn):
                feature.warn_of_doubts()
        if isinstance(self._reader, TextReader) and self._reader.n_empty_rows:
            warn(f"{counted(self._reader.n_empty_rows, 'empty row')} got no prediction")
