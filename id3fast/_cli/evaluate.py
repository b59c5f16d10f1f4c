"""`id3fast evaluate`"""

from argparse import Namespace
from dataclasses import replace

from .._base.errors import UsageError
from .._read.formats import suffix_of
from .._read.matching import read_alike
from ..estimators import load
from .class_flags import find_class
from .console import Console
from .options import read_options
from .outputs import check_output, text_output


def run(options: Namespace, console: Console) -> None:
    reading, page = read_options(options), options.output
    if page is not None and suffix_of(page) not in ("html", "htm"):
        raise UsageError(f"--output needs an .html file, not {page!r}")
    check_output(page or "-", options.model, *options.files)
    estimator = load(options.model)
    model, event = estimator._model, options.event
    if (target := reading.target or model.target) is None:
        raise UsageError("this model doesn't know its target's name; give it with --target")
    if event is not None and not model.is_regression:
        event = find_class(event, model.answers, "--event")
    samples = {
        path: read_alike(path, replace(reading, target=target), model, model.weight_name)
        for path in options.files
    }
    report = estimator.evaluate(samples, event=event)
    if page is not None:
        with text_output(page) as write:
            write(estimator.to_html(report=report))
    print(report, flush=True)
