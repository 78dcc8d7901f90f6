"""Keeping the talk as narrow as its notes: what was dictated into one, or read from one that is narrower since."""

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.trust.narrowed_talk import NarrowedTalk, talk_to_narrow, wider_among
from samestream.core.entries import MAIN, Entry, EntryDraft, Forget, Seclusion
from samestream.core.trust import audiences
from samestream.i18n import Phrase
from samestream.ledger import derived_entries
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger, seq_pages
from samestream.ledger.tasks import last_outside_tasks

CHANGE_KINDS = ("memory_commit", "candidate")
MAX_CHANGES_AT_START = 200  # A start looks at this many of each kind again, since a crash may have come between.


class Narrower:
    """This watches the changes to notes, wherever they are made, and follows each that narrows with a seclusion."""

    def __init__(self, writer: LedgerWriter, ledger: Ledger) -> None:
        self._writer = writer
        self._ledger = ledger
        self._new_changes = _changes_before_start(ledger)
        self._unfinished_changes: set[int] = set()
        writer.subscribe(self._on_entry)

    def catch_up(self) -> None:
        """Narrow all that is due. This takes rows off benches, so call it only between two requests of the inbox's."""
        running_tasks = [visit for visit, live_visit in self._writer.live_visits.items() if live_visit.task]
        for seq in sorted(self._new_changes | self._unfinished_changes):
            change = self._ledger.get(seq)
            is_first_look = seq in self._new_changes
            talk = talk_to_narrow(self._ledger, change, running_tasks, is_first_look) if change else None
            if change and talk:
                self._seclude(talk, is_told=change.actor == "owner")
            self._new_changes.discard(seq)
            self._unfinished_changes.discard(seq)
            if talk and not talk.is_complete:
                self._unfinished_changes.add(seq)

    def _on_entry(self, entry: Entry) -> None:
        if entry.kind in CHANGE_KINDS and entry.cites:
            self._new_changes.add(entry.seq)

    def _seclude(self, talk: NarrowedTalk, is_told: bool) -> None:
        """Append the marks. The owner needs no notice of a dictation, since the turn's own says as much."""
        wider = wider_among(self._ledger, talk.entries.values(), talk.audience)
        if not wider:
            return
        seqs = sorted(entry.seq for entry in wider)
        # A symbol is told to every model with the words that it came from, so its signs can only be forgotten.
        signs = derived_entries.signs_from(self._ledger, seqs)
        marks = [EntryDraft(Seclusion(talk.audience), cites=tuple(page), audience="shared") for page in seq_pages(seqs)]
        marks += [EntryDraft(Forget(), cites=tuple(page), audience="shared") for page in seq_pages(signs)]
        self._writer.commit(MAIN, marks)

        count = sum(entry.kind in ("message", "reply") for entry in wider)
        if is_told and count:
            is_unshared = talk.audience not in audiences.NARROW_AUDIENCES
            self._writer.notices.add(Phrase("notice.unshared" if is_unshared else "notice.narrowed", count=count))


def _changes_before_start(ledger: Ledger) -> set[int]:
    """Return the changes that may not have been followed yet. Those of a background task can be many turns old."""
    endings = last_outside_tasks(ledger, 2, ("reply", "failure"))
    is_recent = entries.c.seq > (endings[0].seq if len(endings) == 2 else 0)
    may_be_due = is_recent | entries.c.audience.in_(audiences.NARROW_AUDIENCES) & (entries.c.actor == "agent")
    seqs: set[int] = set()
    for kind in CHANGE_KINDS:
        latest = ledger.seqs_where(entries.c.kind == kind, newest=MAX_CHANGES_AT_START)
        is_due = (entries.c.seq.in_(latest), entries.c.cites != "[]", may_be_due)
        seqs.update(ledger.seqs_where(*is_due, newest=MAX_CHANGES_AT_START))
    return seqs
