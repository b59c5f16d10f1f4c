"""Builds the kernels: an extension in `id3fast._native` for each unit of `src_pyx/`.

Without a compiler the package still installs, and runs on the oracle, unless
ID3FAST_REQUIRE_KERNELS is 1.
"""

import os
import shutil
import sys
from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# tools/sanitize sets this, beside the compiler's own checks.
BOUNDS_CHECKS = os.environ.get("ID3FAST_BOUNDS_CHECKS") == "1"

# No fused multiply-add, so that every processor rounds alike.
FLAGS = ["-std=c++17", "-O3", "-g0", "-ffp-contract=off"]
if sys.platform == "win32":
    FLAGS = ["/std:c++17", "/O2", "/D_USE_MATH_DEFINES"]  # M_LN2 is no part of standard C++.
elif BOUNDS_CHECKS:
    FLAGS = ["-std=c++17", "-O1", "-D_GLIBCXX_ASSERTIONS"]

UNITS = [path.stem for path in sorted(Path("src_pyx").glob("*.pxd"))]

# Cython finds a .pxd by its module's full name.
DECLARATIONS = Path("build/declarations/id3fast/_native")
DECLARATIONS.mkdir(parents=True, exist_ok=True)
for unit in UNITS:
    shutil.copy2(f"src_pyx/{unit}.pxd", DECLARATIONS)

extensions = cythonize(
    [
        Extension(
            f"id3fast._native.{unit}",
            [f"src_pyx/{unit}.pyx"],
            include_dirs=["src_pyx"],
            depends=["src_pyx/simd.h", *glob("src_pyx/*.pxd"), *glob(f"src_pyx/{unit}/*")],
            language="c++",
            extra_compile_args=FLAGS,
        )
        for unit in UNITS
    ],
    include_path=["build/declarations"],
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
for extension in extensions:
    extension.optional = os.environ.get("ID3FAST_REQUIRE_KERNELS") != "1"

setup(ext_modules=extensions, options={"build_ext": {"parallel": os.cpu_count()}})
