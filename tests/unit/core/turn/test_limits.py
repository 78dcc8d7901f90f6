"""A message has bounds."""

import pytest
from pytest import param

from samestream.core.turn.limits import find_message_problem


@pytest.mark.parametrize(
    ("text", "why"),
    [
        param("Hello.", None, id="english"),
        param("你好", None, id="chinese"),
        param("", "empty", id="nothing"),
        param(" \n\t\u3000", "empty", id="only blanks"),
        param("a\0b", "nul", id="nul"),
        param("a\ud83d", "surrogate", id="half an emoji"),
        param("a" * 1_000_000, None, id="a megabyte"),
        param("a" * 1_000_001, "too_large", id="a byte more"),
        param("桂" * 333_333, None, id="chinese within a megabyte"),
        param("桂" * 333_334, "too_large", id="the bound is in bytes"),
    ],
)
def test_a_message_is_some_valid_text_of_at_most_a_megabyte(text, why):
    assert find_message_problem(text) == why
