"""This module holds the clients of faults.py. Each has a home of its own, and records what it was told."""

import threading
from contextlib import suppress
from hashlib import md5
from itertools import count
from pathlib import Path

from cluster import Node, now
from samestream.client.connection import Connection
from samestream.client.handshake import LineOptions, shake_hands
from samestream.client.transports import ConnectionLost, RemoteTransport
from samestream.core.api.events import DoneEvent
from samestream.core.api.turn import MessageAccepted, MessageRequest
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from verdict import Call

THINKING_SECONDS = 0.3
HAMMER_INTERVAL_SECONDS = 0.15


class SingleNodeClient:
    """This client makes one attempt at one node, and follows no pointer to another."""

    def __init__(self, home: Home, transport: RemoteTransport) -> None:
        self._home = home
        self._transport = transport
        self._handshake = None

    def send(self, text: str, key: str) -> tuple[int, str]:
        """Return the seq and the node that acknowledged it. After a failure, the next call shakes hands again."""
        handshake = self._handshake or shake_hands(
            self._home, self._transport, LineOptions(lane=0, chat=0, tool=False, stay=True)
        )
        self._handshake = None
        seq = handshake.session.call("POST", "/v1/messages", MessageAccepted, MessageRequest(text, key)).seq
        self._handshake = handshake
        return seq, handshake.admission.receipt.node


class Callers:
    """This runs the clients, one to a thread, and gathers their calls."""

    def __init__(self) -> None:
        self.calls = list[Call]()
        self.done = threading.Event()
        self.hammered: dict[str, float] = {}  # This holds, by node, the time until which it is hammered.

    def follow(self, home: Path, redials: bool) -> None:
        """Send messages and wait for the replies, using the product's client unchanged.

        A client that `redials` opens a new line for each message, like `samestream say`.
        """
        line = None
        for n in count():
            call = Call(f"{home.name} says {n}.", now(), 0)
            try:
                line = line or Connection(Home(home))
                call = call._replace(seq=line.send(call.text), node=line.receipt.node)
                *_, last = line.events(call.seq)
                is_answered = isinstance(last, DoneEvent)
                call = call._replace(reply=last.seq) if is_answered else call._replace(error=repr(last))
            except Exception as error:
                call = call._replace(error=repr(error))
            self.calls.append(call._replace(ended=now()))
            if line and redials:
                line.close()
                line = None
            if self.done.wait(THINKING_SECONDS):
                return

    def hammer(self, home: Path, node: Node) -> None:
        """Send messages to one node without waiting for replies, repeating each under its key until it is taken."""
        line = SingleNodeClient(Home(home), RemoteTransport(f"127.0.0.1:{node.port}"))
        n = 0
        while not self.done.wait(HAMMER_INTERVAL_SECONDS):
            if now() < self.hammered.get(node.name, 0):
                # The node that is being hammered is under a fault, so it may refuse or vanish.
                with suppress(ConnectionLost, SamestreamError):
                    text = f"{home.name} says {n}."
                    began = now()
                    seq, name = line.send(text, md5(text.encode()).hexdigest())
                    self.calls.append(Call(text, began, now(), seq, name))
                    n += 1
