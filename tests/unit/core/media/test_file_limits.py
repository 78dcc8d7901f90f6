"""The files of a message have bounds."""

import pytest
from pytest import param

from samestream.core.media.file_limits import exceed_file_limits


@pytest.mark.parametrize(
    ("sizes", "too_much"),
    [
        param([], False, id="none"),
        param([1] * 10, False, id="ten files"),
        param([1] * 11, True, id="eleven files"),
        param([10_000_000, 10_000_000], False, id="20 MB"),
        param([10_000_000, 10_000_001], True, id="a byte more"),
    ],
)
def test_a_message_has_at_most_ten_files_of_20_mb_together(sizes, too_much):
    assert exceed_file_limits(sizes) is too_much
