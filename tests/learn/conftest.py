"""Fixtures for the tests on Dask."""

import logging

import pytest
from helpers import UNDER_WINE


def _two_workers(tmp_path_factory):
    if UNDER_WINE:
        pytest.skip("Dask's scheduler never finishes setting its clock under Wine")
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=str(tmp_path_factory.mktemp("workers")),
        silence_logs=logging.CRITICAL,
    )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with _two_workers(tmp_path_factory) as running:
        yield running


@pytest.fixture
def client(cluster):
    with cluster.get_client() as connected:
        connected.wait_for_workers(2, timeout=120)
        yield connected


@pytest.fixture
def own_client(tmp_path_factory):
    """For a test that kills a worker, which Dask doesn't always replace."""
    with _two_workers(tmp_path_factory) as running, running.get_client() as connected:
        connected.wait_for_workers(2, timeout=120)
        yield connected


@pytest.fixture
def passes(caplog):
    caplog.set_level(logging.INFO, "id3fast")
    return lambda: [one.getMessage() for one in caplog.records if one.name == "id3fast"]
