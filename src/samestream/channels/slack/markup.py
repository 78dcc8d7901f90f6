"""A reply as rich text, in which no character is markup, so nothing in it can mention anyone."""

import html
import json
import re
from collections.abc import Sequence
from itertools import groupby

from samestream.channels.adapter import Button
from samestream.core.channels import styled_text
from samestream.core.channels.styled_text import Span, StyledText
from samestream.core.text import Json

LONGEST, MOST_SPANS, LONGEST_TEXT = 3000, 50, 4000
STYLES = {"bold": "bold", "italic": "italic", "strikethrough": "strike", "code": "code"}
INERT = {"parse": "none"} | dict.fromkeys(("mrkdwn", "link_names", "unfurl_links", "unfurl_media"), "false")
_ADDRESS = re.compile(r"https?://[\w.~:/?#@!$&*+,;=%-]*[\w/#=&-]", re.ASCII)


def parts(text: str, markdown: bool) -> list[StyledText]:
    """In rich text an address is a link only if it is marked as one."""
    whole = styled_text.rendered(text) if markdown else StyledText(text, [])
    taken = [span for span in whole.spans if span.style in ("code", "pre", "text_link")]
    bare = [Span("text_link", *each.span(), each[0]) for each in _ADDRESS.finditer(whole.text)]
    links = [link for link in bare if not any(span.start < link.end and link.start < span.end for span in taken)]
    return styled_text.split(StyledText(whole.text, whole.spans + links), LONGEST, MOST_SPANS)


def plain(part: StyledText) -> Json:
    return INERT | {"text": html.escape(part.text, quote=False)}


def rich(part: StyledText, buttons: Sequence[Button] = ()) -> Json:
    """Beside blocks, `text` is only for notifications."""
    blocks = []
    for kind, group in groupby(part.runs(), lambda run: _kind(run[1])):
        texts, styles = map(list, zip(*group, strict=True))
        texts[0] = texts[0].lstrip("\n")  # a block has its own line
        texts[-1] = texts[-1].rstrip("\n")
        if elements := [_element(text, style) for text, style in zip(texts, styles, strict=True) if text]:
            blocks.append({"type": f"rich_text_{kind}", "elements": elements})
    wide = plain(part)["text"].encode("utf-16-le")[: LONGEST_TEXT * 2]
    text = re.sub(r"&\w*\Z", "", wide.decode("utf-16-le", "ignore"))
    whole = [{"type": "rich_text", "elements": blocks}]
    if buttons:
        whole.append({"type": "actions", "elements": [_button(each) for each in buttons]})
    return INERT | {"text": text, "blocks": json.dumps(whole, ensure_ascii=False)}


def _button(button: Button) -> Json:
    label = {"type": "plain_text", "text": button.label}
    return {"type": "button", "text": label, "action_id": button.command, "value": button.command}


def _kind(styles: dict[str, str]) -> str:
    return "preformatted" if "pre" in styles else "quote" if "blockquote" in styles else "section"


def _element(text: str, styles: dict[str, str]) -> Json:
    element: Json = {"type": "link", "url": styles["text_link"]} if "text_link" in styles else {"type": "text"}
    style = {STYLES[name]: True for name in styles if name in STYLES}
    return element | {"text": text} | ({"style": style} if style else {})
