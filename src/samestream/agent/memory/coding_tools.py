"""What a coding tool gets of memory, and what it may offer to it."""

from samestream.agent.live_visit import LiveVisit
from samestream.agent.settings import Settings
from samestream.agent.trust.visit_reach import VisitReach
from samestream.core.api.memory import FactProposal
from samestream.core.api.recall import Hit, RecallRequest
from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import Candidate, EntryDraft
from samestream.core.memory import notes, review
from samestream.core.times import dated
from samestream.core.trust import audiences
from samestream.errors import RequestError
from samestream.home.clock import now
from samestream.ledger.store import Ledger
from samestream.memory import recall

MOST_WAITING = 100  # of tools' candidates


class CodingToolMemory:
    def __init__(self, live_visit: LiveVisit, ledger: Ledger, settings: Settings, reach: VisitReach) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self._reach = reach

    def search(self, asked: RecallRequest) -> list[Hit]:
        """Each answer keeps within the contract's `max_tokens`."""
        tokens_left = self._live_visit.contract.max_tokens
        hits = []
        for hit in recall.search(self._ledger, asked, self._reach.for_lookup(), self._settings.zone):
            tokens_left -= sum(TokenRates().of_text(each.text) for each in (*hit.before, hit, *hit.after))
            if tokens_left >= 0:
                hits.append(hit)
        return hits

    def propose(self, offer: FactProposal) -> int:
        """A tool's word is no evidence, so it always waits for the owner. Offering it twice stores it once."""
        fact = " ".join(self._settings.scrub(offer.fact).replace("\0", "").split())
        path = notes.placed(self._settings.scrub(offer.note), fact, [])
        if not self._live_visit.contract.permissions.emit_snapshots:
            raise RequestError("request.no_notes")
        is_ordinary_note = path and notes.is_note(path) and audiences.of_path(path) == "owner"
        if not path or not is_ordinary_note or not 0 < len(fact) <= review.LONGEST_FACT:
            raise RequestError("request.proposal", limit=review.LONGEST_FACT)
        waiting = {e.seq: e.body for e in self._ledger.pending() if isinstance(e.body, Candidate) and e.actor == "tool"}
        for seq, candidate in waiting.items():
            if candidate.path == path and candidate.quote == fact:
                return seq
        if len(waiting) >= MOST_WAITING:
            raise RequestError("request.many_candidates", limit=MOST_WAITING)
        line = notes.line(fact, dated(now(), self._settings.zone).date())
        return self._live_visit.commit(EntryDraft(Candidate(path, "", line, fact, "wait", "tool"), "tool"))[0].seq
