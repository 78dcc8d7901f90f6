"""What a visit's first turn finds of the past."""

from samestream.agent import prompts
from samestream.agent.bench import head
from samestream.agent.visit_context import VisitContext
from samestream.core.entries import Entry, EntryDraft, Manner, Recall
from samestream.core.fold import Bench, has_deltas, supposing
from samestream.core.memory import notes, versions
from samestream.core.trust import carry_over, contracts, snapshots
from samestream.core.trust.audiences import is_room

LOOKED_AT = 10  # of the newest snapshots, for one that has any words


def carry_in(context: VisitContext) -> None:
    """Before anything is asked in a visit's name. Until its first turn, doing it again changes nothing."""
    if _opens_afresh(context):
        if has_deltas(context.live_visit.bench):
            head.rewrite(context)
        context.live_visit.append(*_carried(context, context.live_visit.bench))


def supposed(context: VisitContext) -> Bench:
    """The bench as the next turn would find it, though nothing is written."""
    bench, visit_state, upto, afresh = (
        context.live_visit.bench,
        context.live_visit.state,
        context.ledger.tip.seq,
        _opens_afresh(context),
    )
    if head.is_stale(context) or (afresh and has_deltas(bench)):
        bench = supposing(bench, head.draft(context), upto)
    drafts = [EntryDraft(Manner(visit_state.manner))] if visit_state.manner and not bench.manner else []
    for draft in [*drafts, *(_carried(context, bench) if afresh else ())]:
        bench = supposing(bench, draft, upto)
    return bench


def _opens_afresh(context: VisitContext) -> bool:
    """After a mere lapse nothing changes, unless the bench is one that the visit only sits in on."""
    visit_state = context.live_visit.state
    goes_on = visit_state.spoke or (
        visit_state.terms.takes_over and (visit_state.view.bench or not visit_state.terms.lane)
    )
    return (
        bool(visit_state.view.visit)
        and not goes_on
        and not is_room(visit_state.view.audience)
        and contracts.sees_past(visit_state.contract)
    )


def _carried(context: VisitContext, bench: Bench) -> list[EntryDraft]:
    """A snapshot, and on the main bench the latest turns, within `max_tokens`."""
    if any(row.entry.visit == bench.view.visit for row in bench.rows):
        return []
    visit_state, rates = context.live_visit.state, carry_over.cautious(context.rates)
    tokens = visit_state.contract.max_tokens - carry_over.index_tokens(bench, rates)
    replies = [row.entry for row in bench.rows if row.entry.kind == "reply" and row.entry.actor == "agent"]
    carried = []
    if not visit_state.terms.unattended and (
        version := _snapshot(
            context, "" if visit_state.view.bench else f"-visit-{replies[-1].visit if replies else 0}.yaml"
        )
    ):
        text = prompts.filled("carried", snapshot=snapshots.gist(versions.text_of(version) or ""))
        if rates.of_text(text) <= tokens / 2:
            carried, tokens = [EntryDraft(Recall(text), cites=(version.seq,))], tokens - rates.of_text(text)
    return [*carry_over.opening(bench, rates, tokens, bool(carried), not visit_state.terms.lane), *carried]


def _snapshot(context: VisitContext, ending: str) -> Entry | None:
    files = context.ledger.files(heard_by=context.live_visit.view.audience)
    newest = [seq for path, seq in files.items() if notes.is_snapshot(path) and path.endswith(ending)][:LOOKED_AT]
    worded = [each for each in context.ledger.some(newest) if snapshots.gist(versions.text_of(each) or "")]
    return worded[-1] if worded else None
