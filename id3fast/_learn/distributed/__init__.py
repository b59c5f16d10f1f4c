"""ID3 on a Dask DataFrame. Imported only when one is passed.

`survey` finds the schema. `top` grows the nodes that are too large for a worker, from the
sums of `counts`. `subtrees` moves the rows of the rest to workers, which finish them.
"""
