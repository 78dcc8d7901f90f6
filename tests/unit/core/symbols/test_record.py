"""The published record of a symbol."""

import pytest

from samestream.core.symbols.record import Interpretation


@pytest.mark.parametrize(
    ("sides", "text"),
    [
        ([], ""),
        (["I am tired"], "I am tired"),
        (["累了", "", "慢一点"], "累了; 慢一点"),
        (["tired", "fond", "go slowly", "ours"], "tired; fond; go slowly; ours"),
    ],
)
def test_a_meaning_reads_as_the_sides_that_it_has(sides, text):
    assert str(Interpretation(*sides)) == text
