"""Two edits of one text are combined without losing either."""

import pytest

from samestream.core.memory.combined_edits import combine_edits


@pytest.mark.parametrize(
    ("theirs", "mine", "combined"),
    [
        ("A b c", "a b C", "A b C"),
        ("a b c t", "a b c m", "a b c t m"),
        ("a T c", "a M c", "a T M c"),
        ("a X c", "a X c", "a X c"),
        ("a c", "a b c m", "a c m"),
        ("", "a M c", "M"),
    ],
)
def test_both_edits_are_kept(theirs, mine, combined):
    texts = [text.replace(" ", "\n") for text in ("a b c", theirs, mine)]
    assert combine_edits(*texts).split() == combined.split()
