"""Finding the node that has the persona, and finding it again when the line drops."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count

from samestream.client.exchange import AuthorizedSession
from samestream.client.handshake import HandshakeResult
from samestream.client.transports import ConnectionLost, LocalTransport, RemoteTransport
from samestream.errors import LedgerAwayError, NodeAwayError, ResidentError, SamestreamError, StandbyError
from samestream.home.disk import write
from samestream.home.folder import Home

FIRST_ATTEMPTS = 3  # at another machine, where nobody should be kept waiting
PASSING = (StandbyError, NodeAwayError, LedgerAwayError)  # refusals that end when a node has taken over
TAKEOVER, ASKING = 60, 0.3  # seconds: how long one is waited for, and between two askings
MOST_WAYS = 40


class NodeFinder:
    """With `follows`, it goes where a node points. With a `home`, it keeps there the addresses that it learns."""

    def __init__(
        self,
        ways: list[LocalTransport | RemoteTransport],
        meet: Callable[[LocalTransport | RemoteTransport], HandshakeResult],
        follows: bool,
        home: Home | None,
    ) -> None:
        self._ways, self.way, self._meet, self._follows, self._home = ways, ways[0], meet, follows, home
        self.addresses: list[str] = []  # of the nodes, this one first
        self.bond: AuthorizedSession | None = None
        self.on_wait: Callable[[], None] = lambda: None  # hears that another machine is slow to come back
        self.closed = self._has_met = False
        self._mending = threading.Lock()

    def attempts(self, patient: bool = True) -> Iterator[AuthorizedSession]:
        """Yields with the handshake done. To come back for more is to say that the line was lost."""
        bond = None
        for number in count():
            is_far = isinstance(self.way, RemoteTransport)
            pauses = RemoteTransport.pauses[: None if patient else FIRST_ATTEMPTS] if is_far else LocalTransport.pauses
            if number >= len(pauses):
                break
            if is_far and number == FIRST_ATTEMPTS:
                self.on_wait()
            self._pause(min(pauses[number], ASKING) if bond and len(self._ways) > 1 else pauses[number])
            if bond := self._mend():
                yield bond
                if self.bond == bond:
                    self.bond, self._ways = None, [*self._ways[1:], self._ways[0]]
        raise self.way.gone()

    def _mend(self) -> AuthorizedSession | None:
        """While the nodes say that one is about to take over, it asks at a steady pace."""
        deadline = time.monotonic() + TAKEOVER
        for number in count(1):
            with self._mending:
                if self.bond or not (passing := self._find()):
                    break
            if time.monotonic() > deadline:
                raise passing
            if number == FIRST_ATTEMPTS:
                self.on_wait()
            self._pause(ASKING)
        return self.bond

    def _pause(self, seconds: float) -> None:
        if self.closed:
            raise ResidentError("resident.hung_up")
        if seconds:
            time.sleep(seconds)

    def _find(self) -> SamestreamError | None:
        """Try each node, and those that they point to. Gives a refusal that will pass.

        A pointer is not signed, but leads to a handshake.
        """
        ways, refusal, passing, at = list(self._ways), None, None, 0
        while at < min(len(ways), MOST_WAYS):
            self.way, at = ways[at], at + 1
            if isinstance(self.way, RemoteTransport):
                self.way.is_alone = len(ways) == 1
            try:
                met = self._meet(self.way)
            except ConnectionLost:
                continue
            except SamestreamError as error:
                if not self._follows:
                    raise
                known = {way.address: way for way in ways[at:] if isinstance(way, RemoteTransport)}
                tried = [way.address for way in ways[:at] if isinstance(way, RemoteTransport)]
                for address in [each for each in error.elsewhere if each not in tried]:
                    pointed = known.get(address) or RemoteTransport(address, getattr(self.way, "code", None))
                    ways[at:] = [pointed, *(way for way in ways[at:] if way is not pointed)]
                waits = isinstance(error, PASSING) and (not isinstance(error, LedgerAwayError) or self._has_met)
                passing, refusal = (passing or error, refusal) if waits else (passing, refusal or error)
            else:
                self._learn([self.way, *(way for way in ways if way is not self.way)], met)
                self.bond, self._has_met = met.bond, True
                return None
        if refusal and not passing:
            raise refusal
        self._ways.sort(key=lambda way: isinstance(way, RemoteTransport) and way.is_silent)
        return passing

    def _learn(self, ways: list[LocalTransport | RemoteTransport], met: HandshakeResult) -> None:
        known = [way.address for way in ways if isinstance(way, RemoteTransport)]
        told = [address for address in met.admission.nodes if address not in known]
        self._ways, self.addresses = (
            [*ways, *map(RemoteTransport, told)],
            list(dict.fromkeys(known[:1] + told + known))[:MOST_WAYS],
        )
        if self.addresses and self._home and self._home.remote.exists():
            with suppress(OSError):
                if (text := "".join(f"{address}\n" for address in self.addresses)) != self._home.remote.read_text():
                    write(self._home.remote, text, durable=False)
