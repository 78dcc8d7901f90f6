"""This module tells what a background task has done so far. The owner and the agent read the same lines."""

from collections.abc import Sequence

from samestream.core.entries import Entry, Message, Order, Remark, ToolCall
from samestream.core.text import clip_text
from samestream.ledger import tasks
from samestream.ledger.store import Ledger

MAX_LOG_ENTRIES = 120
MAX_LINE_CHARS = 300


def latest_steps(ledger: Ledger, visit: int) -> list[Entry]:
    """Return the latest entries of a task's visit that have a line in its log, oldest first."""
    found = tasks.entries_of_task(ledger, visit, ("message", "remark", "tool_call", "order"), newest=MAX_LOG_ENTRIES)
    return [entry for entry in found if line_of(entry)]


def log_of(steps: Sequence[Entry]) -> str:
    return "".join(f"{line_of(entry)}\n" for entry in steps)


def line_of(entry: Entry) -> str:
    """Return an entry's line, which begins with its number, or nothing if it has none."""
    body = entry.body
    text = ""
    match body:
        case Message(source=source) if source and source.kind == "steering":
            text = f"> {body.text}"
        case Remark():
            text = body.text
        case ToolCall() if body.name != "act":  # An action's order says more than its call.
            text = f"{body.name} {body.arguments}"
        case Order():
            text = body.shown
    one_line = clip_text(" ".join(text.split()), MAX_LINE_CHARS)
    return f"#{entry.seq} {one_line}" if one_line else ""
