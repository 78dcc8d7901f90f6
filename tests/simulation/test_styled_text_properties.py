"""Rendering Markdown and splitting it lose no text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samestream.core.channels import styled_text
from samestream.core.channels.markdown_parser import parse_markdown
from support.standin.telegram import units

FAMILY = "👩‍👩‍👧"  # This is one emoji, made of five code points.


@given(
    st.lists(st.sampled_from(["word ", "\n", "\n\n", "\n```\n", FAMILY, "汉字。", "- ", "x" * 70, "**"]), max_size=120)
)
@settings(max_examples=150)
def test_a_split_loses_nothing_and_keeps_to_its_limits(pieces):
    text = "".join(pieces)
    whole = parse_markdown(text)
    parts = styled_text.split_to_fit(whole, 60, 3)
    for part in parts:
        assert 0 < units(part.text) <= 60
        assert len(part.spans) <= 3
    assert "".join("".join(part.text for part in parts).split()) == "".join(whole.text.split())
    assert sum(part.text.count(FAMILY) for part in parts) == whole.text.count(FAMILY)
    assert whole.text.count(FAMILY) <= text.count(FAMILY)


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        *((each, each) for each in ("echo $HOME/$USER", "a || b || c", "` <div>kept</div>\n\n<name> `")),
        ("    if a < b:", "if a < b:"),
        ("- a\n  1. b\n\n     ~~~\n     x<y\n     ~~~", "• a\n  1. b\nx<y"),
        ("|a|b|\n|-|-|\n|[me](mailto:a@b.c)|2|", "a | b\nme (mailto:a@b.c) | 2"),
    ],
)
def test_rendering_keeps_the_text(markdown, shown):
    assert parse_markdown(markdown).text == shown
