"""ID3 and C4.5, with the fused kernels.

`batches` packs the rows, `recursion` splits a batch of nodes at a time, `thresholds` places the
cuts and `pruning` cuts the tree back. `learner` runs those steps.
"""
