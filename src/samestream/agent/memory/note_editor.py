"""Putting a model's changes to memory through the review, and acting on the verdicts."""

from collections.abc import Callable
from typing import NamedTuple

from samestream.agent.live_visit import LiveVisit
from samestream.agent.memory.model_view import ModelView
from samestream.agent.memory.note_drafts import NoteDrafts
from samestream.agent.settings import Settings
from samestream.core.entries import Audience, Candidate, Correction, Decision, Entry, EntryDraft
from samestream.core.memory import outdated, passing_notes, review, rewrites, versions
from samestream.core.memory.grounds import MAX_QUOTE_CHARS, Grounds, Talk, find_grounds, find_quote
from samestream.core.memory.lineage import LineTrace
from samestream.core.memory.merges import Intent
from samestream.core.memory.note_format import line_keys
from samestream.core.memory.persona_files import CHARACTER_FILES, PERSONA_FILES
from samestream.core.memory.review import MAX_WAITING_CANDIDATES, FileFacts, ReviewContext, Ruling
from samestream.core.memory.rewrites import Rewrite, TracedText
from samestream.core.memory.voices import KINDS_FROM_OUTSIDE, words_in
from samestream.ledger.store import Ledger
from samestream.ledger.visits import has_rooms
from samestream.memory import files, recall

RECENT_CORRECTIONS = 500  # A write is held against this many of the latest corrections.
MAX_ENTRIES_LOOKED_THROUGH = 5000


class ProposedWrite(NamedTuple):
    """A passage that a model would put in the place of `old`, or of the whole file if that is empty."""

    path: str
    old: str
    text: str
    quote: str = ""
    outdated: str = ""  # These words, which are in no note, no longer hold.
    is_tidying: bool = False  # No fact changes.


class Outcome(NamedTuple):
    """What came of a change."""

    ruling: Ruling
    unfound: str = ""  # This part of its quote is nowhere in view.
    origin: str = ""  # Its lines were given this mark.


class NoteEditor:
    """This gathers what the pure review in `core` needs, for all the changes of one turn or sleep.

    `persona_file_tokens` gives the size to which a persona file may grow. With `is_distilling`, the talk is imported.
    """

    def __init__(
        self,
        live_visit: LiveVisit,
        ledger: Ledger,
        settings: Settings,
        drafts: NoteDrafts,
        persona_file_tokens: Callable[[], int],
        *,
        is_distilling: bool = False,
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self.drafts = drafts
        self._persona_file_tokens = persona_file_tokens
        self._is_distilling = is_distilling

    def write(self, write: ProposedWrite, view: ModelView, audience: Audience) -> Outcome:
        """Review a write by a model that has `view` before it, and make the change if that is the verdict."""
        file = self._facts_of(write.path, view)
        talk = view.talk()
        grounds = find_grounds(write.quote, talk, may_be_finding=write.path not in CHARACTER_FILES)
        old_text = file.before.text or ""
        text = old_text.replace(write.old, write.text) if write.old else write.text
        if write.path in passing_notes.EXPIRING_NOTES:
            text = passing_notes.with_last_days(text, old_text, recall.today(self._settings.zone))

        elsewhere = {**view.lines_of_notes_read(write.path), **self.drafts.lost_lines}
        own_trace = LineTrace(grounds.seqs, origin=grounds.origin)
        change = rewrites.rewrite(
            file.before, text, own_trace, elsewhere, is_tidying=write.is_tidying, is_quoted=grounds.is_quoted
        )
        self.drafts.require_writable(write.path, change)
        unread = not write.old and _is_blind(file, change, view)
        ruling = review.review_write(file, change, grounds, unread, self._context(talk, audience, file))

        quote = write.quote[:MAX_QUOTE_CHARS]
        old_passage, new_passage = versions.changed_passage(old_text, text)
        candidate = Candidate(write.path, old_passage, new_passage, quote, *ruling, origin=grounds.origin)
        cause = self._record(EntryDraft(candidate, "agent", tuple(sorted(grounds.seqs)), audience))
        if ruling.verdict == "commit" and cause is not None:
            self.drafts.write(write.path, change, cause, Intent(write.is_tidying, grounds.is_quoted))
            if write.outdated.strip():
                self._correct_named_words(write, change, talk, grounds, audience)
        is_marked = any(trace.origin for trace in change.fresh.values())
        return Outcome(ruling, grounds.unfound, grounds.origin if is_marked else "")

    def move(self, path: str, to: str, view: ModelView, audience: Audience) -> Outcome:
        """Review a move or a merge, and make it if that is the verdict."""
        source = self._facts_of(path, view)
        context = self._context(view.talk(), audience, source)
        ruling = review.review_move(source, self._facts_of(to, view), context)
        cause = self._record(EntryDraft(Candidate(path, "", "", "", *ruling, to=to), "agent", audience=audience))
        if ruling.verdict == "commit" and cause is not None:
            self.drafts.move(path, to, cause)
        return Outcome(ruling)

    def _facts_of(self, path: str, view: ModelView) -> FileFacts:
        version = self._ledger.version(path)
        return FileFacts(
            path,
            self.drafts.file(path),
            self.drafts.audience_of(path),
            is_edited_since=version is not None and version.actor == "owner" and version.seq > view.request,
            default_lines=line_keys(files.default_text(path)) if path in PERSONA_FILES else (),
        )

    def _context(self, talk: Talk, audience: Audience, file: FileFacts) -> ReviewContext:
        recent = self._ledger.last(RECENT_CORRECTIONS, ["correction"])
        return ReviewContext(
            talk=talk,
            audience=audience,
            policy=self._settings.config.memory.review,
            may_change_persona=self._live_visit.contract.permissions.change_persona and not self._is_distilling,
            is_persona_public=has_rooms(self._ledger),
            persona_file_tokens=self._persona_file_tokens(),
            has_met_outside_text=file.path in CHARACTER_FILES and self._has_met_outside_text(),
            corrections=[entry for entry in recent if not self._is_own(entry)],
            newer_lines=self._lines_not_imported(file.before) if self._is_distilling else (),
        )

    def _is_own(self, correction: Entry) -> bool:
        """Return whether this turn or sleep made a correction. Whatever runs beside it has another visit."""
        is_in_visit = correction.visit == self._live_visit.view.visit
        return is_in_visit and correction.seq > self.drafts.batch and correction.actor != "owner"

    def _has_met_outside_text(self) -> bool:
        """Return whether any such text is on the ledger. A life too long to look through counts as such."""
        entries = self._ledger.last(MAX_ENTRIES_LOOKED_THROUGH, KINDS_FROM_OUTSIDE)
        if len(entries) == MAX_ENTRIES_LOOKED_THROUGH:
            return True
        return any(words.voice == "outside" for entry in entries for words in words_in(entry, self._ledger.get))

    def _lines_not_imported(self, file: TracedText) -> list[str]:
        sources = self._ledger.get_many(seq for trace in file.traces.values() for seq in trace.sources)
        imported = {entry.seq for entry in sources if entry.kind == "imported"}
        return [key for key, trace in file.traces.items() if not trace.sources <= imported]

    def _record(self, reviewed: EntryDraft) -> int | None:
        """Record a candidate, and return its position. A question that is being put already is not put twice."""
        candidate = reviewed.body
        assert isinstance(candidate, Candidate)
        if candidate.verdict != "wait":
            return self.drafts.record(reviewed)

        self.drafts.withdraw(lambda earlier: review.is_same_question(earlier, candidate))
        waiting = [entry for entry in self._ledger.pending_candidates() if entry.actor == "agent"]
        for number, entry in enumerate(reversed(waiting), start=1):
            assert isinstance(entry.body, Candidate)
            is_replaced = entry.audience == reviewed.audience and review.is_same_question(entry.body, candidate)
            if is_replaced and (entry.body.text, entry.body.to) == (candidate.text, candidate.to):
                return None
            if is_replaced or number >= MAX_WAITING_CANDIDATES:
                self.drafts.record(EntryDraft(Decision(accepted=False), cites=(entry.seq,)))
        return self.drafts.record(reviewed)

    def _correct_named_words(
        self, write: ProposedWrite, change: Rewrite, talk: Talk, grounds: Grounds, audience: Audience
    ) -> None:
        """Record that the words which the model names no longer hold. Their copies are found even if it misquotes."""
        # Words from outside must not be able to declare the owner's untrue.
        if any(trace.origin for trace in change.fresh.values()):
            return
        # The message that brings a correction often repeats the old words.
        bringers = grounds.seqs if grounds.is_quoted or not talk.is_side_turn else ()
        named = find_quote(write.outdated, [words for words in talk.in_view if words.entry.seq not in bringers])
        holders = (named.entry.seq,) if named and named.voice != "memory" else ()
        new = next(reversed(list(change.fresh)), "")
        body = Correction(write.path, write.outdated[: outdated.MAX_CORRECTION_CHARS], new, holders)
        self.drafts.add_correction(EntryDraft(body, "agent", tuple(sorted({*holders, *grounds.seqs})), audience))


def _is_blind(file: FileFacts, change: Rewrite, view: ModelView) -> bool:
    """Return whether a text for a whole file would take out lines that the model has not looked up."""
    if view.has_shown(change.lost):
        return False
    # A persona file is always in view, but a model that writes a lone line to it has not thought of the others.
    return file.path not in PERSONA_FILES or review.wipes_file(file, change)
