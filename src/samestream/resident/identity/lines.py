"""The resident's side of the handshake, and the lines that it opens."""

import asyncio
import hmac
import secrets
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.core.api.identity import InviteRequest
from samestream.core.entries import MAIN, Device, EntryDraft, Seal
from samestream.core.identity import handshake, signatures
from samestream.core.identity.handshake import Hello, Proof, Welcome
from samestream.core.ledger import chain
from samestream.errors import HandshakeError, HandshakeNeededError, SamestreamError, UnpairedError
from samestream.ledger.store import Ledger
from samestream.resident.identity.devices import Devices
from samestream.resident.identity.node_identity import NodeIdentity
from samestream.resident.identity.open_line import OpenLine

CHALLENGE_SECONDS = 60
QUIET_SECONDS = 30 * 60  # a caller that vanished has hung up by then
MOST_OPEN = 1024  # open challenges, and open lines


class Lines:
    def __init__(
        self,
        writer: LedgerWriter,
        ledger: Ledger,
        devices: Devices,
        identity: NodeIdentity,
        on_change: Callable[[], None],
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._devices = devices
        self._identity = identity
        self._on_change = on_change
        self._rotations = tuple(ledger.rotations())
        self.pairing_code = secrets.token_urlsafe()
        self._challenges: dict[str, tuple[float, Hello, Welcome]] = {}
        self._open: dict[str, OpenLine] = {}

    @property
    def in_conversation(self) -> bool:
        return any(line.spoke for line in self._open.values())

    def welcome(self, hello: Hello, address: str) -> Welcome:
        self._writer.require("identify")
        ancestor = self._ledger.hash_at(hello.seen)
        welcome = Welcome(self._identity.first_key, secrets.token_hex(32), ancestor, "", self._rotations)
        if len(self._challenges) >= MOST_OPEN:
            del self._challenges[next(iter(self._challenges))]
        self._challenges[welcome.challenge] = time.monotonic() + CHALLENGE_SECONDS, hello, welcome
        return replace(welcome, signature=self._identity.sign(handshake.terms("persona", hello, welcome, address)))

    def admit(self, proof: Proof, address: str, is_far: bool) -> OpenLine:
        with self._writer.temporary_presence("call"):
            deadline, hello, welcome = self._challenges.pop(proof.challenge, (0, None, None))
            if not hello or not welcome or time.monotonic() > deadline:
                raise HandshakeNeededError("handshake.stale")
            terms = handshake.terms("device", hello, welcome, address)
            if not signatures.holds(hello.device_key, proof.signature, terms):
                raise HandshakeError("handshake.device")
        key, shown = hello.device_key, proof.pairing or ""
        if not (device := self._devices.add_invited(key, shown, terms) or self._devices.find(key)):
            if is_far or not hmac.compare_digest(shown, handshake.pairing_proof(self.pairing_code, terms)):
                raise UnpairedError("handshake.unpaired")
            device = self._devices.add(key, InviteRequest("mcp" if proof.tool else "local", tool=proof.tool))
        if device.seq in self._devices.revoked:
            raise HandshakeError("handshake.revoked")
        if len(self._open) >= MOST_OPEN:
            self.hang_up(next(iter(self._open.values())))
        token = secrets.token_urlsafe()
        assert isinstance(device.body, Device)
        self._open[token] = OpenLine(
            handshake.session_id(welcome), token, device.seq, device.body, unpaired=self._devices.revoked
        )
        return self.find(token)

    def find(self, token: str) -> OpenLine:
        if not (line := self._open.get(token)):
            raise HandshakeNeededError("handshake.needed")
        if line.idle_timer:
            line.idle_timer.cancel()
        line.idle_timer = asyncio.get_running_loop().call_later(QUIET_SECONDS, self.hang_up, line)
        return line

    def hang_up(self, line: OpenLine) -> None:
        self._open.pop(line.token, None)
        if line.idle_timer:
            line.idle_timer.cancel()
        if line.spoke or line.wrote:  # a line that only looked leaves no trace: idle is free
            self.seal_ledger()
        self._on_change()

    def hang_up_devices(self, devices: Collection[int]) -> None:
        for line in [line for line in self._open.values() if line.device in devices]:
            self.hang_up(line)

    def seal_ledger(self) -> None:
        """Sign the head. Where nothing can be written, the next seal covers these entries too."""
        head = self._ledger.tip
        if head.kind != "seal":
            with suppress(SamestreamError):
                self._writer.append(MAIN, [EntryDraft(Seal(self._identity.sign(chain.sealed(head))))])
