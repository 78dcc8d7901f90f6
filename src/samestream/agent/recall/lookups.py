"""Recall as a model gets it: by its own call, or from the resident if it has no tools."""

from collections.abc import Collection, Sequence
from datetime import datetime, tzinfo

from samestream.agent import prompts
from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.settings import Settings
from samestream.agent.trust.visit_reach import VisitReach
from samestream.core.api.recall import Hit, RecallRequest
from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import Audience, EntryDraft, Message, Recall
from samestream.core.fold import Bench
from samestream.core.memory import evidence, notes
from samestream.core.recall import ranks
from samestream.core.recall.terms import is_question, sentences, terms
from samestream.core.trust import audiences, carry_over, contracts
from samestream.core.trust.audiences import Reach
from samestream.i18n import local_time
from samestream.ledger.store import Ledger
from samestream.memory import recall

UNASKED_HITS = 3
UNASKED_LENGTH = 300
RELEVANT = 0.5  # of the best hit's score
TELLING = 0.8  # of the best hit's score, which one that is narrower than the visit needs: it makes the turn private
WEAK = 0.25  # the score that a hit needs where the owner speaks of themselves
STRONG = 0.6  # the score that it needs elsewhere


class Lookups:
    def __init__(
        self, live_visit: LiveVisit, ledger: Ledger, settings: Settings, selector: ModelSelector, reach: VisitReach
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self._selector = selector
        self._reach = reach

    def search(self, request: RecallRequest, messages: Collection[int], room: int) -> tuple[str, list[int]]:
        """Return at most about `room` characters, best first, and the entries that they come from."""
        longest = max(min(room // (3 * (1 + 2 * request.around)), 600), 40)
        skip = {*messages, *(message.seq for message in self._live_visit.bench.queued)}
        zone = self._settings.zone
        blocks: list[str] = []
        shown: list[int] = []
        for hit in self._find(request, self._reach.for_lookup(), skip, longest):
            with_neighbours = (*hit.before, hit, *hit.after)
            block = "\n".join(_line(each, zone) for each in with_neighbours)
            room -= len(block)
            if room < 0 and blocks:
                break
            blocks.append(block)
            shown += map(self._entry_of, with_neighbours)
        return self._settings.scrub("\n\n".join(blocks)) or "Nothing was found. Other words may find it.", shown

    def recall_unasked(self, messages: Sequence[int]) -> EntryDraft | None:
        """Recall only the few sentences that bear on these messages, since a small model believes all it is shown."""
        bench = self._live_visit.bench
        if bench.rows and bench.rows[-1].entry.kind == "recall":  # The turn is being taken up again after a crash.
            return None
        bodies = [row.entry.body for row in bench.rows if row.entry.seq in messages]
        query = " ".join(body.text for body in bodies if isinstance(body, Message))[: recall.LONGEST_QUERY]
        if not evidence.substance(query):
            return None
        skip = {row.entry.seq for row in bench.rows if row.entry.kind in ("message", "reply")}
        skip |= {message.seq for message in bench.queued}
        target = self._selector.target
        hits = self._find(RecallRequest(query, 12), self._reach.for_lookup(target.local), skip, recall.LONGEST_HIT)
        chosen = _most_relevant(hits, query)
        text = prompts.fill("recalled", hits="\n".join(_told(*found, self._settings.zone) for found in chosen))
        if not chosen or _shows(bench, text):
            return None
        if TokenRates().of_text(text) > min(target.window // 8, self.token_allowance()):
            return None
        cites = {self._entry_of(hit) for hit, _ in chosen}
        return EntryDraft(Recall(self._settings.scrub(text)), "resident", tuple(sorted(cites)), self.audience_of(cites))

    def token_allowance(self) -> int:
        """Return the tokens that one step may bring back, and so the characters too, even in Chinese."""
        contract = self._live_visit.contract
        if not contracts.is_bounded(contract):
            return 2**31
        rates = carry_over.cautious(self._selector.rates)
        free = contract.max_tokens - carry_over.index_tokens(self._live_visit.bench, rates)
        return round(free * carry_over.REFILL / rates.wide)

    def audience_of(self, copied: Collection[int]) -> Audience:
        """Return who may hear a text in this visit that copies from those entries."""
        heard_by = [entry.audience for entry in self._ledger.some(copied)]
        return audiences.narrowest(self._live_visit.view.audience, heard_by)

    def _find(self, request: RecallRequest, reach: Reach, skip: Collection[int], longest: int) -> list[Hit]:
        zone = self._settings.zone
        hits = recall.search(self._ledger, request, reach, zone, skip, longest)
        best = [self._entry_of(hit) for hit in hits if hit.score >= hits[0].score * TELLING]
        audience = self.audience_of(best)
        shown = [self._entry_of(each) for hit in hits for each in (*hit.before, hit, *hit.after)]
        if audience == self.audience_of(shown):
            return hits
        return recall.search(self._ledger, request, reach._replace(audience=audience), zone, skip, longest)

    def _entry_of(self, hit: Hit) -> int:
        version = self._ledger.version(hit.path) if hit.path else None
        return version.seq if version else hit.seq or 0


def _most_relevant(hits: Sequence[Hit], query: str) -> list[tuple[Hit, str]]:
    """Return a few hits, oldest first, each with the words of it that matter."""
    least = WEAK if evidence.says(evidence.FIRST_PERSON, query) else STRONG
    lines: dict[frozenset[str], tuple[Hit, str]] = {}
    for hit in hits:
        if hit.speaker != "agent" and hit.score >= least and (said := _gist(hit, query)):
            is_correction = evidence.says(evidence.CHANGE, said)  # It seldom repeats all the words that it corrects.
            if is_correction or hit.score >= hits[0].score * RELEVANT:
                lines.setdefault(frozenset(evidence.substance(notes.undated(said))), (hit, said))
    return sorted(list(lines.values())[:UNASKED_HITS], key=lambda found: (found[0].at, found[0].seq or 0))


def _gist(hit: Hit, query: str) -> str:
    """The statements of a hit that share the most with the query, and any that may correct them."""
    sought, parts = set(evidence.substance(query)), notes.statements(hit.text) if hit.path else sentences(hit.text)
    named = bool(hit.path and sought.intersection(terms(hit.path.removeprefix("silt/"))))
    shared = {part: len(sought.intersection(terms(part))) + named for part in parts if not is_question(part)}
    most = max(shared.values(), default=0)
    kept = [part for part, count in shared.items() if count and (count == most or evidence.says(evidence.CHANGE, part))]
    gist = " ".join(part.removeprefix("- ") for part in kept)
    return ranks.excerpt(gist, list(sought), UNASKED_LENGTH)


def _shows(bench: Bench, text: str) -> bool:
    return any(isinstance(row.entry.body, Recall) and row.entry.body.text == text for row in bench.rows[-8:])


def _told(hit: Hit, said: str, zone: tzinfo | None) -> str:
    if hit.path:
        return f"- You noted about the user: {said}"
    who = "The user" if hit.speaker == "owner" else "A file" if hit.speaker == "tool" else hit.speaker
    return f'- {who} said: "{said}" ({datetime.fromisoformat(hit.at).astimezone(zone):%Y-%m-%d})'


def _line(hit: Hit, zone: tzinfo | None) -> str:
    when = local_time(hit.at, zone)
    who = f"{hit.speaker} (imported)" if hit.source_id else "you" if hit.speaker == "agent" else hit.speaker
    text = hit.text.replace("\n", "\n  ")  # so that no text can pass for the head of another hit
    return f"{hit.path} ({when}): {text}" if hit.path else f"#{hit.seq} {when} {who}: {text}"
