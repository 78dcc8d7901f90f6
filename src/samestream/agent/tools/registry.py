"""The one list of tools, and what models are told of them."""

import msgspec

from samestream.agent.tools.bench import ContextDropTool, ContextLsTool, SleepTool
from samestream.agent.tools.files import ReadTool, WriteTool
from samestream.agent.tools.models import ConsultTool, SwitchModelTool
from samestream.agent.tools.notes import MoveTool
from samestream.agent.tools.recall import RecallTool
from samestream.agent.tools.symbols import SymbolTool
from samestream.agent.tools.take_back import TakeBackTool
from samestream.agent.tools.tool import Tool, ToolOffer
from samestream.agent.tools.work import ActionsTool, ActTool, ScheduleTool
from samestream.core.entries import ToolSpec

# Models get the tools in this order. A change to the list or to a tool's words gives every bench a new head.
TOOLS: tuple[type[Tool], ...] = (
    ReadTool,
    WriteTool,
    MoveTool,
    RecallTool,
    ContextLsTool,
    ContextDropTool,
    SleepTool,
    SymbolTool,
    ScheduleTool,
    ActTool,
    ActionsTool,
    ConsultTool,
    SwitchModelTool,
    TakeBackTool,
)
TOOLS_BY_NAME = {tool.facts.name: tool for tool in TOOLS}
# The results of these tools count against a contract's `max_tokens`.
RECALLING_TOOL_NAMES = frozenset(tool.facts.name for tool in TOOLS if tool.facts.recalls_the_past)
# A call of these tools may raise its order before the calls ahead of it have their results.
ORDERING_TOOL_NAMES = frozenset({ActTool.facts.name, ScheduleTool.facts.name})


def specs(offer: ToolOffer) -> tuple[ToolSpec, ...]:
    """Describe the tools that a visit is offered."""
    return tuple(_spec(tool, offer) for tool in TOOLS if offer.meets(tool.facts.offered))


def _spec(tool: type[Tool], offer: ToolOffer) -> ToolSpec:
    """Turn a tool's class into its name, its description and the JSON schema of its arguments."""
    schema = msgspec.json.schema(tool)["$defs"][tool.__name__]
    del schema["title"]
    if not schema["required"]:
        del schema["required"]
    if offer.is_brief:
        for name in tool.extra_arguments:
            del schema["properties"][name]
    for name, text in tool.argument_descriptions(offer).items():
        schema["properties"][name]["description"] = text
    for argument in schema["properties"].values():
        if "enum" in argument:
            argument["type"] = "string"  # Gemini demands it.
        argument.pop("default", None)
    description = " ".join(schema.pop("description").split()) + tool.description_ending(offer)
    return ToolSpec(tool.facts.name, description, msgspec.json.encode(schema).decode())
