"""This module gives one task to a coding agent that speaks the Agent Client Protocol (ACP), and follows its work."""

import asyncio
import logging
import os
from asyncio.subprocess import PIPE, Process
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import acp
import msgspec
from acp import schema

from samestream.home.work_config import CodingAgentConfig
from samestream.i18n import tell
from samestream.work import process
from samestream.work.action import RunningOrder

# Each message of the protocol is one line, which can hold a whole file.
MAX_MESSAGE_BYTES = 20_000_000
# Only the latest part of each of these is kept.
MAX_REPLY_CHARS = 100_000
MAX_TOOL_CALLS = 50
MAX_STDERR_BYTES = 20_000
SHOWN_STDERR_WORDS = 100

# The library would log what agents send, and an erase cannot reach the log.
logging.getLogger("acp").setLevel(logging.CRITICAL + 1)


async def run_agent(
    agent: CodingAgentConfig, env: Mapping[str, str], worktree: Path, task: str, running: RunningOrder
) -> process.ProcessResult:
    """Start the agent in the worktree, give it the task, and return what it said once it has stopped."""
    command = [os.path.expanduser(agent.command[0]), *agent.command[1:]]
    stderr = bytearray()
    async with process.supervised(
        command, worktree, env, stdin=PIPE, stdout=PIPE, stderr=PIPE, limit=MAX_MESSAGE_BYTES
    ) as child:
        stderr_reader = asyncio.create_task(_read_stderr(child, into=stderr))
        deadline = asyncio.timeout(agent.timeout)
        client = _Client(running, deadline)
        try:
            async with (
                acp.connect_to_agent(cast(acp.Client, client), child.stdin, child.stdout) as connection,
                deadline,
            ):
                await connection.initialize(acp.PROTOCOL_VERSION)
                session = await connection.new_session(str(worktree), mcp_servers=[])
                prompt = schema.TextContentBlock(text=task)
                response = await connection.prompt(session_id=session.session_id, prompt=[prompt])
            failure = "" if response.stop_reason == "end_turn" else tell("work.agent_stopped", why=response.stop_reason)
        except TimeoutError:
            # The result reports the time-out, along with what the agent has said so far.
            failure = tell("work.timeout", seconds=agent.timeout)
        except (acp.RequestError, OSError, ValueError) as error:
            # An agent that has crashed usually says why on stderr, which may not all have been read yet.
            await asyncio.wait([stderr_reader], timeout=1)
            last_words = stderr.decode(errors="replace").split()[-SHOWN_STDERR_WORDS:]
            failure = tell("work.agent_stopped", why=f"{error} {' '.join(last_words)}")
        finally:
            stderr_reader.cancel()
    return process.ProcessResult(ok=not failure, text=f"{client.reply}\n{failure}".strip())


async def _read_stderr(child: Process, into: bytearray) -> None:
    """Keep the end of the agent's stderr. It must be read all along, or the agent would block on a full pipe."""
    assert child.stderr
    while chunk := await child.stderr.read(process.READ_BYTES):
        into.extend(chunk)
        del into[:-MAX_STDERR_BYTES]


class _Client:
    """This answers the agent's side of the protocol. It offers no files and no terminal, so the agent uses its own."""

    def __init__(self, running: RunningOrder, deadline: asyncio.Timeout) -> None:
        self._running = running
        self._deadline = deadline
        self._permission_lock = asyncio.Lock()
        self._tool_calls: dict[str, dict[str, Any]] = {}
        self.reply = ""

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        """Collect the agent's reply. The owner can watch it arrive, and sees each tool that the agent starts."""
        if isinstance(update, schema.AgentMessageChunk):
            text = getattr(update.content, "text", "")
            self.reply = (self.reply + text)[-MAX_REPLY_CHARS:]
            self._running.log(text)
        elif isinstance(update, schema.ToolCallStart):
            self._merge_tool_call(update)
            self._running.log(f"\n· {update.title}\n")
        elif isinstance(update, schema.ToolCallProgress):
            self._merge_tool_call(update)

    async def request_permission(self, session_id: str, tool_call: Any, options: list[Any], **_: Any) -> Any:
        """Ask the owner about the agent's request. The answer is never "always", so the agent must ask each time."""
        call = self._merge_tool_call(tool_call)
        details = call.get("raw_input") or call.get("content") or call.get("locations")
        request = {
            "kind": call.get("kind", "other"),
            "title": call.get("title", ""),
            "input": msgspec.json.encode(details).decode() if details else "",
        }
        answer = "allow_once" if await self._ask_owner(request) else "reject_once"
        for option in options:
            if option.kind == answer:
                outcome = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                return schema.RequestPermissionResponse(outcome=outcome)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    async def _ask_owner(self, request: dict[str, Any]) -> bool:
        """Ask one question at a time. The time that the owner takes does not count against the agent's deadline."""
        loop = asyncio.get_running_loop()
        async with self._permission_lock:
            seconds_left = (self._deadline.when() or 0) - loop.time()
            self._deadline.reschedule(None)
            is_allowed = await self._running.ask_permission(request)
            self._deadline.reschedule(loop.time() + seconds_left)
        return is_allowed

    def _merge_tool_call(self, update: Any) -> dict[str, Any]:
        """Add an update to what is known of its call, and return all of that.

        A request for permission may give no more than the id of a call that the agent has described before.
        """
        earlier_fields = self._tool_calls.pop(update.tool_call_id, {})
        fields: dict[str, Any] = earlier_fields | update.model_dump(mode="json", exclude_none=True)
        self._tool_calls[update.tool_call_id] = fields
        if len(self._tool_calls) > MAX_TOOL_CALLS:
            oldest_id = next(iter(self._tool_calls))
            del self._tool_calls[oldest_id]
        return fields
