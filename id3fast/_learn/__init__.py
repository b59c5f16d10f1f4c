"""From codes to a `Model`.

`engine` chooses between the oracle and `compiled`, whose learners are `multiway` for ID3 and C4.5
and `binary` for the compact tree. `distributed` feeds those from Dask, and `editing` calls them at
the nodes of a fitted tree.
"""
