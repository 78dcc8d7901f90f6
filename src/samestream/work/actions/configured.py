"""The actions of the config: fixed commands, and the tools of MCP servers."""

import os
import shlex
from typing import Any

import msgspec

from samestream.core.work.authority import ActionEffect
from samestream.errors import RequestError
from samestream.home.work_config import PLACEHOLDER
from samestream.i18n import tell
from samestream.work import mcp_servers, process
from samestream.work.action import Action, ActionContext, ActionDeclaration, ActionResult, RunningOrder, with_the_bench

TYPES = {"string": str, "integer": int, "number": float}

# The config gives each of these actions its name and its risk, and so says whether it can be granted. They run outside
# the sandbox, where they could reach the past.
CONFIGURED = ActionDeclaration(name="", is_offered=with_the_bench, outside=True, grant=None)


class CommandAction(Action):
    declaration = CONFIGURED

    name: str
    given: dict[str, Any]

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        config = action_context.config.actions[self.name]
        shown = f"{self.name}: {shlex.join(self.filled(action_context, config.command))}"
        shown += f" (in {config.folder})" * (config.folder != "~") + "".join(f" +{name}" for name in config.secrets)
        return ActionEffect(self.name, shown, config.risk, self._values(action_context))

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        config = action_context.config.actions[self.name]
        ran = await self.run(action_context, config.command)
        if not (ran.ok and config.check):
            return ActionResult(ran.ok, ran.text or tell("work.no_output"))
        checked = await self.run(action_context, config.check)
        verdict = tell("work.check_passed" if checked.ok else "work.check_failed")
        return ActionResult(checked.ok, "\n".join(filter(None, [ran.text, verdict, checked.text])))

    async def run(self, action_context: ActionContext, command: list[str]) -> process.ProcessResult:
        config = action_context.config.actions[self.name]
        folder, env = (
            action_context.home.path / os.path.expanduser(config.folder),
            process.environment(action_context.secrets, config.secrets),
        )
        return await process.run(self.filled(action_context, command), folder, env, config.timeout)

    def filled(self, action_context: ActionContext, command: list[str]) -> list[str]:
        """Each value stays within its own word, and none can pass for an option."""
        values, kinds = self._values(action_context), action_context.config.actions[self.name].arguments
        for name, value in values.items():
            if kinds[name] == "string" and value.startswith("-") and any(w.startswith(f"{{{name}}}") for w in command):
                raise RequestError("request.arguments", why=tell("work.dash", name=name))
        words = [PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), word) for word in command]
        return [os.path.expanduser(words[0]), *words[1:]]

    def _values(self, action_context: ActionContext) -> dict[str, str]:
        kinds = action_context.config.actions[self.name].arguments
        try:
            if self.given.keys() != kinds.keys():
                raise ValueError(", ".join(kinds) or "{}")
            for name, kind in kinds.items():
                if isinstance(kind, list) and self.given[name] not in kind:
                    raise ValueError(f"{name}: {' | '.join(kind)}")
            types = {name: str if isinstance(kind, list) else TYPES[kind] for name, kind in kinds.items()}
            return {name: str(msgspec.convert(self.given[name], kind, strict=False)) for name, kind in types.items()}
        except ValueError as error:
            raise RequestError("request.arguments", why=error) from error


class McpToolAction(Action):
    declaration = CONFIGURED

    server: str
    tool: str
    given: dict[str, Any]

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        config, name = action_context.config.mcp[self.server], f"{self.server}.{self.tool}"
        if self.tool not in await action_context.servers.offers(self.server, config, action_context.secrets):
            raise RequestError("request.no_action", name=name[:200])
        facts = {k: v if isinstance(v, str) else msgspec.json.encode(v).decode() for k, v in self.given.items()}
        given = msgspec.json.encode(self.given, order="sorted").decode()
        return ActionEffect(name, f"{name}: {given} ({mcp_servers.label(config)})", config.risk, facts)

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        ran = await action_context.servers.call(
            self.server, action_context.config.mcp[self.server], action_context.secrets, self.tool, self.given
        )
        return ActionResult(
            ran.ok,
            action_context.secrets.scrub(ran.text)[: 2 * process.KEPT].replace("\0", "") or tell("work.no_output"),
        )
