"""Reading benches and visits from the ledger."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from sqlalchemy import func, select, union_all

from samestream.core.api.history import Standing
from samestream.core.entries import (
    Closing,
    Drop,
    Entry,
    Instructions,
    MemoryCommit,
    Revocation,
    Settle,
    Sleep,
    View,
    Visit,
)
from samestream.core.erasure.plan import CONTENT
from samestream.core.fold import Bench, fold, withholding
from samestream.core.memory import notes, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.trust import visits
from samestream.core.trust.audiences import Reach, reaches
from samestream.core.trust.visits import VisitState
from samestream.ledger import recall_index, schema
from samestream.ledger.projections import BENCH_KINDS
from samestream.ledger.store import PAGE, Ledger

GONE: dict[str, Standing] = {"drop": "dropped", "trim": "trimmed", "sleep": "asleep", "instructions": "superseded"}
GONE["forget"] = "forgotten"

_e, _b, _v = schema.entries.c, schema.bench.c, schema.visits.c


def bench_at(ledger: Ledger, view: View, at: int | None = None) -> Bench:
    """As it stood after that entry, or stands now. Only the entries that the fold needs for it are read."""
    upto = ledger.head.seq if at is None else at
    live_visits = union_all(
        *(select(_b.seq).where(_b.bench == view.bench, on) for on in (_b.until.is_(None), _b.until > upto))
    )
    found = ledger.where(_e.seq.in_(live_visits), _e.seq + 0 <= upto)  # + 0: no range scan
    return fold([*found, *(ledger.staged if at is None else ())], view)


class Placement(NamedTuple):
    standing: Standing
    by: int | None = None  # the entry that took it off the bench
    why: str | None = None


def standings(ledger: Ledger, bench: Bench, listed: Sequence[Entry]) -> dict[int, Standing]:
    return {seq: fate.standing for seq, fate in fates(ledger, bench, listed).items()}


def fates(ledger: Ledger, bench: Bench, listed: Sequence[Entry], upto: int = 2**62) -> dict[int, Placement]:
    """What the model that has this bench, folded up to that entry, has of each."""
    seqs = [entry.seq for entry in listed if entry.seq <= upto]
    with ledger.database.reading() as connection:
        query = select(_b.seq, _b.until).where(_b.seq.in_(seqs), _b.bench == bench.view.bench, _b.until + 0 <= upto)
        ended = dict(connection.execute(query).all())
    by = {entry.seq: entry for entry in ledger.some(ended.values())}
    found = {e.seq: Placement("withheld", None, withholding(bench.view, e)) for e in listed if e.kind in BENCH_KINDS}
    for seq, until in ended.items():
        why = entry.body.why if (entry := by.get(until)) and isinstance(entry.body, Drop | Sleep) else None
        if entry and (why == "private" or found.get(seq, Placement("withheld")).why != "audience"):
            found[seq] = Placement("withheld" if why == "private" else GONE.get(entry.kind, "withheld"), until, why)
    head = [bench.instructions, bench.manner, *bench.files]
    found |= {entry.seq: Placement("seen", None, "head") for entry in head if entry}
    found |= {row.entry.seq: Placement("seen") for row in bench.rows}
    found |= {e.seq: _of_version(bench, e, found[e.seq]) for e in listed if isinstance(e.body, MemoryCommit)}
    found |= {entry.seq: Placement("queued") for entry in bench.queued}
    found |= dict.fromkeys(ledger.forgotten(seqs) if upto >= ledger.head.seq else (), Placement("forgotten"))
    found |= {entry.seq: Placement("erased") for entry in listed if entry.body is None}
    return {seq: found[seq] for seq in seqs if seq in found}


def _of_version(bench: Bench, version: Entry, fate: Placement) -> Placement:
    """A head may hold a copy of a file, or only its name."""
    head, path = bench.instructions.body if bench.instructions else None, versions.path_of(version)
    if notes.is_snapshot(path):
        return Placement("withheld", None, "snapshot")
    if not isinstance(head, Instructions) or fate.standing not in ("superseded", "withheld") or fate.why == "audience":
        return fate
    if path in head.files and head.files[path] == versions.text_of(version):
        return Placement("seen", None, "head")
    if path in PERSONA_FILES:
        return (
            Placement("superseded", fate.by, "older")
            if fate.by or path in head.files
            else Placement("withheld", None, "contract")
        )
    return Placement(fate.standing, fate.by, "note" if head.index else "contract" if bench.view.bench else None)


def summaries(ledger: Ledger) -> list[Entry]:
    """Those that are on any bench."""
    seated = select(_b.seq).where(_b.seq == _e.seq, _b.until.is_(None)).exists()
    return ledger.where(_e.kind == "sleep", seated)


def heads_over(ledger: Ledger, seqs: Sequence[int]) -> set[int]:
    """Of the benches that hold any of those entries and that a later visit can take up, such as a room's."""
    head, found = schema.bench.alias(), set[int]()
    query = select(head.c.seq).where(head.c.kind == "instructions", head.c.until.is_(None), head.c.bench == _b.bench)
    query = query.where(_b.until.is_(None), _v.seq == _b.bench, _v.scope == "continuity")
    with ledger.database.reading() as connection:
        for at in range(0, len(seqs), PAGE):
            found.update(connection.scalars(query.where(_b.seq.in_(seqs[at : at + PAGE]))))
    return found


def settled(ledger: Ledger, view: View) -> int:
    """The place up to which notes have been proposed from a bench."""
    last = ledger.where(_e.kind == "settle", _e.seq > view.bench, _e.bench == view.bench, newest=1)
    return last[0].body.upto if last and isinstance(last[0].body, Settle) else 0


def in_reach(ledger: Ledger, reach: Reach, seq: int) -> Entry | None:
    if not (entry := ledger.get(seq)) or ledger.forgotten([seq]):
        return None
    with ledger.database.reading() as connection:
        return entry if reaches(reach, entry, recall_index.scope_of(connection, entry) == "continuity") else None


def visit_state_of(ledger: Ledger, visit: int) -> VisitState | None:
    if not (first := ledger.get(visit)) or not isinstance(first.body, Visit):
        return None
    own = _e.seq > visit, _e.visit == visit
    found = ledger.where(_e.kind.in_(("manner", "renewal", "closing", "closed")), *own)
    if not any(entry.kind == "closed" for entry in found):
        turn = select(func.min(_e.seq)).where(_e.kind == "turn", *own).correlate(None).scalar_subquery()
        found += ledger.where(_e.seq == turn)
        found += ledger.where(_e.kind == "usage", *own) if first.body.contract.token_budget else []
    return reduce(visits.after, sorted(found, key=lambda entry: entry.seq), visits.opened(first))


def unclosed(ledger: Ledger) -> list[int]:
    with ledger.database.reading() as connection:
        return sorted(connection.scalars(select(_v.seq).where(_v.open.is_(True))))


def last_of(ledger: Ledger, lane: int) -> int:
    with ledger.database.reading() as connection:
        return connection.scalar(select(func.max(_v.seq)).where(_v.lane == lane)) or 0


def has_rooms(ledger: Ledger) -> bool:
    with ledger.database.reading() as connection:
        return connection.scalar(select(_v.seq).where(_v.audience.startswith("room:")).limit(1)) is not None


def is_revoked_since(ledger: Ledger, seq: int, lane: int) -> bool:
    """Everywhere, or in that lane."""
    if ledger.latest_seq([Revocation]) > seq:
        return True
    if ledger.latest_seq([Closing]) < seq:
        return False
    own = select(_v.lane).where(_v.seq == _e.visit).scalar_subquery() == lane
    closings = ledger.where(_e.kind == "closing", _e.seq > seq, _e.actor == "owner", own)
    return any(each.body == Closing("revoked") for each in closings)


def words_of(ledger: Ledger, visit: int) -> list[Entry]:
    """All of a visit that can be erased."""
    return [entry for entry in ledger.where(_e.seq > visit, _e.visit == visit) if entry.kind in CONTENT and entry.body]
