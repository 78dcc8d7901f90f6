"""This module writes a reply for Feishu as a `post`, or as a card if it has buttons.

Feishu searches a `text` message or an `md` element for mentions, but never the text of a post. So a reply cannot
notify anyone.
"""

import json
from collections.abc import Sequence
from itertools import groupby

from samestream.channels.adapter import Button
from samestream.core.channels import styled_text
from samestream.core.channels.markdown_parser import parse_markdown
from samestream.core.channels.styled_text import StyledText
from samestream.core.text import JsonObject

# Feishu's limit is 30 KB, but it applies to a body that the service's own markup has made longer.
MAX_POST_BYTES = 25_000
MAX_SPANS = 200
MAX_LINK_CHARS = 2000
MAX_LANGUAGE_CHARS = 30
# One character can take two units of UTF-16, so a part cannot be made shorter than this.
MIN_PART_UNITS = 2
POST_STYLES = {"bold": "bold", "italic": "italic", "blockquote": "italic", "strikethrough": "lineThrough"}


def split_reply(text: str, markdown: bool) -> list[StyledText]:
    """Split a reply into parts that each fit one post."""
    whole = parse_markdown(text) if markdown else StyledText(text, [])
    return split_to_fit(whole)


def split_to_fit(whole: StyledText, max_units: int = MAX_POST_BYTES) -> list[StyledText]:
    """Split styled text into parts that each fit one post.

    What counts is the bytes of JSON inside JSON, which only writing it shows. A part that turns out too large is
    split again, in proportion.
    """
    parts = []
    for part in styled_text.split_to_fit(whole, max_units, MAX_SPANS):
        size = len(json.dumps(post_content(part), ensure_ascii=False).encode())
        if size <= MAX_POST_BYTES:
            parts.append(part)
        else:
            fitting_units = styled_text.utf16_length(part.text) * MAX_POST_BYTES // size
            parts += split_to_fit(part, max(MIN_PART_UNITS, fitting_units))
    return parts


def post_content(part: StyledText) -> str:
    """Return the JSON of a post. A block of code needs a paragraph to itself."""
    paragraphs = []
    for is_code, runs in groupby(part.runs(), key=_is_code_block):
        elements = [_element(text, styles) for text, styles in runs]
        if not is_code:
            # A paragraph begins and ends a line by itself.
            elements[0]["text"] = elements[0]["text"].lstrip("\n")
            elements[-1]["text"] = elements[-1]["text"].rstrip("\n")
        paragraph = [element for element in elements if element["text"]]
        if paragraph:
            paragraphs.append(paragraph)
    return _compact_json({"zh_cn": {"content": paragraphs}})


def card_content(text: str, buttons: Sequence[Button]) -> str:
    """Return the JSON of a card, which is the only kind of message that can have buttons."""
    text_element = {"tag": "div", "text": {"tag": "plain_text", "content": text}}
    columns = [{"tag": "column", "width": "auto", "elements": [_button(button)]} for button in buttons]
    button_row = {"tag": "column_set", "flex_mode": "flow", "columns": columns}
    card = {"schema": "2.0", "config": {"enable_forward": False}, "body": {"elements": [text_element, button_row]}}
    return _compact_json(card)


def _is_code_block(run: tuple[str, dict[str, str]]) -> bool:
    _, styles = run
    return "pre" in styles


def _element(text: str, styles: dict[str, str]) -> JsonObject:
    """Return one stretch of text with its styles, as an element of a post."""
    if "pre" in styles:
        return _code_block(text, language=styles["pre"])
    if "code" in styles:
        # A post has no style for code within a line.
        text = f"`{text}`"
    element: JsonObject = {"tag": "text", "text": text}
    link = styles.get("text_link", "")
    if link and len(link) <= MAX_LINK_CHARS:
        element["tag"] = "a"
        element["href"] = link
    post_styles = {POST_STYLES[style] for style in styles if style in POST_STYLES}
    if post_styles:
        element["style"] = sorted(post_styles)
    return element


def _code_block(text: str, language: str) -> JsonObject:
    element = {"tag": "code_block", "text": text}
    if language:
        element["language"] = language[:MAX_LANGUAGE_CHARS]
    return element


def _button(button: Button) -> JsonObject:
    callback = {"type": "callback", "value": {"command": button.command}}
    return {"tag": "button", "text": {"tag": "plain_text", "content": button.label}, "behaviors": [callback]}


def _compact_json(value: JsonObject) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
