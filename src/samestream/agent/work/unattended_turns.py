"""Turns that the resident begins: whose authority they have, and where their endings go."""

from collections.abc import Collection

from msgspec.structs import replace

from samestream.agent.live_visit import LiveVisit
from samestream.core.bench import drops
from samestream.core.bench.marks import NOTHING_TO_REPORT
from samestream.core.entries import Bulletin, Drop, EntryDraft, Failure, Message, Origin, Posting, Reply, Source
from samestream.core.erasure.plan import TURN_TRAFFIC_KINDS
from samestream.core.fold import Bench
from samestream.ledger.store import Ledger
from samestream.work.actions.send import with_posting

# An entry of these kinds belongs to one turn alone.
SINGLE_TURN_KINDS = TURN_TRAFFIC_KINDS | {"turn", "message", "trim"}


def source_of(bench: Bench, messages: Collection[int]) -> Source | None:
    """Return the job, webhook or result that began the turn, or None if somebody spoke."""
    for row in drops.current_turn_rows(bench, messages):
        if isinstance(row.entry.body, Message):
            return row.entry.body.source
    return None


def origin_of(live_visit: LiveVisit, ledger: Ledger, messages: Collection[int]) -> Origin:
    """Return whose authority the turn has: that of its source, one step deeper, or else the owner's."""
    source = source_of(live_visit.bench, messages)
    if source:
        return replace(source.origin, depth=source.origin.depth + 1)
    last_message = ledger.get(max(messages))
    chat = last_message.cites[0] if last_message and last_message.cites else 0
    device = last_message.body.device if last_message and isinstance(last_message.body, Message) else 0
    return Origin("owner", live_visit.contract, live_visit.lane, chat, device=device)


def drop_if_nothing_to_report(
    live_visit: LiveVisit, source: Source | None, ending: Reply | Failure
) -> EntryDraft | None:
    """Return the drop that takes an unattended run off the bench, if the run has nothing to report.

    The drop must be appended just after the ending, which it takes along.
    """
    if not source or not live_visit.state.terms.unattended or live_visit.task:
        return None
    if isinstance(ending, Reply) and ending.text.strip(" \n.*`。") != NOTHING_TO_REPORT:
        return None
    # Of the runs that fail only a job's may go, because its failure is reported apart from the run.
    if isinstance(ending, Failure) and source.kind != "job":
        return None
    entries = [row.entry for row in live_visit.bench.rows if row.entry.visit == live_visit.view.visit]
    run_seqs = [entry.seq for entry in entries if entry.kind in SINGLE_TURN_KINDS]
    return EntryDraft(Drop(0, "quiet"), cites=(*run_seqs, -1))


def postings(source: Source | None, back: int, messages: Collection[int]) -> list[EntryDraft]:
    """Return the entries that send an ending, which lies `back` entries before them, to its source's chat."""
    if not source or source.origin.task:  # A task's answer is reported by the turn that hears it.
        return []
    chat = source.origin.chat
    drafts = [EntryDraft(Posting(), cites=(-back, chat))] if chat else []
    if source.kind == "job" and source.text:  # The text says that the job ran late.
        drafts += with_posting(EntryDraft(Bulletin(source.text), cites=tuple(messages)), chat)
    return drafts
