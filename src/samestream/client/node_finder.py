"""This module finds the node that has the persona, and finds it again when the line drops."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count

from samestream.client.exchange import AuthorizedSession
from samestream.client.handshake import HandshakeResult
from samestream.client.transports import ConnectionLost, LocalTransport, RemoteTransport, Transport
from samestream.errors import LedgerAwayError, NodeAwayError, ResidentError, SamestreamError, StandbyError
from samestream.home.disk import write
from samestream.home.folder import Home

# After this many attempts at another machine, a caller is told of the wait, and one that is not patient gives up.
QUICK_ATTEMPTS = 3
# A standby has this long to take over, and the nodes are asked at this interval meanwhile.
TAKEOVER_WAIT_SECONDS = 60
TAKEOVER_POLL_SECONDS = 0.3
# Nodes can point to further nodes, so the search needs a bound.
MAX_NODES = 40


class NodeFinder:
    """This keeps a session open with whichever node has the persona. Threads may share it."""

    def __init__(
        self,
        transports: list[Transport],
        shake_hands: Callable[[Transport], HandshakeResult],
        *,
        follows_pointers: bool,
        home: Home | None,
    ) -> None:
        """Prepare to try the transports in order.

        With `follows_pointers`, a node's refusal is not final: the other nodes are tried, and those that it names. With
        a `home` that has joined another machine, the addresses that are learned are saved there.
        """
        self._transports = transports
        self._shake_hands = shake_hands
        self._follows_pointers = follows_pointers
        self._home = home
        self._has_connected = False
        self._search_lock = threading.Lock()

        # This is the transport in use, or the last one that was tried.
        self.transport = transports[0]
        self.session: AuthorizedSession | None = None
        # These are the addresses of the persona's nodes, with the one in use first.
        self.addresses: list[str] = []
        # This is called when another machine is slow to come back, so that the owner can be told.
        self.on_wait: Callable[[], None] = lambda: None
        self.is_closed = False

    def attempts(self, *, patient: bool = True) -> Iterator[AuthorizedSession]:
        """Yield a session for each attempt at a request, and raise when the attempts are used up.

        A caller asks for the next one only if it has lost the connection. That session is then dropped.
        """
        session = None
        for attempt in count():
            is_remote = isinstance(self.transport, RemoteTransport)
            pauses = _pauses_before_attempts(is_remote=is_remote, patient=patient)
            if attempt >= len(pauses):
                break
            if is_remote and attempt == QUICK_ATTEMPTS:
                self.on_wait()
            pause = pauses[attempt]
            if session and len(self._transports) > 1:
                # A session was just lost, and another node may already have taken over.
                pause = min(pause, TAKEOVER_POLL_SECONDS)
            self._pause(pause)
            session = self._ensure_session()
            if session:
                yield session
                self._drop(session)
        raise self.transport.unreachable_error()

    def _drop(self, lost_session: AuthorizedSession) -> None:
        """Forget a session and put its node last, unless another thread has already done so."""
        if self.session == lost_session:
            reordered = [*self._transports[1:], self._transports[0]]
            self.session = None
            self._transports = reordered

    def _ensure_session(self) -> AuthorizedSession | None:
        """Return the session, after a search if there is none. Return None if no node could be reached.

        While the nodes say that one of them is about to take over, the search is repeated at a steady pace.
        """
        deadline = time.monotonic() + TAKEOVER_WAIT_SECONDS
        for search_count in count(1):
            with self._search_lock:
                if self.session:
                    break
                temporary_refusal = self._search()
            if not temporary_refusal:
                break
            if time.monotonic() > deadline:
                raise temporary_refusal
            if search_count == QUICK_ATTEMPTS:
                self.on_wait()
            self._pause(TAKEOVER_POLL_SECONDS)
        return self.session

    def _pause(self, seconds: float) -> None:
        if self.is_closed:
            raise ResidentError("resident.hung_up")
        if seconds:
            time.sleep(seconds)

    def _search(self) -> SamestreamError | None:
        """Try each node once, and the nodes that they point to, until one gives a session.

        If none does, return the first refusal that will pass. If there is no such refusal, raise the first other one.
        """
        tried: list[Transport] = []
        untried = list(self._transports)
        temporary_refusal = None
        lasting_refusal = None
        while untried and len(tried) < MAX_NODES:
            transport = untried.pop(0)
            tried.append(transport)
            self.transport = transport
            if isinstance(transport, RemoteTransport):
                transport.is_only_node = len(tried) == 1 and not untried
            try:
                result = self._shake_hands(transport)
            except ConnectionLost:
                # This node is down. If they all are, `attempts` reports that in the end.
                continue
            except SamestreamError as error:
                if not self._follows_pointers:
                    raise
                untried = _put_pointed_nodes_first(error.elsewhere, tried, untried)
                if self._is_temporary(error):
                    temporary_refusal = temporary_refusal or error
                else:
                    lasting_refusal = lasting_refusal or error
            else:
                self._remember_nodes([transport, *tried[:-1], *untried], result.admission.nodes)
                self.session = result.session
                self._has_connected = True
                return None
        if lasting_refusal and not temporary_refusal:
            raise lasting_refusal
        # A node that timed out goes last, so that it does not hold up the next search.
        self._transports.sort(key=lambda node: isinstance(node, RemoteTransport) and node.has_timed_out)
        return temporary_refusal

    def _is_temporary(self, refusal: SamestreamError) -> bool:
        """Say whether a refusal ends once some node has taken over."""
        if isinstance(refusal, LedgerAwayError):
            # An open line waits for the database to come back, but a new caller is told at once.
            return self._has_connected
        return isinstance(refusal, StandbyError | NodeAwayError)

    def _remember_nodes(self, transports: list[Transport], announced_addresses: tuple[str, ...]) -> None:
        """Keep the transports, of which the first is in use, and add the nodes that its resident has announced."""
        known_addresses = [node.address for node in transports if isinstance(node, RemoteTransport)]
        new_addresses = [address for address in announced_addresses if address not in known_addresses]
        self._transports = [*transports, *map(RemoteTransport, new_addresses)]
        # The new addresses go before the old ones, so that it is the old ones that are cut off.
        ordered_addresses = known_addresses[:1] + new_addresses + known_addresses
        self.addresses = list(dict.fromkeys(ordered_addresses))[:MAX_NODES]
        if self.addresses and self._home and self._home.remote_addresses.exists():
            _save_addresses(self._home, self.addresses)


def _pauses_before_attempts(*, is_remote: bool, patient: bool) -> tuple[float, ...]:
    if not is_remote:
        return LocalTransport.retry_pauses
    if patient:
        return RemoteTransport.retry_pauses
    return RemoteTransport.retry_pauses[:QUICK_ATTEMPTS]


def _put_pointed_nodes_first(
    pointed_addresses: tuple[str, ...], tried: list[Transport], untried: list[Transport]
) -> list[Transport]:
    """Return the untried transports, led by those for the addresses that the last tried node has pointed to.

    A pointer is not signed. Following it is safe all the same, because it only leads to another handshake.
    """
    tried_addresses = [node.address for node in tried if isinstance(node, RemoteTransport)]
    untried_by_address = {node.address: node for node in untried if isinstance(node, RemoteTransport)}
    # A device that is being paired takes its code along.
    pairing_code = tried[-1].pairing_code if isinstance(tried[-1], RemoteTransport) else None
    for address in pointed_addresses:
        if address in tried_addresses:
            continue
        pointed = untried_by_address.get(address) or RemoteTransport(address, pairing_code)
        untried = [pointed, *(node for node in untried if node is not pointed)]
    return untried


def _save_addresses(home: Home, addresses: list[str]) -> None:
    text = "".join(f"{address}\n" for address in addresses)
    # The line works without the file, and the next handshake tries to save it again.
    with suppress(OSError):
        if text != home.remote_addresses.read_text():
            write(home.remote_addresses, text, durable=False)
