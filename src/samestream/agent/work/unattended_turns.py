"""Turns that the resident begins: whose authority they have, and where their endings go."""

from collections.abc import Collection

from msgspec.structs import replace

from samestream.agent.visit_context import VisitContext
from samestream.core.bench import drops
from samestream.core.bench.transcript import NOTHING
from samestream.core.entries import Bulletin, Drop, Entry, EntryDraft, Failure, Message, Origin, Posting, Reply, Source
from samestream.core.work import authority
from samestream.work.actions.send import posted

OWN = ("turn", "message", "remark", "tool_call", "tool_result", "trim", "recall", "gloss")  # of one turn alone


def source_of(context: VisitContext, messages: Collection[int]) -> Source | None:
    bodies = (row.entry.body for row in drops.present(context.live_visit.bench, messages))
    return next((body.source for body in bodies if isinstance(body, Message)), None)


def origin_of(context: VisitContext, messages: Collection[int]) -> Origin:
    if source := source_of(context, messages):
        return replace(source.origin, depth=source.origin.depth + 1)
    said = context.ledger.get(max(messages))
    return Origin(
        "owner", context.contract, context.live_visit.state.terms.lane, said.cites[0] if said and said.cites else 0
    )


def is_tainted(context: VisitContext, messages: Collection[int]) -> bool:
    """Whether others' text is on the bench, be it only as a copy or a conclusion, or has been during this turn.

    A model that obeys such text would drop it if told to.
    """

    def stands_for_cited(entry: Entry) -> bool:
        why = entry.body.why if isinstance(entry.body, Drop) else ""
        made_room = (entry.kind == "sleep" or why in ("window", "set_aside")) and entry.seq > min(messages)
        return entry.kind in ("tool_result", "recall", "trim") or why == "digested" or made_room

    found, seen = [row.entry for row in context.live_visit.bench.rows], set[int]()
    while found and not any(map(authority.is_others, found)):
        seen |= {entry.seq for entry in found}
        found = context.ledger.some({seq for entry in filter(stands_for_cited, found) for seq in entry.cites} - seen)
    return bool(found)


def hushed(context: VisitContext, source: Source | None, ending: Reply | Failure) -> EntryDraft | None:
    """What follows the ending of a run that has nothing to report. A job's failure is told apart from its run."""
    if not source or not context.live_visit.state.terms.unattended:
        return None
    if ending.text.strip(" \n.*`。") != NOTHING if isinstance(ending, Reply) else source.kind != "job":
        return None
    rows = [row for row in context.live_visit.bench.rows if row.entry.visit == context.live_visit.view.visit]
    return EntryDraft(Drop(0, "quiet"), cites=(*(row.entry.seq for row in rows if row.entry.kind in OWN), -1))


def postings(source: Source | None, back: int, messages: Collection[int]) -> list[EntryDraft]:
    """For an ending that many entries before them."""
    chat = source.origin.chat if source else 0
    late = (
        posted(EntryDraft(Bulletin(source.text), cites=tuple(messages)), chat)
        if source and source.kind == "job" and source.text
        else []
    )
    return [EntryDraft(Posting(), cites=(-back, chat))] * bool(chat) + late
