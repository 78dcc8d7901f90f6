"""This module gives a backup or an export its entries: the ledger's own, or else all that is left of them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from typing import NamedTuple, TypeVar

from samestream.core.entries import Erase
from samestream.custody import damaged_ledger, ledger_access
from samestream.custody.omissions import Omissions
from samestream.custody.progress import Report
from samestream.custody.surviving_entries import SurvivingEntries
from samestream.errors import HistoryBehindError, LedgerDamagedError, SamestreamError
from samestream.home.folder import Home
from samestream.home.signing_keys import load_pin
from samestream.i18n import Phrase
from samestream.ledger import audit
from samestream.ledger.spare import Spare, segment_end
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger

Result = TypeVar("Result")

MAX_ATTEMPTS = 5  # Reading begins again this often when an erase takes entries that are yet to be read.


class _ErasedMeanwhileError(Exception):
    """An entry has lost its body to an erase that lies beyond the head which is being read up to."""


class LedgerSource(NamedTuple):
    """This is a ledger to copy from. If it is a scratch copy of what was left, `flaws` has what is wrong with it."""

    ledger: Ledger
    flaws: audit.ChainChecker | None = None

    def entries(self) -> Iterator[audit.StoredEntry]:
        """Yield the entries up to the ledger's present head, and raise in the end if the home's own is damaged.

        No transaction stays open meanwhile, because an erase cannot finish while one is.
        """
        ledger = self.ledger
        head = ledger.head
        checker = audit.ChainChecker()
        while checker.head.seq < head.seq:
            after = checker.head.seq
            page = list(ledger.scan(after, limit=segment_end(ledger, after + 1) - after))
            for entry, content, is_sound in takewhile(lambda decoded: decoded.entry.seq <= head.seq, page):
                if not is_sound:
                    raise ledger.database.damaged(Phrase("flaw.digest", seq=entry.seq))
                checker.add(entry)
                yield entry, content
            if checker.head.seq <= after:
                raise ledger.database.damaged(Phrase("flaw.missing", seq=after + 1))
        if checker.flaw and not self.flaws:
            last_erase = ledger.latest(Erase)
            if checker.bodiless and last_erase and last_erase.seq > head.seq:
                raise _ErasedMeanwhileError
            raise ledger.database.damaged(checker.flaw)


def run_on_best_source(
    home: Home, work: Callable[[LedgerSource], Result], omissions: Omissions, report: Report
) -> Result:
    """Run the work on the home's ledger. If that turns out to be damaged, run it again on what is left.

    Nothing in the home is written.
    """
    try:
        for _ in range(MAX_ATTEMPTS):
            with suppress(_ErasedMeanwhileError), ledger_access.open_for_reading(home) as ledger:  # It is read again.
                ledger_access.require_spare_continued(home, ledger)
                return work(LedgerSource(ledger))
        raise SamestreamError("backup.restless")
    except (LedgerDamagedError, HistoryBehindError):
        if omissions.is_fatal:
            raise
    report(Phrase("backup.from_what_is_left"))
    with scratch_source(home) as source:
        _note_losses(home, source, omissions)
        return work(source)


@contextmanager
def scratch_source(home: Home, upto: int | None = None) -> Iterator[LedgerSource]:
    """Copy what the ledger and the spare copy have, as far as that seq, into a database that vanishes afterwards."""
    entries = takewhile(lambda stored: upto is None or stored[0].seq <= upto, SurvivingEntries(home))
    with Ledger(SQLite(None, writable=True)) as scratch:
        checker, _ = damaged_ledger.fill(scratch, entries, lambda: damaged_ledger.first_key_of(home))
        yield LedgerSource(scratch, checker)


def _note_losses(home: Home, source: LedgerSource, omissions: Omissions) -> None:
    assert source.flaws
    last_seen_seq = source.ledger.head.seq
    with suppress(SamestreamError):  # These only tell how far the life went.
        last_seen_seq = max(last_seen_seq, Spare(home).head().seq)
        pin = load_pin(home)
        last_seen_seq = max(last_seen_seq, pin.state.seq if pin else 0)
    lost_count = last_seen_seq - source.ledger.head.seq + source.flaws.skipped_count
    flaw = source.flaws.flaw or Phrase("flaw.missing", seq=source.ledger.head.seq + 1)
    if lost_count or source.flaws.flaw:
        omissions.add(
            SamestreamError("backup.entries_lost", lost=lost_count, bodiless=len(source.flaws.bodiless), first=flaw)
        )
