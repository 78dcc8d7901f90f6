"""This module writes a reply for Discord: text in its own Markdown, and buttons as components."""

from collections.abc import Sequence

from samestream.channels.adapter import Button
from samestream.core.channels import discord_markdown, styled_text
from samestream.core.channels.styled_text import StyledText
from samestream.core.text import Json

MAX_MESSAGE_UNITS = 2000  # These are units of UTF-16.
ROW_COMPONENT = 1
BUTTON_COMPONENT = 2
GREY_STYLE = 2


def split_reply(text: str, markdown: bool) -> list[str]:
    """Split a reply into parts that each fit one message."""
    whole = styled_text.rendered(text) if markdown else StyledText(text, [])
    return list(discord_markdown.pieces(whole, MAX_MESSAGE_UNITS))


def button_row(buttons: Sequence[Button]) -> Json:
    return {"type": ROW_COMPONENT, "components": [_button(button) for button in buttons]}


def _button(button: Button) -> Json:
    return {"type": BUTTON_COMPONENT, "style": GREY_STYLE, "label": button.label, "custom_id": button.command}
