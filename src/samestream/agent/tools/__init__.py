"""The tools that a model may call."""

from collections.abc import Collection, Sequence

import msgspec
from msgspec.structs import replace

from samestream.agent.tools.bench import ContextDropTool, ContextLsTool, RecallTool, SleepTool
from samestream.agent.tools.files import ReadTool, WriteTool
from samestream.agent.tools.models import ConsultTool, SwitchModelTool
from samestream.agent.tools.symbols import SymbolTool
from samestream.agent.tools.tool import Tool, ToolInvocation, ToolRefusal
from samestream.agent.tools.work import ActionsTool, ActTool, ScheduleTool
from samestream.agent.work import unattended_turns
from samestream.core.entries import EntryDraft, Instructions, ToolCall, ToolResult, ToolSpec
from samestream.errors import FileError, RequestError

__all__ = ["ToolInvocation", "run", "specs", "subject"]

TOOLS: dict[str, type[Tool]] = {
    "read": ReadTool,
    "write": WriteTool,
    "recall": RecallTool,
    "context_ls": ContextLsTool,
    "context_drop": ContextDropTool,
    "sleep": SleepTool,
    "symbol": SymbolTool,
    "schedule": ScheduleTool,
    "act": ActTool,
    "actions": ActionsTool,
    "consult": ConsultTool,
    "switch_model": SwitchModelTool,
}
CHANGING = ("write", "symbol", "context_drop", "sleep")


def specs(models: Sequence[str], symbols: bool, actions: str) -> tuple[ToolSpec, ...]:
    usable = {"symbol": symbols, "consult": len(models) > 1, "switch_model": len(models) > 1}
    usable |= dict.fromkeys(("schedule", "act", "actions"), bool(actions))
    found = [_spec(name, models) for name in TOOLS if usable.get(name, True)]
    return tuple(replace(x, description=f"{x.description}\n{actions}") if x.name == "act" else x for x in found)


def _spec(name: str, models: Sequence[str]) -> ToolSpec:
    schema = msgspec.json.schema(TOOLS[name])["$defs"][TOOLS[name].__name__]
    del schema["title"]
    if "model" in schema["properties"]:
        schema["properties"]["model"]["description"] = f"One of: {', '.join(models)}"
    for field in schema["properties"].values():
        field |= {"type": "string"} if "enum" in field else {}  # Gemini demands it
        field.pop("default", None)
    return ToolSpec(name, " ".join(schema.pop("description").split()), msgspec.json.encode(schema).decode())


async def run(use: ToolInvocation) -> list[EntryDraft]:
    head = use.context.live_visit.bench.instructions
    assert isinstance(use.call.body, ToolCall)
    assert head
    assert isinstance(head.body, Instructions)
    try:
        if use.call.body.name in CHANGING and unattended_turns.origin_of(
            use.context, use.messages
        ).principal.startswith("hook:"):
            raise ToolRefusal("A webhook's turn cannot use that.")
        return await _parse(use.call.body, [tool.name for tool in head.body.tools]).wait(use)
    except UnicodeDecodeError:
        why = "That file is not UTF-8 text."
    except OSError as error:
        why = f"{error.strerror}."
    except ToolRefusal as error:
        why = str(error)
    except (FileError, RequestError) as error:
        why = str(error).replace(f"{use.context.home.path}/", "")
    return [EntryDraft(ToolResult(why, "failed"), "resident", (use.call.seq,), use.audience)]


def subject(call: ToolCall) -> str:
    """What the owner is shown beside the tool's name."""
    try:
        asked = _parse(call, TOOLS)
    except ToolRefusal:
        return ""
    if isinstance(asked, SymbolTool | ActTool):
        return (asked.form if isinstance(asked, SymbolTool) else asked.action)[:80]
    return (
        asked.path
        if isinstance(asked, ReadTool | WriteTool)
        else asked.query[:80]
        if isinstance(asked, RecallTool)
        else ""
    )


def _parse(call: ToolCall, offered: Collection[str]) -> Tool:
    if call.name not in offered:
        raise ToolRefusal(f"There is no such tool. There are: {', '.join(offered)}.")
    try:
        given = msgspec.json.decode(call.arguments, type=dict[str, object])
        return msgspec.convert({k: v for k, v in given.items() if v is not None}, TOOLS[call.name], strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ToolRefusal(f"The arguments are not valid: {error}") from error
