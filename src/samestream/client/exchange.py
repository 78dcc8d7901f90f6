"""This module makes one HTTP exchange with a resident, and turns each way in which that can fail into an error."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import NamedTuple, TypeVar

import msgspec

from samestream import i18n
from samestream.client.transports import ConnectionLost, LocalTransport, Transport
from samestream.core.api.common import ErrorResponse
from samestream.core.api.events import EVENT_STREAM
from samestream.errors import (
    HandshakeNeededError,
    LedgerAwayError,
    NodeAwayError,
    NodeChangingError,
    NodePausedError,
    StandbyError,
    relayed_error,
)

T = TypeVar("T")

# An exchange has this many seconds, unless it carries the events of a turn.
REQUEST_TIMEOUT_SECONDS = 30

# Like any GET, a request to one of these paths can be sent again when it is not known whether it arrived.
REPEATABLE_PATHS = (
    "/v1/hello", "/v1/handshake", "/v1/messages", "/v1/recall", "/v1/imports", "/v1/interrupt",
    "/v1/move/snapshot", "/v1/move/handover", "/v1/nodes/orders", "/v1/nodes/key",
)  # fmt: skip

# A proxy answers with one of these statuses when it cannot reach the resident.
GATEWAY_STATUSES = (502, 503, 504)


class AuthorizedSession(NamedTuple):
    """This holds a token together with the resident that gave it.

    Threads share a connection, and any of them may replace its session. The three values are replaced as one, so that
    a token is never sent to another address than the one that it was given under.
    """

    transport: Transport
    # Both sides signed this in the handshake. It is the resident's URL, or the hash of its certificate.
    signed_address: str
    # This is empty until the handshake is done.
    token: str = ""

    def call(
        self,
        method: str,
        path: str,
        response_type: type[T],
        body: object = None,
        timeout: float | None = REQUEST_TIMEOUT_SECONDS,
    ) -> T:
        """Send a request, and return its decoded answer."""
        with self.request(method, path, body, timeout) as response:
            return msgspec.json.decode(response.read(), type=response_type)

    @contextmanager
    def request(
        self,
        method: str,
        path: str,
        body: object,
        timeout: float | None,
        *,
        events: bool = False,
        keep_alive: bool = False,
    ) -> Iterator[HTTPResponse]:
        """Send a request, and yield its response if that is a success. A failure while it is read is handled here too.

        With `events` the answer is a stream, and the timeout is only for it to begin. With `keep_alive` an earlier
        socket is used again. That socket may have died meanwhile, so the caller must be able to repeat the request.
        """
        is_repeatable = method == "GET" or path in REPEATABLE_PATHS
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Accept-Language": i18n.current_language.get(),
            "Accept": EVENT_STREAM if events else "application/json",
        }
        try:
            with self._connect(timeout, keep_alive=keep_alive) as http:
                encoded_body = None if body is None else msgspec.json.encode(body)
                http.request(method, self.transport.path_prefix + path, encoded_body, headers)
                # The connection forgets its socket if the response is its last.
                socket = http.sock
                with http.getresponse() as response:
                    if response.status >= 300:
                        raise _error_in(response, has_token=bool(self.token), is_repeatable=is_repeatable)
                    if events:
                        socket.settimeout(self.transport.max_silence_seconds)
                    yield response
                    if keep_alive:
                        # The socket can be used again only once the rest is read. The caller already has its answer.
                        with suppress(OSError, HTTPException):
                            response.read()
        except (OSError, HTTPException) as error:
            raise self.transport.exchange_error(error, is_repeatable=is_repeatable) from error
        except msgspec.DecodeError as error:
            # Whatever answered is not a resident.
            raise self.transport.handshake_error("stranger") from error

    def _connect(self, timeout: float | None, *, keep_alive: bool) -> AbstractContextManager[HTTPConnection]:
        if keep_alive and isinstance(self.transport, LocalTransport):
            return self.transport.reuse_connection(self.signed_address, timeout)
        return closing(self.transport.connect(self.signed_address, timeout))


def _error_in(response: HTTPResponse, *, has_token: bool, is_repeatable: bool) -> Exception:
    """Return the error for a refusal. It is `ConnectionLost` if a new handshake, here or at another node, may help."""
    if response.status in GATEWAY_STATUSES and response.getheader("content-type") != "application/json":
        return HTTPException(f"HTTP {response.status}")
    refusal = msgspec.json.decode(response.read(), type=ErrorResponse)
    error = relayed_error(refusal.code, refusal.message, refusal.elsewhere)
    if isinstance(error, HandshakeNeededError | NodeChangingError):
        return ConnectionLost()
    # During a handshake the node finder needs the refusal itself, which may point to other nodes.
    if not has_token:
        return error
    if isinstance(error, StandbyError | NodeAwayError | NodePausedError):
        return ConnectionLost()
    # A node that lost its database may have committed the request just before.
    if isinstance(error, LedgerAwayError) and is_repeatable:
        return ConnectionLost()
    return error
