"""Bringing the rows of a bench up to date with corrections, wherever those were made. No model is asked."""

from msgspec.structs import replace

from samestream.agent.live_visit import LiveVisit
from samestream.core.bench import corrected_rows, drops
from samestream.core.bench.corrected_rows import Account
from samestream.core.entries import Audience, Entry, EntryDraft, Erase, Forget, Seclusion, Sleep
from samestream.core.fold import Bench, Row
from samestream.core.memory import versions
from samestream.core.memory.outdated import Wording, wordings_in
from samestream.core.memory.persona_files import newest_versions
from samestream.core.trust import audiences
from samestream.ledger.store import Ledger
from samestream.memory.correction_index import CorrectionIndex


class BenchCorrections:
    """This sees to it that one visit's bench offers nothing as current that has since been corrected.

    What is due follows from the bench and the corrections that stand, so a restart repeats nothing.
    """

    def __init__(self, live_visit: LiveVisit, ledger: Ledger, index: CorrectionIndex) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._index = index
        self._checked_state: tuple[int, int] | None = None
        self._sentences_by_seq: dict[int, list[Wording]] = {}  # This is kept, as a full bench is slow to split.

    def apply(self) -> None:
        """Append what is due before the next request. Most turns follow no change, and then this reads nothing."""
        if self._state != self._checked_state:
            self._live_visit.append(*self.drafts(self._live_visit.bench))
            self._checked_state = self._state

    def drafts(self, bench: Bench) -> list[EntryDraft]:
        """Return the entries that correct the bench's summaries, and warn of old words in its other rows."""
        summaries = [self._reissue(row.entry, bench) for row in bench.rows if row.entry.kind == "sleep"]
        return [*filter(None, summaries), *self._warnings(bench), *self._warnings_of_persona(bench)]

    def corrected_snapshot(self, snapshot: Entry, text: str) -> tuple[str, list[int]]:
        """Return the text of a snapshot as a visit should be told it, and the corrections that this rests on."""
        visit_seq = snapshot.cites[0] if snapshot.cites else 0
        if not self._index.has_any_after(visit_seq):
            return text, []
        corrections = self._index.since(visit_seq, wordings_in(text), self._listener)
        corrected = corrected_rows.correct_account(
            Account(text, snapshot.seq, snapshot.cites.__contains__), corrections
        )
        return corrected.text, [correction.entry.seq for correction in corrected.corrections]

    @property
    def _state(self) -> tuple[int, int]:
        return self._index.last_change, self._live_visit.bench.rewritten

    @property
    def _listener(self) -> Audience:
        """The audience of the corrections that this visit may hear of. Without the past it knows no notes."""
        if self._live_visit.contract.permissions.recall_past_projects:
            return self._live_visit.view.audience
        return "shared"

    def _reissue(self, summary: Entry, bench: Bench) -> EntryDraft | None:
        """Return the summary as it should be now, or None if it is so already."""
        original = self._uncorrected(summary)
        assert isinstance(summary.body, Sleep)
        oldest_seq = min(original.cites)
        if not self._index.has_any_after(0):
            return None
        recalled_seqs = self._recalled_corrections(original)
        if not recalled_seqs and not self._index.has_any_after(oldest_seq):
            return None

        account = corrected_rows.account_of(original, bench)
        listener = self._listener if audiences.hears(summary.audience, self._listener) else summary.audience
        recalled = filter(None, (self._index.standing(seq, listener) for seq in recalled_seqs))
        corrections = [*recalled, *self._index.since(oldest_seq, wordings_in(account.text), listener)]
        text = corrected_rows.correct_account(account, corrections).text
        if text == summary.body.text:
            return None
        if not text:
            return drops.drop_rows([Row(summary.body.place, summary)], "outdated")
        body = replace(summary.body, text=text)
        return EntryDraft(body, "resident", (summary.cites[0], summary.seq), view=summary.view)

    def _recalled_corrections(self, summary: Entry) -> list[int]:
        """Return the corrections from before a summary's talk whose old words a tool has brought back into it."""
        oldest_seq = min(summary.cites)
        results = [entry for entry in self._ledger.get_many(summary.cites) if entry.kind == "tool_result"]
        earlier = self._ledger.get_many({seq for result in results for seq in result.cites if seq < oldest_seq})
        return sorted(entry.seq for entry in earlier if entry.kind == "correction")

    def _uncorrected(self, summary: Entry) -> Entry:
        """Return the summary before any correction, so that it gets its sentence back when one is undone.

        This never goes back past a forget or an erase, which may have taken the reason for a sentence's absence.
        """
        last_removal = self._ledger.latest_seq([Forget, Erase, Seclusion])
        while summary.actor == "resident" and summary.seq > last_removal:
            earlier = self._ledger.get(summary.cites[1])
            if not earlier or not earlier.body:
                break
            summary = earlier
        return summary

    def _warnings(self, bench: Bench) -> list[EntryDraft]:
        """Return the drop of the warnings that have become untrue, and a warning of all that has none."""
        oldest_seq = min((row.entry.seq for row in bench.rows if row.entry.kind != "memory_commit"), default=0)
        untrue = [row for row in bench.rows if corrected_rows.is_warning(row.entry) and not self._holds(row.entry)]
        drafts = [drops.drop_rows(untrue, "outdated")] if untrue else []
        if not oldest_seq or not self._index.has_any_after(oldest_seq):
            self._sentences_by_seq = {}
            return drafts

        entries = [row.entry for row in bench.rows if row not in untrue]
        heard = [entry for entry in entries if audiences.hears(bench.view.audience, entry.audience)]
        self._sentences_by_seq = {entry.seq: self._sentences_of(entry) for entry in heard}
        sentences = [sentence for of_row in self._sentences_by_seq.values() for sentence in of_row]
        corrections = self._index.since(oldest_seq, sentences, self._listener)
        outdated = corrected_rows.outdated_rows(heard, self._sentences_by_seq, corrections)
        if outdated:
            drafts.append(corrected_rows.draft_warning(outdated))
        return drafts

    def _warnings_of_persona(self, bench: Bench) -> list[EntryDraft]:
        """Return a warning if a persona file has a copy of a line that was since corrected in another file."""
        cited = self._ledger.get_many(bench.instructions.cites) if bench.view.bench and bench.instructions else []
        shown = {versions.path_of(entry): entry for entry in cited if entry.kind == "memory_commit"}
        entries = [row.entry for row in bench.rows]
        outdated = []
        for version in (shown | newest_versions(bench)).values():
            if version.actor != "resident" and self._index.has_any_after(version.seq):
                sentences = wordings_in(versions.text_of(version) or "")
                corrections = self._index.repeated_since(version.seq, sentences, self._listener)
                outdated += corrected_rows.outdated_file(version, entries, corrections)
        return [corrected_rows.draft_warning(outdated)] if outdated else []

    def _sentences_of(self, entry: Entry) -> list[Wording]:
        return self._sentences_by_seq.get(entry.seq) or wordings_in(corrected_rows.offered_text(entry))

    def _holds(self, warning: Entry) -> bool:
        """Return whether each correction that a warning tells of still stands, in the file that it names."""
        cited = [entry.seq for entry in self._ledger.get_many(warning.cites) if entry.kind == "correction"]
        corrections = [self._index.standing(seq, self._listener) for seq in cited]
        standing = [correction for correction in corrections if correction]
        return standing == corrections and corrected_rows.names_places_of(warning, standing)
