"""Questions a fitted tree about its training rows, and changes it, through any `Learner`.

A `job` has the model and its rows, which `rows` sends to a node. `candidates` reports on that
node, `forcing` completes a split that a person asks for, and `edits` makes the new model.
"""
