"""The compiled kernels: a module for each unit of src_pyx/, whose .pxd says what it holds."""

import os
from importlib import import_module

from .binary import *  # noqa: F403
from .common import *  # noqa: F403
from .encoding import *  # noqa: F403
from .multiway import *  # noqa: F403
from .pruning import *  # noqa: F403
from .routing import *  # noqa: F403


def set_simd(wanted: bool) -> bool:
    """Choose the vector or the portable loops; return whether the vector ones run."""
    units = ("binary", "encoding", "multiway", "pruning", "routing")
    return min(import_module(f".{unit}", __name__).set_simd(wanted) for unit in units)


set_simd(os.environ.get("ID3FAST_SIMD", "").lower() != "off")
