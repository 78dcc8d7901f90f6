"""The two ways to a resident: on this machine, and on another over TLS.

They use the standard library's HTTP client, which is quick to import and never goes through a proxy.
"""

import os
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import urlsplit

from samestream.client import launch
from samestream.core import limits
from samestream.core.api.identity import ResidentAddress
from samestream.core.identity import handshake, signatures
from samestream.errors import (
    JoinArgumentError,
    ResidentError,
    ResidentStoppedError,
    SamestreamError,
    UnconfirmedError,
    UnreachableError,
    error_for,
    relayed,
)
from samestream.home.addresses import is_address
from samestream.home.disk import read_text
from samestream.home.folder import Home
from samestream.i18n import tell

CONNECTING, AT_FIRST = 10, 2  # seconds. A paused node accepts and then says nothing, while another may have taken over


class ConnectionLost(Exception):
    """The resident went away, or has forgotten this line, before it got the request."""


class LocalTransport:
    """With `start`, a resident is started whenever none runs."""

    pauses: tuple[float, ...] = (0, 0.05, 0.2, 0.5, 1)  # seconds before each attempt
    prefix, silence = "", None
    _found: ResidentAddress

    def __init__(self, home: Home, start: bool) -> None:
        self._home, self._start, self._closed = home, start, False
        self._idle: dict[int, HTTPConnection] = {}  # by process, since a fork must not share one

    def locate(self) -> str:
        """Gives the name that both sides of the handshake sign."""
        if not (found := launch.find(self._home, start=self._start)):
            raise ResidentStoppedError("resident.stopped")
        self._found, self.secret = found, found.pairing_code
        return found.url

    def is_meant(self, persona_key: str) -> bool:
        """Where none is pinned yet."""
        return persona_key == self._found.persona_key

    def is_open(self) -> bool:
        """Whether a call would start nothing."""
        return self._home.is_running()

    def connect(self, name: str, timeout: float | None) -> HTTPConnection:
        if launch.find(self._home, start=False) != self._found or name != self._found.url:
            raise ConnectionLost  # a dead resident's port is anyone's
        return HTTPConnection(name.removeprefix("http://"), timeout=timeout)

    @contextmanager
    def kept(self, name: str, timeout: float | None) -> Iterator[HTTPConnection]:
        """A connection that stays open for the next time, if all goes well."""
        if (http := self._idle.pop(os.getpid(), None)) and _has_ended(http.sock, timeout):
            http.close()
        with ExitStack() as stack:
            yield (http := stack.enter_context(closing(http if http and http.sock else self.connect(name, timeout))))
            if http.sock and not self._closed and self._idle.setdefault(os.getpid(), http) is http:
                stack.pop_all()

    def close(self) -> None:
        self._closed = True
        if http := self._idle.pop(os.getpid(), None):
            http.close()

    def broke(self, error: Exception, repeatable: bool) -> Exception:
        return (
            ResidentError("resident.stuck", pid=self._found.pid)
            if isinstance(error, TimeoutError)
            else ConnectionLost()
        )

    def gone(self) -> SamestreamError:
        return ResidentError("resident.lost", log=self._home.log)

    def distrust(self, why: str, **facts: object) -> SamestreamError:
        return error_for(f"handshake.{why}", pin=self._home.pin, url=self._found.url, **facts)


class RemoteTransport:
    """`address` is HOST:PORT, or the https address of a proxy. A `code` pairs a new device."""

    pauses: tuple[float, ...] = (0, 0.2, 0.5, 1, 2, 4, 8, 15, 15, 15)
    silence = 3 * limits.PULSE  # seconds after which a turn's line is dead

    def __init__(self, address: str, code: str | None = None) -> None:
        self.code, self.is_alone, self._silences = code, True, 0
        self.address, self._proxied = address, address.lower().startswith("https://")
        url = address if self._proxied else f"https://{address}"
        if not is_address(url) or not (self._proxied or (urlsplit(url).port and not urlsplit(url).path)):
            raise JoinArgumentError("remote.address")
        if not (halves := ("", "") if code is None else handshake.halves(code)):
            raise JoinArgumentError("remote.code")
        (self._persona, self.secret), self._url, self._why = halves, urlsplit(url), ""
        self.prefix = self._url.path.rstrip("/")
        self._tls = ssl.create_default_context() if self._proxied else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if not self._proxied:  # the persona vouches for the certificate, and the authorities are slow to load
            self._tls.check_hostname, self._tls.verify_mode = False, ssl.CERT_NONE

    @property
    def is_silent(self) -> bool:
        return self._silences > 0

    def locate(self) -> str:
        http, name = self._dial()
        http.close()
        return name

    def is_meant(self, persona_key: str) -> bool:
        return bool(self._persona) and signatures.persona_id(persona_key).startswith(self._persona)

    def is_open(self) -> bool:
        return True

    def connect(self, name: str, timeout: float | None) -> HTTPConnection:
        """Nothing is sent to a certificate other than the one that was named."""
        http, shown = self._dial()
        if shown != name:
            http.close()
            raise ConnectionLost
        http.sock.settimeout(timeout)
        http.sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if hasattr(socket, "TCP_KEEPIDLE"):
            http.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, self.silence)
            http.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 5)
        return http

    def broke(self, error: Exception, repeatable: bool) -> Exception:
        self._why = getattr(error, "verify_message", None) or getattr(error, "strerror", None) or str(error)
        return ConnectionLost() if repeatable else UnconfirmedError("remote.unsure", address=self.address)

    def gone(self) -> SamestreamError:
        return UnreachableError("remote.unreachable", address=self.address, why=self._why or "?")

    def distrust(self, why: str, **facts: object) -> SamestreamError:
        return relayed(f"handshake.{why}", tell(f"remote.{why}", address=self.address, **facts))

    def _dial(self) -> tuple[HTTPSConnection, str]:
        timeout = CONNECTING if self.is_alone else min(AT_FIRST + self._silences, CONNECTING)
        http, began = HTTPSConnection(self._url.netloc, timeout=timeout, context=self._tls), time.monotonic()
        try:
            http.connect()
        except (OSError, UnicodeError) as error:
            http.close()
            self._silences += isinstance(error, TimeoutError)
            raise self.broke(error, True) from error
        if time.monotonic() - began < AT_FIRST / 2:  # a slow line keeps the longer wait
            self._silences = 0
        if self._proxied:
            return http, handshake.proxy_name(self.address)
        return http, handshake.channel_name(http.sock.getpeercert(binary_form=True) or b"")


def _has_ended(idle: socket.socket, timeout: float | None) -> bool:
    """To find out by writing would kill a program that heeds SIGPIPE."""
    idle.setblocking(False)
    try:
        idle.recv(1, socket.MSG_PEEK)
    except OSError as error:
        idle.settimeout(timeout)
        return not isinstance(error, BlockingIOError)
    return True


def ways_to(home: Home, start: bool) -> list[LocalTransport | RemoteTransport]:
    return [*map(RemoteTransport, (read_text(home.remote) or "").split())] or [LocalTransport(home, start)]
