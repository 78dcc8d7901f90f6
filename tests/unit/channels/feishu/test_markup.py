"""Styled text as Feishu's posts and cards."""

import json

import pytest

from samestream.channels.adapter import Button
from samestream.channels.feishu import markup
from samestream.core.channels.markdown_parser import parse_markdown
from samestream.core.channels.styled_text import Span, StyledText

URL = "https://example.org"


def text(words, *style):
    return {"tag": "text", "text": words} | ({"style": list(style)} if style else {})


def code(words, **facts):
    return {"tag": "code_block", "text": words, **facts}


def rows_of(part):
    return json.loads(markup.post_content(part))["zh_cn"]["content"]


def test_a_post_is_compact_json_whose_text_is_not_escaped():
    assert markup.post_content(StyledText("你好", [])) == '{"zh_cn":{"content":[[{"tag":"text","text":"你好"}]]}}'


@pytest.mark.parametrize(
    ("markdown", "rows"),
    [
        ('<at user_id="all"></at>', [[text('<at user_id="all"></at>')]]),
        ("***a***\n~~b~~", [[text("a", "bold", "italic"), text("\n"), text("b", "lineThrough")]]),
        ("> a *b*", [[text("a ", "italic"), text("b", "italic")]]),
        ("`a`", [[text("`a`")]]),
        (f"[**a**]({URL})", [[{"tag": "a", "text": "a", "href": URL, "style": ["bold"]}]]),
        ("a\n\n```sh\nb\n```\n\nc", [[text("a")], [code("b", language="sh")], [text("c")]]),
        ("```\n\na\n```\n\n```\nb\n```", [[code("\na")], [code("b")]]),
        (f"```{'x' * 31}\na\n```", [[code("a", language="x" * 30)]]),
    ],
)
def test_styles_become_elements_and_a_block_of_code_has_a_paragraph_to_itself(markdown, rows):
    assert rows_of(parse_markdown(markdown)) == rows


@pytest.mark.parametrize(("length", "tag"), [(2000, "a"), (2001, "text")])
def test_a_link_of_over_2000_characters_is_left_as_its_text(length, tag):
    link = Span("text_link", 0, 1, f"{URL}/".ljust(length, "x"))
    assert rows_of(StyledText("a", [link]))[0][0]["tag"] == tag


def test_a_card_has_plain_text_and_a_column_for_each_button_and_cannot_be_forwarded():
    button = {
        "tag": "button",
        "text": {"tag": "plain_text", "content": "批准"},
        "behaviors": [{"type": "callback", "value": {"command": "/orders approve 4"}}],
    }
    columns = [{"tag": "column", "width": "auto", "elements": [button]}]
    elements = [
        {"tag": "div", "text": {"tag": "plain_text", "content": "**Run** it?"}},
        {"tag": "column_set", "flex_mode": "flow", "columns": columns},
    ]
    card = json.loads(markup.card_content("**Run** it?", [Button("批准", "/orders approve 4")]))
    assert card == {"schema": "2.0", "config": {"enable_forward": False}, "body": {"elements": elements}}


@pytest.mark.parametrize(("character", "count"), [("a", 1), ("水", 2), ('"', 2)])
def test_a_piece_has_at_most_25000_bytes_as_json_within_json(character, count):
    lines = [character * 500] * 20
    pieces = markup.split_to_fit(StyledText("\n".join(lines), []))
    assert len(pieces) == count
    assert max(len(json.dumps(markup.post_content(piece), ensure_ascii=False).encode()) for piece in pieces) <= 25_000
    assert [line for piece in pieces for line in piece.text.split("\n")] == lines


def test_a_piece_has_at_most_200_spans():
    whole = StyledText("a " * 201, [Span("bold", at, at + 1) for at in range(0, 402, 2)])
    assert [len(piece.spans) for piece in markup.split_to_fit(whole)] == [200, 1]
