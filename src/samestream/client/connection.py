"""A verified connection to the resident, which mends itself when the resident restarts or the line drops."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from http.client import HTTPResponse
from pathlib import Path
from typing import BinaryIO, Self, TypeVar

import msgspec

from samestream.client.exchange import TIMEOUT
from samestream.client.handshake import HandshakeResult, LineOptions, shake_hands
from samestream.client.node_finder import NodeFinder
from samestream.client.transports import ConnectionLost, LocalTransport, RemoteTransport, ways_to
from samestream.core import limits
from samestream.core.api import turn
from samestream.core.api.events import MESSAGE_HEADER, DoneEvent, FailedEvent, Notice, RestartEvent, TurnEvent
from samestream.core.api.identity import HangUpRequest, HangUpResult, InviteRequest, PairingCode
from samestream.core.api.recall import Hit, RecallRequest
from samestream.core.api.trust import TrustRequest, TrustResult
from samestream.core.entries import Contract
from samestream.core.identity.handshake import Receipt
from samestream.core.text import encodable
from samestream.errors import SamestreamError, UnpairedError, UnreachableError, error_for
from samestream.home.contract_files import load_contract
from samestream.home.folder import Home

T = TypeVar("T")

_events: msgspec.json.Decoder[TurnEvent] = msgspec.json.Decoder(TurnEvent)


class Connection:
    receipt: Receipt
    _met: HandshakeResult

    def __init__(
        self,
        home: Home,
        *,
        start: bool = True,
        chat: int = 0,
        tool: bool = False,
        way: RemoteTransport | None = None,
        stay: bool = False,
    ) -> None:
        """It follows the persona to whichever node has it, unless it is to `stay` or to `start` nothing here."""
        self.home, self._chat, self._tool, self._stay = home, chat, tool, stay
        self.lane = 0  # its own, to go back to after a restart rather than fall into the standing one
        ways: list[LocalTransport | RemoteTransport] = [way] if way else ways_to(home, start)
        self.finder = NodeFinder(
            ways, self._meet, start or isinstance(ways[0], RemoteTransport), None if stay else home
        )
        next(self.finder.attempts(patient=False))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def way(self) -> LocalTransport | RemoteTransport:
        return self.finder.way

    @property
    def widest(self) -> Contract | None:
        """Of a limited device."""
        return self._met.admission.widest

    def close(self, *, settle: bool = False) -> list[Notice]:
        """A visit of its own is closed with it. If the resident is stopped, it closes when its time is up."""
        try:
            with suppress(ConnectionLost, SamestreamError):
                if self.lane and not self.finder.closed and self.way.is_open():
                    return self.call(
                        "DELETE", "/v1/line", HangUpResult, HangUpRequest(settle), None, patient=False
                    ).notices
                if not self.finder.closed and (bond := self.finder.bond):
                    bond.call("DELETE", "/v1/line", object, HangUpRequest(settle))
            return []
        finally:
            self.finder.closed = True
            if isinstance(self.way, LocalTransport):
                self.way.close()

    def trust(self, asked: TrustRequest) -> TrustResult:
        done = self.call("POST", "/v1/trust", TrustResult, asked, timeout=None)
        self.lane = 0 if self._chat else done.lane
        return done

    def call(
        self,
        method: str,
        path: str,
        kind: type[T],
        body: object = None,
        timeout: float | None = TIMEOUT,
        patient: bool = True,
    ) -> T:
        for bond in self.finder.attempts(patient):
            with suppress(ConnectionLost):
                return bond.call(method, path, kind, body, timeout)
        raise AssertionError("the last attempt raises")

    def send(self, text: str, key: str = "", files: Sequence[turn.FileUpload] = ()) -> int:
        """Gives the message's seq once it is durable. Its key makes a second try harmless."""
        check_message(text, files)
        sending = turn.MessageRequest(text, key or os.urandom(16).hex(), tuple(files))
        try:
            return self.call("POST", "/v1/messages", turn.MessageAccepted, sending, None if files else TIMEOUT).seq
        except UnreachableError as error:
            raise self.way.broke(error, False) from None

    def say(self, text: str) -> Iterator[TurnEvent]:
        """`send` and then `events`. On this machine, and while nothing goes wrong, that is one exchange."""
        check_message(text)
        sending, seq, heard = turn.MessageRequest(text, os.urandom(16).hex()), 0, False
        if (
            (bond := self.finder.bond)
            and isinstance(bond.way, LocalTransport)
            and not self.widest
            and not self.finder.closed
        ):
            with (
                suppress(ConnectionLost),
                bond.response("POST", "/v1/messages", sending, TIMEOUT, events=True, kept=True) as response,
            ):
                seq = int(response.headers[MESSAGE_HEADER])
                for event in filter(None, self._heard(response)):
                    heard = True
                    yield event
                    if isinstance(event, DoneEvent | FailedEvent):
                        return
        yield from self.events(seq or self.send(text, sending.key), heard)

    def events(self, seq: int, heard: bool = False) -> Iterator[TurnEvent]:
        """The live events of the turn that answers a message. The last is `Done` or `Failed`."""
        attempts, path = self.finder.attempts(), f"/v1/messages/{seq}/events"
        while True:
            bond = next(attempts)
            with suppress(ConnectionLost), bond.response("GET", path, None, bond.way.silence, events=True) as response:
                if heard:
                    yield RestartEvent()
                for event in self._heard(response):
                    if not event:  # the line has held for a while, so earlier drops do not count
                        attempts = self.finder.attempts()
                        continue
                    heard = True
                    yield event
                    if isinstance(event, DoneEvent | FailedEvent):
                        return

    def download(self, path: str, body: object, into: BinaryIO, on_size: Callable[[int], None]) -> None:
        for bond in self.finder.attempts():
            into.truncate(into.seek(0))
            with suppress(ConnectionLost), bond.response("POST", path, body, 600) as response:
                while block := response.read(1 << 20):
                    into.write(block)
                    on_size(into.tell())
                return

    def interrupt(self, *, own: bool = False) -> None:
        self.call("POST", "/v1/interrupt", object, turn.InterruptRequest(own))

    def recall(self, query: str, k: int, since: str | None, until: str | None, around: int) -> list[Hit]:
        whole = [text and encodable(text[: limits.MESSAGE_BYTES]) for text in (query, since, until)]
        return self.call("POST", "/v1/recall", list[Hit], RecallRequest(whole[0] or "", k, whole[1], whole[2], around))

    def notices(self) -> list[Notice]:
        """It waits for a sleep under way. A resident that stops meanwhile is not started again for this."""
        with suppress(ConnectionLost, SamestreamError):
            if bond := self.finder.bond:
                return bond.call("POST", "/v1/notices", list[Notice], timeout=None)
        return []

    def _meet(self, way: LocalTransport | RemoteTransport) -> HandshakeResult:
        self._met = shake_hands(self.home, way, LineOptions(self.lane, self._chat, self._tool, self._stay))
        self.receipt = self._met.admission.receipt
        return self._met

    def _heard(self, response: HTTPResponse) -> Iterator[TurnEvent | None]:
        """None is a sign of life. It ends where another exchange must take up the turn."""
        has_standby = len(self._met.admission.nodes) > 1  # which only a caller from another machine is told
        for line in response:
            if line.startswith(b":"):
                yield None
            elif line.startswith(b"data: ") and line.endswith(b"\n"):
                try:
                    event = _events.decode(line[6:])
                except msgspec.ValidationError:  # of a type that a newer resident sends
                    continue
                if isinstance(event, FailedEvent) and event.code == "resident.stopping" and has_standby:
                    return
                if isinstance(event, DoneEvent):
                    self.receipt = self._met.vouch_for(event.receipt, self.home)
                yield event


def dial(home: Home, trust: str | os.PathLike[str] | None = None, tool: bool = False) -> Connection:
    """A limited device always has a visit of its own."""
    asked = None if trust is None else load_contract(trust, Path())
    connection = _tools(home) if tool else Connection(home)
    try:
        if asked or connection.widest:
            connection.trust(TrustRequest(asked))
    except BaseException:
        connection.close()
        raise
    return connection


def _tools(home: Home) -> Connection:
    """Away from the resident's machine, this device invites its own coding tools."""
    try:
        return Connection(home, tool=True)
    except UnpairedError:
        if not (home.remote.exists() or home.place.exists()):
            raise
    with Connection(home) as own:
        if own.widest:
            raise SamestreamError("remote.no_tools")
        assert isinstance(own.way, RemoteTransport)
        code = own.call("POST", "/v1/devices", PairingCode, InviteRequest("mcp", tool=True)).code
    return Connection(home, tool=True, way=RemoteTransport(own.way.address, code))


def check_message(text: str, files: Sequence[turn.FileUpload] = ()) -> None:
    if (flaw := limits.objection(text)) and not (files and flaw == "empty"):
        raise error_for(f"message.{flaw}")
