"""Styled text as a `post`. Unlike a `text` message or an `md` element, its text is never searched for mentions."""

import json
from collections.abc import Sequence
from itertools import groupby

from samestream.channels.adapter import Button
from samestream.core.channels import styled_text
from samestream.core.channels.styled_text import StyledText, units
from samestream.core.text import Json

LARGEST = 25_000  # bytes. The limit is 30 KB, of a body that the service's own markup makes longer
MOST_SPANS, LONGEST_ADDRESS = 200, 2000
STYLES = {"bold": "bold", "italic": "italic", "blockquote": "italic", "strikethrough": "lineThrough"}


def content(part: StyledText) -> str:
    """A block of code needs a paragraph to itself."""
    rows: list[list[Json]] = []
    for is_code, runs in groupby(part.runs(), lambda run: "pre" in run[1]):
        row = [_element(text, styles) for text, styles in runs]
        if not is_code:
            row[0]["text"] = row[0]["text"].lstrip("\n")
            row[-1]["text"] = row[-1]["text"].rstrip("\n")
        rows.append([each for each in row if each["text"]])
    return json.dumps({"zh_cn": {"content": [*filter(None, rows)]}}, ensure_ascii=False, separators=(",", ":"))


def card(text: str, buttons: Sequence[Button]) -> str:
    """Only a card can have buttons."""
    columns = [{"tag": "column", "width": "auto", "elements": [_button(each)]} for each in buttons]
    words = {"tag": "div", "text": {"tag": "plain_text", "content": text}}
    body = {"elements": [words, {"tag": "column_set", "flex_mode": "flow", "columns": columns}]}
    whole = {"schema": "2.0", "config": {"enable_forward": False}, "body": body}
    return json.dumps(whole, ensure_ascii=False, separators=(",", ":"))


def split(whole: StyledText, longest: int = LARGEST) -> list[StyledText]:
    """What counts is bytes of JSON inside JSON, so a piece that is too large is cut again in proportion."""
    pieces = []
    for piece in styled_text.split(whole, longest, MOST_SPANS):
        size = len(json.dumps(content(piece), ensure_ascii=False).encode())
        pieces += [piece] if size <= LARGEST else split(piece, max(2, units(piece.text) * LARGEST // size))
    return pieces


def _button(button: Button) -> Json:
    callback = {"type": "callback", "value": {"command": button.command}}
    return {"tag": "button", "text": {"tag": "plain_text", "content": button.label}, "behaviors": [callback]}


def _element(text: str, styles: dict[str, str]) -> Json:
    """A post has no style for code within a line."""
    if "pre" in styles:
        return {"tag": "code_block", "text": text} | ({"language": styles["pre"][:30]} if styles["pre"] else {})
    element: Json = {"tag": "text", "text": f"`{text}`" if "code" in styles else text}
    if 0 < len(styles.get("text_link", "")) <= LONGEST_ADDRESS:
        element |= {"tag": "a", "href": styles["text_link"]}
    if style := sorted({STYLES[each] for each in styles if each in STYLES}):
        element["style"] = style
    return element
