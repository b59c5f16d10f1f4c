"""From a Dask table to a model."""

from dataclasses import replace
from typing import Any

import dask
import numpy as np
from dask.system import CPU_COUNT
from dask.utils import parse_bytes
from distributed.system import MEMORY_LIMIT

from ..._base.backend import Backend
from ..._base.errors import InputError
from ..._base.phrases import keyword, named
from ..._base.types import MAX_ROWS, Progress
from ..._encoding.roles import listed_columns
from ..._encoding.sources import read_table
from ..._encoding.suspects import refuse_amounts, refuse_quantities_as_text
from ..._encoding.targets import has_chosen_classes
from ..._model.class_options import ClassOptions
from ..._model.constraints import Constraints
from ..._model.model import Model
from ..._model.options import CompactOptions, MultiwayOptions, Options
from ..multiway.pruning import prune
from ..multiway.recursion import recurse
from ..pitfalls import warn_after_learning
from ..weights import as_given, may_be_counts, settled
from .compact import learn_compact
from .passes import Passes, current_client
from .subtrees import finish_subtrees
from .survey import Survey, take_survey
from .top import PartitionedCounts

_MOST_TASK_BYTES = 2**30


def fit_partitions(
    X: Any,
    y: Any,
    sample_weight: Any,
    *,
    options: Options,
    class_options: ClassOptions,
    constraints: Constraints,
    categorical: object,
    backend: Backend,
    progress: Progress | None,
) -> Model:
    if options.shares_missing:
        raise TypeError(
            "C45Classifier can't learn from a Dask table, since its shared rows and subtree "
            "raising need all rows at hand; use "
            'ID3Classifier(criterion="gain_ratio", pruning="pessimistic")'
        )
    is_compact = isinstance(options, CompactOptions)
    if isinstance(options, CompactOptions) and options.lookahead:
        raise InputError(
            named("lookahead") + " can't be used on a Dask table, since each tree that it tries "
            "would take passes of its own; leave it at 0, or fit a sample in memory",
            option="lookahead",
        )
    if backend != "native":
        raise ValueError("learning from a Dask table needs the native backend")
    passes = Passes(X, y, sample_weight, progress)
    blank = read_table(X._meta)
    survey = take_survey(passes, blank, categorical, sampled=is_compact, loss=options.loss)
    if not has_chosen_classes(y):
        refuse_amounts(survey.classes, survey.n_rows)
    options, schema = constraints.applied(options, survey.schema, survey.classes)
    survey = replace(survey, schema=schema)
    total, whole = float(survey.class_weights.sum()), survey.are_whole
    if is_compact and options.weighting == "auto" and survey.weighted and whole:
        raise InputError(
            "the weights are whole numbers, and on a Dask table the compact tree can't tell what "
            "they mean. Give " + keyword("weighting", "counts") + " if a weight of 3 is three "
            "rows, or " + keyword("weighting", "relative") + " if only their ratios matter",
            option="weighting",
        )  # fmt: skip
    survey = survey.without_identifiers(
        listed_columns(categorical, blank),
        may_be_counts=survey.weighted and may_be_counts(options, whole=whole),
    )
    refuse_quantities_as_text(schema, survey.schema.identifiers)
    options = class_options.options_for(options, survey.classes, survey.class_weights)
    options = settled(options, whole=whole, total=total, n_rows=survey.n_rows)
    if isinstance(options, CompactOptions):
        model = learn_compact(passes, survey, options)
    else:
        assert isinstance(options, MultiwayOptions)
        model = _learn_id3(passes, survey, options)
    model = replace(model, has_row_weights=survey.weighted, weighting=options.weighting)
    model = model.with_flags(survey.numbers.__getitem__)
    warn_after_learning(
        model, options, n_rows=survey.n_rows, has_chosen_classes=has_chosen_classes(y)
    )
    return model


def _learn_id3(passes: Passes, survey: Survey, options: MultiwayOptions) -> Model:
    scales = options.class_scales
    if options.row_weight != 1:  # as `weights.in_rows` does
        scales = tuple(one / options.row_weight for one in scales or [1.0] * len(survey.classes))
    survey = survey.with_class_scales(scales)
    most_rows = int(np.clip(_task_bytes() // _bytes_per_row(survey), 1, MAX_ROWS))
    source = PartitionedCounts(passes, survey, options, most_rows)
    if options.max_depth != 0:
        root = source.set_small_aside(source.root)
        if len(root.nodes):
            recurse(root, lambda _: source, max_depth=options.max_depth)
    if source.small:
        finish_subtrees(
            passes, survey, options, draft=source.draft, small=source.small, most_rows=most_rows
        )
    tree, _ = source.draft.to_tree()
    return Model(
        survey.schema, survey.classes, as_given(prune(tree, options)), shares_missing=False
    )


def _task_bytes() -> int:
    """The memory that finishing one bucket of subtrees may take: a third of a thread's."""
    if (option := dask.config.get("id3fast.task-bytes", None)) is not None:
        return int(parse_bytes(option))
    client = current_client()
    workers = client.scheduler_info(n_workers=-1)["workers"].values() if client else ()
    shares = [one["memory_limit"] // one["nthreads"] for one in workers if one["memory_limit"]]
    return int(min(min(shares, default=MEMORY_LIMIT // CPU_COUNT) // 3, _MOST_TASK_BYTES))


def _bytes_per_row(survey: Survey) -> int:
    """A row stands three times on its way in, and twice more while the kernels move it."""
    nominal = np.equal(survey.schema.kinds, "nominal")
    n_codes = np.compress(nominal, survey.n_codes)
    code_bytes = len(n_codes) * np.min_scalar_type(n_codes.max(initial=1) - 1).itemsize
    packed_bytes = np.minimum(n_codes - 1, 16).sum() // 8
    extra_bytes = 8 * (np.count_nonzero(~nominal) + survey.weighted)
    return int(3 * code_bytes + 2 * packed_bytes + 4 * extra_bytes + 32)
