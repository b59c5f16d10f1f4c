"""The native engine against the oracle, on pytest-benchmark: `pytest bench`."""

from functools import cache

import numpy as np
import pytest
import workloads

from id3fast import C45Classifier, ID3Classifier, create_tree

pytestmark = pytest.mark.parametrize("backend", ["native", "python"])


@cache
def table(name):
    """Small enough for the oracle."""
    if name == "tall":
        return workloads.tall(20_000)
    if name == "numeric":
        whole = workloads.numeric()
        return workloads.Workload(whole.X[:1000], whole.y[:1000])
    try:
        return workloads.WORKLOADS[name]()
    except FileNotFoundError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("name", ["tall", "small", "numeric", "mushroom", "nursery", "splice"])
@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier])
def test_fit(benchmark, kind, name, backend):
    benchmark.group, data = f"{kind.__name__}.fit: {name}", table(name)
    model = benchmark(data.suited(kind(backend=backend)).fit, data.X, data.y)
    assert model.to_text() == data.suited(kind()).fit(data.X, data.y).to_text()


def test_predict(benchmark, backend):
    benchmark.group, data = "predict: tall", table("tall")
    model = ID3Classifier(categorical="all", backend=backend).fit(data.X, data.y)
    assert (benchmark(model.predict, data.X) == data.y).all()


def test_create_tree(benchmark, backend):
    benchmark.group, data = "create_tree: tall", table("tall")
    rows, names = np.c_[data.X, data.y].tolist(), [f"x{j}" for j in range(20)]
    tree = benchmark(create_tree, rows, names, backend=backend)
    assert tree == ID3Classifier(categorical="all").fit(data.X, data.y).to_dict()
