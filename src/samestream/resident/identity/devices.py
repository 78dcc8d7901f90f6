"""This module keeps the devices that are paired, invited or revoked."""

import base64
import hashlib
import hmac
import secrets
import time
from typing import NamedTuple

from samestream.agent.ledger_writer import LedgerWriter
from samestream.core.api.identity import DeviceInfo, InviteRequest
from samestream.core.entries import MAIN, Device, Entry, EntryDraft, Unpairing
from samestream.core.identity.pairing_codes import MAX_INVITATIONS, PAIRING_CODE_SECONDS, pairing_proof
from samestream.core.ledger import chain
from samestream.core.timestamps import to_iso_time
from samestream.core.trust import contracts
from samestream.errors import ForbiddenError, NotFoundError, RequestError, SamestreamError
from samestream.home.folder import Home
from samestream.home.signing_keys import load_key
from samestream.ledger.store import Ledger


class Invitation(NamedTuple):
    """This is what an unused pairing code offers, who asked for it, and how long it lasts."""

    terms: InviteRequest
    inviter: int  # This is the seq of the device that asked for the code.
    expires_at: float


def limited_device_error(device: Device) -> SamestreamError:
    """Return the error for a limited device or a tool that asks for more than it may have."""
    if device.tool:
        return ForbiddenError("request.tool")
    return ForbiddenError("request.limited", scope=device.widest.scope if device.widest else "")


class Devices:
    """A device is known by its public key, and numbered by the seq of the entry that paired it."""

    def __init__(self, home: Home, writer: LedgerWriter, ledger: Ledger) -> None:
        self._home = home
        self._writer = writer
        self._entries_by_key = {
            entry.body.public_key: entry for entry in ledger.all_of_kind(Device) if isinstance(entry.body, Device)
        }
        self._invitations: dict[str, Invitation] = {}  # The keys are the codes' secrets, oldest first.
        # Other parts hold this very set, so it is changed in place and never replaced.
        self.revoked = {entry.cites[0] for entry in ledger.all_of_kind(Unpairing)}

    def find(self, key: str) -> Entry | None:
        return self._entries_by_key.get(key)

    def name_of(self, seq: int) -> str | None:
        """Return the name of the device with that seq, even if it has been revoked."""
        for entry in self._entries_by_key.values():
            if entry.seq == seq and isinstance(entry.body, Device):
                return entry.body.name
        return None

    def invite(self, terms: InviteRequest, by: int) -> str:
        """Return the secret half of a new pairing code. If there are too many codes, the oldest stops working."""
        secret = base64.b32encode(secrets.token_bytes(10)).decode().lower()
        if len(self._invitations) >= MAX_INVITATIONS:
            oldest_secret = next(iter(self._invitations))
            del self._invitations[oldest_secret]
        self._invitations[secret] = Invitation(terms, inviter=by, expires_at=time.time() + PAIRING_CODE_SECONDS)
        return secret

    def add_invited(self, key: str, proof: str, signed: bytes) -> Entry | None:
        """Pair a device if it proves that it knows a code, which is then used up. A revoked key is not paired again."""
        known_device = self.find(key)
        if known_device and known_device.seq in self.revoked:
            return None
        for secret, invitation in self._invitations.items():
            is_valid = time.time() < invitation.expires_at and invitation.inviter not in self.revoked
            if is_valid and hmac.compare_digest(proof, pairing_proof(secret, signed)):
                del self._invitations[secret]
                return known_device or self.add(key, invitation.terms, invitation.inviter)
        return None

    def add(self, key: str, terms: InviteRequest, by: int = 0) -> Entry:
        """Pair a device. `by` is the device that invited it, or 0 if it showed that it can read the home."""
        widest = contracts.widest_for_new_device(terms.contract, terms.tool)
        draft = EntryDraft(Device(key, terms.name, terms.tool, widest), "owner", (by,) if by else ())
        if self._writer.pause_reason and not by:
            # The home's own user may read a ledger that cannot be written, so they get an entry that is not stored.
            unstored_entry, _ = chain.link(chain.BEFORE_FIRST, draft, MAIN, at=0, salt=b"", generation=1)
            return unstored_entry
        entry = self._writer.append(MAIN, [draft])[0]
        self._entries_by_key[key] = entry
        return entry

    def add_glance_token(self, by: int) -> str:
        """Return a new token that allows only a glance. It is kept as a device whose key is the token's digest."""
        token = secrets.token_urlsafe(24)
        key = _key_for_token(token)
        draft = EntryDraft(Device(key, "glance", glance=True), "owner", (by,))
        self._entries_by_key[key] = self._writer.append(MAIN, [draft])[0]
        return token

    def may_glance(self, token: str) -> bool:
        device = self.find(_key_for_token(token))
        return device is not None and device.seq not in self.revoked

    def revoke(self, seq: int, requester: int) -> set[int]:
        """Revoke a device and all that it has invited, and return their seqs."""
        if all(entry.seq != seq for entry in self._entries_by_key.values()):
            raise NotFoundError("request.no_device", seq=seq)
        if not self._may_revoke(seq, requester):
            raise RequestError("request.own_device")
        devices = self._with_invitees(seq)
        newly_revoked = sorted(devices - self.revoked)
        self._writer.append(MAIN, [EntryDraft(Unpairing(), "owner", (device,)) for device in newly_revoked])
        self.revoked.update(devices)
        return devices

    def list_devices(self, own: int) -> list[DeviceInfo]:
        """Describe every device to the one whose seq is `own`."""
        devices = []
        for entry in self._entries_by_key.values():
            device = entry.body
            if not isinstance(device, Device):
                continue
            scope = device.widest.scope if device.widest else "continuity"
            is_revoked = entry.seq in self.revoked
            info = DeviceInfo(
                seq=entry.seq,
                name=device.name,
                at=to_iso_time(entry.at),
                widest="glance" if device.glance else scope,
                revoked=is_revoked,
                this=entry.seq == own,
                revocable=not is_revoked and self._may_revoke(entry.seq, own),
            )
            devices.append(info)
        return devices

    def _may_revoke(self, seq: int, requester: int) -> bool:
        """Return whether the requester may revoke that device. It may sign itself out, but not revoke its inviter."""
        if seq == self._home_device():
            return False  # The owner would be locked out.
        return seq == requester or requester not in self._with_invitees(seq)

    def _with_invitees(self, seq: int) -> set[int]:
        """Return the device, those that it invited, those that they invited, and so on.

        After a move the home's own device is one that was invited. It is left out, so that it is never revoked.
        """
        devices = {seq}
        home_device = self._home_device()
        for entry in self._entries_by_key.values():  # An inviter always comes before its invitees.
            if devices.intersection(entry.cites) and entry.seq != home_device:
                devices.add(entry.seq)
        return devices

    def _home_device(self) -> int | None:
        """Return the seq of the device whose key is in the home."""
        if not self._home.device_key.exists():
            return None
        entry = self.find(load_key(self._home.device_key).public)
        return entry.seq if entry else None


def _key_for_token(token: str) -> str:
    """Return the digest of a glance token. The prefix keeps any handshake from naming it as a public key."""
    return f"sha256:{hashlib.sha256(token.encode()).hexdigest()}"
