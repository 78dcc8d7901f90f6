"""This module holds the MCP server. It only passes calls on: the resident decides what a coding tool may do."""

import hashlib
import os
import threading
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import msgspec
from anyio import to_thread
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from samestream.client.connection import Connection, open_connection
from samestream.core.api.events import DoneEvent, FailedEvent
from samestream.core.api.memory import FactProposal
from samestream.core.api.trust import TrustInfo
from samestream.core.api.turn import MessageAccepted
from samestream.errors import SamestreamError, relayed_error
from samestream.home.folder import Home

# This makes blocking calls to the resident, and returns a tool's result.
ResidentCall: TypeAlias = Callable[[Connection], dict[str, Any]]
OtherWordings: TypeAlias = Annotated[
    tuple[str, ...], Field(description="Guesses at the words in the notes: synonyms, likely answers, other languages")
]

INSTRUCTIONS = (
    "Samestream is the user's personal agent, with its own memory. You are a caller, not it. Pass its replies on as its"
    " own, and never answer in its name."
)
# This ends every error, because a coding tool's model might otherwise make up the persona's answer.
NO_PRETENDING = "The persona has not answered. Do not speak as it or for it; tell the user this error instead."
MESSAGE_KEY_BYTES = 16


def serve(home: Home, trust: str) -> None:
    """Serve MCP on stdin and stdout until the coding tool leaves. `trust` names the contract to ask for."""
    proxy = ResidentProxy(home, trust)
    server = MCPServer("samestream", instructions=INSTRUCTIONS, log_level="WARNING")
    for tool in (proxy.handshake, proxy.say, proxy.recall, proxy.remember):
        server.add_tool(tool)
    try:
        server.run()
    finally:
        proxy.hang_up()


class ResidentProxy:
    """This offers the MCP tools, each of which calls the resident.

    The names, parameters and docstrings of the four tool methods are shown to the coding tool's model. The proxy
    connects only at the first call, since coding tools give a server little time to start.
    """

    def __init__(self, home: Home, trust: str) -> None:
        self._home = home
        self._trust = trust
        self._connection: Connection | None = None
        self._connect_lock = threading.Lock()
        # This has the key of each text that has not been answered. A coding tool that gives up waiting issues its
        # call again, and the same key makes the resident store the message only once.
        self._unanswered_keys: dict[str, str] = {}

    async def handshake(self) -> dict[str, Any]:
        """Check that the user's persona is really there. Gives its signed receipt, and the contract that you have."""

        def get_receipt(connection: Connection) -> dict[str, Any]:
            trust = connection.call("GET", "/v1/trust", TrustInfo)
            return {"trust": trust, "receipt": connection.receipt}

        return await self._call_resident(get_receipt)

    async def say(
        self, text: str, request_id: Annotated[str, Field(description="The same id and text is sent only once")] = ""
    ) -> dict[str, Any]:
        """Send the persona a message, as a tool's word and not the user's. Gives its own reply."""

        def converse(connection: Connection) -> dict[str, Any]:
            """Return the reply with its source and receipt, which show that the persona itself has answered."""
            done = self._send_and_wait(connection, text, request_id)
            receipt = done.receipt
            source = f"Samestream persona {receipt.persona_id} on {receipt.node}, entry #{done.seq}"
            return {"source": source, "reply": done.text, "stop": done.stop, "receipt": receipt}

        return await self._call_resident(converse)

    async def recall(
        self, query: str, k: Annotated[int, Field(ge=1, le=20)] = 5, also: OtherWordings = ()
    ) -> dict[str, Any]:
        """Search, by words, the persona's notes and its snapshots. A hit that is `corrected` no longer holds."""

        def search(connection: Connection) -> dict[str, Any]:
            return {"hits": connection.recall(query, k, since=None, until=None, around=0, also=also)}

        return await self._call_resident(search)

    async def remember(self, note: Annotated[str, Field(description="Its subject")], fact: str) -> dict[str, Any]:
        """Propose one lasting fact for the persona's notes. It is kept only if the user accepts it."""

        def propose(connection: Connection) -> dict[str, Any]:
            accepted = connection.call("POST", "/v1/memory/candidates", MessageAccepted, FactProposal(note, fact))
            message = "It is in `samestream memory review` for the user."
            return {"seq": accepted.seq, "state": "waiting", "message": message}

        return await self._call_resident(propose)

    def hang_up(self) -> None:
        if self._connection:
            self._connection.close()

    async def _call_resident(self, call: ResidentCall) -> dict[str, Any]:
        """Run the call in a thread, since the client blocks. A cancelled tool does not wait for that thread."""

        def connect_and_call() -> dict[str, Any]:
            result = call(self._connect())
            return dict(msgspec.to_builtins(result))

        try:
            return await to_thread.run_sync(connect_and_call, abandon_on_cancel=True)
        except SamestreamError as error:
            raise ToolError(f"{error} {NO_PRETENDING}") from None

    def _connect(self) -> Connection:
        with self._connect_lock:
            if self._connection is None:
                self._connection = open_connection(self._home, self._trust, tool=True)
            return self._connection

    def _send_and_wait(self, connection: Connection, text: str, request_id: str) -> DoneEvent:
        """Send a message and return the event that ends its turn. Raise the error if the turn fails."""
        key = self._unanswered_keys.setdefault(text, os.urandom(MESSAGE_KEY_BYTES).hex())
        if request_id:
            # A coding tool may reuse an id, so an id means the same message only with the same lane and text.
            key = hashlib.sha256(f"{connection.lane} {request_id} {text}".encode(errors="replace")).hexdigest()
        seq = connection.send(text, key)
        *_, last_event = connection.events(seq)
        if isinstance(last_event, FailedEvent):
            # A failure that is not on the ledger has not ended the turn, so the key is kept for another try.
            if last_event.seq:
                self._unanswered_keys.pop(text, None)
            raise relayed_error(last_event.code, last_event.message)
        assert isinstance(last_event, DoneEvent)
        self._unanswered_keys.pop(text, None)
        return last_event
