"""From a file to columns of cells.

`inputs` opens a reader, `delimited` or `parquet`, as the `ReadOptions` say. `dataset` gathers
its rows for training, and `matching` reads them as the columns of a fitted model.
"""
