"""The forms of a fitted model. These read a tree and its schema, and know nothing of training."""
