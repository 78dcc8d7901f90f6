"""A node's way to the database, on loopback, which can be cut."""

import select
import socket
import struct
import threading
from contextlib import suppress
from typing import Literal, TypeAlias

Cut: TypeAlias = Literal["black hole", "lost renewals", "reset"]
RENEWAL = b"UPDATE site SET since"


class Cable:
    """What a black hole has swallowed arrives once it is mended, as TCP would have it."""

    def __init__(self, port: int) -> None:
        self._target = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._cut: Cut | None = None
        self._changed = threading.Condition()
        self._open = set[socket.socket]()
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self.cut("reset")
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def cut(self, how: Cut | None) -> None:
        with self._changed:
            self._cut = how
            self._changed.notify_all()
        for near in list(self._open) if how == "reset" else ():
            with suppress(OSError):
                near.shutdown(socket.SHUT_RD)  # which wakes its thread

    def _accept(self) -> None:
        # Accepting fails once the listener is closed, which is how this thread ends.
        with suppress(OSError):
            while True:
                threading.Thread(target=self._carry, args=self._listener.accept()[:1], daemon=True).start()

    def _carry(self, near: socket.socket) -> None:
        self._open.add(near)
        # Either side may hang up or be killed at any time.
        with near, socket.socket() as far, suppress(OSError):
            far.connect(("127.0.0.1", self._target))
            for each in (near, far):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            renews = False
            while self._cut != "reset":
                source = select.select([near, far], [], [])[0][0]
                data = source.recv(65536)
                if RENEWAL in data:
                    renews = True
                with self._changed:
                    while self._cut == "black hole" or (self._cut == "lost renewals" and renews):
                        self._changed.wait()
                if not data:
                    break
                (far if source is near else near).sendall(data)
            for each in (near, far) if self._cut == "reset" else ():
                each.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self._open.discard(near)
