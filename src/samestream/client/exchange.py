"""One HTTP exchange with a resident."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPException, HTTPResponse
from typing import NamedTuple, TypeVar

import msgspec

from samestream import i18n
from samestream.client.transports import ConnectionLost, LocalTransport, RemoteTransport
from samestream.core.api.common import ErrorResponse
from samestream.core.api.events import EVENT_STREAM
from samestream.errors import (
    HandshakeNeededError,
    LedgerAwayError,
    NodeAwayError,
    NodeChangingError,
    NodePausedError,
    StandbyError,
    relayed,
)

T = TypeVar("T")

TIMEOUT = 30  # seconds, for all but the events of a turn
REPEATABLE = (
    "/v1/hello", "/v1/handshake", "/v1/messages", "/v1/recall", "/v1/imports", "/v1/interrupt",
    "/v1/move/snapshot", "/v1/move/handover", "/v1/nodes/orders", "/v1/nodes/key",
)  # fmt: skip


class AuthorizedSession(NamedTuple):
    """Threads share a connection, so a token never travels apart from the name that it was given under."""

    way: LocalTransport | RemoteTransport
    name: str
    token: str = ""

    def call(self, method: str, path: str, kind: type[T], body: object = None, timeout: float | None = TIMEOUT) -> T:
        with self.response(method, path, body, timeout) as response:
            return msgspec.json.decode(response.read(), type=kind)

    @contextmanager
    def response(
        self, method: str, path: str, body: object, timeout: float | None, events: bool = False, kept: bool = False
    ) -> Iterator[HTTPResponse]:
        """With `events`, the timeout is for the answer to begin. A `kept` connection may have died meanwhile."""
        repeatable, way = method == "GET" or path in REPEATABLE, self.way
        headers = {"Authorization": f"Bearer {self.token}", "Accept-Language": i18n.language.get()}
        headers["Accept"] = EVENT_STREAM if events else "application/json"
        try:
            reach = (
                way.kept if kept and isinstance(way, LocalTransport) else lambda *where: closing(way.connect(*where))
            )
            with reach(self.name, timeout) as http:
                http.request(method, way.prefix + path, None if body is None else msgspec.json.encode(body), headers)
                socket = http.sock
                with http.getresponse() as response:
                    if response.status >= 300:
                        _raise(response, bool(self.token), repeatable)
                    if events:
                        socket.settimeout(way.silence)
                    yield response
                    if kept:
                        with suppress(OSError, HTTPException):
                            response.read()
        except (OSError, HTTPException) as error:
            raise way.broke(error, repeatable) from error
        except msgspec.DecodeError as error:
            raise way.distrust("stranger") from error


def _raise(response: HTTPResponse, bonded: bool, repeatable: bool) -> None:
    if response.status in (502, 503, 504) and response.getheader("content-type") != "application/json":
        raise HTTPException(f"HTTP {response.status}")  # from a proxy whose resident is away
    refusal = msgspec.json.decode(response.read(), type=ErrorResponse)
    error = relayed(refusal.code, refusal.message, refusal.elsewhere)
    aside = isinstance(error, StandbyError | NodeAwayError | NodePausedError) or (
        repeatable and isinstance(error, LedgerAwayError)
    )
    if isinstance(error, HandshakeNeededError | NodeChangingError) or (bonded and aside):
        raise ConnectionLost
    raise error
