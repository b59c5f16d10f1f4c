"""What a fit leaves: the `Model`, and the one place for each way of reading or changing its tree.

`policy` says how a tree is learned, `node_tests` what a node's test is, `decision` how class
weights become a class, `draft` how a tree is edited, and `wording` how it reads to a person.
"""
