"""This module holds the two transports to a resident: plain HTTP on this machine, and TLS to another.

Both use the standard library's HTTP client, which is quick to import and never goes through the environment's proxies.
Each also makes the errors for its failures, since what the owner should do depends on where the resident is.
"""

import os
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPSConnection
from typing import Literal, TypeAlias
from urllib.parse import urlsplit

from samestream.client import launch
from samestream.core.api.events import KEEP_ALIVE_SECONDS
from samestream.core.api.identity import ResidentAddress
from samestream.core.identity import handshake, signatures
from samestream.core.identity.pairing_codes import split_pairing_code
from samestream.errors import (
    JoinArgumentError,
    ResidentError,
    ResidentStoppedError,
    SamestreamError,
    UnconfirmedError,
    UnreachableError,
    error_for,
    relayed_error,
)
from samestream.home.disk import read_text
from samestream.home.folder import Home
from samestream.home.hosts_and_ports import is_service_url
from samestream.i18n import tell

CONNECT_TIMEOUT_SECONDS = 10
# One node of several gets less time at first. A paused one accepts and then says nothing, while another may have taken
# over.
SHORT_CONNECT_TIMEOUT_SECONDS = 2
KEEPALIVE_INTERVAL_SECONDS = 5

# This says what a caller does about a resident of an earlier version.
IfOutdated: TypeAlias = Literal[
    "replace",
    "replace_later",  # The caller is that resident's child, and would be ended with it.
    "use_if_busy",  # The caller shows or answers orders, for which that resident's work may be waiting.
    "use",
]


class ConnectionLost(Exception):
    """The resident went away or has forgotten this line, and the request can safely be sent again."""


class LocalTransport:
    """This reaches the resident of a home on this machine. With `start`, it starts one whenever none is running."""

    # Each attempt at a request comes after one of these pauses, in seconds.
    retry_pauses: tuple[float, ...] = (0, 0.05, 0.2, 0.5, 1)
    path_prefix = ""
    # A turn's events may pause for any length of time, since the socket closes if the resident dies.
    max_silence_seconds = None

    # `locate` sets these.
    _resident: ResidentAddress
    pairing_secret: str

    def __init__(self, home: Home, *, start: bool, if_outdated: IfOutdated = "replace") -> None:
        self._home = home
        self._if_outdated = if_outdated
        self._may_start = start
        self._is_closed = False
        # The idle connection is kept by process id, because a forked child must not share its parent's.
        self._idle_connections: dict[int, HTTPConnection] = {}

    def locate(self) -> str:
        """Find the resident, and return the address that both sides sign in the handshake: its URL."""
        resident = launch.find(self._home, start=self._may_start)
        if resident and resident.is_outdated and self._if_outdated != "use":
            if self._if_outdated == "use_if_busy":
                launch.replace_outdated_if_idle(self._home)
            else:
                launch.replace_outdated(self._home, wait=self._if_outdated == "replace")
            resident = launch.find(self._home, start=self._may_start)
        if not resident:
            raise ResidentStoppedError("resident.stopped")
        self._resident = resident
        self.pairing_secret = resident.pairing_code
        return resident.url

    def is_expected_persona(self, persona_key: str) -> bool:
        """Say whether this is the persona that the home names. This is asked only while no persona is pinned."""
        return persona_key == self._resident.persona_key

    def is_available(self) -> bool:
        """Say whether a request can be made without starting a resident."""
        return self._home.is_running()

    def connect(self, signed_address: str, timeout: float | None) -> HTTPConnection:
        """Return a new connection, if the resident that signed the address is still the one that is running."""
        # Once a resident has died, any program can listen on its port, and must not be sent a token.
        if launch.find(self._home, start=False) != self._resident or signed_address != self._resident.url:
            raise ConnectionLost
        return HTTPConnection(signed_address.removeprefix("http://"), timeout=timeout)

    @contextmanager
    def reuse_connection(self, signed_address: str, timeout: float | None) -> Iterator[HTTPConnection]:
        """Yield the idle connection or else a new one, and keep it open for the next time if all goes well."""
        http = self._idle_connections.pop(os.getpid(), None)
        if http and _has_ended(http.sock, timeout):
            http.close()
        if not http or not http.sock:
            http = self.connect(signed_address, timeout)
        with ExitStack() as cleanup:
            cleanup.enter_context(closing(http))
            yield http
            if http.sock and not self._is_closed:
                # Another thread may have put a connection back first, and then this one is closed.
                idle = self._idle_connections.setdefault(os.getpid(), http)
                if idle is http:
                    cleanup.pop_all()

    def close(self) -> None:
        """Close the idle connection, and keep no more."""
        self._is_closed = True
        http = self._idle_connections.pop(os.getpid(), None)
        if http:
            http.close()

    def exchange_error(self, cause: Exception, *, is_repeatable: bool) -> Exception:
        """Return the error for an exchange that broke off. Only a time-out is final, since that resident hangs."""
        if isinstance(cause, TimeoutError):
            return ResidentError("resident.stuck", pid=self._resident.pid)
        return ConnectionLost()

    def unreachable_error(self) -> SamestreamError:
        return ResidentError("resident.lost", log=self._home.log)

    def handshake_error(self, reason: str, **facts: object) -> SamestreamError:
        return error_for(f"handshake.{reason}", pin=self._home.pin, url=self._resident.url, **facts)


class RemoteTransport:
    """This reaches a resident on another machine over TLS, either directly or through a reverse proxy."""

    # Each attempt at a request comes after one of these pauses, in seconds. They add up to about a minute.
    retry_pauses: tuple[float, ...] = (0, 0.2, 0.5, 1, 2, 4, 8, 15, 15, 15)
    # The resident sends a pulse among a turn's events. After this many seconds without one, the line is dead.
    max_silence_seconds = 3 * KEEP_ALIVE_SECONDS

    def __init__(self, address: str, pairing_code: str | None = None) -> None:
        """The address is HOST:PORT, or the https URL of a proxy. Only a new device needs a pairing code."""
        self.address = address
        self.pairing_code = pairing_code
        self._is_proxied = address.lower().startswith("https://")

        url = address if self._is_proxied else f"https://{address}"
        if not is_service_url(url):
            raise JoinArgumentError("remote.address")
        self._url = urlsplit(url)
        is_host_and_port = self._url.port is not None and not self._url.path
        if not self._is_proxied and not is_host_and_port:
            raise JoinArgumentError("remote.address")
        self.path_prefix = self._url.path.rstrip("/")

        code_halves = ("", "") if pairing_code is None else split_pairing_code(pairing_code)
        if not code_halves:
            raise JoinArgumentError("remote.code")
        self._persona_id_prefix, self.pairing_secret = code_halves

        self._tls = _make_tls_context(is_proxied=self._is_proxied)
        # The node finder clears this while it has other nodes to try.
        self.is_only_node = True
        self._timeout_count = 0
        self._last_failure = ""

    @property
    def has_timed_out(self) -> bool:
        """Say whether connecting has timed out since the last time that it was quick."""
        return self._timeout_count > 0

    def locate(self) -> str:
        """Reach the node, and return the address that both sides sign in the handshake."""
        http = self._open_connection()
        signed_address = self._signed_address_of(http)
        http.close()
        return signed_address

    def is_expected_persona(self, persona_key: str) -> bool:
        """Say whether this is the persona that the pairing code names. This is asked only while none is pinned."""
        if not self._persona_id_prefix:
            return False
        return signatures.persona_id(persona_key).startswith(self._persona_id_prefix)

    def is_available(self) -> bool:
        """Say whether a request can be made without starting a resident. None is ever started from afar."""
        return True

    def connect(self, signed_address: str, timeout: float | None) -> HTTPConnection:
        """Return a new connection. Nothing is sent to another certificate than the one that the persona signed."""
        http = self._open_connection()
        if self._signed_address_of(http) != signed_address:
            http.close()
            raise ConnectionLost
        http.sock.settimeout(timeout)
        # Some requests have no timeout, so TCP's keep-alive must notice if the machine vanishes.
        http.sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if hasattr(socket, "TCP_KEEPIDLE"):
            http.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, self.max_silence_seconds)
            http.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, KEEPALIVE_INTERVAL_SECONDS)
        return http

    def exchange_error(self, cause: Exception, *, is_repeatable: bool) -> Exception:
        """Return the error for an exchange that broke off, when the request may or may not have arrived."""
        self._last_failure = getattr(cause, "verify_message", None) or getattr(cause, "strerror", None) or str(cause)
        if is_repeatable:
            return ConnectionLost()
        return UnconfirmedError("remote.unsure", address=self.address)

    def unreachable_error(self) -> SamestreamError:
        return UnreachableError("remote.unreachable", address=self.address, why=self._last_failure or "?")

    def handshake_error(self, reason: str, **facts: object) -> SamestreamError:
        """Return an error with the same code as on this machine, but with advice that fits another machine."""
        return relayed_error(f"handshake.{reason}", tell(f"remote.{reason}", address=self.address, **facts))

    def _open_connection(self) -> HTTPSConnection:
        """Connect to the node. One of several gets a short timeout, which grows by a second each time it runs out."""
        timeout = CONNECT_TIMEOUT_SECONDS
        if not self.is_only_node:
            timeout = min(SHORT_CONNECT_TIMEOUT_SECONDS + self._timeout_count, CONNECT_TIMEOUT_SECONDS)
        http = HTTPSConnection(self._url.netloc, timeout=timeout, context=self._tls)
        started_at = time.monotonic()
        try:
            http.connect()
        except (OSError, UnicodeError) as error:
            http.close()
            if isinstance(error, TimeoutError):
                self._timeout_count += 1
            # Nothing has been sent yet.
            raise self.exchange_error(error, is_repeatable=True) from error
        # A line that works but is slow keeps its longer timeout.
        if time.monotonic() - started_at < SHORT_CONNECT_TIMEOUT_SECONDS / 2:
            self._timeout_count = 0
        return http

    def _signed_address_of(self, http: HTTPSConnection) -> str:
        if self._is_proxied:
            return handshake.proxy_address(self.address)
        return handshake.tls_address(http.sock.getpeercert(binary_form=True) or b"")


Transport: TypeAlias = LocalTransport | RemoteTransport


def transports_for(home: Home, *, start: bool, if_outdated: IfOutdated = "replace") -> list[Transport]:
    """Return a transport for each address that the home has joined, or else the one to its own resident."""
    addresses = (read_text(home.remote_addresses) or "").split()
    if not addresses:
        return [LocalTransport(home, start=start, if_outdated=if_outdated)]
    return [RemoteTransport(address) for address in addresses]


def _make_tls_context(*, is_proxied: bool) -> ssl.SSLContext:
    if is_proxied:
        return ssl.create_default_context()
    # The persona signs the certificate's hash in the handshake, so no authority is needed. They are slow to load.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


def _has_ended(idle_socket: socket.socket, timeout: float | None) -> bool:
    """Say whether an idle socket is of no more use. If it still is, leave it with this timeout.

    It peeks rather than writes, because writing to a closed socket would kill a program that heeds SIGPIPE.
    """
    idle_socket.setblocking(False)
    try:
        idle_socket.recv(1, socket.MSG_PEEK)
    except OSError as error:
        idle_socket.settimeout(timeout)
        # A sound socket has nothing to read, so reading it would block.
        return not isinstance(error, BlockingIOError)
    return True
