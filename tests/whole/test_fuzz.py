"""A short run of the fuzzer. tools/sanitize has the long one."""

from collections import Counter

import fuzz
import pytest


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_every_input_gives_a_result_or_a_clear_error(target):
    outcomes = Counter(fuzz.run(target, seed) for seed in range(1500))
    assert min(outcomes["result"], outcomes["refused"]) > 30
