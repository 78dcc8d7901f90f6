"""The rules that lie beside the stored types."""

import pytest

from samestream.core.entries import usual_reserve


@pytest.mark.parametrize(
    ("window", "reserve"),
    [(1024, 256), (2055, 256), (2056, 257), (32_768, 4096), (131_071, 16_383), (131_072, 16_384), (1_000_000, 16_384)],
)
def test_an_eighth_of_the_window_is_kept_for_the_answer_within_bounds(window, reserve):
    assert usual_reserve(window) == reserve
