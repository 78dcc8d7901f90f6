"""A peer loads this through PYTHONPATH. It ends the process before it can look up or reach anything but loopback."""

import os
import socket
from typing import Any

_getaddrinfo = socket.getaddrinfo
_connect = socket.socket.connect


def _check(host: str | bytes | None) -> None:
    if host is not None and os.fsdecode(host) not in ("127.0.0.1", "::1", "localhost"):
        os.write(2, f"Stopped: an attempt to reach {host!r}.\n".encode())
        os._exit(1)  # An exception might be caught, and the retries would be timed.


def getaddrinfo(host: str | bytes | None, *arguments: Any, **options: Any) -> Any:
    _check(host)
    return _getaddrinfo(host, *arguments, **options)


def connect(self: socket.socket, address: Any) -> None:
    if self.family in (socket.AF_INET, socket.AF_INET6):
        _check(address[0])
    _connect(self, address)


socket.getaddrinfo = getaddrinfo
socket.socket.connect = connect  # type: ignore[method-assign, assignment]
