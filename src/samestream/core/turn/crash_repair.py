"""Closing what a crash left open."""

from samestream.core.entries import Entry, EntryDraft, ToolCall, ToolResult
from samestream.core.fold import Bench

UNKNOWN = ToolResult("Cut off: it may or may not have taken effect. Check before you repeat it.", "unknown")
NOT_STARTED = ToolResult("Not started, as the turn was cut off.", "not_started")


def open_calls(bench: Bench) -> list[Entry]:
    answered = {row.entry.cites[0] for row in bench.rows if row.entry.kind in ("tool_result", "trim")}
    return [row.entry for row in bench.rows if isinstance(row.entry.body, ToolCall) and row.entry.seq not in answered]


def repair(bench: Bench) -> list[EntryDraft]:
    """Calls run in order, each after the result before it is stored, so only the first open one can have begun."""
    calls = [call for call in open_calls(bench) if call.visit == bench.view.visit]
    return [EntryDraft(NOT_STARTED if n else UNKNOWN, "resident", (c.seq,), c.audience) for n, c in enumerate(calls)]
