"""This module decides which entries hold words of anyone but the owner and the agent, which could be instructions."""

from typing import assert_never

from samestream.core import entries as e
from samestream.core import kinds
from samestream.core.entries import Entry
from samestream.core.trust.audiences import is_room


def has_foreign_text(entry: Entry) -> bool:
    """Return whether the entry holds text that neither the owner nor the agent wrote, and so taints a turn."""
    which_entries = kinds.of(entry).others
    if which_entries not in ("some", "both"):
        return which_entries == "all"

    body = entry.body
    match body:
        case None:
            return False
        case e.Message(source=e.Source() as source):
            # A job's text is the owner's, but a webhook's body and an action's output come from outside.
            return source.kind != "job"
        case e.Message():
            # A voice note is the sender's own word. Any other file, like a quote, can be anyone's.
            has_document = any(file.kind != "voice" for file in body.files)
            return entry.actor != "owner" or bool(body.quotes) or has_document
        case e.ToolResult():
            return body.outside
        case e.Reply():
            return is_room(entry.audience)  # It can repeat what a guest said.
        case _:
            return True  # A kind that has no rule here is not trusted.


def stands_for_cited(entry: Entry, first_message_seq: int) -> bool:
    """Return whether the entries that this one cites can taint the turn that began with that message.

    Copies of others' text and conclusions from it count, and so does whatever made room during this turn. A model that
    obeys such text would also drop it if told to.
    """
    is_of_this_turn = entry.seq > first_message_seq
    others = kinds.of(entry).others
    match others:
        case "copy" | "both":
            return True
        case "turn":
            return is_of_this_turn
        case "drop":
            reason = entry.body.why if isinstance(entry.body, e.Drop) else None
            made_room = reason in ("window", "set_aside")
            return reason == "digested" or (made_room and is_of_this_turn)
        case False | "all" | "some":
            return False
        case _:
            assert_never(others)
