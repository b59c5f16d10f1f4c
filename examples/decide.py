"""From a table to a costed, edited, saved tree and its picture. The loans are made up.

Writes loans.json and loans.png to the current folder. The picture needs id3fast[plot].
"""

import numpy as np

from id3fast import CompactTreeClassifier

rng, n_loans = np.random.default_rng(0), 4000
X = {
    "district": rng.choice(["docks", "hill", "park"], n_loans),
    "late payments": rng.poisson(0.6, n_loans),
    "debt %": rng.integers(0, 60, n_loans),
}
risk = 0.02 + 0.3 * (X["district"] == "docks")
risk += 0.25 * (X["late payments"] > 1) + 0.2 * (X["debt %"] > 40)
y = np.where(rng.random(n_loans) < risk, "bad", "good")

# To call a bad loan good costs five times as much as the other error.
model = CompactTreeClassifier(max_leaves=4, costs={("bad", "good"): 5}).fit(X, y)
print(model.to_text(node_numbers=True), end="\n\n")

# Why does the root test that column?
for candidate in model.candidates(X, y):
    print(f"{candidate.column}: gain {candidate.gain:.3f}")

# The district may not be used, and the lender wants late payments to come first.
edited = model.split(0, "late payments", X, y, threshold=1.5)
edited = edited.regrow(0, X, y, exclude=["district"])
print("", *edited.rules(), sep="\n")

edited.save("loans.json")
edited.plot(class_names={"bad": "defaults", "good": "repays"}).savefig("loans.png")
