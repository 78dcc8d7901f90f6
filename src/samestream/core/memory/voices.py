"""Whose words an entry holds, and for words from outside, the name of the page, file or guest that they come from."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from samestream.core import entries as e
from samestream.core.entries import Entry
from samestream.core.text import clip_text, parse_json
from samestream.core.trust.audiences import is_room

SPOKEN_KINDS = ("message", "imported")  # What people have said is in entries of these kinds.
KINDS_FROM_OUTSIDE = (*SPOKEN_KINDS, "tool_result", "file", "opinion")  # Others' words come in through these.
MAX_ORIGIN_CHARS = 120
# The first of these arguments that a call has names what it brought in.
NAMING_ARGUMENTS = ("url", "path", "query", "command", "action")

Voice: TypeAlias = Literal[
    "owner",  # The owner said it here.
    "earlier_owner",  # The owner said it to another assistant, or when setting a job.
    "agent",
    "outside",
    "memory",  # It repeats or sums up something else, so nothing can rest on it.
]


class Words(NamedTuple):
    """A part of an entry that has one voice."""

    entry: Entry
    text: str
    voice: Voice
    origin: str = ""  # This names where words from outside come from.


def owners_text(entry: Entry) -> str:
    """Return what the owner said in an entry, here or to another assistant. It is empty for any other entry."""
    match entry.body:
        case e.Message(text=text) if entry.actor == "owner":
            return text
        case e.Imported(text=text, own=True):
            return text
    return ""


def words_in(entry: Entry, get: Callable[[int], Entry | None]) -> list[Words]:
    """Return the parts of an entry that a note could be made from. `get` fetches an earlier entry by its seq."""
    body = entry.body
    match body:
        case e.Message():
            return _words_in_message(entry, body)
        case e.Imported(own=True):
            return [Words(entry, body.text, "earlier_owner")]
        case e.Imported():
            return [_from_outside(entry, body.text, f"{body.speaker} in an imported chat")]
        case e.Reply() if is_room(entry.audience):
            return [_from_outside(entry, body.text, "a group")]
        case e.Reply():
            return [Words(entry, body.text, "agent")]
        case e.ToolResult(outside=True):
            return [_from_outside(entry, body.text, _origin_of_result(entry, get))]
        case e.File() if entry.actor != "agent":
            return [_from_outside(entry, body.text, body.name)]
        case e.Opinion():
            return [_from_outside(entry, body.text, body.model)]
        case e.ToolResult() | e.Recall() | e.Sleep():
            return [Words(entry, body.text, "memory")]
        case e.MemoryCommit(text=str(text)):
            return [Words(entry, text, "memory")]
    return []


def _words_in_message(entry: Entry, message: e.Message) -> list[Words]:
    if message.source and entry.actor != "owner":
        parts = [Words(entry, message.text, "earlier_owner" if message.source.kind == "job" else "memory")]
        if message.source.kind != "job":
            origin = "a task's brief" if message.source.origin.task else message.source.name or "an action"
            parts.append(_from_outside(entry, message.source.text, origin))
        return parts

    if entry.actor == "owner":
        parts = [Words(entry, message.text, "owner")]
    elif entry.actor == "tool":
        parts = [_from_outside(entry, message.text, "a coding tool")]
    else:
        parts = [_from_outside(entry, message.text, f"the guest {message.speaker}")]
    for quote in message.quotes:
        if quote.text:
            parts.append(_from_outside(entry, quote.text, f"a message of {quote.speaker or 'someone'}"))
    # A voice note's words are in the message's own text.
    parts += [_from_outside(entry, file.text, file.name) for file in message.files if file.kind != "voice"]
    return parts


def _origin_of_result(result: Entry, get: Callable[[int], Entry | None]) -> str:
    """Name what a tool brought in: the attachment that it read, or else the address or path that it was given."""
    call, *copied = map(get, result.cites)
    for entry in copied:
        if entry and isinstance(entry.body, e.File):
            return entry.body.name
    if not call or not isinstance(call.body, e.ToolCall):
        return "a tool"

    arguments = parse_json(call.body.arguments)  # The call has run, so its arguments are an object.
    if isinstance(arguments.get("arguments"), dict):
        arguments |= arguments["arguments"]
    return next((str(arguments[name]) for name in NAMING_ARGUMENTS if arguments.get(name)), call.body.name)


def _from_outside(entry: Entry, text: str, origin: str) -> Words:
    """Return words from outside. Their origin is made to fit on one line, and cannot close the mark that holds it."""
    without_brackets = origin.replace("[", "(").replace("]", ")")
    return Words(entry, text, "outside", clip_text(" ".join(without_brackets.split()), MAX_ORIGIN_CHARS))
