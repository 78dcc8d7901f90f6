"""How much of a room's other talk goes with a message."""

import pytest

from samestream.core.channels.overheard_talk import latest_overheard
from samestream.core.entries import Quote


@pytest.mark.parametrize(
    ("sizes", "kept"),
    [
        ([], []),
        ([400, 500, 600], [400, 500, 600]),
        ([401, 500, 600], [500, 600]),
        ([9, 1000, 600], [600]),
        ([1501], []),
    ],
    ids=str,
)
def test_the_latest_overheard_lines_go_with_a_message_within_1500_characters(sizes, kept):
    lines = {size: Quote("overheard", "Bo", "x" * (size - len("Bo"))) for size in sizes}
    assert latest_overheard(list(lines.values())) == [lines[size] for size in kept]
