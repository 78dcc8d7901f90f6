"""This module runs the config's MCP servers. Each starts when first needed, and ends when it has long been idle."""

import asyncio
import hashlib
import logging
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from samestream.errors import RequestError
from samestream.home.http_client import client_for
from samestream.home.secrets import Secrets
from samestream.home.work_config import McpServerConfig
from samestream.work import process
from samestream.work.supervisor import with_supervisor

if TYPE_CHECKING:
    from mcp import Client

START_TIMEOUT_SECONDS = 60
IDLE_SECONDS = 600
MAX_TOOL_PAGES = 50
MAX_ERROR_CHARS = 300
LABEL_DIGEST_CHARS = 6


class McpTool(NamedTuple):
    """This holds what a server says about one of its tools."""

    description: str
    input_schema: dict[str, Any]


class McpServers:
    """This keeps one session with each server that is in use. Any failure of a server is raised as a `RequestError`."""

    def __init__(self) -> None:
        self._sessions: dict[str, _Session] = {}

    async def list_tools(self, name: str, config: McpServerConfig, secrets: Secrets) -> dict[str, McpTool]:
        """Return a server's tools by name, as it listed them when it started."""
        async with self._use_session(name, config, secrets) as session:
            return session.tools

    async def call_tool(
        self, name: str, config: McpServerConfig, secrets: Secrets, tool: str, arguments: dict[str, Any]
    ) -> process.ProcessResult:
        """Call a tool, and return its result as text."""
        async with self._use_session(name, config, secrets) as session:
            result = await session.client.result().call_tool(tool, arguments)
            text = "\n".join(_text_of(block) for block in result.content)
            return process.ProcessResult(ok=not result.is_error, text=text or str(result.structured_content or ""))

    async def close(self) -> None:
        """End every server, and wait until they are gone."""
        tasks = [session.task for session in self._sessions.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    @asynccontextmanager
    async def _use_session(self, name: str, config: McpServerConfig, secrets: Secrets) -> AsyncIterator["_Session"]:
        """Yield a server's session once it is ready, and hold the block to the server's timeout.

        After any failure the session is ended, so that the next use starts the server afresh.
        """
        session = self._find_or_start(name, config, secrets)
        try:
            # If this caller is cancelled, others may still be waiting for the same start.
            await asyncio.shield(session.client)
            session.deadline.reschedule(asyncio.get_running_loop().time() + config.timeout + IDLE_SECONDS)
            async with asyncio.timeout(config.timeout):
                yield session
        except Exception as error:
            if self._sessions.get(name) is session:
                del self._sessions[name]
            session.task.cancel()
            reason = secrets.redact(_describe_error(error, config))[:MAX_ERROR_CHARS]
            raise RequestError("request.server", name=name, why=reason) from None

    def _find_or_start(self, name: str, config: McpServerConfig, secrets: Secrets) -> "_Session":
        """Return the server's session, or a new one if that has ended or the server's config has changed."""
        session = self._sessions.get(name)
        if session and not session.task.done() and session.config == config:
            return session
        if session:
            session.task.cancel()
        self._sessions[name] = _Session(config, secrets)
        return self._sessions[name]


def label_of(config: McpServerConfig) -> str:
    """Name a server by its host or its program, and a digest of the rest of its settings, which often hold a key.

    An order shows the label, so the digest also stops an approved order from running against a changed server.
    """
    settings = repr((config.url, config.command, config.env))
    digest = hashlib.sha256(settings.encode()).hexdigest()[:LABEL_DIGEST_CHARS]
    host_or_program = urlsplit(config.url).netloc if config.url else config.command[0]
    return f"{host_or_program} {digest}"


class _Session:
    """This holds one server open in a task of its own, since the SDK's client must be entered and left by one task."""

    def __init__(self, config: McpServerConfig, secrets: Secrets) -> None:
        self.config = config
        self.tools: dict[str, McpTool] = {}
        # This gets the client once the server has listed its tools, or else the error that stopped it.
        self.client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        # The session ends at this deadline. It first bounds the start, and each use then puts it off.
        self.deadline = asyncio.timeout(START_TIMEOUT_SECONDS)
        self.task = asyncio.create_task(self._stay_connected(secrets))

    async def _stay_connected(self, secrets: Secrets) -> None:
        """Connect, and then wait until the deadline passes or the task is cancelled."""
        try:
            async with self.deadline, _connect(self.config, secrets) as client:
                await self._load_tools(client)
                self.client.set_result(client)
                await asyncio.Future()
        except Exception as error:
            # After the start, an error or the deadline only ends the session, and the next use starts another.
            if not self.client.done():
                self.client.set_exception(error)
        finally:
            if not self.client.done():
                # The task was cancelled while the server started, and others may be waiting for it.
                self.client.set_exception(ConnectionAbortedError())

    async def _load_tools(self, client: "Client") -> None:
        cursor = None
        for _ in range(MAX_TOOL_PAGES):
            page = await client.list_tools(cursor=cursor)
            for tool in page.tools:
                self.tools[tool.name] = McpTool(tool.description or "", tool.input_schema)
            cursor = page.next_cursor
            if not cursor:
                return


@asynccontextmanager
async def _connect(config: McpServerConfig, secrets: Secrets) -> AsyncIterator["Client"]:
    """Yield a client for the server at the config's URL, or for a new process of its command."""
    # The SDK is slow to import, and most homes have no server.
    from mcp import Client, StdioServerParameters
    from mcp.client.stdio import stdio_client
    from mcp.client.streamable_http import streamable_http_client

    # The SDK would log what servers send, and an erase cannot reach the log. A server's stderr is dropped likewise.
    for logger_name in ("mcp", "client"):
        logging.getLogger(logger_name).setLevel(logging.CRITICAL + 1)
    async with AsyncExitStack() as stack:
        if config.url:
            http = await stack.enter_async_context(client_for(config.url, timeout=None))
            if config.token_env:
                http.headers["Authorization"] = f"Bearer {process.require_secret(secrets, config.token_env)}"
            transport = streamable_http_client(config.url, http_client=http)
        else:
            program, *arguments = with_supervisor([os.path.expanduser(config.command[0]), *config.command[1:]])
            env = process.make_environment(secrets, config.secrets) | config.env
            parameters = StdioServerParameters(command=program, args=arguments, env=env, cwd=Path.home())
            stderr = stack.enter_context(open(os.devnull, "w"))  # noqa: SIM115
            transport = stdio_client(parameters, stderr)
        yield await stack.enter_async_context(Client(transport))


def _text_of(block: Any) -> str:
    """Return the text of a result's block or of the resource in it. Without text, return a type such as "[image]"."""
    content = getattr(block, "resource", block)
    return getattr(content, "text", f"[{block.type}]")


def _describe_error(error: Exception, config: McpServerConfig) -> str:
    """Return the text of the error's first cause, without the server's URL, which may hold a key."""
    # The SDK's task groups wrap each error that passes through them.
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    text = str(error)
    if config.url:
        text = text.replace(config.url, label_of(config))
    return text or type(error).__name__
