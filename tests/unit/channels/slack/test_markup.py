"""A reply as Slack's rich text, in which no character is markup."""

import json

import pytest

from samestream.channels.adapter import Button
from samestream.channels.slack import markup
from samestream.core.channels.markdown_parser import parse_markdown
from samestream.core.channels.styled_text import Span, StyledText

URL = "https://example.org"
INERT = {"parse": "none", "mrkdwn": "false", "link_names": "false", "unfurl_links": "false", "unfurl_media": "false"}


def text(words, **style):
    return {"type": "text", "text": words} | ({"style": style} if style else {})


def block(kind, *elements):
    return {"type": f"rich_text_{kind}", "elements": list(elements)}


@pytest.mark.parametrize(
    ("given", "markdown", "part"),
    [
        ("**a**", True, StyledText("a", [Span("bold", 0, 1)])),
        ("**a**", False, StyledText("**a**", [])),
        (f"({URL}/a?b=1).", False, StyledText(f"({URL}/a?b=1).", [Span("text_link", 1, 26, f"{URL}/a?b=1")])),
        (f"看{URL}吧", True, StyledText(f"看{URL}吧", [Span("text_link", 1, 20, URL)])),
        (f"`a`{URL}", True, StyledText(f"a{URL}", [Span("code", 0, 1), Span("text_link", 1, 20, URL)])),
        (f"`{URL}`", True, StyledText(URL, [Span("code", 0, 19)])),
        (f"```\n{URL}\n```", True, StyledText(URL, [Span("pre", 0, 19)])),
        (f"[{URL}]({URL}/a)", True, StyledText(URL, [Span("text_link", 0, 19, f"{URL}/a")])),
    ],
)
def test_a_bare_address_becomes_a_link_unless_it_is_in_code_or_in_a_link(given, markdown, part):
    assert markup.split_reply(given, markdown) == [part]


def test_a_part_has_at_most_3000_characters():
    assert len(markup.split_reply("a" * 1499 + "\n" + "b" * 1500, False)) == 1
    assert len(markup.split_reply("a" * 1500 + "\n" + "b" * 1500, False)) == 2


def test_a_part_has_at_most_fifty_spans():
    assert [len(part.spans) for part in markup.split_reply(f"{URL} " * 51, False)] == [50, 1]


def test_plain_text_can_mention_nobody_and_has_no_preview():
    assert markup.plain_message(StyledText('<!here> & "a"', [])) == INERT | {"text": '&lt;!here&gt; &amp; "a"'}


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("<@U1> 你好", [block("section", text("<@U1> 你好"))]),
        ("***a***", [block("section", text("a", bold=True, italic=True))]),
        ("~~a~~\n`b`", [block("section", text("a", strike=True), text("\n"), text("b", code=True))]),
        (f"[**a**]({URL})", [block("section", {"type": "link", "url": URL, "text": "a", "style": {"bold": True}})]),
        (
            "a\n\n```\nb\n```\n\nc",
            [block("section", text("a")), block("preformatted", text("b")), block("section", text("c"))],
        ),
        ("> a\n\n```\nb\n```", [block("quote", text("a")), block("preformatted", text("b"))]),
        ("> ```\n> a\n> ```", [block("preformatted", text("a"))]),
    ],
)
def test_code_and_quotations_get_blocks_of_their_own_and_styles_are_flags(markdown, expected):
    assert json.loads(markup.styled_message(parse_markdown(markdown))["blocks"]) == [
        {"type": "rich_text", "elements": expected}
    ]


def test_rich_text_comes_with_an_inert_text_for_notifications():
    sent = markup.styled_message(parse_markdown("**<!here>**"))
    del sent["blocks"]
    assert sent == INERT | {"text": "&lt;!here&gt;"}


@pytest.mark.parametrize(
    ("ending", "kept"),
    [("bcd", "bc"), ("🦦b", "🦦"), ("b🦦", "b"), ("<", "")],
    ids=["letters", "whole", "half", "entity"],
)
def test_the_text_for_notifications_is_cut_at_4000_units_but_not_within_a_character(ending, kept):
    start = "a" * 3998
    assert markup.styled_message(StyledText(start + ending, []))["text"] == start + kept


def test_buttons_follow_the_text_and_carry_their_commands():
    _, actions = json.loads(
        markup.styled_message(parse_markdown("Run it?"), [Button("批准", "/orders approve 4")])["blocks"]
    )
    label = {"type": "plain_text", "text": "批准"}
    button = {"type": "button", "text": label, "action_id": "/orders approve 4", "value": "/orders approve 4"}
    assert actions == {"type": "actions", "elements": [button]}
