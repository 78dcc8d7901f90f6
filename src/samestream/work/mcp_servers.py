"""The MCP servers of the config. Each is started when first needed, and ended when it has been idle for a while."""

import asyncio
import hashlib
import logging
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from samestream.errors import RequestError
from samestream.home.http import client_for
from samestream.home.secrets import Secrets
from samestream.home.work_config import ToolsConfig
from samestream.work import process
from samestream.work.supervisor import leashed

if TYPE_CHECKING:
    from mcp import Client

T = TypeVar("T")

IDLE, STARTING, PAGES = 600, 60, 50  # seconds, seconds, and pages of a list of tools


class McpTool(NamedTuple):
    about: str
    schema: dict[str, Any]


def label(config: ToolsConfig) -> str:
    """The rest of its address or command often holds a key, so a digest stands for that."""
    digest = hashlib.sha256(repr((config.url, config.command, config.env)).encode()).hexdigest()[:6]
    return f"{urlsplit(config.url).netloc if config.url else config.command[0]} {digest}"


class _Session:
    """The SDK's client must be entered and left by one task."""

    def __init__(self, config: ToolsConfig, secrets: Secrets) -> None:
        self.config, self.offers = config, dict[str, McpTool]()
        self.client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self.idle = asyncio.timeout(STARTING)
        self.task = asyncio.create_task(self._keep(secrets))

    async def _keep(self, secrets: Secrets) -> None:
        try:
            async with self.idle, _connected(self.config, secrets) as client:
                cursor = None
                for _ in range(PAGES):
                    page = await client.list_tools(cursor=cursor)
                    self.offers |= {
                        each.name: McpTool(each.description or "", each.input_schema) for each in page.tools
                    }
                    if not (cursor := page.next_cursor):
                        break
                self.client.set_result(client)
                await asyncio.Future()
        except Exception as error:
            if not self.client.done():
                self.client.set_exception(error)
        finally:
            if not self.client.done():  # it was ended as it started, and others may be waiting for it
                self.client.set_exception(ConnectionAbortedError())


class McpServers:
    def __init__(self) -> None:
        self._sessions: dict[str, _Session] = {}

    async def offers(self, name: str, config: ToolsConfig, secrets: Secrets) -> dict[str, McpTool]:
        async def listed(session: _Session) -> dict[str, McpTool]:
            return session.offers

        return await self._using(name, config, secrets, listed)

    async def call(
        self, name: str, config: ToolsConfig, secrets: Secrets, tool: str, arguments: dict[str, Any]
    ) -> process.ProcessResult:
        async def called(session: _Session) -> process.ProcessResult:
            result = await session.client.result().call_tool(tool, arguments)
            parts = [getattr(getattr(each, "resource", each), "text", f"[{each.type}]") for each in result.content]
            return process.ProcessResult(not result.is_error, "\n".join(parts) or str(result.structured_content or ""))

        return await self._using(name, config, secrets, called)

    async def close(self) -> None:
        for session in self._sessions.values():
            session.task.cancel()
        await asyncio.gather(*(each.task for each in self._sessions.values()), return_exceptions=True)

    async def _using(
        self, name: str, config: ToolsConfig, secrets: Secrets, work: Callable[[_Session], Awaitable[T]]
    ) -> T:
        session = self._sessions.get(name)
        if not session or session.task.done() or session.config != config:
            if session:
                session.task.cancel()
            session = self._sessions[name] = _Session(config, secrets)
        try:
            await asyncio.shield(session.client)
            session.idle.reschedule(asyncio.get_running_loop().time() + config.timeout + IDLE)
            async with asyncio.timeout(config.timeout):
                return await work(session)
        except Exception as error:
            if self._sessions.get(name) is session:
                del self._sessions[name]
            session.task.cancel()
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            why = str(error).replace(config.url, label(config)) if config.url else str(error)
            raise RequestError(
                "request.server", name=name, why=secrets.scrub(why or type(error).__name__)[:300]
            ) from None


@asynccontextmanager
async def _connected(config: ToolsConfig, secrets: Secrets) -> AsyncIterator["Client"]:
    from mcp import Client, StdioServerParameters
    from mcp.client.stdio import stdio_client
    from mcp.client.streamable_http import streamable_http_client

    for name in ("mcp", "client"):  # they would log what servers send
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    async with AsyncExitStack() as stack:
        if config.url:
            http = await stack.enter_async_context(client_for(config.url, None))
            if config.token_env:
                http.headers["Authorization"] = f"Bearer {process.secret(secrets, config.token_env)}"
            transport = streamable_http_client(config.url, http_client=http)
        else:
            program, *arguments = leashed([os.path.expanduser(config.command[0]), *config.command[1:]])
            env = process.environment(secrets, config.secrets) | config.env
            started = StdioServerParameters(command=program, args=arguments, env=env, cwd=Path.home())
            transport = stdio_client(started, stack.enter_context(open(os.devnull, "w")))  # noqa: SIM115
        yield await stack.enter_async_context(Client(transport))
