"""Markdown as plain text with styled spans, and cutting that into pieces."""

import pytest

from samestream.core.channels import styled_text
from samestream.core.channels.markdown_parser import parse_markdown
from samestream.core.channels.styled_text import Span, StyledText

FAMILY = "👨\u200d👩\u200d👧"  # 8 units of UTF-16


@pytest.mark.parametrize(("text", "units"), [("", 0), ("abc", 3), ("水獭", 2), ("🦦", 2), (FAMILY, 8)])
def test_length_is_counted_in_utf16(text, units):
    assert styled_text.utf16_length(text) == units


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("", ""),
        ("one\n\n\n\ntwo", "one\n\ntwo"),
        ("one\ntwo", "one\ntwo"),
        ("one  \ntwo", "one\ntwo"),
        ("one\n\n---\n\ntwo", "one\n\n———\n\ntwo"),
        ("- one\n- two", "• one\n• two"),
        ("3. one\n4. two", "3. one\n4. two"),
        ("- one\n  - two\n    - three", "• one\n  • two\n    • three"),
        ("<b>one</b>", "<b>one</b>"),
        (r"\*one\* snake_case_name", "*one* snake_case_name"),
        ("[notes](silt/a.md)", "notes (silt/a.md)"),
        ("[write](mailto:ada@example.org)", "write (mailto:ada@example.org)"),
        ("see![](https://example.org/a.png)", "see (https://example.org/a.png)"),
        ("```\n```", ""),
    ],
)
def test_markdown_without_a_style_becomes_plain_text(markdown, text):
    assert parse_markdown(markdown) == StyledText(text, [])


@pytest.mark.parametrize(
    ("markdown", "text", "spans"),
    [
        ("a **b** c", "a b c", [Span("bold", 2, 3)]),
        ("🦦很**重要**", "🦦很重要", [Span("bold", 2, 4)]),
        ("*a* ~~b~~ `c`", "a b c", [Span("italic", 0, 1), Span("strikethrough", 2, 3), Span("code", 4, 5)]),
        ("**a *b* c**", "a b c", [Span("italic", 2, 3), Span("bold", 0, 5)]),
        ("# Title\ntext", "Title\n\ntext", [Span("bold", 0, 5)]),
        ("```python title\nx = *1*\n```", "x = *1*", [Span("pre", 0, 7, "python")]),
        ("    x = 1", "x = 1", [Span("pre", 0, 5)]),
        ("[here](https://example.org)", "here", [Span("text_link", 0, 4, "https://example.org")]),
        ("![cat](http://example.org/c.png)", "cat", [Span("text_link", 0, 3, "http://example.org/c.png")]),
        ("> a\n>\n> b", "a\n\nb", [Span("blockquote", 0, 4)]),
        ("> a\n> > b", "a\n\nb", [Span("blockquote", 0, 4)]),
        ("| a | b |\n|-|-|\n| 1 | 2 |\n| 3 | 4 |", "a | b\n1 | 2\n3 | 4", [Span("bold", 0, 1), Span("bold", 4, 5)]),
    ],
)
def test_marks_become_spans_with_the_inner_ones_first(markdown, text, spans):
    assert parse_markdown(markdown) == StyledText(text, spans)


def test_markdown_that_nests_too_deeply_stays_as_it_was_typed():
    markdown = "_" * 1200 + "a" + "_" * 1200
    assert parse_markdown(markdown) == StyledText(markdown, [])


@pytest.mark.parametrize(
    ("start", "end", "part"),
    [
        (0, 2, StyledText("ab", [])),
        (1, 3, StyledText("bc", [Span("pre", 1, 2, "c")])),
        (3, 6, StyledText("def", [Span("pre", 0, 1, "c")])),
        (4, 99, StyledText("ef", [])),
    ],
)
def test_a_part_of_a_text_keeps_its_part_of_each_span(start, end, part):
    assert StyledText("abcdef", [Span("pre", 2, 4, "c")]).excerpt(start, end) == part


def test_runs_are_the_stretches_in_which_no_style_changes():
    whole = StyledText("abcde", [Span("bold", 1, 3), Span("text_link", 2, 4, "https://example.org")])
    assert list(whole.runs()) == [
        ("a", {}),
        ("b", {"bold": ""}),
        ("c", {"bold": "", "text_link": "https://example.org"}),
        ("d", {"text_link": "https://example.org"}),
        ("e", {}),
    ]


@pytest.mark.parametrize(
    ("text", "longest", "pieces"),
    [
        pytest.param("", 10, [], id="nothing"),
        pytest.param(" \n\n ", 10, [], id="only spacing"),
        pytest.param("aaaa\n\nbbbb", 10, ["aaaa\n\nbbbb"], id="it just fits"),
        pytest.param("aa\n\nbb\ncc\ndd", 10, ["aa", "bb\ncc\ndd"], id="between blocks"),
        pytest.param("a\n\nb\n\ncccccc", 10, ["a\n\nb", "cccccc"], id="as many blocks as fit"),
        pytest.param("aa bb\ncc dd ee", 10, ["aa bb", "cc dd ee"], id="between lines"),
        pytest.param("aaa bbb cccc", 10, ["aaa bbb ", "cccc"], id="between words"),
        pytest.param("你好。今天好吗？很好！", 6, ["你好。", "今天好吗？", "很好！"], id="between Chinese sentences"),
        pytest.param("abcdefg", 3, ["abc", "def", "g"], id="within a long word"),
        pytest.param("🦦🦦🦦", 5, ["🦦🦦", "🦦"], id="an emoji counts twice"),
        pytest.param(FAMILY * 2, 12, [FAMILY, FAMILY], id="never within a joined emoji"),
        pytest.param("e" + "\u0301" * 3, 2, ["e\u0301", "\u0301\u0301"], id="unless one grapheme is too long"),
        pytest.param("🦦🦦", 1, ["🦦", "🦦"], id="never within a character"),
    ],
)
def test_a_text_is_cut_at_the_widest_gap_that_makes_it_fit(text, longest, pieces):
    assert [piece.text for piece in styled_text.split_to_fit(StyledText(text, []), longest, 100)] == pieces


def test_a_block_of_code_that_fits_is_not_cut_at_its_empty_line():
    whole = StyledText("aaaa\n\nb\n\nccc", [Span("pre", 6, 12)])
    assert styled_text.split_to_fit(whole, 10, 100) == [
        StyledText("aaaa", []),
        StyledText("b\n\nccc", [Span("pre", 0, 6)]),
    ]


def test_a_block_of_code_that_fits_is_not_cut_between_its_lines():
    whole = StyledText("aaaa\nbb\nccc", [Span("pre", 5, 11)])
    assert [piece.text for piece in styled_text.split_to_fit(whole, 10, 100)] == ["aaaa", "bb\nccc"]


def test_a_block_of_code_that_does_not_fit_is_code_in_each_piece():
    whole = StyledText("aaaaaa\nbbbbbb", [Span("pre", 0, 13, "sh")])
    assert styled_text.split_to_fit(whole, 10, 100) == [
        StyledText("aaaaaa", [Span("pre", 0, 6, "sh")]),
        StyledText("bbbbbb", [Span("pre", 0, 6, "sh")]),
    ]


@pytest.mark.parametrize(("most_spans", "pieces"), [(3, ["a b c"]), (2, ["a b ", "c"]), (1, ["a ", "b ", "c"])])
def test_a_piece_has_no_more_spans_than_the_service_takes(most_spans, pieces):
    whole = StyledText("a b c", [Span("bold", 0, 1), Span("bold", 2, 3), Span("bold", 4, 5)])
    assert [piece.text for piece in styled_text.split_to_fit(whole, 100, most_spans)] == pieces
