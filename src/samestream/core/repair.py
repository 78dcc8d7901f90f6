"""Closing what a crash left open."""

from samestream.core.entries import Draft, Entry, ToolCall, ToolResult, Usage
from samestream.core.fold import Bench

UNKNOWN = ToolResult("Cut off by a crash: it may or may not have taken effect. Check before you repeat it.", "unknown")
NOT_STARTED = ToolResult("Not started, because of a crash.", "not_started")


def open_calls(bench: Bench) -> list[Entry]:
    answered = {row.entry.cites[0] for row in bench.rows if row.entry.kind in ("tool_result", "trim")}
    return [row.entry for row in bench.rows if isinstance(row.entry.body, ToolCall) and row.entry.seq not in answered]


def repair(bench: Bench, open_request: int | None) -> list[Draft]:
    """Calls run in order, each after the result before it is stored, so only the first open one can have begun."""
    lost = [Draft(Usage(cause="crashed"), cites=(open_request,))] if open_request else []
    calls = open_calls(bench)
    return lost + [Draft(NOT_STARTED if n else UNKNOWN, cites=(call.seq,)) for n, call in enumerate(calls)]
