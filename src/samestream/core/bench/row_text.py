"""The text that a model gets for a message, with its quotes and files, and for news of the shared symbols."""

from msgspec import json

from samestream.core import entries as e
from samestream.core.bench import marks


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
    elif file.kind == "picture":
        template = marks.PICTURE
    elif file.kind == "voice":
        template = marks.VOICE_NOTE
    else:
        template = marks.TEXT_FILE
    if file.more:
        template += f"\n{marks.REST_OF_FILE}"
    return template.format(
        name=json_quoted(file.name), text=json_quoted(file.text), more=file.more, seq=file.seq, offset=len(file.text)
    )
