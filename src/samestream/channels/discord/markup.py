"""This module writes a reply for Discord: text in its own Markdown, and buttons as components."""

from collections.abc import Sequence

from samestream.channels.adapter import Button
from samestream.core.channels import discord_markdown
from samestream.core.channels.markdown_parser import parse_markdown
from samestream.core.channels.styled_text import StyledText
from samestream.core.text import JsonObject

MAX_MESSAGE_UNITS = 2000  # These are units of UTF-16.
ROW_COMPONENT = 1
BUTTON_COMPONENT = 2
GREY_STYLE = 2


def split_reply(text: str, markdown: bool) -> list[str]:
    """Split a reply into parts that each fit one message."""
    whole = parse_markdown(text) if markdown else StyledText(text, [])
    return list(discord_markdown.write_pieces(whole, MAX_MESSAGE_UNITS))


def button_row(buttons: Sequence[Button]) -> JsonObject:
    return {"type": ROW_COMPONENT, "components": [_button(button) for button in buttons]}


def _button(button: Button) -> JsonObject:
    return {"type": BUTTON_COMPONENT, "style": GREY_STYLE, "label": button.label, "custom_id": button.command}
