"""This module decides which entries hold words of anyone but the owner and the agent, which could be instructions."""

from samestream.core import entries as e
from samestream.core import kinds
from samestream.core.entries import Entry
from samestream.core.memory.note_format import without_origin
from samestream.core.trust.audiences import is_room


def has_foreign_text(entry: Entry) -> bool:
    """Return whether the entry holds text that neither the owner nor the agent wrote, and so exposes a turn."""
    which_entries = kinds.of(entry).others
    if which_entries not in ("some", "both"):
        return which_entries == "all"

    body = entry.body
    match body:
        case None:
            return False
        case e.Message(source=e.Source() as source):
            # A job's text is the owner's, but a webhook's body and an action's output come from outside.
            # A task's brief that the model wrote can repeat whatever it had read.
            return source.kind != "job" and entry.actor != "owner"
        case e.Message():
            # A voice note is the sender's own word. Any other file, like a quote, can be anyone's.
            has_document = any(file.kind != "voice" for file in body.files)
            return entry.actor != "owner" or bool(body.quotes) or has_document
        case e.ToolResult():
            # A note's line says so if it comes from a page, a file or a guest.
            return body.outside or without_origin(body.text) != body.text
        case e.Reply():
            return is_room(entry.audience)  # It can repeat what a guest said.
        case _:
            return True  # A kind that has no rule here is not trusted.


def repeats_cited(entry: Entry) -> bool:
    """Return whether the entry brings the text of the entries that it cites into its turn."""
    return kinds.of(entry).others in ("copy", "both")
