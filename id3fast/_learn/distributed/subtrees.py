"""Moves the rows of small nodes to workers, where the local engine finishes their subtrees."""

import pickle
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa

from ..._base.types import Array, code_dtype
from ..._encoding.tables import EncodedTable
from ..._model.draft import Draft
from ..._model.options import MultiwayOptions
from ...tree import Tree
from ..multiway.batches import batch_of_nodes
from ..multiway.learner import grow_forest
from ..multiway.thresholds import Thresholds
from .messages import fill
from .passes import Partition, Passes, shared
from .rows import Frontier, FrontierRows, table_changed
from .survey import Survey
from .top import OpenNodes, frontier_of


def finish_subtrees(
    passes: Passes,
    survey: Survey,
    options: MultiwayOptions,
    *,
    draft: Draft,
    small: list[OpenNodes],
    most_rows: int,
) -> None:
    """One pass, however deep the subtrees are. A bucket is the nodes that one task finishes."""
    buckets = [one.take(piece) for one in small for piece in fill(one.n_rows, most_rows)]
    frontier = frontier_of(survey, draft, np.concatenate([bucket.nodes for bucket in buckets]))
    bucket_start = np.cumsum([0, *(len(bucket.nodes) for bucket in buckets)])
    parcels = dd.from_delayed(
        passes.map(_pack, frontier, bucket_start), meta=_parcels([], []), verify_meta=False
    )
    # Dask's shuffle goes through the disk, so the rows needn't fit in memory all at once.
    divisions = [*range(len(buckets) + 1)]
    delivered = parcels.set_index("bucket", divisions=divisions).to_delayed()
    job, finish = shared((survey, options)), dask.delayed(_finish)
    passes.n_left = 1
    forests = passes.compute(
        f"finishing {bucket_start[-1]} subtrees in {len(buckets)} tasks",
        [finish(job, shared(bucket), one) for bucket, one in zip(buckets, delivered, strict=True)],
    )
    for bucket, forest in zip(buckets, forests, strict=True):
        draft.graft(bucket.nodes, Tree(len(survey.classes), *forest, decision=options.decision))


def _parcels(buckets: list[int], contents: list[bytes]) -> Any:
    """One row for all that a partition sends to a bucket, which spares Dask sorting each row."""
    rows = pd.array(contents, pd.ArrowDtype(pa.large_binary()))
    return pd.DataFrame({"bucket": np.array(buckets, np.int64), "rows": rows})


def _pack(partition: Partition, frontier: Frontier, bucket_start: Array) -> Any:
    if (rows := frontier.rows_of(partition)) is None:
        return _parcels([], [])
    rows = rows._replace(
        nodes=rows.nodes.astype(code_dtype(bucket_start[-1])),
        codes=np.ascontiguousarray(rows.codes),
    )
    order = np.argsort(rows.nodes, kind="stable")
    edges = np.searchsorted(rows.nodes[order], bucket_start)
    buckets = np.flatnonzero(np.diff(edges)).tolist()
    return _parcels(
        buckets, [pickle.dumps(rows.take(order[edges[k] : edges[k + 1]])) for k in buckets]
    )


def _finish(
    job: tuple[Survey, MultiwayOptions], bucket: OpenNodes, parcels: Any
) -> tuple[Array, ...]:
    survey, options = job
    pieces: list[FrontierRows] = [pickle.loads(parcel) for parcel in parcels["rows"]]
    if sum(len(piece.nodes) for piece in pieces) != bucket.n_rows.sum():
        raise table_changed()
    nodes, labels, codes, numbers = (np.concatenate([p[k] for p in pieces]) for k in range(4))
    weights = np.concatenate([p[4] for p in pieces]) if survey.weighted else None
    del pieces
    pairs = zip(survey.schema.n_categories, survey.n_codes, strict=True)
    table = EncodedTable(survey.schema, codes, numbers, [0 <= known < n for known, n in pairs])
    present, *first = batch_of_nodes(
        table.n_values,
        codes=codes,
        numbers=numbers,
        nodes=nodes,
        labels=labels,
        weights=weights,
        class_scales=survey.class_scales,
    )
    if len(present) != len(bucket.nodes):
        raise table_changed()
    rules, place = survey.split_rules(options), Thresholds(table, options).place
    return grow_forest(first, rules, place, options.below(bucket.depth).max_depth)
