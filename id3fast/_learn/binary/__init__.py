"""The compact tree: binary splits, grown best first from histograms and pruned exactly.

`bins` turns every column into bins, and `folds` deals the rows. `growth` runs the three kernel
steps on a source of `rows`, and `lookahead` may choose its first splits. `path` finds the best
subtree of every size, `size` chooses among them, and `splits` turns bins back into groups and
thresholds. `learner` runs those steps.
"""
