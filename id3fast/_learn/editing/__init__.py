"""Questions a fitted tree about its training rows, and changes it.

The rows' way to a node and the checks are the same for both backends. Scoring, growing, pruning
and grafting are each backend's own, behind the protocols of `learners.py`.
"""
