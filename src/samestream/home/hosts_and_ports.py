"""This module holds small helpers for hosts, ports and URLs."""

import ipaddress
import re
import socket
from functools import lru_cache
from urllib.parse import urlsplit


def host_and_port(host: str, port: int) -> str:
    """Join a host and a port as a URL does, with an IPv6 address in brackets."""
    if ":" in host:
        return f"[{host}]:{port}"
    return f"{host}:{port}"


def is_loopback(host: str) -> bool:
    """Say whether the host is "localhost" or a loopback address. No name is looked up."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        # The host is a name rather than an address.
        return host.lower() == "localhost"


@lru_cache
def is_loopback_url(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname or "")


def is_service_url(url: str) -> bool:
    """Say whether the URL can be the address of an HTTP service.

    It may have no user name, password or query. Those often hold a key, and an address is shown in messages.
    """
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        # A URL or a port that cannot be parsed is no service's address.
        return False
    if parts.username or parts.password or parts.query:
        return False
    has_space_or_control = re.search(r"[\x00-\x20]", url)
    if has_space_or_control:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and port != 0


def listen(host: str, port: int) -> socket.socket:
    """Open a listening socket, on IPv6 if the host is an IPv6 address."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family)
