"""This module connects the network filter to a public host, directly or through the owner's own proxy."""

import asyncio
import base64
import ipaddress
import socket
import ssl
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from samestream.core.work.command_hosts import HTTP_PORT, HTTPS_PORT, Endpoint
from samestream.core.work.fake_addresses import FAKE_NETWORK, LOCAL_ENDINGS
from samestream.work.actions.fetch import is_public_address

SOCKS_PORT = 1080
ADDRESS_TIMEOUT_SECONDS = 10


class OwnNetworkError(Exception):
    """The host is on the owner's own network, which no command may reach."""


class Link(NamedTuple):
    """This is an open connection towards a host."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    # If this is not None, an HTTP proxy is at the other end. It needs whole addresses, and these headers.
    proxy_headers: list[tuple[bytes, bytes]] | None = None
    is_hidden: bool = False  # A proxy has made up the host's address, so nobody here knows where it leads.


def is_public_answer(address: str) -> bool:
    """Say whether an address that a name has led to is outside the owner's network."""
    return is_public_address(address) or ipaddress.ip_address(address.partition("%")[0]) in FAKE_NETWORK


async def connect(endpoint: Endpoint, *, is_tunnel: bool) -> Link:
    """Open a connection for a tunnel, or for one request in plain HTTP.

    It goes to the very address that was checked, so that a second look-up cannot lead elsewhere. That does not hold
    through a proxy, which makes its own look-up.
    """
    proxy = _proxy_for("https" if is_tunnel else "http", endpoint.name)
    try:
        addresses = await _public_addresses(endpoint.name)
    except socket.gaierror:
        # Many networks with a proxy leave the look-up of outside names to it.
        if not proxy:
            raise
        addresses = []
    if not proxy:
        link = await _connect_directly(addresses, endpoint.port)
    elif is_tunnel or proxy.scheme.startswith("socks"):
        link = await _tunnel_through(proxy, endpoint)
    else:
        reader, writer = await asyncio.open_connection(proxy.hostname, _port_of(proxy), ssl=_tls_for(proxy))
        link = Link(reader, writer, _authorisation_for(proxy))
    return link._replace(is_hidden=any(ipaddress.ip_address(each) in FAKE_NETWORK for each in addresses))


async def _public_addresses(name: str) -> list[str]:
    """Return a host's addresses with those of IPv4 first, or raise if any is on the owner's network."""
    if is_plainly_private(name):
        raise OwnNetworkError
    literal = as_address(name)
    if literal:
        return [literal]
    answers = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
    addresses = [str(socket_address[0]) for *_, socket_address in answers]
    if not all(map(is_public_answer, addresses)):
        raise OwnNetworkError
    return sorted(addresses, key=lambda address: ":" in address)


def is_plainly_private(name: str) -> bool:
    """Say whether a host is on the owner's network, as far as that can be seen without a look-up."""
    literal = as_address(name)
    if literal:
        return not is_public_address(literal) or ipaddress.ip_address(literal) in FAKE_NETWORK
    return "." not in name or name.endswith(LOCAL_ENDINGS)


def as_address(name: str) -> str | None:
    """Return the address that a host is written as, in any form that the system reads, such as "127.1"."""
    try:
        if ":" in name:
            return str(ipaddress.IPv6Address(name))
        return socket.inet_ntoa(socket.inet_aton(name))
    except (OSError, ValueError):
        # The host is a name.
        return None


async def _connect_directly(addresses: list[str], port: int) -> Link:
    for address in addresses[:-1]:
        try:
            async with asyncio.timeout(ADDRESS_TIMEOUT_SECONDS):
                return Link(*await asyncio.open_connection(address, port))
        except OSError:
            # The next address may answer.
            continue
    return Link(*await asyncio.open_connection(addresses[-1], port))


async def _tunnel_through(proxy: SplitResult, endpoint: Endpoint) -> Link:
    # Few owners have a proxy, so the library is loaded only for them.
    from python_socks import ProxyError, ProxyType
    from python_socks.async_.asyncio.v2 import Proxy

    client = Proxy(
        ProxyType.SOCKS5 if proxy.scheme.startswith("socks") else ProxyType.HTTP,
        proxy.hostname or "",
        _port_of(proxy),
        username=unquote(proxy.username or "") or None,
        password=unquote(proxy.password or "") or None,
        rdns=True,
        proxy_ssl=_tls_for(proxy),
    )
    try:
        stream = await client.connect(endpoint.name, endpoint.port)
    except ProxyError as error:
        raise ConnectionError from error
    return Link(stream.reader, stream.writer)


def _proxy_for(scheme: str, name: str) -> SplitResult | None:
    proxies = getproxies()
    url = proxies.get(scheme) or proxies.get("all")
    if not url or proxy_bypass(name):
        return None
    return urlsplit(url if "://" in url else f"http://{url}")


def _port_of(proxy: SplitResult) -> int:
    return proxy.port or {"http": HTTP_PORT, "https": HTTPS_PORT}.get(proxy.scheme, SOCKS_PORT)


def _tls_for(proxy: SplitResult) -> ssl.SSLContext | None:
    return ssl.create_default_context() if proxy.scheme == "https" else None


def _authorisation_for(proxy: SplitResult) -> list[tuple[bytes, bytes]]:
    if not proxy.username:
        return []
    credentials = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}"
    return [(b"Proxy-Authorization", b"Basic " + base64.b64encode(credentials.encode()))]
