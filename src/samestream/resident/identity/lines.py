"""This module holds the resident's side of the handshake, and the lines that it opens."""

import asyncio
import hmac
import secrets
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.core.api.identity import InviteRequest
from samestream.core.entries import MAIN, Device, Entry, EntryDraft, Seal
from samestream.core.identity import handshake, signatures
from samestream.core.identity.handshake import CHALLENGE_SECONDS, MAX_CHALLENGES, Hello, Proof, Welcome
from samestream.core.identity.pairing_codes import pairing_proof
from samestream.core.ledger import chain
from samestream.errors import HandshakeError, HandshakeNeededError, SamestreamError, UnpairedError
from samestream.ledger.store import Ledger
from samestream.resident.identity.devices import Devices
from samestream.resident.identity.node_identity import NodeIdentity
from samestream.resident.identity.open_line import OpenLine

IDLE_SECONDS = 30 * 60  # A line that is unused for this long is hung up, since its caller may have vanished.
MAX_OPEN_LINES = 1024


class PendingHandshake(NamedTuple):
    """The resident has sent this welcome, and waits for the device's proof."""

    deadline: float  # This is a time on the monotonic clock.
    hello: Hello
    welcome: Welcome


class Lines:
    """This opens a line for each device that proves its key. `on_change` is called when a line has hung up."""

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
        self.pairing_code = secrets.token_urlsafe()  # A device on this machine pairs by showing that it knows this.
        self._challenges: dict[str, PendingHandshake] = {}
        self._open: dict[str, OpenLine] = {}

    @property
    def in_conversation(self) -> bool:
        return any(line.has_spoken for line in self._open.values())

    def welcome(self, hello: Hello, address: str) -> Welcome:
        """Answer a hello with the persona's signature, and with a challenge for the device to sign."""
        self._writer.require("identify")
        welcome = Welcome(
            persona_key=self._identity.first_key,
            challenge=secrets.token_hex(32),
            ancestor=self._ledger.hash_at(hello.seen),
            signature="",
            rotations=self._rotations,
        )
        if len(self._challenges) >= MAX_CHALLENGES:
            oldest_challenge = next(iter(self._challenges))
            del self._challenges[oldest_challenge]
        self._challenges[welcome.challenge] = PendingHandshake(time.monotonic() + CHALLENGE_SECONDS, hello, welcome)
        signature = self._identity.sign(handshake.bytes_to_sign("persona", hello, welcome, address))
        return replace(welcome, signature=signature)

    def admit(self, proof: Proof, address: str, is_far: bool) -> OpenLine:
        """Check a device's answer to its challenge, and open a line. `is_far` means that it is on another machine."""
        with self._writer.temporary_presence("call"):
            pending = self._challenges.pop(proof.challenge, None)
            if not pending or time.monotonic() > pending.deadline:
                raise HandshakeNeededError("handshake.stale")
            signed_terms = handshake.bytes_to_sign("device", pending.hello, pending.welcome, address)
            if not signatures.is_valid(pending.hello.device_key, proof.signature, signed_terms):
                raise HandshakeError("handshake.device")

        home_proof = pairing_proof(self.pairing_code, signed_terms)
        can_read_home = not is_far and hmac.compare_digest(proof.pairing or "", home_proof)
        device = self._find_or_pair(pending.hello.device_key, proof, signed_terms, can_read_home)
        if device.seq in self._devices.revoked:
            raise HandshakeError("handshake.revoked")
        if len(self._open) >= MAX_OPEN_LINES:
            oldest_line = next(iter(self._open.values()))
            self.hang_up(oldest_line)

        token = secrets.token_urlsafe()
        assert isinstance(device.body, Device)
        line_id = handshake.session_id(pending.welcome)
        line = OpenLine(line_id, token, device.seq, device.body, revoked_devices=self._devices.revoked)
        line.is_for_chat_app = bool(proof.chat)
        line.is_at_home = can_read_home and not proof.chat
        self._open[token] = line
        return self.find(token)

    def find(self, token: str) -> OpenLine:
        """Return the line that has this token, and start its idle time again."""
        line = self._open.get(token)
        if not line:
            raise HandshakeNeededError("handshake.needed")
        if line.idle_timer:
            line.idle_timer.cancel()
        line.idle_timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.hang_up, line)
        return line

    def hang_up(self, line: OpenLine) -> None:
        """Close a line, and seal what it added. A line that only looked adds nothing to the ledger, not even a seal."""
        self._open.pop(line.token, None)
        if line.idle_timer:
            line.idle_timer.cancel()
        if line.has_spoken or line.has_written:
            self.seal_ledger()
        self._on_change()

    def hang_up_devices(self, devices: Collection[int]) -> None:
        for line in list(self._open.values()):
            if line.device in devices:
                self.hang_up(line)

    def seal_ledger(self) -> None:
        """Sign the ledger's last entry, unless that is a seal already."""
        head = self._ledger.tip
        if head.kind == "seal":
            return
        with suppress(SamestreamError):  # If nothing can be written, the next seal covers these entries too.
            signature = self._identity.sign(chain.seal_statement(head))
            self._writer.append(MAIN, [EntryDraft(Seal(signature))])

    def _find_or_pair(self, key: str, proof: Proof, signed_terms: bytes, can_read_home: bool) -> Entry:
        """Return the device's entry. A new one needs an invitation or, on this machine, the resident's own code."""
        offered_proof = proof.pairing or ""
        device = self._devices.add_invited(key, offered_proof, signed_terms) or self._devices.find(key)
        if device:
            return device
        if not can_read_home:
            raise UnpairedError("handshake.unpaired")
        return self._devices.add(key, InviteRequest("mcp" if proof.tool else "local", tool=proof.tool))
