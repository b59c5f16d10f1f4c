"""The compact tree: binary tests, grown best first and pruned exactly.

`bins` turns every column into codes. `growth` grows a tree on them, `lookahead` may choose its
first tests, and `tests` turns each test's codes back into a group or a threshold. `path` finds
the best subtree of every size, `size` chooses among them by the `folds`, and `learner` runs these
steps on rows that are in memory (`local`) or in Dask.
"""
