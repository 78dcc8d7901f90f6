"""Styled text in Discord's own Markdown."""

import pytest

from samestream.core.channels import discord_markdown
from samestream.core.channels.markdown_parser import parse_markdown
from samestream.core.channels.styled_text import Span, StyledText

APART = "\u200b"


def pieces(whole, longest=2000):
    return list(discord_markdown.write_pieces(whole, longest))


@pytest.mark.parametrize(
    ("markdown", "written"),
    [
        ("__a__ _b_ ~~c~~ `d*`", "**a** *b* ~~c~~ `d*`"),
        ("这很**重要**。", "这很**重要**。"),
        ("**a *b* c**", "**a *b* c**"),
        ("***a***", "***a***"),
        ("# A **b** c", "**A b c**"),
        ("**a**_b_", f"**a**{APART}*b*"),
        ("> a\n> **b**", "> a\n> **b**"),
        ("``a`b``", "`` a`b ``"),
        ("```a``b```", f"`` a`{APART}`b ``"),
        ("```c++\nx *= 2\n```", "```c++\nx *= 2\n```"),
        ("```{r}\nx\n```", "```\nx\n```"),
        ("~~~\n```\n~~~", f"```\n`{APART}``\n```"),
    ],
)
def test_styles_are_written_with_discords_marks(markdown, written):
    assert pieces(parse_markdown(markdown)) == [written]


@pytest.mark.parametrize(
    ("markdown", "written"),
    [
        ("[here](https://example.org)", "[here](<https://example.org>)"),
        ("[**here**](https://example.org)", "[**here**](<https://example.org>)"),
        ("<https://example.org>", "<https://example.org>"),
        ("[a_b](https://example.org)", r"a\_b (<https://example.org>)"),
        (r"[a\]](https://example.org)", "a] (<https://example.org>)"),
        ("[https://a.example](https://b.example)", "https://a.example (<https://b.example>)"),
    ],
)
def test_a_link_has_no_preview_and_is_masked_only_by_plain_words(markdown, written):
    assert pieces(parse_markdown(markdown)) == [written]


@pytest.mark.parametrize(
    ("text", "written"),
    [
        (r"*a* _b_ ~c~ `d` \e", r"\*a\* \_b\_ \~c\~ \`d\` \\e"),
        ("[a](b) <@1>", r"\[a](b) \<@1>"),
        ("||spoiler|| a | b", r"\|\|spoiler\|\| a | b"),
        ("# a\n > b\n- c\n12. d", "\\# a\n \\> b\n\\- c\n12\\. d"),
        ("a # b > c - d 1. e\n3.5 f", "a # b > c - d 1. e\n3.5 f"),
        ("https://example.org/a_b*c d_e", r"https://example.org/a_b*c d\_e"),
    ],
)
def test_plain_text_is_escaped_where_discord_would_read_a_mark(text, written):
    assert pieces(StyledText(text, [])) == [written]


@pytest.mark.parametrize(
    ("span", "written"),
    [
        pytest.param(Span("bold", 1, 4), "a **b** c", id="spaces stay outside"),
        pytest.param(Span("bold", 1, 2), "a b c", id="a space alone gets no marks"),
    ],
)
def test_marks_touch_the_words_that_they_style(span, written):
    assert pieces(StyledText("a b c", [span])) == [written]


@pytest.mark.parametrize(
    ("whole", "longest", "written"),
    [
        pytest.param(StyledText("", []), 10, [], id="nothing"),
        pytest.param(StyledText(" \n ", []), 10, [], id="only spacing"),
        pytest.param(StyledText("aaaaaa\n\n\n\naaaaaa\n", []), 10, ["aaaaaa", "aaaaaa"], id="the same block twice"),
        pytest.param(parse_markdown("**aaa bb**"), 10, ["**aaa bb**"], id="it just fits with its marks"),
        pytest.param(parse_markdown("**aaa bbb**"), 10, ["**aaa** ", "**bbb**"], id="the marks make it too long"),
        pytest.param(StyledText("*" * 6, []), 8, [r"\*\*\*\*", r"\*\*"], id="the escapes make it too long"),
        pytest.param(parse_markdown("```sh\naaaa\nbbbb\n```"), 16, ["```sh\naaaa\n```", "```sh\nbbbb\n```"], id="code"),
    ],
)
def test_each_piece_fits_with_its_marks_and_renders_alone(whole, longest, written):
    assert pieces(whole, longest) == written


def test_a_long_gap_makes_no_piece_of_its_own():
    whole = StyledText("a" + " " * 500 + "b", [])
    assert [piece.strip() for piece in pieces(whole, 10)] == ["a", "b"]


@pytest.mark.parametrize(("length", "linked"), [(74, True), (75, False)])
def test_a_link_that_would_take_three_quarters_of_a_piece_is_left_as_its_text(length, linked):
    address = "https://example.org/".ljust(length, "x")
    written = f"[here](<{address}>)" if linked else "here"
    assert pieces(StyledText("here", [Span("text_link", 0, 4, address)]), 100) == [written]
