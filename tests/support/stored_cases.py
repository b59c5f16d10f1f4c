"""The tables and estimators from which the files in `tests/stored/` were made.

A release stores each case that it can fit, and the answers that it gave the training rows:

    python tests/support/stored_cases.py VERSION
"""

import datetime as dt
import json
import pickle
import sys
from pathlib import Path

import numpy as np

import id3fast

STORED = Path(__file__).resolve().parents[1] / "stored"


def people():
    """`email` and `town` are never tested."""
    rng = np.random.RandomState(0)
    age, plan = rng.randint(18, 70, 60), rng.choice(["basic", "plus", "pro"], 60)
    X = {
        "email": [f"user{k // 2}@example.org" for k in range(60)],
        "town": rng.choice(["Ayr", "Ely"], 60).tolist(),
        "age": age.astype(float),
        "plan": plan.tolist(),
    }
    stays = ((age > 35) & (plan != "basic")) ^ (rng.rand(60) < 0.1)
    return X, np.where(stays, "stays", "leaves").tolist(), None


def weighted_people():
    X, y, _ = people()
    del X["email"]
    return X, y, np.random.RandomState(1).lognormal(1, 0.5, 60)


def codes():
    X = np.random.RandomState(2).randint(0, 4, (80, 3))
    return X, ((X[:, 0] % 2) ^ (X[:, 1] == 2)).tolist(), None


def narrow_floats():
    """Each value decides the class, and some are below their decimals while others are above."""
    values = np.repeat([0.1, 0.3, 0.7, 0.8, 0.9, 1.3], 6)
    X = {"single": values.astype(np.float32), "half": values.astype(np.float16)}
    return X, np.repeat(list("abcdef"), 6).tolist(), None


def only(name, table):
    return lambda: ({name: table()[0][name]}, *table()[1:])


def days():
    return {"day": [dt.date(2024, 3, day) for day in (1, 2, 5, 8)]}, list("abab"), None


def ages():
    X, y, _ = people()
    return {"plan": X["plan"], "stays": [one == "stays" for one in y]}, X["age"], None


CASES = {
    "numbers": ("CompactTreeRegressor", {"max_leaves": 4, "monotone": {"stays": 1}}, ages),
    "people": ("CompactTreeClassifier", {}, people),
    "risk": ("CompactTreeClassifier", {"objective": "log_loss", "max_leaves": 4}, people),
    "weighted-compact": ("CompactTreeClassifier", {"max_leaves": 5}, weighted_people),
    "weighted-c45": ("C45Classifier", {}, weighted_people),
    "codes": ("ID3Classifier", {}, codes),
    "single-cuts": ("C45Classifier", {}, only("single", narrow_floats)),
    "half-cuts": ("C45Classifier", {}, only("half", narrow_floats)),
    "single-values": ("ID3Classifier", {"categorical": "all"}, only("single", narrow_floats)),
    "half-values": ("ID3Classifier", {"categorical": "all"}, only("half", narrow_floats)),
    "days": ("ID3Classifier", {}, days),
}


def store(version):
    answers = {}
    for name, (estimator, options, table) in CASES.items():
        if not hasattr(id3fast, estimator):
            continue
        X, y, weights = table()
        model = getattr(id3fast, estimator)(**options).fit(X, y, weights)
        model.save(STORED / f"format-{version}-{name}.json")
        (STORED / f"format-{version}-{name}.pickle").write_bytes(pickle.dumps(model))
        answers[name] = {
            "text": model.to_text().splitlines(),
            "nodes": model.apply(X).tolist(),
            "probabilities": getattr(model, "predict_proba", model.predict)(X).round(12).tolist(),
            "path": [one.train_loss for one in getattr(model, "path_", [])],
        }
    (STORED / f"format-{version}-answers.json").write_text(json.dumps(answers) + "\n", "utf-8")


if __name__ == "__main__":
    store(int(sys.argv[1]))
