"""This module makes a starting resident the ledger's writer. On the first start it creates the persona."""

from samestream.core.entries import EntryDraft, Lease, Persona
from samestream.core.identity.signatures import SigningKey
from samestream.custody import ledger_access
from samestream.home.folder import Home
from samestream.home.signing_keys import load_key
from samestream.ledger import audit
from samestream.ledger.store import Ledger
from samestream.memory import files, mirror

CLEAN_LAST_KINDS = ("persona", "seal", "recovery", "handover")  # Any other kind of last entry shows a crash.


def load_persona_key(home: Home, ledger: Ledger) -> SigningKey:
    """Return the persona's key, after checking that the ledger continues what this home has seen.

    An empty ledger first gets the persona's entry, and the home its key and its memory files.
    """
    if not ledger.head.seq:
        files.create_missing(home)
        ledger.database.assign_site_id()
        ledger.append([EntryDraft(Persona(load_key(home.next_key, create=True).public), audience="shared")])
    key = ledger_access.key_of(home, ledger)
    ledger_access.require_continuity(home, ledger)
    audit.verify_tail(ledger)
    return key


def open_epoch(home: Home, ledger: Ledger, node: str) -> None:
    """Take the lease, which fences off any earlier writer."""
    if ledger.database.is_shared:
        mirror.catch_up(home, ledger)
    after_crash = ledger.head.kind not in CLEAN_LAST_KINDS
    ledger.append([EntryDraft(Lease(node, ledger.database.site, after_crash=after_crash))])
    if ledger.database.is_shared:
        mirror.record_own_epoch(home, ledger.head.epoch)
