"""Feeds the loaders and the kernels damaged and random input: `python fuzz.py N`.

Each input must give a result or a clear exception.
"""

import faulthandler
import os
import random
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from fuzz_stored import fuzz_classic_pickle, fuzz_model_file, fuzz_state
from fuzz_tables import (
    fuzz_columns,
    fuzz_counts,
    fuzz_large,
    fuzz_matrices,
    fuzz_numbers,
    fuzz_partitions,
    fuzz_text_file,
    fuzz_wide_codes,
)

from id3fast import InputError, InputTypeError, _native


class Target(NamedTuple):
    function: Callable[[random.Random], None]
    share: float  # of the inputs; the slow ones get few
    refusals: tuple[type[Exception], ...]  # none if every input is sound


TARGETS = [
    Target(fuzz_state, 0.2, (ValueError,)),
    Target(fuzz_model_file, 0.2, (ValueError,)),
    Target(fuzz_classic_pickle, 0.25, (ValueError, TypeError)),
    Target(fuzz_counts, 0.15, (ValueError, TypeError)),
    Target(fuzz_matrices, 0.07, (InputError, InputTypeError)),
    Target(fuzz_numbers, 0.03, (InputError, InputTypeError)),
    Target(fuzz_text_file, 0.075, (InputError,)),
    Target(fuzz_columns, 0.0235, (InputError,)),
    Target(fuzz_partitions, 0.001, ()),
    Target(fuzz_large, 0.0005, ()),
    Target(fuzz_wide_codes, 0.0005, ()),
]


def run(target, seed):
    """Return "result" or "refused". Any other exception is a fault."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.filterwarnings("error", category=RuntimeWarning, module="id3fast")
        _native.set_simd(seed % 4 > 0)
        try:
            target.function(random.Random(seed))
        except target.refusals:
            return "refused"
        except BaseException as error:
            error.add_note(f"from {target.function.__name__} with seed {seed}")
            raise
        finally:
            _native.set_simd(os.environ.get("ID3FAST_SIMD", "").lower() != "off")
    return "result"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for target in TARGETS:
            outcomes = Counter()
            for seed in range(round(int(sys.argv[1]) * target.share)):
                faulthandler.dump_traceback_later(60, exit=True)  # a hang
                outcomes[run(target, seed)] += 1
            print(target.function.__name__, dict(outcomes), flush=True)
