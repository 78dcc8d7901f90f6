"""This module decides which copy of a ledger is the persona.

Each copy has a random id of its own, its *site*, which no backup or move carries. The newest entry of custody names
one site, so two copies of the same ledger are never both primary.
"""

from typing import Literal, TypeAlias

from samestream.core.entries import Archive, Entry, Freeze, Handover, Header, Lease, Recovery
from samestream.core.identity.handshake import StateVersion
from samestream.core.identity.presence import PresenceState
from samestream.core.ledger import chain

# Only a "primary" copy is written. During a move the old copy is "leaving" and the new one "arriving", and afterwards
# the old one is "moved". A "restored" copy came from a backup, and waits for the owner to recover it. So does
# a "copied" one, whose whole home was copied by hand.
Role: TypeAlias = Literal["primary", "leaving", "arriving", "moved", "archived", "restored", "copied"]

CUSTODY_KINDS = ("lease", "recovery", "freeze", "handover", "archive")  # These are the entries of custody.
PRESENCE_BY_ROLE: dict[Role, PresenceState] = {
    "primary": "ONLINE_IDLE",
    "leaving": "MIGRATING",
    "arriving": "MIGRATING",
    "moved": "DORMANT_ARCHIVED",
    "archived": "DORMANT_ARCHIVED",
    "restored": "RECOVERY_ONLY",
    "copied": "RECOVERY_ONLY",
}


def role_of_site(last_custody_entry: Entry | None, site: str) -> Role:
    """Return the role of the copy that has this site, given the newest entry of custody in its ledger."""
    if last_custody_entry is None:
        return "primary"  # The ledger is new.
    body = last_custody_entry.body
    match body:
        case Lease() | Recovery():
            return "primary" if body.site == site else "restored"
        case Handover():
            return "primary" if body.site == site else "moved"
        case Freeze():
            return "leaving" if body.site == site else "arriving"
        case Archive():
            return "archived"
    # The entry has lost its body. In doubt, nothing is written until the owner decides.
    return "restored"


def role_in_copied_home(role: Role) -> Role:
    """Return the role of a ledger whose home was copied by hand, site and all, given the role of the original."""
    # These two wait for a recovery already, and say more about why.
    return role if role in ("moved", "restored") else "copied"


def state_version_of(head: Header) -> StateVersion:
    """Return the state version of a ledger whose newest entry this is."""
    return StateVersion(head.generation, head.epoch, head.seq, chain.hash_of(head).hex())


def only_wakes_archive(lease: Entry | None, archive: Entry | None, recovery: Recovery, after: int) -> bool:
    """Return whether a recovery from generation `after` only wakes an archive, and so can have lost nothing.

    That is so if the archive is whole, and is the very copy that was last written. `lease` and `archive` are the
    newest entries of their kinds before the recovery.
    """
    if archive is None or archive.generation != after:
        return False
    if recovery.lost or recovery.breaks:
        return False
    return lease is not None and isinstance(lease.body, Lease) and lease.body.site == recovery.site
