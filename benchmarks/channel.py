"""Just enough of a WebSocket client to drive nanobot's channel: unfragmented JSON text frames on loopback."""

import base64
import json
import os
import socket
from typing import Any

TEXT = 1
CLOSE = 8
PING = 9
PONG = 10


class Channel:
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
        size = bytes([128 | len(data)]) if len(data) < 126 else bytes([128 | 126]) + len(data).to_bytes(2)
        self.socket.sendall(bytes([128 | opcode]) + size + bytes(4) + data)  # a mask of zeros leaves the data as it is

    def receive(self) -> dict[str, Any]:
        while len(head := self.reader.read(2)) == 2 and (opcode := head[0] & 15) != CLOSE:
            size = head[1]
            if size >= 126:
                # The true length follows, in two bytes or in eight.
                size = int.from_bytes(self.reader.read(2 if size == 126 else 8))
            data = self.reader.read(size)
            if opcode == TEXT:
                return dict(json.loads(data))
            if opcode == PING:
                self.send(data, PONG)
        raise ConnectionError("nanobot closed its channel")

    def close(self) -> None:
        self.reader.close()
        self.socket.close()
