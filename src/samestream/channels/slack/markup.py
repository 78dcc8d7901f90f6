"""This module writes a reply for Slack as rich text. No character in that is markup, so it cannot mention anyone."""

import html
import json
import re
from collections.abc import Sequence
from itertools import groupby

from samestream.channels.adapter import Button
from samestream.core.channels import styled_text
from samestream.core.channels.markdown_parser import parse_markdown
from samestream.core.channels.styled_text import Span, StyledText
from samestream.core.text import JsonObject

# These lengths are in units of UTF-16.
MAX_PART_UNITS = 3000
MAX_NOTIFICATION_UNITS = 4000
UTF16_UNIT_BYTES = 2
MAX_SPANS = 50
RICH_TEXT_STYLES = {"bold": "bold", "italic": "italic", "strikethrough": "strike", "code": "code"}
# These parameters keep Slack from finding markup, mentions or links to preview in a message.
NO_PARSING = {
    "parse": "none",
    "mrkdwn": "false",
    "link_names": "false",
    "unfurl_links": "false",
    "unfurl_media": "false",
}
_BARE_ADDRESS = re.compile(r"https?://[\w.~:/?#@!$&*+,;=%-]*[\w/#=&-]", re.ASCII)


def split_reply(text: str, markdown: bool) -> list[StyledText]:
    """Split a reply into parts that each fit one message."""
    whole = parse_markdown(text) if markdown else StyledText(text, [])
    return styled_text.split_to_fit(_link_bare_addresses(whole), MAX_PART_UNITS, MAX_SPANS)


def styled_message(part: StyledText, buttons: Sequence[Button] = ()) -> JsonObject:
    """Return the parameters of `chat.postMessage` that hold the part and its buttons."""
    blocks = [{"type": "rich_text", "elements": _rich_text_blocks(part)}]
    if buttons:
        blocks.append({"type": "actions", "elements": [_button(button) for button in buttons]})
    return NO_PARSING | {"text": _notification_text(part), "blocks": json.dumps(blocks, ensure_ascii=False)}


def plain_message(part: StyledText) -> JsonObject:
    """Return the parameters for the part without styles or blocks."""
    return NO_PARSING | {"text": html.escape(part.text, quote=False)}


def _link_bare_addresses(whole: StyledText) -> StyledText:
    """Mark the addresses outside code and links as links, which rich text does not do by itself."""
    occupied = [span for span in whole.spans if span.style in ("code", "pre", "text_link")]
    spans = list(whole.spans)
    for match in _BARE_ADDRESS.finditer(whole.text):
        link = Span("text_link", match.start(), match.end(), detail=match[0])
        if not any(span.start < link.end and link.start < span.end for span in occupied):
            spans.append(link)
    return StyledText(whole.text, spans)


def _rich_text_blocks(part: StyledText) -> list[JsonObject]:
    """Return a block for each stretch of code, quotation or ordinary text."""
    blocks = []
    for block_type, grouped_runs in groupby(part.runs(), key=_block_type):
        elements = [_element(text, styles) for text, styles in grouped_runs]
        # A block begins and ends a line by itself.
        elements[0]["text"] = elements[0]["text"].lstrip("\n")
        elements[-1]["text"] = elements[-1]["text"].rstrip("\n")
        elements = [element for element in elements if element["text"]]
        if elements:
            blocks.append({"type": block_type, "elements": elements})
    return blocks


def _notification_text(part: StyledText) -> str:
    """Return the `text` that goes beside blocks, which Slack uses only for notifications."""
    encoded = html.escape(part.text, quote=False).encode("utf-16-le")
    text = encoded[: MAX_NOTIFICATION_UNITS * UTF16_UNIT_BYTES].decode("utf-16-le", "ignore")
    # The cut may have left half of an escape, such as `&am`.
    return re.sub(r"&\w*\Z", "", text)


def _block_type(run: tuple[str, dict[str, str]]) -> str:
    _, styles = run
    if "pre" in styles:
        return "rich_text_preformatted"
    if "blockquote" in styles:
        return "rich_text_quote"
    return "rich_text_section"


def _element(text: str, styles: dict[str, str]) -> JsonObject:
    element: JsonObject = {"type": "text", "text": text}
    if "text_link" in styles:
        element = {"type": "link", "url": styles["text_link"], "text": text}
    rich_styles = {RICH_TEXT_STYLES[style]: True for style in styles if style in RICH_TEXT_STYLES}
    if rich_styles:
        element["style"] = rich_styles
    return element


def _button(button: Button) -> JsonObject:
    label = {"type": "plain_text", "text": button.label}
    return {"type": "button", "text": label, "action_id": button.command, "value": button.command}
