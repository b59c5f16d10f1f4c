"""Each peer's fit of one tree on one thread, in the way that suits it best.

What a peer needs to be given is made outside the timing, except that words must be turned
into categories inside it, as id3fast does. A real frame's categories are ready-made, and
scikit-learn and XGBoost get it as one matrix of numbers and codes.
"""

import importlib
import importlib.metadata
import multiprocessing
import re
import signal
import tempfile
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import weka
from timing import median_time
from workloads import Workload

_limit = 0.0  # The seconds that one fit may take, in a process that `try_fit` started; 0 for any.


class Fit(NamedTuple):
    seconds: float
    n_leaves: int | None
    accuracy: float | None  # on the held-out rows, if there are any
    model: Any = None


def result(
    data: Workload, seconds: float, n_leaves: int | None, predict: Callable, model: Any = None
) -> Fit:
    accuracy = None if data.X_test is None else float(np.mean(predict(data.X_test) == data.y_test))
    return Fit(seconds, n_leaves, accuracy, model)


def as_categories(X: Any) -> Any:
    if isinstance(X, pd.DataFrame):
        return X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    if X.dtype.kind == "f":
        return X
    columns = {
        f"c{j}": pd.Categorical.from_codes(x, range(x.max() + 1))
        for j, x in enumerate(X.T.astype(int))
    }
    return pd.DataFrame(columns)


def as_codes(X: Any) -> np.ndarray:
    if not isinstance(X, pd.DataFrame):
        return X
    columns = [cells for _, cells in as_categories(X).items()]
    if all(cells.dtype == "category" for cells in columns):
        return np.stack([cells.cat.codes for cells in columns], axis=1)
    # A real frame. A missing category is one more code.
    numbers = [
        cells.cat.codes % (len(cells.cat.categories) + 1) if cells.dtype == "category" else cells
        for cells in columns
    ]
    return np.stack(numbers, axis=1).astype(np.float32)


def nominal_columns(X: Any) -> list[bool]:
    if isinstance(X, pd.DataFrame):
        return [not pd.api.types.is_numeric_dtype(dtype) for dtype in X.dtypes]
    return [X.dtype.kind != "f"] * X.shape[1]


def time_with(convert: Callable, fit: Callable, data: Workload) -> tuple[float, Any]:
    def limited(run: Callable) -> Callable:
        def call(*arguments: Any) -> Any:
            signal.setitimer(signal.ITIMER_REAL, _limit)  # Its signal ends the process.
            model = run(*arguments)
            signal.setitimer(signal.ITIMER_REAL, 0)
            return model

        return call if _limit else run

    if isinstance(data.X, pd.DataFrame) and not data.is_mixed:
        return median_time(limited(lambda: fit(convert(data.X))))
    # Each run gets a new table, since mlpack changes what it is given.
    return median_time(limited(fit), lambda: (convert(data.X),))


def fit_mlpack(data: Workload) -> Fit:
    from mlpack import decision_tree

    def fit(X: Any) -> Any:
        options = {"minimum_leaf_size": 1, "minimum_gain_split": 1e-7}
        return decision_tree(training=X, labels=data.y.copy(), **options)["output_model"]

    def convert(X: Any) -> Any:
        if data.is_mixed:  # It takes no missing category.
            columns = zip(as_codes(X).T.astype(np.float64), nominal_columns(X), strict=True)
            return pd.DataFrame(
                {
                    f"c{j}": pd.Categorical(x.astype(int)) if nominal else x
                    for j, (x, nominal) in enumerate(columns)
                }
            )
        X = as_categories(X)
        return X.astype(np.float64) if isinstance(X, np.ndarray) else X

    seconds, model = time_with(convert, fit, data)
    # Its leaves are counted in a dump of the model, which for flights takes over a minute.
    counted = data.X_test is not None or len(data.y) < 100_000
    n_leaves = len(re.findall(rb'"vecSize": 0\b', model._get_cpp_params())) if counted else None
    return result(
        data,
        seconds,
        n_leaves,
        lambda X: decision_tree(input_model=model, test=convert(X))["predictions"],
    )


def fit_xgboost(data: Workload, n_leaves: int | None = None) -> Fit:
    import xgboost

    nominal = all(nominal_columns(data.X))
    options = {"tree_method": "hist", "max_depth": 0, "reg_lambda": 0, "eta": 1, "nthread": 1}
    if n_leaves:
        options |= {"max_leaves": n_leaves, "grow_policy": "lossguide"}
    kinds = {
        "feature_types": ["c" if nominal else "q"] * data.X.shape[1],
        "enable_categorical": True,
    }

    def fit(X: np.ndarray) -> Any:
        return xgboost.train(options, xgboost.QuantileDMatrix(X, data.y, nthread=1, **kinds), 1)

    def predict(X: Any) -> np.ndarray:
        return model.predict(xgboost.DMatrix(as_codes(X), **kinds)).round()

    seconds, model = time_with(as_codes, fit, data)
    n_nodes = int(re.search(rb'"num_nodes":"(\d+)"', model.save_raw("json"))[1])
    return result(data, seconds, (n_nodes + 1) // 2, predict)


def fit_sklearn(data: Workload, n_leaves: int | None = None) -> Fit:
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=n_leaves, random_state=0)
    seconds, model = time_with(as_codes, lambda X: tree.fit(X, data.y), data)
    return result(data, seconds, model.get_n_leaves(), lambda X: model.predict(as_codes(X)), model)


def fit_lightgbm(data: Workload, n_leaves: int) -> Fit:
    """One regression tree, from the frame itself."""
    import lightgbm

    options = {"num_leaves": n_leaves, "learning_rate": 1, "num_threads": 1, "verbose": -1}
    options["force_col_wise"] = True  # Or it would spend time trying both layouts.
    seconds, model = median_time(
        lambda: lightgbm.train(options, lightgbm.Dataset(data.X, data.y), num_boost_round=1)
    )
    n_leaves = model.dump_model()["tree_info"][0]["num_leaves"]
    return result(data, seconds, n_leaves, lambda X: model.predict(X).round())


def fit_orange(data: Workload) -> Fit:
    from Orange.classification import SimpleTreeLearner
    from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

    def variable(name: str, cells: np.ndarray, nominal: bool = True) -> Any:
        if not nominal:
            return ContinuousVariable(name)
        return DiscreteVariable(name, list(map(str, range(int(cells.max()) + 1))))

    pairs = zip(as_codes(data.X).T, nominal_columns(data.X), strict=True)
    columns = [variable(f"c{j}", *pair) for j, pair in enumerate(pairs)]
    domain = Domain(columns, variable("y", data.y))
    learner = SimpleTreeLearner(min_instances=1, max_depth=1024, max_majority=1.0)
    seconds, model = time_with(
        lambda X: Table.from_numpy(domain, as_codes(X).astype(float), data.y.astype(float)),
        learner,
        data,
    )
    n_leaves, pending = 0, [model.node]
    while pending:
        node = pending.pop().contents
        pending += [node.children[k] for k in range(node.children_size)]
        n_leaves += node.children_size == 0
    return result(data, seconds, n_leaves, lambda X: model(as_codes(X).astype(float)))


def fit_j48(data: Workload) -> Fit:
    X = data.X if data.X_test is None else np.vstack([data.X, data.X_test])
    y = data.y if data.X_test is None else np.append(data.y, data.y_test)
    with tempfile.TemporaryDirectory() as folder:
        table = weka.write_arff(X if isinstance(X, pd.DataFrame) else as_categories(X), y, folder)
        seconds, n_leaves, n_right = weka.run("time", table, len(data.y))
    return Fit(seconds, int(n_leaves), None if data.X_test is None else n_right / len(data.y_test))


class Peer(NamedTuple):
    fit: Callable[..., Fit]
    packages: list[str]
    module: str = ""


PEERS = {
    "mlpack": Peer(fit_mlpack, ["mlpack"], "mlpack"),
    "XGBoost": Peer(fit_xgboost, ["xgboost-cpu", "xgboost"], "xgboost"),
    "scikit-learn": Peer(fit_sklearn, ["scikit-learn"], "sklearn.tree"),
    "Orange": Peer(fit_orange, ["orange3"], "Orange.classification"),
    "LightGBM": Peer(fit_lightgbm, ["lightgbm"], "lightgbm"),
    "J48": Peer(fit_j48, []),
}


def try_fit(peer: str, data: Workload, limit: float) -> Fit | None:
    """A fit in a process of its own, or None if it takes more seconds than a limit above 0."""

    def fit() -> None:
        global _limit
        _limit = limit
        sender.send(PEERS[peer].fit(data)._replace(model=None))

    importlib.import_module(PEERS[peer].module)  # once, and not in every process
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=fit)
    process.start()
    process.join()
    if process.exitcode not in (0, -signal.SIGALRM):
        raise RuntimeError(f"{peer} failed, with exit code {process.exitcode}")
    return receiver.recv() if process.exitcode == 0 else None


def version(peer: str) -> str | None:
    """None if the peer is absent."""
    if peer == "J48":
        return weka.version()
    for package in PEERS[peer].packages:
        for found in importlib.metadata.distributions(name=package):
            return found.version
    return None
