"""Recall as a model gets it: by its own call, or from the resident if it has no tools."""

from collections.abc import Collection, Sequence
from datetime import datetime, tzinfo

from msgspec.structs import replace

from samestream.agent import prompts
from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.settings import Settings
from samestream.agent.trust.visit_reach import VisitReach
from samestream.core.api.recall import Hit, HitCorrection, RecallRequest
from samestream.core.bench.corrected_rows import is_warning, place_of_correction
from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import Audience, Entry, EntryDraft, Message, Recall
from samestream.core.memory import note_paths, versions
from samestream.core.memory.edit_deltas import agents_part_of
from samestream.core.memory.lineage import traces_of
from samestream.core.memory.standing_corrections import without_old_words
from samestream.core.recall.automatic_recall import UNASKED_HITS_SEARCHED, Finding, most_relevant, was_just_recalled
from samestream.core.recall.excerpts import MAX_HIT_CHARS, best_excerpt
from samestream.core.recall.private_hits import worth_narrowing_for
from samestream.core.recall.search_limits import MAX_QUERY_CHARS, MAX_TOOL_HIT_CHARS, MIN_TOOL_HIT_CHARS
from samestream.core.recall.terms import split_keywords
from samestream.core.trust import audiences, contracts
from samestream.core.trust.audiences import Reach
from samestream.core.trust.recall_allowance import REFILL_SHARE, cautious_rates, index_tokens
from samestream.i18n import format_local_time
from samestream.ledger.retractions import as_heard
from samestream.ledger.store import Ledger
from samestream.memory import recall
from samestream.memory.correction_index import CorrectionIndex, describe, listener_of

HITS_TO_MAKE_ROOM_FOR = 3


UNLIMITED_TOKENS = 2**31


class ModelLookups:
    """This searches in one visit's name, and words the hits for its model."""

    def __init__(
        self,
        live_visit: LiveVisit,
        ledger: Ledger,
        settings: Settings,
        selector: ModelSelector,
        reach: VisitReach,
        corrections: CorrectionIndex,
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self._selector = selector
        self._reach = reach
        self._corrections = corrections

    async def search(self, request: RecallRequest, messages: Collection[int], room: int) -> tuple[str, list[int]]:
        """Return at most about `room` characters, best first, and the entries that they come from."""
        lines_per_hit = 1 + 2 * request.around
        hit_chars = min(room // (HITS_TO_MAKE_ROOM_FOR * lines_per_hit), MAX_TOOL_HIT_CHARS)
        hit_chars = max(hit_chars, MIN_TOOL_HIT_CHARS)
        # The question itself would otherwise be the best hit.
        skip = {*messages, *(message.seq for message in self._live_visit.bench.queued)}
        zone = self._settings.zone

        blocks: list[str] = []
        source_seqs: list[int] = []
        for hit in await self._find(request, self._reach.for_lookup(), skip, hit_chars):
            passage = _with_neighbours(hit)
            block = "\n".join(_format_hit(part, zone) for part in passage)
            room -= len(block)
            if room < 0 and blocks:
                break
            blocks.append(block)
            source_seqs.extend(seq for part in passage for seq in self._sources_of(part))

        text = self._settings.redact("\n\n".join(blocks))
        return text or "Nothing was found. Other words may find it.", source_seqs

    def corrections_of(self, entry: Entry, shown: str) -> tuple[str, list[int]]:
        """Return the marks that go above what a model reads of an entry, and the corrections that they tell of."""
        corrections = describe(self._corrections.outdating(entry, shown, listener_of(self._reach.for_lookup())))
        lines = [f"{_format_correction(correction, self._settings.zone)}\n" for correction in corrections]
        return "".join(lines), self._sources_of_marks(corrections)

    async def recall_unasked(self, messages: Sequence[int]) -> EntryDraft | None:
        """Recall only the few sentences that bear on these messages, since a small model believes all it is shown."""
        bench = self._live_visit.bench
        last_entries = [row.entry for row in bench.rows[-2:] if not is_warning(row.entry)]
        if last_entries and last_entries[-1].kind == "recall":  # The turn is being taken up again after a crash.
            return None
        bodies = [row.entry.body for row in bench.rows if row.entry.seq in messages]
        query = " ".join(body.text for body in bodies if isinstance(body, Message))[:MAX_QUERY_CHARS]
        if not split_keywords(query):
            return None
        skip = {row.entry.seq for row in bench.rows if row.entry.kind in ("message", "reply")}
        skip |= {message.seq for message in bench.queued}
        target = self._selector.target
        request = RecallRequest(query, UNASKED_HITS_SEARCHED)
        hits = await self._find(request, self._reach.for_lookup(local=target.local), skip, MAX_HIT_CHARS)
        if self._selector.has_cloud_model:  # The row stays on the bench, for whichever model answers next.
            hits = self._without_owners_lines(hits, query)

        findings = most_relevant(self._without_corrected_words(hits), query)
        lines = [_format_finding(finding, self._settings.zone) for finding in findings]
        text = prompts.fill("recalled", hits="\n".join(lines))
        if not findings or was_just_recalled(bench, text):
            return None
        if TokenRates().of_text(text) > min(target.window // 8, self.token_allowance()):
            return None
        cites = {self._entry_of(finding.hit) for finding in findings}
        return EntryDraft(
            Recall(self._settings.redact(text)), "resident", tuple(sorted(cites)), self.audience_of(cites)
        )

    def token_allowance(self) -> int:
        """Return the tokens that one step may bring back, and so the characters too, even in Chinese."""
        contract = self._live_visit.contract
        if not contracts.is_bounded(contract):
            return UNLIMITED_TOKENS
        rates = cautious_rates(self._selector.rates)
        free = contract.max_tokens - index_tokens(self._live_visit.bench, rates)
        return round(free * REFILL_SHARE / rates.wide)

    def audience_of(self, copied: Collection[int]) -> Audience:
        """Return who may hear a text in this visit that copies from those entries."""
        heard_by = [entry.audience for entry in as_heard(self._ledger, self._ledger.get_many(copied))]
        return audiences.narrowest(self._live_visit.view.audience, heard_by)

    async def _find(self, request: RecallRequest, reach: Reach, skip: Collection[int], hit_chars: int) -> list[Hit]:
        """Search. If only weak hits would make the turn private, search again without their audience."""

        async def search_within(reach: Reach) -> list[Hit]:
            hits = await recall.search(self._ledger, request, reach, self._settings.zone, skip, hit_chars)
            return self._corrections.mark(hits, listener_of(reach))

        hits = await search_within(reach)
        own_audience = self._live_visit.view.audience
        private_hits = [hit for hit in hits if self.audience_of(self._sources_of(hit)) != own_audience]
        best_hits = worth_narrowing_for(hits, private_hits, (request.query, *request.also))
        audience = self.audience_of([seq for hit in best_hits for seq in self._sources_of(hit)])
        all_seqs = [seq for hit in hits for part in _with_neighbours(hit) for seq in self._sources_of(part)]
        if audience == self.audience_of(all_seqs):
            return hits
        return await search_within(reach._replace(audience=audience))

    def _without_owners_lines(self, hits: Sequence[Hit], query: str) -> list[Hit]:
        """Return the hits without what the owner has typed in notes, which no model has asked for."""
        kept = []
        for hit in hits:
            text = hit.text
            if hit.path and note_paths.is_note(hit.path):
                note = self._ledger.version(hit.path)
                agents_part = agents_part_of(versions.text_of(note) or "", traces_of(note, self._ledger.get))
                text = best_excerpt(agents_part, split_keywords(query), MAX_HIT_CHARS)
            if text:
                kept.append(replace(hit, text=text))
        return kept

    def _without_corrected_words(self, hits: Sequence[Hit]) -> list[Hit]:
        """Return the hits with only what still holds, for a model that would pay no heed to a mark."""
        current = []
        for hit in hits:
            text = hit.text
            if hit.corrected:
                text = without_old_words(text, self._corrections.outdating_hit(hit, listener_of(self._reach.granted())))
            if text:
                current.append(replace(hit, text=text))
        return current

    def _sources_of(self, hit: Hit) -> list[int]:
        """Return the entries that a model is told of with a hit."""
        return [self._entry_of(hit), *self._sources_of_marks(hit.corrected)]

    def _sources_of_marks(self, corrections: Sequence[HitCorrection]) -> list[int]:
        """Return the corrections, and each private or local-only note that they name, since a name tells too."""
        named = filter(None, (self._ledger.version(correction.path) for correction in corrections))
        narrow = [version.seq for version in named if version.audience in audiences.NARROW_AUDIENCES]
        return [*(correction.seq for correction in corrections), *narrow]

    def _entry_of(self, hit: Hit) -> int:
        """Return the seq of the entry that holds the hit's text. For a note that is its current version."""
        version = self._ledger.version(hit.path) if hit.path else None
        if version:
            return version.seq
        return hit.seq or 0


def _with_neighbours(hit: Hit) -> tuple[Hit, ...]:
    return (*hit.before, hit, *hit.after)


def _format_finding(finding: Finding, zone: tzinfo | None) -> str:
    """Word a finding as a plain sentence, for a model without tools."""
    hit = finding.hit
    if hit.path:
        return f"- You noted about the user: {finding.gist}"

    speaker: str | None = hit.speaker
    if hit.speaker == "owner":
        speaker = "The user"
    elif hit.speaker == "tool":
        speaker = "A file"
    day = datetime.fromisoformat(hit.at).astimezone(zone)
    return f'- {speaker} said: "{finding.gist}" ({day:%Y-%m-%d})'


def _format_hit(hit: Hit, zone: tzinfo | None) -> str:
    """Word a hit for the result of the `recall` tool."""
    when = format_local_time(hit.at, zone)
    text = hit.text.replace("\n", "\n  ")  # With the indent, no text can pass for the start of another hit.
    marks = "".join(f"\n{_format_correction(correction, zone)}" for correction in hit.corrected)
    if hit.path:
        return f"{hit.path} ({when}): {text}{marks}"

    speaker: str | None = hit.speaker
    if hit.source_id:
        speaker = f"{hit.speaker} (imported)"
    elif hit.speaker == "agent":
        speaker = "you"
    return f"#{hit.seq} {when} {speaker}: {text}{marks}"


def _format_correction(correction: HitCorrection, zone: tzinfo | None) -> str:
    when = format_local_time(correction.at, zone)
    how = ", by your owner's own edit" if correction.by_owner else ""
    return f"[This was since corrected, on {when}{how}: {place_of_correction(correction.path, correction.deleted)}.]"
