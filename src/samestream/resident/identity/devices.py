"""The devices that are paired, those that are invited, and those that no longer are."""

import base64
import hashlib
import hmac
import secrets
import time
from typing import NamedTuple

from samestream.agent.ledger_writer import LedgerWriter
from samestream.core.api.identity import DeviceInfo, InviteRequest
from samestream.core.entries import MAIN, Device, Entry, EntryDraft, Unpairing
from samestream.core.identity import handshake
from samestream.core.ledger import chain
from samestream.core.times import moment
from samestream.core.trust import contracts
from samestream.errors import ForbiddenError, NotFoundError, RequestError, SamestreamError
from samestream.home.folder import Home
from samestream.home.keys import load_key
from samestream.ledger.store import Ledger

CODE_SECONDS = 10 * 60
MOST_INVITED = 16


class Invitation(NamedTuple):
    terms: InviteRequest
    by: int
    ends: float


def refusal_of(device: Device) -> SamestreamError:
    scope = device.widest.scope if device.widest else ""
    return ForbiddenError("request.tool") if device.tool else ForbiddenError("request.limited", scope=scope)


def _digest(token: str) -> str:
    """No handshake can name this as its key."""
    return f"sha256:{hashlib.sha256(token.encode()).hexdigest()}"


class Devices:
    def __init__(self, home: Home, writer: LedgerWriter, ledger: Ledger) -> None:
        self._home = home
        self._writer = writer
        self._known = {e.body.public_key: e for e in ledger.every(Device) if isinstance(e.body, Device)}
        self._invited: dict[str, Invitation] = {}
        self.revoked = {entry.cites[0] for entry in ledger.every(Unpairing)}

    def find(self, key: str) -> Entry | None:
        return self._known.get(key)

    def name_of(self, seq: int) -> str | None:
        return next((e.body.name for e in self._known.values() if e.seq == seq and isinstance(e.body, Device)), None)

    def invite(self, terms: InviteRequest, by: int) -> str:
        """Gives the secret half of a code."""
        secret = base64.b32encode(secrets.token_bytes(10)).decode().lower()
        self._invited = dict(list(self._invited.items())[1 - MOST_INVITED :])
        self._invited[secret] = Invitation(terms, by, time.time() + CODE_SECONDS)
        return secret

    def add_invited(self, key: str, proof: str, signed: bytes) -> Entry | None:
        """If that proves a code, which is then used up."""
        known = self.find(key)
        for secret, (terms, by, ends) in () if known and known.seq in self.revoked else self._invited.items():
            good = time.time() < ends and by not in self.revoked
            if good and hmac.compare_digest(proof, handshake.pairing_proof(secret, signed)):
                del self._invited[secret]
                return self.find(key) or self.add(key, terms, by)
        return None

    def add(self, key: str, terms: InviteRequest, by: int = 0) -> Entry:
        widest = contracts.widest_for(terms.contract, terms.tool)
        draft = EntryDraft(Device(key, terms.name, terms.tool, widest), "owner", (by,) if by else ())
        if self._writer.pause_reason and not by:  # the home's own user may read a ledger that cannot be written
            return chain.link(chain.NOTHING, draft, MAIN, 0, b"", 1)[0]
        self._known[key] = self._writer.append(MAIN, [draft])[0]
        return self._known[key]

    def add_glance_token(self, by: int) -> str:
        """Gives its token, of which only a digest is kept."""
        key = _digest(token := secrets.token_urlsafe(24))
        draft = EntryDraft(Device(key, "glance", glance=True), "owner", (by,))
        self._known[key] = self._writer.append(MAIN, [draft])[0]
        return token

    def may_glance(self, token: str) -> bool:
        return bool((device := self.find(_digest(token))) and device.seq not in self.revoked)

    def revoke(self, seq: int, requester: int) -> set[int]:
        """Gives it and all that it has invited, which go with it."""
        if all(entry.seq != seq for entry in self._known.values()):
            raise NotFoundError("request.no_device", seq=seq)
        if not self._may_revoke(seq, requester):
            raise RequestError("request.own_device")
        going = self._with_invited(seq)
        self._writer.append(MAIN, [EntryDraft(Unpairing(), "owner", (each,)) for each in sorted(going - self.revoked)])
        self.revoked |= going
        return going

    def list_devices(self, own: int) -> list[DeviceInfo]:
        return [
            DeviceInfo(
                e.seq,
                body.name,
                moment(e.at),
                "glance" if body.glance else body.widest.scope if body.widest else "continuity",
                e.seq in self.revoked,
                e.seq == own,
                e.seq not in self.revoked and self._may_revoke(e.seq, own),
            )
            for e in self._known.values()
            if isinstance(body := e.body, Device)
        ]

    def _may_revoke(self, seq: int, requester: int) -> bool:
        """A device may sign itself out. Without the home's own, the owner would be locked out."""
        return seq != self._own() and (seq == requester or requester not in self._with_invited(seq))

    def _with_invited(self, seq: int) -> set[int]:
        """After a move the home's own device is one that was invited, and it stays."""
        found, own = {seq}, self._own()
        for entry in self._known.values():
            found |= {entry.seq} if found.intersection(entry.cites) and entry.seq != own else set()
        return found

    def _own(self) -> int | None:
        entry = self.find(load_key(self._home.device_key).public) if self._home.device_key.exists() else None
        return entry.seq if entry else None
