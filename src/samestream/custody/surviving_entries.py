"""This module gathers what is left of a life from a damaged or older ledger and from the spare copy."""

import heapq
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import groupby, islice, takewhile
from pathlib import Path

from msgspec.structs import replace

from samestream.core.entries import Device, EntryDraft, Grant, Header, Mark, Revocation, Unpairing
from samestream.core.ledger import chain
from samestream.custody import ledger_access
from samestream.errors import LedgerDamagedError, LedgerError
from samestream.home.folder import Home
from samestream.ledger import audit
from samestream.ledger.audit import StoredEntry
from samestream.ledger.database import Database
from samestream.ledger.rows import decode_entry
from samestream.ledger.spare import Spare
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger


def readable_entries(home: Home, after: int = 0) -> Generator[StoredEntry]:
    """Yield the ledger's entries after that seq that can still be read, however damaged it is."""
    database = _open_damaged(home)
    if database is None:
        return
    with Ledger(database, damaged=True) as ledger:
        if not database.is_blank:
            yield from audit.salvage_entries(ledger, after)


class SurvivingEntries:
    """Iterating over this yields each entry that the ledger or the spare copy still has, in order.

    A body that either of the two knows to be erased is left out, even `with_spare` false, which takes no entry from
    the spare copy. If their histories have forked, the spare copy's is taken, since it is the one that this home lived.
    """

    def __init__(self, home: Home, *, with_spare: bool = True) -> None:
        self._home = home
        self._spare = Spare(home)
        self._erased_seqs: set[int] = set()
        self._erased_digests: set[bytes] = set()  # Unlike a seq, a digest means the same entry in any history.
        self._sound_upto = 0  # The spare copy has every entry up to this one, so the ledger is read only after it.
        self.spare_head = chain.BEFORE_FIRST  # This is the last entry that comes from the spare copy.

        for header, _, content in self._spare.entries():
            if content is None:
                self._erased_digests.add(header.digest)
            if with_spare:
                self._note_spare_entry(header)
        self.has_forked = self._ledger_goes_another_way()
        for entry, _ in self._from_ledger():
            if entry.kind == "erase":
                self._erased_seqs.update(entry.cites)

    def __iter__(self) -> Iterator[StoredEntry]:
        # Of two entries with one seq, the merge gives that of the spare copy first, whose header has been checked.
        both = heapq.merge(self._from_spare(), self._from_ledger(), key=_seq_of)
        for seq, versions in groupby(both, key=_seq_of):
            entry, content = next(versions)
            if seq in self._erased_seqs or entry.digest in self._erased_digests:
                yield replace(entry, salt=b"", body=None), None
            else:
                yield entry, content

    def _note_spare_entry(self, header: Header) -> None:
        self.spare_head = header
        if header.seq == self._sound_upto + 1:
            self._sound_upto = header.seq
        if header.kind == "erase":
            self._erased_seqs.update(header.cites)

    def _ledger_goes_another_way(self) -> bool:
        """Return whether the ledger has another entry in the place of the spare copy's last, and goes on from that."""
        head = self.spare_head
        if not head.seq:
            return False
        with closing(readable_entries(self._home, head.seq - 1)) as readable:
            match [entry for entry, _ in islice(readable, 2)]:
                case [own, following] if own.seq == head.seq:
                    return following.prev == chain.hash_of(own) != chain.hash_of(head)
        return False

    def _from_spare(self) -> Iterator[StoredEntry]:
        if self.spare_head.seq:
            for header, salt, stored_content in self._spare.entries():
                entry, content, _ = decode_entry(header, salt, stored_content)
                yield entry, content

    def _from_ledger(self) -> Iterator[StoredEntry]:
        if not self.has_forked:
            yield from readable_entries(self._home, self._sound_upto)


def is_spare_superseded(home: Home) -> bool:
    """Return whether a recovery has left the spare copy's end behind, as one on another node may have."""
    head = Spare(home).head()
    with closing(readable_entries(home)) as readable:
        within = takewhile(lambda entry: entry.seq <= head.seq, (entry for entry, _ in readable))
        return any(entry.kind == "recovery" and entry.generation > head.generation for entry in within)


def lost_revocations(home: Home, ledger: Ledger) -> list[EntryDraft]:
    """Return entries that revoke again each device, grant and trust whose revocation only the spare copy has."""
    drafts = []
    known_seqs: set[int] = set()  # These devices and grants are the same in both.
    for header, salt, content in Spare(home).entries():
        if header.kind not in ("device", "grant", "unpairing", "revocation", "mark"):
            continue
        if header.kind == "mark" and not known_seqs.intersection(header.cites):
            continue
        is_in_ledger = ledger.hash_at(header.seq) == chain.hash_of(header).hex()
        body = decode_entry(header, salt, content).entry.body
        if isinstance(body, Device | Grant) and is_in_ledger:
            known_seqs.add(header.seq)
        is_revocation = isinstance(body, Unpairing | Revocation) or body == Mark("ended")
        if body and is_revocation and not is_in_ledger and known_seqs.issuperset(header.cites):
            drafts.append(EntryDraft(body, header.actor, header.cites))
    return drafts


def _seq_of(stored: StoredEntry) -> int:
    entry, _ = stored
    return entry.seq


def _open_damaged(home: Home) -> Database | None:
    """Open the home's database for reading, or return None if it is missing or too damaged to open."""
    place = ledger_access.place_of(home)
    try:
        if isinstance(place, Path):
            return SQLite(place, writable=False, damaged=True)
        return ledger_access.open_database(home, place)
    except LedgerDamagedError:
        # Damage is expected here, and None says that nothing can be salvaged.
        return None
    except LedgerError:
        if isinstance(place, Path) and not place.exists():
            return None
        raise
