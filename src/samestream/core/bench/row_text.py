"""The text that a model gets for a message, with its quotes and files, and for news of the shared symbols."""

from msgspec import json

from samestream.core import entries as e
from samestream.core.bench import marks
from samestream.core.media.attachments import path_for_commands
from samestream.core.trust.audiences import is_room


def json_quoted(text: str) -> str:
    """Return the text as a JSON string, so that words from outside cannot forge the end of their mark."""
    return json.encode(text).decode()


def quote_text(quote: e.Quote) -> str:
    """Return a quote behind the mark that says where it comes from."""
    return marks.QUOTES[quote.how].format(who=json_quoted(quote.speaker), text=json_quoted(quote.text))


def file_text(file: e.Attached, vision: bool = True) -> str:
    """Return what a model is told of an attached file: what it is, how its text begins, and where to read the rest."""
    if file.lack:
        template = marks.UNREADABLE_FILE
    elif file.picture and not vision:
        template = marks.UNSEEN_PICTURE
    elif file.picture or file.kind == "picture":
        template = marks.PICTURE
    elif file.kind == "binary":
        template = marks.BINARY_FILE
    elif file.kind == "voice":
        template = marks.VOICE_NOTE
    else:
        template = marks.TEXT_FILE
    if file.more:
        template += f"\n{marks.REST_OF_FILE}"
    if file.more and file.pages:
        template += f"\n{marks.PAGES_OF_FILE}"
    if vision and 0 < len(file.pictures) < file.pages:
        template += f"\n{marks.REST_OF_PICTURE}"
    text = template.format(
        name=json_quoted(file.name),
        text=json_quoted(file.text),
        more=file.more,
        seq=file.seq,
        offset=len(file.text),
        pages=file.pages,
        shown=len(file.pictures),
    )
    if file.has_path:
        text += "\n" + marks.FILE_PATH.format(path=json_quoted(path_for_commands(file.seq, file.name)))
    return text


def message_text_of(entry: e.Entry, vision: bool = False) -> str:
    """Return a message as a model gets it: its quotes, its files, and then its text behind a mark of who says it."""
    message = entry.body
    assert isinstance(message, e.Message)
    if message.source:
        text = marks.MESSAGE_BY_SOURCE[message.source.kind].format(
            text=message.text,
            name=message.source.name,
            outside=json_quoted(message.source.text),
            nothing=marks.NOTHING_TO_REPORT,
        )
    elif entry.actor == "tool":
        text = marks.CODING_TOOL_MESSAGE.format(json_quoted(message.text))
    elif entry.actor == "guest":
        text = marks.GUEST_MESSAGE.format(json_quoted(message.speaker), json_quoted(message.text))
    elif is_room(entry.audience):
        text = marks.OWNER_IN_ROOM.format(message.text)
    else:
        text = message.text
    quotes = [quote_text(quote) for quote in message.quotes]
    files = [file_text(file, vision) for file in message.files]
    return "\n".join(filter(None, [*quotes, *files, text]))


def gloss_text(gloss: e.Gloss) -> str:
    """Return what a model is told of the shared symbols that are new or have changed since its head was made."""
    return marks.GLOSS.format("\n".join(gloss.lines.values()))
