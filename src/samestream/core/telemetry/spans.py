"""This module says which span of a trace an entry starts or ends.

Traces leave the machine, so a span holds only names from the config, numbers and causes, and never anyone's words.
"""

from collections.abc import Container
from typing import NamedTuple, TypeAlias

from samestream.core import entries as e

Attributes: TypeAlias = dict[str, str | int | float]

# This is the key of the running turn's span. Any other span's key is the seq that the entry which ends it cites.
TURN_KEY = 0


class SpanStart(NamedTuple):
    """A span starts, and stays open until a `SpanEnd` has the same key."""

    key: int
    name: str
    facts: Attributes
    in_turn: bool = False  # It is a child of the running turn's span, if there is one.


class SpanEnd(NamedTuple):
    """The open span with this key gains these attributes, and ends."""

    key: int
    facts: Attributes
    error: str | None = None


def span_event_of(entry: e.Entry, tools: Container[str]) -> SpanStart | SpanEnd | None:
    """Return the start or the end of a span that this entry stands for, if any.

    A model can put any words in the name of a tool that it calls, so a name is passed on only if it is among `tools`.
    """
    place: Attributes = {"samestream.seq": entry.seq, "samestream.visit": entry.visit}
    body = entry.body
    match body:
        case e.Turn():
            return SpanStart(TURN_KEY, "turn", place)
        case e.Reply():
            return SpanEnd(TURN_KEY, {"samestream.stop": body.stop})
        case e.Failure():
            return SpanEnd(TURN_KEY, {}, error=body.cause)
        case e.ModelRequest():
            return SpanStart(entry.seq, f"chat {body.model}", place | _request_attributes(body), in_turn=True)
        case e.Usage():
            return SpanEnd(entry.cites[0], _usage_attributes(body), error=body.cause)
        case e.ToolCall():
            name = body.name if body.name in tools else "unknown"
            call: Attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
            return SpanStart(entry.seq, f"execute_tool {name}", place | call, in_turn=True)
        case e.ToolResult():
            return SpanEnd(entry.cites[0], {}, error=None if body.outcome == "done" else body.outcome)
        case e.Mark(state="begun"):
            order_seq = entry.cites[0]
            return SpanStart(order_seq, "order", place | {"samestream.seq": order_seq})
        case e.Outcome():
            return SpanEnd(entry.cites[0], {}, error=None if body.ending == "done" else body.ending)
    return None


def _request_attributes(request: e.ModelRequest) -> Attributes:
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": request.model,
        "samestream.purpose": request.purpose,
        "samestream.reason": request.reason,
    }


def _usage_attributes(usage: e.Usage) -> Attributes:
    attributes: Attributes = {}
    if usage.cost is not None:
        attributes["samestream.cost"] = usage.cost
    if usage.tokens:
        attributes["gen_ai.usage.input_tokens"] = usage.tokens.input
        attributes["gen_ai.usage.output_tokens"] = usage.tokens.output
        attributes["gen_ai.usage.cache_read.input_tokens"] = usage.tokens.cached
    return attributes
