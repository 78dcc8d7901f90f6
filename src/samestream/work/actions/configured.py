"""This module holds the actions that the config adds: the owner's own commands, and the tools of MCP servers."""

import os
import shlex
from typing import Any

import msgspec

from samestream.core.work.grant_rules import ActionEffect
from samestream.errors import RequestError
from samestream.home.work_config import PLACEHOLDER, ActionConfig
from samestream.i18n import tell
from samestream.work import mcp_servers, process
from samestream.work.action import (
    Action,
    ActionContext,
    ActionDeclaration,
    ActionResult,
    RunningOrder,
    if_bench_is_kept,
)

ARGUMENT_TYPES = {"string": str, "integer": int, "number": float}

# As much of a tool's result is kept as of a program's output.
MAX_TOOL_RESULT_CHARS = 2 * process.KEPT_OUTPUT_BYTES

# The config gives each of these actions its name and its risk, and so says whether it can be granted. They run outside
# the sandbox, where they could reach the past.
CONFIGURED = ActionDeclaration(
    name="", is_offered=if_bench_is_kept, outside=True, grant=None, told_to_models="arguments"
)


class CommandAction(Action):
    """This runs the command of `[actions.NAME]`, with a model's arguments in place of its placeholders."""

    declaration = CONFIGURED

    name: str
    arguments: dict[str, Any]

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Show the exact command, with its folder and the secrets that it gets."""
        config = action_context.config.actions[self.name]
        shown = f"{self.name}: {shlex.join(self.fill_in(config, config.command))}"
        if config.folder != "~":
            shown += f" (in {config.folder})"
        for secret_name in config.secrets:
            shown += f" +{secret_name}"
        facts = self._read_arguments(config)
        return ActionEffect(self.name, shown=shown, risk=config.risk, facts=facts, free_facts=config.free_arguments)

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Run the command. If it succeeds and the action has a check, that check decides the result."""
        config = action_context.config.actions[self.name]
        result = await self.run(action_context, config.command)
        if not result.ok or not config.check:
            return ActionResult(ok=result.ok, text=result.text or tell("work.no_output"))
        check = await self.run(action_context, config.check)
        verdict = tell("work.check_passed" if check.ok else "work.check_failed")
        parts = [result.text, verdict, check.text]
        return ActionResult(ok=check.ok, text="\n".join(part for part in parts if part))

    async def run(self, action_context: ActionContext, command: list[str]) -> process.ProcessResult:
        """Run the action's command, its check or its undo, in the action's folder and with its secrets."""
        config = action_context.config.actions[self.name]
        folder = action_context.home.path / os.path.expanduser(config.folder)
        env = process.make_environment(action_context.secrets, config.secrets)
        return await process.run(self.fill_in(config, command), folder, env, config.timeout)

    def fill_in(self, config: ActionConfig, command: list[str]) -> list[str]:
        """Return the command with the arguments' values. Each stays within its word, and none passes for an option."""
        values = self._read_arguments(config)
        for name, value in values.items():
            # A choice was written by the owner and a number may be negative, so only free text is refused.
            looks_like_option = config.arguments[name] == "string" and value.startswith("-")
            placeholder = "{" + name + "}"
            if looks_like_option and any(word.startswith(placeholder) for word in command):
                raise RequestError("request.arguments", why=tell("work.dash", name=name))
        # Braces around anything but an argument's name are left as they are.
        words = [PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), word) for word in command]
        return [os.path.expanduser(words[0]), *words[1:]]

    def _read_arguments(self, config: ActionConfig) -> dict[str, str]:
        """Return each argument as text. Refuse them unless they are just those that the config declares."""
        if self.arguments.keys() != config.arguments.keys():
            raise RequestError("request.arguments", why=", ".join(config.arguments) or "{}")
        for name, kind in config.arguments.items():
            if isinstance(kind, list) and self.arguments[name] not in kind:
                raise RequestError("request.arguments", why=f"{name}: {' | '.join(kind)}")
        values = {}
        for name, kind in config.arguments.items():
            value_type = str if isinstance(kind, list) else ARGUMENT_TYPES[kind]
            try:
                values[name] = str(msgspec.convert(self.arguments[name], value_type, strict=False))
            except ValueError as error:
                raise RequestError("request.arguments", why=error) from error
        return values


class McpToolAction(Action):
    """This calls one tool of the server in `[mcp.NAME]`. The action's name is SERVER.TOOL."""

    declaration = CONFIGURED

    server: str
    tool: str
    arguments: dict[str, Any]

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Show the call. This starts the server, since only it can say whether it has the tool."""
        config = action_context.config.mcp[self.server]
        name = f"{self.server}.{self.tool}"
        tools = await action_context.mcp_servers.list_tools(self.server, config, action_context.secrets)
        if self.tool not in tools:
            raise RequestError("request.no_action", name=name[:200])
        facts = {key: _as_fact(value) for key, value in self.arguments.items()}
        arguments = msgspec.json.encode(self.arguments, order="sorted").decode()
        shown = f"{name}: {arguments} ({mcp_servers.label_of(config)})"
        return ActionEffect(name, shown=shown, risk=config.risk, facts=facts)

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Call the tool. Its result is redacted before it is cut, so that no half of a secret is left."""
        config = action_context.config.mcp[self.server]
        secrets = action_context.secrets
        result = await action_context.mcp_servers.call_tool(self.server, config, secrets, self.tool, self.arguments)
        text = secrets.redact(result.text)[:MAX_TOOL_RESULT_CHARS].replace("\0", "")
        return ActionResult(ok=result.ok, text=text or tell("work.no_output"))


def _as_fact(value: Any) -> str:
    """Return an argument as a grant would name it: a text as it is, and anything else in JSON."""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
