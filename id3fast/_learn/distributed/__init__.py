"""Learning from a Dask DataFrame. Imported only when one is passed.

`survey` finds the schema, and the `counts` of partitions add up in `messages` of bounded size.

For ID3, `top` grows the nodes that are too large for a worker from those sums, and `subtrees`
moves the rows of the rest to workers, which finish them.

For the compact tree no row moves. `compact` is a `RowSource` whose histograms are the sums of those
of the partitions.
"""
