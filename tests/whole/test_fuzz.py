"""A short run of the fuzzer. tools/sanitize has the long one."""

from collections import Counter

import fuzz
import pytest

N_INPUTS = 3000


@pytest.mark.parametrize("target", fuzz.TARGETS, ids=lambda target: target.function.__name__)
def test_every_input_gives_a_result_or_a_clear_error(target):
    n_inputs = round(N_INPUTS * target.share)
    outcomes = Counter(fuzz.run(target, seed) for seed in range(n_inputs))
    # A target whose inputs were all refused, or all sound, would test little.
    assert outcomes["result"] > n_inputs / 50
    assert outcomes["refused"] > n_inputs / 50 or not target.refusals
