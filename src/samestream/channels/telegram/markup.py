"""This module writes a reply for Telegram: plain text, with its styles beside it as entities."""

import re
from collections.abc import Sequence

from samestream.channels.adapter import Button
from samestream.core.channels import styled_text
from samestream.core.channels.markdown_parser import parse_markdown
from samestream.core.channels.styled_text import Span, StyledText
from samestream.core.text import JsonObject

MAX_MESSAGE_UNITS = 4096  # Telegram counts in units of UTF-16.
MAX_ENTITIES = 100
# The group holds an @name. Addresses are matched first, so that an @ within one is passed over.
_ADDRESS_OR_NAME = re.compile(r"https?://\S+|(?<![A-Za-z0-9_])(@[A-Za-z0-9_]{3,})")


def split_reply(text: str, markdown: bool) -> list[StyledText]:
    """Split a reply into parts that each fit one message."""
    whole = parse_markdown(text) if markdown else StyledText(text, [])
    return styled_text.split_to_fit(_disarm_mentions(whole), MAX_MESSAGE_UNITS, MAX_ENTITIES)


def styled_message(part: StyledText) -> JsonObject:
    """Return the parameters of `sendMessage` that hold the part."""
    return {"text": part.text, "entities": [_entity(part.text, span) for span in part.spans]}


def plain_message(part: StyledText) -> JsonObject:
    """Return the parameters for the part without its styles. It still mentions nobody."""
    return styled_message(_disarm_mentions(StyledText(part.text, [])))


def keyboard(buttons: Sequence[Button]) -> JsonObject:
    """Return the buttons as one row under a message."""
    row = [{"text": button.label, "callback_data": button.command} for button in buttons]
    return {"inline_keyboard": [row]}


def _disarm_mentions(whole: StyledText) -> StyledText:
    """Set each @name as code, because Telegram would otherwise notify whoever has that name."""
    code_spans = [span for span in whole.spans if span.style in ("code", "pre")]
    spans = list(whole.spans)
    for match in _ADDRESS_OR_NAME.finditer(whole.text):
        if not match[1]:
            continue
        start, end = match.span(1)
        if not any(code.start <= start < code.end for code in code_spans):
            spans.append(Span("code", start, end))
    return StyledText(whole.text, spans)


def _entity(text: str, span: Span) -> JsonObject:
    entity: JsonObject = {
        "type": span.style,
        "offset": styled_text.utf16_length(text[: span.start]),
        "length": styled_text.utf16_length(text[span.start : span.end]),
    }
    if span.detail:
        field = "url" if span.style == "text_link" else "language"
        entity[field] = span.detail
    return entity
