"""This module holds a verified connection to the resident, which outlives a restart or a dropped line."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from http.client import HTTPResponse
from pathlib import Path
from typing import BinaryIO, Self, TypeVar

import msgspec

from samestream.client.exchange import REQUEST_TIMEOUT_SECONDS
from samestream.client.handshake import HandshakeResult, LineOptions, shake_hands
from samestream.client.node_finder import NodeFinder
from samestream.client.transports import (
    ConnectionLost,
    IfOutdated,
    LocalTransport,
    RemoteTransport,
    Transport,
    transports_for,
)
from samestream.core.api.events import MESSAGE_HEADER, DoneEvent, FailedEvent, Notice, RestartEvent, TurnEvent
from samestream.core.api.identity import HangUpRequest, HangUpResult, InviteRequest, PairingCode
from samestream.core.api.recall import Hit, RecallRequest
from samestream.core.api.trust import TrustRequest, TrustResult
from samestream.core.api.turn import FileUpload, InterruptRequest, MessageAccepted, MessageRequest
from samestream.core.entries import Contract
from samestream.core.identity.handshake import Receipt
from samestream.core.recall.search_limits import MAX_OTHER_WORDINGS, MAX_QUERY_CHARS
from samestream.core.text import make_encodable
from samestream.core.turn import limits
from samestream.errors import (
    ResidentStoppingError,
    SamestreamError,
    UnpairedError,
    UnreachableError,
    class_for,
    error_for,
)
from samestream.home.contract_files import load_contract
from samestream.home.folder import Home

T = TypeVar("T")

MESSAGE_KEY_BYTES = 16
DOWNLOAD_TIMEOUT_SECONDS = 600
DOWNLOAD_BLOCK_BYTES = 1 << 20

_EVENT_DECODER: msgspec.json.Decoder[TurnEvent] = msgspec.json.Decoder(TurnEvent)


class Connection:
    """This makes requests to the resident, and shakes hands again whenever it must. Threads may share it."""

    # Each handshake sets these, and each reply brings a newer receipt.
    receipt: Receipt
    _handshake: HandshakeResult

    def __init__(
        self,
        home: Home,
        *,
        start: bool = True,
        chat: int = 0,
        tool: bool = False,
        stay: bool = False,
        if_outdated: IfOutdated = "replace",
        transport: Transport | None = None,
    ) -> None:
        """Find the persona and shake hands with it. `LineOptions` explains `chat`, `tool` and `stay`.

        Without `start`, no resident is started on this machine, and one that runs here is not left for another node.
        A `transport` takes the place of the addresses that the home has.
        """
        self.home = home
        self._chat = chat
        self._is_tool = tool
        self._stays = stay
        # A line that has a visit of its own goes back to this lane after a restart, and not to the standing visit.
        self.lane = 0
        transports = [transport] if transport else transports_for(home, start=start, if_outdated=if_outdated)
        self.finder = NodeFinder(
            transports,
            self._shake_hands,
            follows_pointers=start or isinstance(transports[0], RemoteTransport),
            home=None if stay else home,
        )
        # Asking for the first attempt makes the handshake.
        next(self.finder.attempts(patient=False))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def transport(self) -> Transport:
        return self.finder.transport

    @property
    def widest_contract(self) -> Contract | None:
        """Return the widest contract that this device may have, or None if the device is not limited."""
        return self._handshake.admission.widest

    def call(
        self,
        method: str,
        path: str,
        response_type: type[T],
        body: object = None,
        timeout: float | None = REQUEST_TIMEOUT_SECONDS,
        *,
        patient: bool = True,
    ) -> T:
        """Send a request and return its decoded answer. Unless `patient`, give up soon on another machine."""
        for session in self.finder.attempts(patient=patient):
            # The request is sent again in the next attempt.
            with suppress(ConnectionLost):
                return session.call(method, path, response_type, body, timeout)
        raise AssertionError("the last attempt raises")

    def send(self, text: str, key: str = "", files: Sequence[FileUpload] = (), *, attended: bool = False) -> int:
        """Send a message, and return its seq once it is on the disk. Sent twice under one key, it is stored once.

        With `attended`, the caller will follow its turn and put each `QuestionEvent` to the owner.
        """
        check_message(text, files)
        request = MessageRequest(text, key or _new_message_key(), tuple(files), attended)
        timeout = None if files else REQUEST_TIMEOUT_SECONDS
        try:
            return self.call("POST", "/v1/messages", MessageAccepted, request, timeout).seq
        except UnreachableError as error:
            # One of the attempts may have arrived, and the owner must be told so.
            raise self.transport.exchange_error(error, is_repeatable=False) from None

    def events(self, seq: int, *, has_begun: bool = False) -> Iterator[TurnEvent]:
        """Yield the live events of the turn that answers a message. The last is a `DoneEvent` or a `FailedEvent`.

        After a lost connection the resident sends the turn from its start. If the caller already has some of it, now
        or by `has_begun`, a `RestartEvent` first says that that part is void.
        """
        path = f"/v1/messages/{seq}/events"
        attempts = self.finder.attempts()
        while True:
            session = next(attempts)
            request = session.request(
                "GET", path, body=None, timeout=session.transport.max_silence_seconds, events=True
            )
            # The next attempt takes up the turn.
            with suppress(ConnectionLost), request as response:
                if has_begun:
                    yield RestartEvent()
                for event in self._read_events(response):
                    if event is None:
                        # A pulse shows that the line has held for a while, so earlier drops no longer count.
                        attempts = self.finder.attempts()
                        continue
                    has_begun = True
                    yield event
                    if isinstance(event, DoneEvent | FailedEvent):
                        return

    def say(self, text: str) -> Iterator[TurnEvent]:
        """Do what `send` and then `events` do. On this machine that takes one exchange, unless something goes wrong."""
        check_message(text)
        message = MessageRequest(text, _new_message_key())
        seq = 0
        has_begun = False
        session = self.finder.session
        # The resident does not answer a limited device's message with events.
        if (
            session
            and isinstance(session.transport, LocalTransport)
            and not self.widest_contract
            and not self.finder.is_closed
        ):
            request = session.request(
                "POST", "/v1/messages", message, REQUEST_TIMEOUT_SECONDS, events=True, keep_alive=True
            )
            # The two exchanges below go on from wherever this one got to.
            with suppress(ConnectionLost), request as response:
                seq = int(response.headers[MESSAGE_HEADER])
                for event in self._read_events(response):
                    if event is None:
                        continue
                    has_begun = True
                    yield event
                    if isinstance(event, DoneEvent | FailedEvent):
                        return
        if not seq:
            seq = self.send(text, message.key)
        yield from self.events(seq, has_begun=has_begun)

    def download(self, path: str, body: object, into: BinaryIO, on_size: Callable[[int], None]) -> None:
        """Post a request and write its answer to a file. `on_size` is told how many bytes there are so far."""
        for session in self.finder.attempts():
            into.seek(0)
            into.truncate(0)
            # The next attempt begins the file anew.
            with suppress(ConnectionLost), session.request("POST", path, body, DOWNLOAD_TIMEOUT_SECONDS) as response:
                while block := response.read(DOWNLOAD_BLOCK_BYTES):
                    into.write(block)
                    on_size(into.tell())
                return

    def request_trust(self, request: TrustRequest) -> TrustResult:
        """Ask for a contract, and remember the lane that it gives this line. A chat keeps its own lane."""
        result = self.call("POST", "/v1/trust", TrustResult, request, timeout=None)
        self.lane = 0 if self._chat else result.lane
        return result

    def go_back_on_record(self) -> TrustResult:
        """Leave `instant` for the terms from before, and remember their lane as `request_trust` does."""
        result = self.call("POST", "/v1/trust/back", TrustResult, timeout=None)
        self.lane = 0 if self._chat else result.lane
        return result

    def interrupt(self, *, own: bool = False) -> None:
        """Stop the running turn. With `own`, stop it only if this line began it."""
        self.call("POST", "/v1/interrupt", object, InterruptRequest(own))

    def recall(
        self, query: str, k: int, since: str | None, until: str | None, around: int, also: Sequence[str]
    ) -> list[Hit]:
        """Search the notes and the history, as `Line.recall` describes."""
        wordings = tuple(make_encodable(wording[:MAX_QUERY_CHARS]) for wording in also[:MAX_OTHER_WORDINGS])
        request = RecallRequest(
            _make_sendable(query) or "", k, _make_sendable(since), _make_sendable(until), around, wordings
        )
        return self.call("POST", "/v1/recall", list[Hit], request)

    def notices(self) -> list[Notice]:
        """Wait for any sleep that is under way, and return the notices that the owner has not been told."""
        session = self.finder.session
        if not session:
            return []
        try:
            return session.call("POST", "/v1/notices", list[Notice], timeout=None)
        except (ConnectionLost, SamestreamError):
            # Notices are not worth starting a resident again for, or failing the command that asked.
            return []

    def close(self, *, settle: bool = False) -> list[Notice]:
        """Hang up, which also closes a visit of the line's own, and return that visit's last notices.

        With `settle`, the resident is told that a chat has ended, so that it settles the new turns.
        """
        try:
            return self._hang_up(HangUpRequest(settle))
        except (ConnectionLost, SamestreamError):
            # The resident drops a quiet line by itself, and a visit closes when its time is up.
            return []
        finally:
            self.finder.is_closed = True
            if isinstance(self.transport, LocalTransport):
                self.transport.close()

    def _hang_up(self, request: HangUpRequest) -> list[Notice]:
        """Tell the resident. Closing a visit is worth a new handshake, but nothing is worth starting a resident."""
        if self.finder.is_closed:
            return []
        if self.lane and self.transport.is_available():
            return self.call("DELETE", "/v1/line", HangUpResult, request, timeout=None, patient=False).notices
        session = self.finder.session
        if session:
            session.call("DELETE", "/v1/line", object, request)
        return []

    def _shake_hands(self, transport: Transport) -> HandshakeResult:
        options = LineOptions(lane=self.lane, chat=self._chat, tool=self._is_tool, stay=self._stays)
        self._handshake = shake_hands(self.home, transport, options)
        self.receipt = self._handshake.admission.receipt
        return self._handshake

    def _read_events(self, response: HTTPResponse) -> Iterator[TurnEvent | None]:
        """Yield the server-sent events of a response, and None for each pulse.

        If they end before the turn does, the caller must take the turn up in another exchange.
        """
        # Only a caller from another machine is told of the nodes.
        has_standby = len(self._handshake.admission.nodes) > 1
        for line in response:
            if line.startswith(b":"):
                yield None
                continue
            event = _decode_event(line)
            if event is None:
                continue
            if isinstance(event, FailedEvent) and class_for(event.code) is ResidentStoppingError and has_standby:
                # The standby will take over and answer the message.
                return
            if isinstance(event, DoneEvent):
                self._handshake.verify_and_pin(event.receipt, self.home)
                self.receipt = event.receipt
            yield event


def open_connection(home: Home, trust: str | os.PathLike[str] | None = None, *, tool: bool = False) -> Connection:
    """Connect to the persona. With `trust`, and always for a limited device, open a visit of the line's own."""
    contract = None if trust is None else load_contract(trust, Path())
    connection = _connect_as_tool(home) if tool else Connection(home)
    try:
        if contract or connection.widest_contract:
            connection.request_trust(TrustRequest(contract))
    except BaseException:
        connection.close()
        raise
    return connection


def check_message(text: str, files: Sequence[FileUpload] = ()) -> None:
    """Refuse a text that cannot be a message, before anything is sent. One that comes with files may be empty."""
    flaw = limits.find_message_problem(text)
    if flaw == "empty" and files:
        return
    if flaw:
        raise error_for(f"message.{flaw}")


def _connect_as_tool(home: Home) -> Connection:
    """Connect with the key of this machine's coding tools.

    On the resident's machine that key pairs itself by the code in the home. Elsewhere this device must invite it.
    """
    try:
        return Connection(home, tool=True)
    except UnpairedError:
        resident_may_be_elsewhere = home.remote_addresses.exists() or home.ledger_url_file.exists()
        if not resident_may_be_elsewhere:
            raise
    with Connection(home) as inviter:
        if inviter.widest_contract:
            raise SamestreamError("remote.no_tools")
        assert isinstance(inviter.transport, RemoteTransport)
        invitation = inviter.call("POST", "/v1/devices", PairingCode, InviteRequest("mcp", tool=True))
    return Connection(home, tool=True, transport=RemoteTransport(inviter.transport.address, invitation.code))


def _decode_event(line: bytes) -> TurnEvent | None:
    """Return the event on one line of a stream, or None if it has none or was cut off."""
    if not line.startswith(b"data: ") or not line.endswith(b"\n"):
        return None
    try:
        return _EVENT_DECODER.decode(line.removeprefix(b"data: "))
    except msgspec.ValidationError:
        # A newer resident may send types of event that this client does not know.
        return None


def _new_message_key() -> str:
    return os.urandom(MESSAGE_KEY_BYTES).hex()


def _make_sendable(text: str | None) -> str | None:
    """Cut a text to the length of a message, and mend whatever UTF-8 cannot encode."""
    if not text:
        return text
    return make_encodable(text[: limits.MAX_MESSAGE_BYTES])
