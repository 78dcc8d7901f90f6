"""Making notes of the owner's own sentences, which a model without tools has picked."""

from collections.abc import Sequence

from samestream.agent.live_visit import LiveVisit
from samestream.agent.memory.candidates import apply_candidate
from samestream.agent.memory.memory_files import MemoryFiles
from samestream.agent.memory.note_drafts import NoteDrafts
from samestream.agent.memory.note_editor import RECENT_CORRECTIONS
from samestream.agent.settings import Settings
from samestream.core.entries import Audience, Candidate, EntryDraft, Imported
from samestream.core.fold import Row
from samestream.core.memory import note_paths, review
from samestream.core.memory.grounds import find_quote
from samestream.core.memory.note_format import make_dated_line
from samestream.core.memory.review import FileFacts
from samestream.core.memory.voices import Words, words_in
from samestream.core.timestamps import to_datetime
from samestream.core.trust import audiences
from samestream.ledger.store import Ledger


class PickedSentences:
    """This adds each sentence, as it was said and with its date, to a note that code names."""

    def __init__(self, live_visit: LiveVisit, ledger: Ledger, settings: Settings, memory_files: MemoryFiles) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self._memory_files = memory_files

    def draft(self, sentences: Sequence[str], rows: Sequence[Row], audience: Audience, batch: int) -> NoteDrafts:
        """Return the changes that note those of the sentences which the owner said in these rows."""
        drafts = NoteDrafts(self._live_visit, self._ledger, self._settings, self._memory_files, batch)
        if not self._live_visit.contract.permissions.emit_snapshots:
            return drafts
        spoken = [words for row in rows for words in words_in(row.entry, self._ledger.get)]
        owners_words = [words for words in spoken if words.voice in ("owner", "earlier_owner")]
        found = [(find_quote(sentence, owners_words), sentence) for sentence in sentences]
        said = [(words, sentence) for words, sentence in found if words]
        for words, sentence in sorted(said, key=lambda pair: pair[0].entry.seq):
            self._add(drafts, sentence, words, audience)
        return drafts

    def _add(self, drafts: NoteDrafts, sentence: str, words: Words, audience: Audience) -> None:
        source = words.entry
        path = audiences.narrowed_path(f"silt/{note_paths.name_from_sentence(sentence)}.md", audience)
        file = FileFacts(path, drafts.file(path), drafts.audience_of(path))
        waiting = [entry.body for entry in self._ledger.pending_candidates() if isinstance(entry.body, Candidate)]
        if sentence in (file.before.text or "") or any(candidate.quote == sentence for candidate in waiting):
            return

        said_at = source.body.at if isinstance(source.body, Imported) else source.at
        line = make_dated_line(f'"{sentence}"', to_datetime(said_at, self._settings.zone).date())
        corrections = self._ledger.last(RECENT_CORRECTIONS, ["correction"])
        ruling = review.review_pick(file, sentence, words, corrections, self._settings.config.memory.review)
        candidate = Candidate(path, "", line, sentence, *ruling)
        cause = drafts.record(EntryDraft(candidate, "agent", (source.seq,), audience))
        if ruling.verdict == "commit":
            apply_candidate(drafts, candidate, (source.seq,), cause)
