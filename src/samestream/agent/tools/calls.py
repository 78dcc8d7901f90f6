"""Running a model's call of a tool."""

from collections.abc import Callable, Collection

import msgspec

from samestream.agent.tools.invocation import ToolInvocation
from samestream.agent.tools.registry import TOOLS_BY_NAME
from samestream.agent.tools.tool import FolderInUse, PlacedOrder, Tool, ToolRefusal
from samestream.core.entries import Audience, EntryDraft, Remark, Target, ToolCall
from samestream.core.sleep import side_turn_limits
from samestream.core.turn.call_order import CallTraits
from samestream.core.work import task_rules
from samestream.core.work.order_rules import ACTION_WAIT_SECONDS
from samestream.errors import FileError, RequestError
from samestream.home.config import Config
from samestream.models.answer import Answer
from samestream.work import folder_lock


async def run_call(invocation: ToolInvocation) -> list[EntryDraft] | PlacedOrder:
    """Return the entries to append, or the call's order. One that is refused or fails gets a result that says why."""
    call = invocation.call.body
    assert isinstance(call, ToolCall)
    tool = TOOLS_BY_NAME.get(call.name)
    try:
        if tool:
            _require_usable(tool, invocation)
        return await _run_between_commands(_parse(call, invocation.offered_tools), invocation)
    except UnicodeDecodeError:
        # The call's result tells the model, which can then try another file.
        reason = "That file is not UTF-8 text."
    except OSError as error:
        reason = f"{error.strerror}."
    except ToolRefusal as error:
        reason = str(error)
    except (FileError, RequestError) as error:
        reason = str(error).replace(f"{invocation.settings.home.path}/", "")
    return invocation.failure(reason)


def draft_round(
    answer: Answer, usage: EntryDraft, target: Target, audience: Audience, redact: Callable[[str], str]
) -> list[EntryDraft]:
    """Return the entries for what a model said on its way to calling tools, and for each of its calls."""
    remark = Remark(redact(answer.text), target.maker, answer.native_reasoning(target))
    drafts = [EntryDraft(remark, "agent", cites=usage.cites, audience=audience)]
    for distance, call in enumerate(answer.tool_calls(target, redact), start=1):
        # Each call cites the remark. That has no seq yet, so a negative cite counts back to it.
        drafts.append(EntryDraft(call, "agent", cites=(-distance,), audience=audience))
    return drafts


def subject_of(call: ToolCall) -> str:
    """Return what the owner is shown beside the tool's name."""
    try:
        return _parse(call, TOOLS_BY_NAME).subject()
    except ToolRefusal:
        return ""  # Running the call will report what is wrong with it.


def traits_of(call: ToolCall, config: Config) -> CallTraits:
    """Return how a call bears on the others of its step."""
    try:
        return _parse(call, TOOLS_BY_NAME).traits(config)
    except ToolRefusal:
        return CallTraits(only_looks=True)  # It will be refused, and so changes nothing.


async def _run_between_commands(tool: Tool, invocation: ToolInvocation) -> list[EntryDraft] | PlacedOrder:
    """Run a tool. If a background task's command is in its way, or it is a task's own call, wait for the sandbox."""
    is_task = invocation.live_visit.task != 0
    try:
        return await tool.run(invocation)
    except FolderInUse:
        if not is_task and not invocation.order_taker.is_task_changing_files:
            raise
    async with folder_lock.holding_files_within(None if is_task else ACTION_WAIT_SECONDS):
        return await tool.run(invocation)


def _require_usable(tool: type[Tool], invocation: ToolInvocation) -> None:
    """Refuse a tool that this kind of turn may not use."""
    if invocation.side_turn:
        if tool.facts.name not in side_turn_limits.TOOL_NAMES:
            raise ToolRefusal("That cannot be used now. Keep your notes, and then end as you were asked.")
    elif invocation.live_visit.task and tool.facts.name in task_rules.REFUSED_TOOL_NAMES:
        raise ToolRefusal(
            "A background task cannot use that. Do the work yourself, and say in your answer what is left."
        )
    elif not tool.facts.webhook_may_use and invocation.origin.principal.startswith("hook:"):
        raise ToolRefusal("A webhook's turn cannot use that.")


def _parse(call: ToolCall, offered: Collection[str]) -> Tool:
    """Return the tool with the call's arguments. Models are sloppy, so nulls are dropped and types are coerced."""
    if call.name not in offered:
        raise ToolRefusal(f"There is no such tool. There are: {', '.join(offered)}.")
    try:
        raw_arguments = msgspec.json.decode(call.arguments, type=dict[str, object])
        arguments = {name: value for name, value in raw_arguments.items() if value is not None}
        tool = TOOLS_BY_NAME[call.name]
        return msgspec.convert(tool.mend_arguments(arguments), tool, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ToolRefusal(f"The arguments are not valid: {error}") from error
