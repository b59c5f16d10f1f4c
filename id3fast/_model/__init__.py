"""What a fit leaves, and the one place for each way of reading or changing it.

A `Model` has a tree, which is a `structure` of splits and, apart from that, its `leaves`.
`conditions` reads the splits, `wording` says them to a person, and a `draft` edits the tree.
`options` and `learner` are what the kernels' learners and the oracle's have in common.
"""
