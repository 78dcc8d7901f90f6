"""The clients of faults.py. Each has a home of its own, and records what it was told."""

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

THINKING = 0.3
HAMMERING = 0.15  # seconds between messages


class Stubborn:
    """It makes one attempt at one node, and follows no pointer."""

    def __init__(self, home: Home, way: RemoteTransport) -> None:
        self._home = home
        self._way = way
        self._met = None

    def send(self, text: str, key: str) -> tuple[int, str]:
        """Gives the seq, and the node that acknowledged it."""
        met = self._met or shake_hands(self._home, self._way, LineOptions(0, 0, False, stay=True))
        self._met = None
        seq = met.session.call("POST", "/v1/messages", MessageAccepted, MessageRequest(text, key)).seq
        self._met = met
        return seq, met.admission.receipt.node


class Callers:
    def __init__(self) -> None:
        self.calls = list[Call]()
        self.done = threading.Event()
        self.hammered: dict[str, float] = {}  # until when

    def follow(self, home: Path, redials: bool) -> None:
        """The product's client as it is. One that `redials` has a new line for each message, like `samestream say`."""
        line = None
        for n in count():
            call = Call(f"{home.name} says {n}.", now(), 0)
            try:
                line = line or Connection(Home(home))
                call = call._replace(seq=line.send(call.text), node=line.receipt.node)
                *_, last = line.events(call.seq)
                call = call._replace(reply=last.seq) if isinstance(last, DoneEvent) else call._replace(error=repr(last))
            except Exception as error:
                call = call._replace(error=repr(error))
            self.calls.append(call._replace(ended=now()))
            if line and redials:
                line.close()
                line = None
            if self.done.wait(THINKING):
                return

    def hammer(self, home: Path, node: Node) -> None:
        """It waits for no reply, and repeats a message under its key until that one node has acknowledged it."""
        line = Stubborn(Home(home), RemoteTransport(f"127.0.0.1:{node.port}"))
        n = 0
        while not self.done.wait(HAMMERING):
            if now() < self.hammered.get(node.name, 0):
                # The node that is being hammered is under a fault, so it may refuse or vanish.
                with suppress(ConnectionLost, SamestreamError):
                    text = f"{home.name} says {n}."
                    began = now()
                    seq, name = line.send(text, md5(text.encode()).hexdigest())
                    self.calls.append(Call(text, began, now(), seq, name))
                    n += 1
