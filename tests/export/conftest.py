import pytest


@pytest.fixture(scope="session")
def engines():
    from engines import Engines

    with Engines() as started:
        yield started
