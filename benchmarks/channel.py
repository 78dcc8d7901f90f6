"""This module holds a small WebSocket client for nanobot's channel: unfragmented JSON text frames on loopback."""

import base64
import json
import os
import socket
from typing import Any

TEXT = 1
CLOSE = 8
PING = 9
PONG = 10
OPCODE_BITS = 15
FINAL_BIT = 128
MASK_BIT = 128
# These two sizes mean that the true length follows, in two bytes or in eight.
TWO_BYTE_SIZE = 126
EIGHT_BYTE_SIZE = 127


class Channel:
    """A channel is one open WebSocket."""

    def __init__(self, port: int, path: str) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=120)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.reader = self.socket.makefile("rb")
        self.socket.sendall(
            f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            f"Sec-WebSocket-Key: {base64.b64encode(os.urandom(16)).decode()}\r\n"
            "Sec-WebSocket-Version: 13\r\n\r\n".encode()
        )
        status = self.reader.readline()
        assert status.startswith(b"HTTP/1.1 101"), status
        while self.reader.readline().strip():
            pass

    def send(self, data: bytes, opcode: int = TEXT) -> None:
        """Send one frame. A client must mask its frames, and a mask of zeros leaves the data as it is."""
        if len(data) < TWO_BYTE_SIZE:
            size = bytes([MASK_BIT | len(data)])
        else:
            size = bytes([MASK_BIT | TWO_BYTE_SIZE]) + len(data).to_bytes(2)
        mask = bytes(4)
        self.socket.sendall(bytes([FINAL_BIT | opcode]) + size + mask + data)

    def receive(self) -> dict[str, Any]:
        """Return the next text frame as JSON, answering any ping that comes first."""
        while len(head := self.reader.read(2)) == 2:
            opcode = head[0] & OPCODE_BITS
            if opcode == CLOSE:
                break
            size = head[1]
            if size == TWO_BYTE_SIZE:
                size = int.from_bytes(self.reader.read(2))
            elif size >= EIGHT_BYTE_SIZE:
                size = int.from_bytes(self.reader.read(8))
            data = self.reader.read(size)
            if opcode == TEXT:
                return dict(json.loads(data))
            if opcode == PING:
                self.send(data, PONG)
        raise ConnectionError("nanobot closed its channel")

    def close(self) -> None:
        self.reader.close()
        self.socket.close()
