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


def carry_in(setting: VisitContext) -> None:
    """Before anything is asked in a visit's name. Until its first turn, doing it again changes nothing."""
    if _opens_afresh(setting):
        if has_deltas(setting.seat.bench):
            head.rewrite(setting)
        setting.seat.append(*_carried(setting, setting.seat.bench))


def supposed(setting: VisitContext) -> Bench:
    """The bench as the next turn would find it, though nothing is written."""
    bench, stay, upto, afresh = setting.seat.bench, setting.seat.stay, setting.ledger.tip.seq, _opens_afresh(setting)
    if head.is_stale(setting) or (afresh and has_deltas(bench)):
        bench = supposing(bench, head.draft(setting), upto)
    drafts = [EntryDraft(Manner(stay.manner))] if stay.manner and not bench.manner else []
    for draft in [*drafts, *(_carried(setting, bench) if afresh else ())]:
        bench = supposing(bench, draft, upto)
    return bench


def _opens_afresh(setting: VisitContext) -> bool:
    """After a mere lapse nothing changes, unless the bench is one that the visit only sits in on."""
    stay = setting.seat.stay
    goes_on = stay.spoke or (stay.terms.takes_over and (stay.view.bench or not stay.terms.lane))
    return (
        bool(stay.view.visit) and not goes_on and not is_room(stay.view.audience) and contracts.sees_past(stay.contract)
    )


def _carried(setting: VisitContext, bench: Bench) -> list[EntryDraft]:
    """A snapshot, and on the main bench the latest turns, within `max_tokens`."""
    if any(row.entry.visit == bench.view.visit for row in bench.rows):
        return []
    stay, rates = setting.seat.stay, carry_over.cautious(setting.rates)
    tokens = stay.contract.max_tokens - carry_over.index_tokens(bench, rates)
    replies = [row.entry for row in bench.rows if row.entry.kind == "reply" and row.entry.actor == "agent"]
    carried = []
    if not stay.terms.unattended and (
        version := _snapshot(setting, "" if stay.view.bench else f"-visit-{replies[-1].visit if replies else 0}.yaml")
    ):
        text = prompts.filled("carried", snapshot=snapshots.gist(versions.text_of(version) or ""))
        if rates.of_text(text) <= tokens / 2:
            carried, tokens = [EntryDraft(Recall(text), cites=(version.seq,))], tokens - rates.of_text(text)
    return [*carry_over.opening(bench, rates, tokens, bool(carried), not stay.terms.lane), *carried]


def _snapshot(setting: VisitContext, ending: str) -> Entry | None:
    files = setting.ledger.files(heard_by=setting.seat.view.audience)
    newest = [seq for path, seq in files.items() if notes.is_snapshot(path) and path.endswith(ending)][:LOOKED_AT]
    worded = [each for each in setting.ledger.some(newest) if snapshots.gist(versions.text_of(each) or "")]
    return worded[-1] if worded else None
