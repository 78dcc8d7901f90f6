"""The tools that a model may call."""

import msgspec

from samestream.core.entries import Draft, ToolCall, ToolResult, ToolSpec
from samestream.mind.tools.context import ContextDrop, ContextLs, Recall, Sleep
from samestream.mind.tools.files import Read, Write
from samestream.mind.tools.use import Refused, Tool, Use
from samestream.words import SamestreamError

__all__ = ["SPECS", "Use", "run", "subject"]

TOOLS: dict[str, type[Tool]] = {
    "read": Read,
    "write": Write,
    "recall": Recall,
    "context_ls": ContextLs,
    "context_drop": ContextDrop,
    "sleep": Sleep,
}


def _spec(name: str) -> ToolSpec:
    schema = msgspec.json.schema(TOOLS[name])["$defs"][TOOLS[name].__name__]
    del schema["title"]
    return ToolSpec(name, schema.pop("description"), msgspec.json.encode(schema).decode())


SPECS = tuple(map(_spec, TOOLS))


def run(use: Use) -> list[Draft]:
    assert isinstance(use.call.body, ToolCall)
    try:
        return _parse(use.call.body).run(use)
    except UnicodeDecodeError:
        why = "That file is not UTF-8 text."
    except OSError as error:
        why = f"{error.strerror}."
    except Refused as error:
        why = str(error)
    except SamestreamError as error:
        if not error.code.startswith(("file.", "request.")):
            raise
        why = str(error).replace(f"{use.setting.home.path}/", "")
    return [Draft(ToolResult(why, "failed"), cites=(use.call.seq,))]


def subject(call: ToolCall) -> str:
    """What the owner is shown beside the tool's name."""
    try:
        asked = _parse(call)
    except Refused:
        return ""
    return asked.path if isinstance(asked, Read | Write) else asked.query[:80] if isinstance(asked, Recall) else ""


def _parse(call: ToolCall) -> Tool:
    if call.name not in TOOLS:
        raise Refused(f"There is no such tool. There are: {', '.join(TOOLS)}.")
    try:
        given = msgspec.json.decode(call.arguments, type=dict[str, object])
        return msgspec.convert({k: v for k, v in given.items() if v is not None}, TOOLS[call.name], strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refused(f"The arguments are not valid: {error}") from error
