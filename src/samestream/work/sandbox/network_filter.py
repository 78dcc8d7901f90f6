"""This module holds the HTTP proxy that is a command's only way out of the sandbox.

It lets through what goes to the command's hosts, and remembers the others, so that the result can name them. A name
that is refused is never looked up, since a look-up can carry data too.
"""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, closing, suppress
from typing import Literal, TypeAlias
from urllib.parse import urlsplit

import h11

from samestream.core.work import command_hosts
from samestream.core.work.command_hosts import ANY_HOST, HTTP_PORT, HTTPS_PORT, Endpoint
from samestream.work.sandbox import routes
from samestream.work.sandbox.routes import Link, OwnNetworkError

# `[sandbox]` in `i18n/en.toml` has a sentence for each value.
Refusal: TypeAlias = Literal["not_named", "own_network", "unreachable"]

MAX_REMEMBERED_HOSTS = 10
CONNECT_TIMEOUT_SECONDS = 30
CHUNK_BYTES = 65_536
REPLACED_HEADERS = (b"host", b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization", b"upgrade")


class NetworkFilter:
    """This serves the connections of one command."""

    max_connections = 64  # Further ones wait, so that a command cannot use up the resident's descriptors.
    # If this is set, a host that a proxy hides is reached only by TLS, as `fake_addresses.py` explains.
    wants_certificates = False

    def __init__(self, hosts: Collection[str]) -> None:
        self._hosts = hosts
        self.refused: dict[str, Refusal] = {}
        self.hidden_hosts: set[str] = set()  # These were asked for in plain HTTP, which `wants_certificates` forbids.

    @asynccontextmanager
    async def serving(self, source: socket.socket, *, is_listener: bool) -> AsyncIterator[None]:
        """Answer connections during the block. `source` listens for them, or else the launcher sends one that does."""
        source.setblocking(False)
        task = asyncio.create_task(self._accept_all(source) if is_listener else self._accept_from_launcher(source))
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def open_link(self, endpoint: Endpoint, *, is_tunnel: bool) -> Link:
        """Connect to one of the hosts, unless it is on the owner's own network."""
        return await routes.connect(endpoint, is_tunnel=is_tunnel)

    async def _accept_from_launcher(self, launcher: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        has_arrived = asyncio.Event()
        loop.add_reader(launcher, has_arrived.set)
        try:
            await has_arrived.wait()
        finally:
            loop.remove_reader(launcher)
        _, [descriptor], _, _ = socket.recv_fds(launcher, 1, 1)
        with socket.socket(fileno=descriptor) as listener:
            listener.setblocking(False)
            await self._accept_all(listener)

    async def _accept_all(self, listener: socket.socket) -> None:
        free_places = asyncio.Semaphore(self.max_connections)
        async with asyncio.TaskGroup() as group:
            while await free_places.acquire():
                client, _ = await asyncio.get_running_loop().sock_accept(listener)
                group.create_task(self._serve(client)).add_done_callback(lambda _: free_places.release())

    async def _serve(self, client: socket.socket) -> None:
        """Serve one tunnel or one request. The connection is not used again, so each request is checked."""
        reader, writer = await asyncio.open_connection(sock=client)
        # Whatever breaks, the command sees its connection close, as it would on any network.
        with closing(writer), suppress(OSError, ValueError, h11.ProtocolError):
            parser = h11.Connection(h11.SERVER)
            request = await _next_event(parser, reader)
            if not isinstance(request, h11.Request):
                return
            endpoint = _endpoint_of(request)
            if not endpoint:
                writer.write(_closing_answer(400, "Bad Request"))
                return
            link = await self._connect(endpoint, writer, is_tunnel=request.method == b"CONNECT")
            if not link:
                return
            with closing(link.writer):
                if request.method == b"CONNECT":
                    await self._tunnel(endpoint, parser.trailing_data[0], Link(reader, writer), link)
                elif link.is_hidden and self.wants_certificates:
                    writer.write(self._send_to_https(request, endpoint))
                else:
                    await _forward(request, endpoint, parser, Link(reader, writer), link)

    async def _connect(self, endpoint: Endpoint, client: asyncio.StreamWriter, *, is_tunnel: bool) -> Link | None:
        """Connect to a host if that is allowed. Otherwise tell the command, and remember why."""
        refusal: Refusal = "not_named"
        if command_hosts.allows(self._hosts, endpoint):
            try:
                async with asyncio.timeout(CONNECT_TIMEOUT_SECONDS):
                    return await self.open_link(endpoint, is_tunnel=is_tunnel)
            except OwnNetworkError:
                # The result says so.
                refusal = "own_network"
            except OSError:
                # The error is not passed on, because it may name the owner's proxy.
                refusal = "unreachable"
        self._remember(endpoint.host, refusal)
        is_failure = refusal == "unreachable"
        client.write(
            _closing_answer(502, "Bad Gateway") if is_failure else _closing_answer(403, "Closed to the sandbox")
        )
        return None

    def _send_to_https(self, request: h11.Request, endpoint: Endpoint) -> bytes:
        """Return the answer to a plain request for a hidden host. Only the web's own port has a twin with TLS."""
        if len(self.hidden_hosts) < MAX_REMEMBERED_HOSTS:
            self.hidden_hosts.add(endpoint.host)
        if endpoint.port != HTTP_PORT:
            return _closing_answer(403, "Closed to the sandbox")
        address = urlsplit(request.target.decode())._replace(scheme="https", netloc=endpoint.host).geturl()
        return _closing_answer(307, "Temporary Redirect", f"Location: {address}\r\n")

    async def _tunnel(self, endpoint: Endpoint, early_bytes: bytes, client: Link, host: Link) -> None:
        """Pass bytes both ways. On the web's ports many sites share an address, so TLS must name this very host."""
        client.writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        if ANY_HOST not in self._hosts and endpoint.port in (HTTP_PORT, HTTPS_PORT):
            early_bytes, server_name = await _read_tls_greeting(early_bytes, client.reader)
            named = command_hosts.parse_endpoint(server_name or "", endpoint.port)
            # TLS names no server if the host is an address.
            if named != endpoint and (server_name or not routes.as_address(endpoint.name)):
                if named:
                    self._remember(named.host, "not_named")
                return
        elif host.is_hidden and self.wants_certificates:
            early_bytes, _ = await _read_tls_greeting(early_bytes, client.reader)
        host.writer.write(early_bytes)
        sending = asyncio.create_task(_pass_on(client.reader, host.writer))
        try:
            await _pass_on(host.reader, client.writer)
        finally:
            sending.cancel()

    def _remember(self, host: str, refusal: Refusal) -> None:
        if len(self.refused) < MAX_REMEMBERED_HOSTS:
            self.refused[host] = refusal


def _endpoint_of(request: h11.Request) -> Endpoint | None:
    target = request.target.decode()
    if request.method == b"CONNECT":
        return command_hosts.parse_endpoint(target)
    url = urlsplit(target)
    return command_hosts.parse_endpoint(url.netloc, HTTP_PORT) if url.scheme == "http" else None


async def _forward(request: h11.Request, endpoint: Endpoint, parser: h11.Connection, client: Link, host: Link) -> None:
    """Send one plain request on, naming the host that was checked whatever its headers said, and relay the answer."""
    url = urlsplit(request.target.decode())
    authority = f"{endpoint.host}:{HTTPS_PORT}" if endpoint.port == HTTPS_PORT else endpoint.host
    target = (url.path or "/") + (f"?{url.query}" if url.query else "")
    if host.proxy_headers is not None:
        target = f"http://{authority}{target}"
    headers = [(b"Host", authority.encode()), (b"Connection", b"close"), *(host.proxy_headers or ())]
    headers += [(name, value) for name, value in request.headers.raw_items() if name.lower() not in REPLACED_HEADERS]

    answering = asyncio.create_task(_pass_on(host.reader, client.writer))
    try:
        sender = h11.Connection(h11.CLIENT)
        event: h11.Event = h11.Request(method=request.method, target=target, headers=headers)
        while isinstance(event, h11.Request | h11.Data):
            host.writer.write(sender.send(event) or b"")
            await host.writer.drain()
            event = await _next_event(parser, client.reader)
        host.writer.write(sender.send(h11.EndOfMessage()) or b"")
        await answering
    finally:
        answering.cancel()


async def _next_event(parser: h11.Connection, reader: asyncio.StreamReader) -> h11.Event:
    while not isinstance(event := parser.next_event(), h11.Event):
        parser.receive_data(await reader.read(CHUNK_BYTES))
    return event


async def _read_tls_greeting(received: bytes, reader: asyncio.StreamReader) -> tuple[bytes, str | None]:
    """Read a client's first message, and return its bytes and the server that it names. Raise if it is not TLS."""
    names: list[str | None] = []
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.sni_callback = lambda _socket, name, _context: names.append(name)
    incoming = ssl.MemoryBIO()
    incoming.write(received)
    handshake = context.wrap_bio(incoming, ssl.MemoryBIO(), server_side=True)
    while True:
        try:
            handshake.do_handshake()
        except ssl.SSLError as error:
            # With no certificate the handshake must fail, but only after the name has been read.
            if names:
                return received, names[0]
            if not isinstance(error, ssl.SSLWantReadError) or len(received) > CHUNK_BYTES:
                raise
        chunk = await reader.read(CHUNK_BYTES)
        if not chunk:
            raise ConnectionResetError
        incoming.write(chunk)
        received += chunk


async def _pass_on(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    # If either side breaks off, the other finds its connection closed.
    with suppress(OSError):
        while chunk := await reader.read(CHUNK_BYTES):
            writer.write(chunk)
            await writer.drain()
        if writer.can_write_eof():
            writer.write_eof()


def _closing_answer(status: int, reason: str, headers: str = "") -> bytes:
    return f"HTTP/1.1 {status} {reason}\r\n{headers}Content-Length: 0\r\nConnection: close\r\n\r\n".encode()
