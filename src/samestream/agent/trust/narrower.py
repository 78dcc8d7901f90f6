"""Keeping the talk as narrow as its notes: what was dictated into one, or read from one that is narrower since."""

from collections.abc import Sequence
from contextlib import suppress

from samestream.agent.erasure.preparation import summary_drafts
from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.settings import Settings
from samestream.agent.trust.narrowed_talk import talk_to_narrow, wider_among
from samestream.agent.trust.repeats import RepeatFinder, Repeats
from samestream.core.entries import MAIN, Audience, Entry, EntryDraft, Forget, Seclusion
from samestream.core.memory import versions
from samestream.core.trust import audiences
from samestream.errors import SamestreamError
from samestream.i18n import Phrase
from samestream.ledger import derived_entries
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger, seq_pages
from samestream.ledger.tasks import last_outside_tasks
from samestream.memory import files
from samestream.memory.working_tree import WorkingTree

CHANGE_KINDS = ("memory_commit", "candidate")
MAX_CHANGES_AT_START = 200  # A start looks at this many of each kind again, since a crash may have come between.
MAX_NAMED_NOTES = 20


class Narrower:
    """This watches the changes to notes, wherever they are made, and follows each that narrows with a seclusion."""

    def __init__(self, writer: LedgerWriter, ledger: Ledger, settings: Settings, tree: WorkingTree) -> None:
        self._writer = writer
        self._ledger = ledger
        self._settings = settings
        self._tree = tree
        self._repeats = RepeatFinder(ledger, settings, tree)
        self._new_changes = _changes_before_start(ledger)
        self._unfinished_changes: set[int] = set()
        writer.subscribe(self._on_entry)

    def catch_up(self) -> None:
        """Narrow all that is due. This takes rows off benches, so call it only between two requests of the inbox's."""
        running_tasks = [visit for visit, live_visit in self._writer.live_visits.items() if live_visit.task]
        due = self._new_changes | self._unfinished_changes
        unfinished = set()
        # The talk of a whole folder of notes is narrowed at once, so that its repeats are sought only once.
        gathered: dict[tuple[Audience, bool], dict[int, Entry]] = {}
        for change in self._ledger.get_many(due) if due else ():
            talk = talk_to_narrow(self._ledger, change, running_tasks, change.seq in self._new_changes)
            if talk:
                gathered.setdefault((talk.audience, change.actor == "owner"), {}).update(talk.entries)
            if talk and not talk.is_complete:
                unfinished.add(change.seq)

        for (audience, is_told), found in gathered.items():
            wider = wider_among(self._ledger, found.values(), audience)
            if wider:
                self._seclude(wider, self._repeats.find(wider, audience, running_tasks), audience, is_told)
        self._new_changes -= due
        self._unfinished_changes = unfinished

    def _on_entry(self, entry: Entry) -> None:
        if entry.kind in CHANGE_KINDS and entry.cites:
            self._new_changes.add(entry.seq)

    def _seclude(self, talk: Sequence[Entry], repeats: Repeats, audience: Audience, is_told: bool) -> None:
        """Append the marks. The owner needs no notice of a dictation, since the turn's own says as much."""
        seqs = sorted(entry.seq for entry in (*talk, *repeats.entries))
        # A symbol is told to every model with the words that it came from, so its signs can only be forgotten.
        signs = derived_entries.signs_from(self._ledger, seqs)
        snapshots = self._rewrite_snapshots(repeats)
        marks = [EntryDraft(Seclusion(audience), cites=tuple(page), audience="shared") for page in seq_pages(seqs)]
        marks += [EntryDraft(Forget(), cites=tuple(page), audience="shared") for page in seq_pages(signs)]
        committed = self._writer.commit(MAIN, [*snapshots, *summary_drafts(repeats.summaries), *marks])
        if snapshots:
            self._tree.record_written([entry for entry in committed if entry.kind == "memory_commit"][-1])

        count = sum(entry.kind in ("message", "reply") for entry in talk)
        if is_told and count:
            is_unshared = audience not in audiences.NARROW_AUDIENCES
            self._writer.notices.add(Phrase("notice.unshared" if is_unshared else "notice.narrowed", count=count))
        if repeats.notes:
            paths = ", ".join(repeats.notes[:MAX_NAMED_NOTES])
            self._writer.notices.add(Phrase("notice.wider_notes", paths=paths))

    def _rewrite_snapshots(self, repeats: Repeats) -> list[EntryDraft]:
        """Change the files, and return their new versions."""
        drafts = []
        for path, text in repeats.snapshots:
            with suppress(SamestreamError):  # One that cannot be written must not hold up the rest.
                files.write(self._settings.home, path, text)
                stored_text = self._settings.redact(text) if text else text
                drafts.append(
                    versions.draft_version(path, self._ledger.version(path), stored_text, "owner", silent=True)
                )
        return drafts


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
