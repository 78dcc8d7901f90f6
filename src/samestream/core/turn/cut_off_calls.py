"""Results for the tool calls that a crash or an interruption left unanswered, since every call needs one."""

from collections.abc import Collection, Mapping

from samestream.core.entries import Entry, EntryDraft, ToolCall, ToolResult
from samestream.core.fold import Bench

UNKNOWN = ToolResult("Cut off: it may or may not have taken effect. Check before you repeat it.", "unknown")
NOT_STARTED = ToolResult("Not started, as the turn was cut off.", "not_started")


def answer_open_calls(
    bench: Bench, ordering_tools: Collection[str], known: Mapping[int, ToolResult] | None = None
) -> list[EntryDraft]:
    """Return a result for each unanswered call of the bench's own visit.

    A call begins only once the result before it is stored, except that the `ordering_tools` raise their orders ahead.
    So of the other calls only the first can have begun. `known` has the results that are certain, by the call's seq.
    """
    calls = [call for call in find_open_calls(bench) if call.visit == bench.view.visit]
    drafts = []
    for index, call in enumerate(calls):
        may_have_order = isinstance(call.body, ToolCall) and call.body.name in ordering_tools
        result = UNKNOWN if index == 0 or may_have_order else NOT_STARTED
        if known:
            result = known.get(call.seq, result)
        drafts.append(EntryDraft(result, "resident", cites=(call.seq,), audience=call.audience))
    return drafts


def still_waits(order_seq: int) -> ToolResult:
    """Return the result of a call that was cut off while its order waited for the owner."""
    text = f"Not done yet: order #{order_seq} still waits for the owner. Its result will come as a message."
    return ToolResult(text, "not_started")


def declined(order_seq: int, reason: str) -> ToolResult:
    """Return the result of a call whose order the owner has declined, whether or not the call was cut off."""
    advice = f"They say: {reason}" if reason else "Do not try to do the same in another way."
    return ToolResult(f"Not done: the owner has declined order #{order_seq}. {advice}", "not_started")


def open_calls_of_last_round(bench: Bench) -> list[Entry]:
    """Return the unanswered calls of the model's latest step."""
    last_remark = max((row.entry.seq for row in bench.rows if row.entry.kind == "remark"), default=0)
    return [call for call in find_open_calls(bench) if call.cites[0] == last_remark]


def find_open_calls(bench: Bench) -> list[Entry]:
    """Return the tool calls on the bench that have neither a result nor a trim in its place."""
    entries = [row.entry for row in bench.rows]
    answered = {entry.cites[0] for entry in entries if entry.kind in ("tool_result", "trim")}
    return [entry for entry in entries if isinstance(entry.body, ToolCall) and entry.seq not in answered]
