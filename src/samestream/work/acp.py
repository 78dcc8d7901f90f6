"""One prompt to an agent that speaks the Agent Client Protocol."""

import asyncio
import logging
import os
from asyncio.subprocess import PIPE
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import acp
import msgspec
from acp import schema

from samestream.home.work_config import AgentConfig
from samestream.i18n import tell
from samestream.work import process
from samestream.work.action import RunningOrder

LONGEST_LINE, LONGEST_SAID = 20_000_000, 100_000

logging.getLogger("acp").setLevel(logging.CRITICAL + 1)  # it would log what agents send


class _Client:
    """It offers no files and no terminal: the agent uses its own."""

    def __init__(self, running: RunningOrder, deadline: asyncio.Timeout) -> None:
        self._running, self._deadline, self._asking = running, deadline, asyncio.Lock()
        self._calls: dict[str, dict[str, Any]] = {}
        self.said = ""

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        if isinstance(update, schema.AgentMessageChunk):
            text = getattr(update.content, "text", "")
            self.said = (self.said + text)[-LONGEST_SAID:]
            self._running.log(text)
        elif isinstance(update, schema.ToolCallStart | schema.ToolCallProgress):
            self._learn(update)
            if isinstance(update, schema.ToolCallStart):
                self._running.log(f"\n· {update.title}\n")

    async def request_permission(self, session_id: str, tool_call: Any, options: list[Any], **_: Any) -> Any:
        """The agent is never told "always", and its time stands still while the owner is asked."""
        call, clock = self._learn(tool_call), asyncio.get_running_loop().time
        details = call.get("raw_input") or call.get("content") or call.get("locations") or ""
        asked = {
            "kind": call.get("kind", "other"),
            "title": call.get("title", ""),
            "input": details and msgspec.json.encode(details).decode(),
        }
        async with self._asking:
            left = (self._deadline.when() or 0) - clock()
            self._deadline.reschedule(None)
            wanted = "allow_once" if await self._running.permit(asked) else "reject_once"
            self._deadline.reschedule(clock() + left)
        chosen = [schema.AllowedOutcome(outcome="selected", option_id=x.option_id) for x in options if x.kind == wanted]
        return schema.RequestPermissionResponse(
            outcome=chosen[0] if chosen else schema.DeniedOutcome(outcome="cancelled")
        )

    def _learn(self, call: Any) -> dict[str, Any]:
        """A request may name only the id of a call that was told of before."""
        known: dict[str, Any] = self._calls.pop(call.tool_call_id, {}) | call.model_dump(mode="json", exclude_none=True)
        self._calls = dict([*self._calls.items(), (call.tool_call_id, known)][-50:])
        return known


async def work(
    agent: AgentConfig, env: Mapping[str, str], tree: Path, task: str, running: RunningOrder
) -> process.ProcessResult:
    command, errors = [os.path.expanduser(agent.command[0]), *agent.command[1:]], bytearray()
    async with process.started(command, tree, env, stdin=PIPE, stdout=PIPE, stderr=PIPE, limit=LONGEST_LINE) as child:

        async def drain() -> None:
            while child.stderr and (chunk := await child.stderr.read(65_536)):
                errors[:] = (errors + chunk)[-20_000:]

        draining, client = asyncio.create_task(drain()), _Client(running, deadline := asyncio.timeout(agent.timeout))
        try:
            async with acp.connect_to_agent(cast(acp.Client, client), child.stdin, child.stdout) as line, deadline:
                await line.initialize(acp.PROTOCOL_VERSION)
                session = await line.new_session(str(tree), mcp_servers=[])
                prompt = schema.TextContentBlock(text=task)
                ended = (await line.prompt(session_id=session.session_id, prompt=[prompt])).stop_reason
            why = "" if ended == "end_turn" else tell("work.agent_stopped", why=ended)
        except TimeoutError:
            why = tell("work.timeout", seconds=agent.timeout)
        except (acp.RequestError, OSError, ValueError) as error:
            await asyncio.wait([draining], timeout=1)
            why = tell("work.agent_stopped", why=f"{error} {' '.join(errors.decode(errors='replace').split()[-100:])}")
        finally:
            draining.cancel()
    return process.ProcessResult(not why, f"{client.said}\n{why}".strip())
