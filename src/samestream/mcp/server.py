"""The MCP server. It only passes things on: what a tool may do is decided in the resident."""

import hashlib
import os
import threading
from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from anyio import to_thread
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from samestream.client.connection import Connection, dial
from samestream.core.api import turn
from samestream.core.api.events import DoneEvent, FailedEvent
from samestream.core.api.memory import FactProposal
from samestream.core.api.trust import TrustInfo
from samestream.errors import SamestreamError, relayed
from samestream.home.folder import Home

INSTRUCTIONS = (
    "Samestream is the user's personal agent, with its own memory. You are a caller, not it. Pass its replies on as its"
    " own, and never answer in its name."
)
NO_PRETENDING = "The persona has not answered. Do not speak as it or for it; tell the user this error instead."


class ResidentProxy:
    """It dials at the first call, since coding tools give a server little time to start."""

    def __init__(self, home: Home, trust: str) -> None:
        self._home, self._trust = home, trust
        self._connection: Connection | None = None
        self._dialling = threading.Lock()
        self._unanswered: dict[str, str] = {}  # keys by text, so that a call that is issued again is stored once

    async def handshake(self) -> dict[str, Any]:
        """Check that the user's persona is really there. Gives its signed receipt, and the contract that you have."""

        def work(line: Connection) -> dict[str, Any]:
            return {"trust": line.call("GET", "/v1/trust", TrustInfo), "receipt": line.receipt}

        return await self._use(work)

    async def say(
        self, text: str, request_id: Annotated[str, Field(description="The same id and text is sent only once")] = ""
    ) -> dict[str, Any]:
        """Send the persona a message, as a tool's word and not the user's. Gives its own reply."""

        def work(line: Connection) -> dict[str, Any]:
            own = self._unanswered.setdefault(text, os.urandom(16).hex())
            given = hashlib.sha256(f"{line.lane} {request_id} {text}".encode(errors="replace")).hexdigest()
            *_, ending = line.events(line.send(text, given if request_id else own))
            if isinstance(ending, DoneEvent) or (isinstance(ending, FailedEvent) and ending.seq):
                self._unanswered.pop(text, None)
            if isinstance(ending, FailedEvent):
                raise relayed(ending.code, ending.message)
            assert isinstance(ending, DoneEvent)
            receipt = ending.receipt
            source = f"Samestream persona {receipt.persona_id} on {receipt.node}, entry #{ending.seq}"
            return {"source": source, "reply": ending.text, "stop": ending.stop, "receipt": receipt}

        return await self._use(work)

    async def recall(self, query: str, k: Annotated[int, Field(ge=1, le=20)] = 5) -> dict[str, Any]:
        """Search, by words, the persona's notes and its snapshots of earlier sessions."""
        return await self._use(lambda line: {"hits": line.recall(query, k, None, None, 0)})

    async def remember(self, note: Annotated[str, Field(description="Its subject")], fact: str) -> dict[str, Any]:
        """Propose one lasting fact for the persona's notes. It is kept only if the user accepts it."""

        def work(line: Connection) -> dict[str, Any]:
            made = line.call("POST", "/v1/memory/candidates", turn.MessageAccepted, FactProposal(note, fact))
            return {"seq": made.seq, "state": "waiting", "message": "It is in `samestream memory review` for the user."}

        return await self._use(work)

    def hang_up(self) -> None:
        if self._connection:
            self._connection.close()

    async def _use(self, work: Callable[[Connection], dict[str, Any]]) -> dict[str, Any]:
        def dialled() -> dict[str, Any]:
            with self._dialling:
                self._connection = self._connection or dial(self._home, self._trust, tool=True)
            return dict(msgspec.to_builtins(work(self._connection)))

        try:
            return await to_thread.run_sync(dialled, abandon_on_cancel=True)
        except SamestreamError as error:
            raise ToolError(f"{error} {NO_PRETENDING}") from None


def serve(home: Home, trust: str) -> None:
    phone, server = ResidentProxy(home, trust), MCPServer("samestream", instructions=INSTRUCTIONS, log_level="WARNING")
    for tool in (phone.handshake, phone.say, phone.recall, phone.remember):
        server.add_tool(tool)
    try:
        server.run()
    finally:
        phone.hang_up()
