"""The ledger as traces. They are told names from the config, numbers and causes, and never anyone's words."""

from collections.abc import Container
from typing import NamedTuple, TypeAlias

from samestream.core import entries as e

Facts: TypeAlias = dict[str, str | int | float]

TURN = 0  # the key of the running turn's span. Any other has the seq that its ending cites


class SpanStart(NamedTuple):
    key: int
    name: str
    facts: Facts
    in_turn: bool = False


class SpanEnd(NamedTuple):
    key: int
    facts: Facts
    error: str | None = None


def of(entry: e.Entry, tools: Container[str]) -> SpanStart | SpanEnd | None:
    """A model can call a tool by any name, so only those among `tools` are told."""
    where: Facts = {"samestream.seq": entry.seq, "samestream.visit": entry.visit}
    match body := entry.body:
        case e.Turn():
            return SpanStart(TURN, "turn", where)
        case e.Reply():
            return SpanEnd(TURN, {"samestream.stop": body.stop})
        case e.Failure():
            return SpanEnd(TURN, {}, body.cause)
        case e.ModelRequest():
            facts: Facts = {"gen_ai.operation.name": "chat", "gen_ai.request.model": body.model}
            facts |= {"samestream.purpose": body.purpose, "samestream.reason": body.reason}
            return SpanStart(entry.seq, f"chat {body.model}", where | facts, in_turn=True)
        case e.Usage():
            spent: Facts = {} if body.cost is None else {"samestream.cost": body.cost}
            if used := body.tokens:
                spent |= {"gen_ai.usage.input_tokens": used.input, "gen_ai.usage.output_tokens": used.output}
                spent["gen_ai.usage.cache_read.input_tokens"] = used.cached
            return SpanEnd(entry.cites[0], spent, body.cause)
        case e.ToolCall():
            name = body.name if body.name in tools else "unknown"
            facts = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
            return SpanStart(entry.seq, f"execute_tool {name}", where | facts, in_turn=True)
        case e.ToolResult():
            return SpanEnd(entry.cites[0], {}, None if body.outcome == "done" else body.outcome)
        case e.Mark(state="begun"):
            return SpanStart(entry.cites[0], "order", where | {"samestream.seq": entry.cites[0]})
        case e.Outcome():
            return SpanEnd(entry.cites[0], {}, None if body.ending == "done" else body.ending)
    return None
