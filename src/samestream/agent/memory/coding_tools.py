"""What a coding tool gets of memory, and what it may offer to it."""

from samestream.agent.live_visit import LiveVisit
from samestream.agent.settings import Settings
from samestream.agent.trust.visit_reach import VisitReach
from samestream.core.api.memory import FactProposal
from samestream.core.api.recall import Hit, RecallRequest
from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import Candidate, EntryDraft
from samestream.core.memory import note_paths
from samestream.core.memory.note_format import make_dated_line
from samestream.core.memory.review import MAX_WAITING_CANDIDATES
from samestream.core.timestamps import to_datetime
from samestream.core.trust import audiences
from samestream.errors import RequestError
from samestream.home.clock import now
from samestream.ledger.store import Ledger
from samestream.memory import recall
from samestream.memory.correction_index import CorrectionIndex, listener_of

MAX_FACT_CHARS = 500


class CodingToolMemory:
    """This is memory as a coding tool's visit sees it."""

    def __init__(
        self, live_visit: LiveVisit, ledger: Ledger, settings: Settings, reach: VisitReach, corrections: CorrectionIndex
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self._reach = reach
        self._corrections = corrections

    async def search(self, request: RecallRequest) -> list[Hit]:
        """Return the best hits that together keep within the contract's `max_tokens`."""
        tokens_left = self._live_visit.contract.max_tokens
        hits = []
        reach = self._reach.for_lookup()
        for hit in await recall.search(self._ledger, request, reach, self._settings.zone):
            tokens_left -= sum(TokenRates().of_text(part.text) for part in (*hit.before, hit, *hit.after))
            if tokens_left >= 0:
                hits.append(hit)
        return self._corrections.mark(hits, listener_of(reach))

    def propose(self, offer: FactProposal) -> int:
        """Store a fact as a candidate, and return its seq. The same fact, offered twice, is stored once.

        A tool's word is no evidence, so the candidate always waits for the owner.
        """
        fact = " ".join(self._settings.redact(offer.fact).replace("\0", "").split())
        path = note_paths.safe_note_path(self._settings.redact(offer.note))
        if not self._live_visit.contract.permissions.emit_snapshots:
            raise RequestError("request.no_notes")
        is_ordinary_note = path and note_paths.is_note(path) and audiences.of_path(path) == "owner"
        if not path or not is_ordinary_note or not 0 < len(fact) <= MAX_FACT_CHARS:
            raise RequestError("request.proposal", limit=MAX_FACT_CHARS)

        waiting = {}
        for entry in self._ledger.pending_candidates():
            if isinstance(entry.body, Candidate) and entry.actor == "tool":
                waiting[entry.seq] = entry.body
        for seq, candidate in waiting.items():
            if candidate.path == path and candidate.quote == fact:
                return seq
        if len(waiting) >= MAX_WAITING_CANDIDATES:
            raise RequestError("request.many_candidates", limit=MAX_WAITING_CANDIDATES)

        line = make_dated_line(fact, to_datetime(now(), self._settings.zone).date())
        proposal = Candidate(path, old="", text=line, quote=fact, verdict="wait", why="tool")
        return self._live_visit.commit(EntryDraft(proposal, "tool"))[0].seq
