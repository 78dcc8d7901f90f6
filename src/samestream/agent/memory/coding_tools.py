"""What a coding tool gets of memory, and what it may offer to it."""

from samestream.agent.visit_context import VisitContext
from samestream.core.api.memory import FactProposal
from samestream.core.api.recall import Hit, RecallRequest
from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import Candidate, EntryDraft
from samestream.core.memory import notes, review
from samestream.core.times import dated
from samestream.core.trust import audiences
from samestream.errors import RequestError
from samestream.home import clock
from samestream.memory import recall

MOST_WAITING = 100  # of tools' candidates


def found(context: VisitContext, asked: RecallRequest) -> list[Hit]:
    """Each answer keeps within the contract's `max_tokens`."""
    left, hits = context.contract.max_tokens, []
    for hit in recall.search(context.ledger, asked, context.reach(), context.config.zone):
        left -= sum(TokenRates().of_text(each.text) for each in (*hit.before, hit, *hit.after))
        hits += [hit] if left >= 0 else []
    return hits


def proposed(context: VisitContext, offer: FactProposal) -> int:
    """A tool's word is no evidence, so it always waits for the owner. Offering it twice stores it once."""
    name, fact = (
        context.secrets.scrub(offer.note),
        " ".join(context.secrets.scrub(offer.fact).replace("\0", "").split()),
    )
    path = notes.placed(name, fact, [])
    if not context.contract.permissions.emit_snapshots:
        raise RequestError("request.no_notes")
    if not (
        path and notes.is_note(path) and audiences.of_path(path) == "owner" and 0 < len(fact) <= review.LONGEST_FACT
    ):
        raise RequestError("request.proposal", limit=review.LONGEST_FACT)
    waiting = {e.seq: e.body for e in context.ledger.pending() if isinstance(e.body, Candidate) and e.actor == "tool"}
    if same := [seq for seq, each in waiting.items() if (each.path, each.quote) == (path, fact)]:
        return same[0]
    if len(waiting) >= MOST_WAITING:
        raise RequestError("request.many_candidates", limit=MOST_WAITING)
    line = notes.line(fact, dated(clock.now(), context.config.zone).date())
    return context.live_visit.commit(EntryDraft(Candidate(path, "", line, fact, "wait", "tool"), "tool"))[0].seq
