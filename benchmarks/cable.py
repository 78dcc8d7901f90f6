"""This module relays a node's connections to the database over loopback, so that a fault can cut them."""

import select
import socket
import struct
import threading
from contextlib import suppress
from typing import Literal, TypeAlias

Cut: TypeAlias = Literal["black hole", "lost renewals", "reset"]
RENEWAL_SQL = b"UPDATE site SET since"


class Cable:
    """A cable is a TCP relay that can be cut and mended.

    Data that a black hole has held back arrives once the cable is mended, as it would with real TCP.
    """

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
        """Cut the cable in this way, or mend it if `how` is None."""
        with self._changed:
            self._cut = how
            self._changed.notify_all()
        if how != "reset":
            return
        for near in list(self._open):
            # The connection may have ended by itself.
            with suppress(OSError):
                near.shutdown(socket.SHUT_RD)  # This wakes its thread.

    def _accept(self) -> None:
        # Accepting fails once the listener is closed, which is how this thread ends.
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                threading.Thread(target=self._carry, args=(near,), daemon=True).start()

    def _carry(self, near: socket.socket) -> None:
        """Relay one connection in both directions, holding data back while a cut applies to it."""
        self._open.add(near)
        # Either side may hang up or be killed at any time.
        with near, socket.socket() as far, suppress(OSError):
            far.connect(("127.0.0.1", self._target))
            for side in (near, far):
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            renews = False
            while self._cut != "reset":
                readable, _, _ = select.select([near, far], [], [])
                source = readable[0]
                data = source.recv(65536)
                if RENEWAL_SQL in data:
                    renews = True
                with self._changed:
                    while self._cut == "black hole" or (self._cut == "lost renewals" and renews):
                        self._changed.wait()
                if not data:
                    break
                target = far if source is near else near
                target.sendall(data)
            if self._cut == "reset":
                # A socket that closes without lingering sends a reset.
                for side in (near, far):
                    side.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self._open.discard(near)
