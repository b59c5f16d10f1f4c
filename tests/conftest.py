import os

os.environ["SCIPY_ARRAY_API"] = "1"  # Without it, scikit-learn skips one of its checks.
os.environ["MPLBACKEND"] = "agg"  # On a desktop, pyplot would make windows.

import pytest

# A plain import, so that the suite fails without the kernels and never passes on the fallback.
from id3fast import _native


@pytest.fixture(params=["native", "python"])
def backend(request):
    return request.param


@pytest.fixture(params=[True, False], ids=["vector", "portable"])
def simd(request):
    if _native.set_simd(request.param) != request.param:
        pytest.skip("this processor has no AVX2")
    yield
    _native.set_simd(os.environ.get("ID3FAST_SIMD") != "off")


@pytest.fixture(autouse=True)
def _outside_the_checkout(tmp_path, monkeypatch):
    """So that a subprocess imports the installed package, and stray files land nowhere."""
    monkeypatch.chdir(tmp_path)
