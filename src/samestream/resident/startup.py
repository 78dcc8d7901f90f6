"""Becoming a ledger's writer. The first time, that is the persona's birth."""

from sqlalchemy import select

from samestream.core.entries import EntryDraft, Lease, Persona
from samestream.core.identity.signatures import SigningKey
from samestream.custody import ledger_access
from samestream.home.disk import explained, write
from samestream.home.folder import Home
from samestream.home.keys import load_key
from samestream.ledger import audit
from samestream.ledger.schema import site
from samestream.ledger.store import Ledger
from samestream.memory import files, mirror

CLEAN_ENDINGS = ("persona", "seal", "recovery", "handover")  # kinds of last entry that show no crash


def load_persona_key(home: Home, ledger: Ledger) -> SigningKey:
    if not ledger.head.seq:
        files.create_missing(home)
        ledger.database.christen()
        ledger.append([EntryDraft(Persona(load_key(home.next_key, create=True).public), audience="shared")])
    key = ledger_access.key_of(home, ledger)
    ledger_access.demand_continuity(home, ledger)
    audit.verify_tail(ledger)
    return key


def open_epoch(home: Home, ledger: Ledger, node: str) -> None:
    """It fences off any earlier writer. What another node left unfinished becomes this one's."""
    if ledger.database.is_shared:
        mirror.catch_up(home, ledger)
        with ledger.database.reading() as connection, explained(home.scrubbing):
            if connection.scalar(select(site.c.unscrubbed)):
                write(home.scrubbing, "")
    ledger.append([EntryDraft(Lease(node, ledger.database.site, after_crash=ledger.head.kind not in CLEAN_ENDINGS))])
