"""Calls each of the classic functions in turn, on a table of five sea animals."""

import tempfile
from pathlib import Path

import id3fast

rows, names = id3fast.create_data_set()
print("entropy:", id3fast.calc_shannon_ent(rows))
print("rows that must surface:", id3fast.split_data_set(rows, 0, 0))
print("best column:", names[id3fast.choose_best_feature_to_split(rows)])
print("majority:", id3fast.majority_vote_sort([row[-1] for row in rows]))

tree = id3fast.create_tree(rows, names)
print("tree:", tree)
print("a fish?", id3fast.classify(tree, names, [1, 1]))

with tempfile.TemporaryDirectory() as folder:
    id3fast.store_tree(tree, Path(folder, "fish.pickle"))
    print("read back:", id3fast.grab_tree(Path(folder, "fish.pickle")))
