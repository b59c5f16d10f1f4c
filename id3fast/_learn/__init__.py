"""From codes to a `Model`.

`engine` runs the steps that a `Policy` asks for: `batches` packs the rows, `grow` drives the
kernels through the `recursion`, and `prune` cuts the tree back. `distributed` feeds the same
recursion from Dask.
"""
