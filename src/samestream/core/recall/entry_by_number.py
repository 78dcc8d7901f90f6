"""What a model gets when it reads an entry by its number."""

from typing import NamedTuple, TypeAlias, assert_never, cast

from samestream.core import entries as e
from samestream.core import kinds
from samestream.core.bench.row_text import message_text_of
from samestream.core.media import attachments

# These are the kinds that a model may read. A test holds the union equal to the table in `kinds.py`.
ReadableBody: TypeAlias = e.Message | e.Reply | e.Imported | e.ToolResult | e.Outcome | e.File


class FullText(NamedTuple):
    """The whole text of an entry."""

    text: str
    outside: bool  # It is text from outside and not from memory. See `ToolResult.outside`.


def full_text(entry: e.Entry) -> FullText | None:
    """Return the whole text of an entry, or None if it is erased or a model may not read its kind."""
    if entry.body is None or not kinds.of(entry).read:
        return None
    body = cast(ReadableBody, entry.body)
    match body:
        case e.Message():
            return FullText(message_text_of(entry), outside=False)
        case e.Reply() | e.Imported() | e.ToolResult():
            return FullText(body.text, outside=False)
        case e.Outcome():
            return FullText(body.text, outside=True)
        case e.File():
            text = attachments.readable_text(body) or "[That file has no text.]"
            return FullText(text, outside=entry.actor != "agent")
        case _:
            assert_never(body)
