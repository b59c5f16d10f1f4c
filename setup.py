"""Builds the kernels.

Without a compiler the package still installs, and runs on the oracle, unless
ID3FAST_REQUIRE_KERNELS is 1.
"""

import os
import sys
from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup

# tools/sanitize sets this, beside the compiler's own checks.
BOUNDS_CHECKS = os.environ.get("ID3FAST_BOUNDS_CHECKS") == "1"

# No fused multiply-add, so that every processor rounds alike.
FLAGS = ["/O2"] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off"]

[extension] = cythonize(
    Extension(
        "id3fast._native",
        ["src_pyx/_native.pyx"],
        include_dirs=["src_pyx"],
        depends=glob("src_pyx/**/*.*", recursive=True),
        language="c++",
        extra_compile_args=["-O1", "-D_GLIBCXX_ASSERTIONS"] if BOUNDS_CHECKS else FLAGS,
    ),
    build_dir="build/checked" if BOUNDS_CHECKS else "build/generated",
    compiler_directives={
        "language_level": 3,
        "boundscheck": BOUNDS_CHECKS,
        "initializedcheck": BOUNDS_CHECKS,
        "wraparound": False,
        "cdivision": True,
        "auto_pickle": False,
    },
)
extension.optional = os.environ.get("ID3FAST_REQUIRE_KERNELS") != "1"

setup(ext_modules=[extension])
