"""Turns that the resident begins: whose authority they have, and where their endings go."""

from collections.abc import Collection

from msgspec.structs import replace

from samestream.agent.live_visit import LiveVisit
from samestream.core.bench import drops
from samestream.core.bench.transcript import NOTHING
from samestream.core.entries import Bulletin, Drop, Entry, EntryDraft, Failure, Message, Origin, Posting, Reply, Source
from samestream.core.erasure.plan import TRAFFIC
from samestream.core.fold import Bench
from samestream.core.work import authority
from samestream.ledger.store import Ledger
from samestream.work.actions.send import posted

OWN = TRAFFIC | {"turn", "message", "trim"}  # the kinds of entry that belong to one turn alone


def source_of(bench: Bench, messages: Collection[int]) -> Source | None:
    """Return the job, webhook or result that began the turn, or None if somebody spoke."""
    bodies = (row.entry.body for row in drops.present(bench, messages))
    return next((body.source for body in bodies if isinstance(body, Message)), None)


def origin_of(live_visit: LiveVisit, ledger: Ledger, messages: Collection[int]) -> Origin:
    if source := source_of(live_visit.bench, messages):
        return replace(source.origin, depth=source.origin.depth + 1)
    said = ledger.get(max(messages))
    chat = said.cites[0] if said and said.cites else 0
    return Origin("owner", live_visit.contract, live_visit.lane, chat)


def is_tainted(bench: Bench, ledger: Ledger, messages: Collection[int]) -> bool:
    """Whether others' text is on the bench, be it only as a copy or a conclusion, or has been during this turn.

    A model that obeys such text would drop it if told to.
    """

    def stands_for_cited(entry: Entry) -> bool:
        why = entry.body.why if isinstance(entry.body, Drop) else ""
        made_room = (entry.kind == "sleep" or why in ("window", "set_aside")) and entry.seq > min(messages)
        return entry.kind in ("tool_result", "recall", "trim") or why == "digested" or made_room

    found = [row.entry for row in bench.rows]
    seen: set[int] = set()
    while found and not any(map(authority.is_others, found)):
        seen |= {entry.seq for entry in found}
        found = ledger.some({seq for entry in filter(stands_for_cited, found) for seq in entry.cites} - seen)
    return bool(found)


def drop_if_nothing_to_report(
    live_visit: LiveVisit, source: Source | None, ending: Reply | Failure
) -> EntryDraft | None:
    """Return the drop that takes such a run off the bench, together with the ending just before it."""
    if not source or not live_visit.state.terms.unattended:
        return None
    if isinstance(ending, Reply) and ending.text.strip(" \n.*`。") != NOTHING:
        return None
    if isinstance(ending, Failure) and source.kind != "job":  # A job's failure is reported apart from its run.
        return None
    entries = [row.entry for row in live_visit.bench.rows if row.entry.visit == live_visit.view.visit]
    return EntryDraft(Drop(0, "quiet"), cites=(*(entry.seq for entry in entries if entry.kind in OWN), -1))


def postings(source: Source | None, back: int, messages: Collection[int]) -> list[EntryDraft]:
    """Return the entries that send an ending, which lies `back` entries before them, to its source's chat."""
    if not source:
        return []
    chat = source.origin.chat
    drafts = [EntryDraft(Posting(), cites=(-back, chat))] if chat else []
    if source.kind == "job" and source.text:  # The text says that the job ran late.
        drafts += posted(EntryDraft(Bulletin(source.text), cites=tuple(messages)), chat)
    return drafts
