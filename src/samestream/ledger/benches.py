"""This module reads benches from the ledger, and says which entries a bench's model sees and why not the others.

In a query, `column + 0` keeps the database from using that column's index, which would scan a range of the ledger.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select, union_all

from samestream.core.api.history import Standing
from samestream.core.entries import Drop, Entry, Instructions, MemoryCommit, Settle, Sleep, View
from samestream.core.fold import Bench, fold, why_withheld
from samestream.core.memory import note_paths, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.trust.audiences import Reach, is_in_reach
from samestream.ledger import recall_index, schema
from samestream.ledger.projections import BENCH_KINDS
from samestream.ledger.retractions import as_heard
from samestream.ledger.schema import UNBOUNDED, entries
from samestream.ledger.store import Ledger, seq_pages

STANDING_AFTER_REMOVAL_BY: dict[str, Standing] = {
    "drop": "dropped",
    "trim": "trimmed",
    "sleep": "asleep",
    "instructions": "superseded",
    "forget": "forgotten",
}


class Placement(NamedTuple):
    """A placement says whether a bench's model sees an entry, and for what reason."""

    standing: Standing
    by: int | None = None  # This is the entry that took it off the bench.
    why: str | None = None


def bench_at(ledger: Ledger, view: View, at: int | None = None) -> Bench:
    """Return the bench as it stood after the entry `at`, or as it stands with the staged entries.

    Only the entries that the fold needs are read, so the cost does not grow with the ledger.
    """
    upto = ledger.head.seq if at is None else at
    rows = schema.bench.c
    of_this_bench = select(rows.seq).where(rows.bench == view.bench)
    still_there = of_this_bench.where(rows.until.is_(None))
    removed_later = of_this_bench.where(rows.until > upto)
    needed = ledger.where(entries.c.seq.in_(union_all(still_there, removed_later)), entries.c.seq + 0 <= upto)
    if at is None:
        needed += ledger.staged
    return fold(needed, view)


def standings(ledger: Ledger, bench: Bench, listed: Sequence[Entry]) -> dict[int, Standing]:
    """Return, by seq, whether the bench's model sees each listed entry, without the reasons."""
    return {seq: placement.standing for seq, placement in placements_of(ledger, bench, listed).items()}


def placements_of(ledger: Ledger, bench: Bench, listed: Sequence[Entry], upto: int = UNBOUNDED) -> dict[int, Placement]:
    """Return, by seq, the placement of each listed entry on a bench that was folded up to the entry `upto`.

    An entry to which no placement applies is left out. Each step below overrides the steps before it.
    """
    seqs = [entry.seq for entry in listed if entry.seq <= upto]
    placements = _placements_off_bench(ledger, bench, listed, seqs, upto)

    for head_entry in (bench.instructions, bench.manner, *bench.files):
        if head_entry:
            placements[head_entry.seq] = Placement("seen", why="head")
    for row in bench.rows:
        placements[row.entry.seq] = Placement("seen")
    placements |= {
        entry.seq: _placement_of_version(bench, entry, placements[entry.seq])
        for entry in listed
        if isinstance(entry.body, MemoryCommit)
    }
    for entry in bench.queued:
        placements[entry.seq] = Placement("queued")

    # The table of forgotten entries describes the present, so it does not apply to a bench of the past.
    if upto >= ledger.head.seq:
        for seq in ledger.forgotten_among(seqs):
            placements[seq] = Placement("forgotten")
    for entry in listed:
        if entry.body is None:
            placements[entry.seq] = Placement("erased")
    return {seq: placements[seq] for seq in seqs if seq in placements}


def summaries(ledger: Ledger) -> list[Entry]:
    """Return the sleep summaries that are still on any bench."""
    rows = schema.bench.c
    is_on_a_bench = select(rows.seq).where(rows.seq == entries.c.seq, rows.until.is_(None)).exists()
    return ledger.where(entries.c.kind == "sleep", is_on_a_bench)


def summary_on(ledger: Ledger, view: View) -> Entry | None:
    """Return the newest summary that is on a view's bench and has its audience."""
    rows = schema.bench.c
    on_bench = select(rows.seq).where(rows.bench == view.bench, rows.until.is_(None), rows.kind == "sleep")
    return next(reversed(ledger.where(entries.c.seq.in_(on_bench), entries.c.audience == view.audience)), None)


def removers_of(ledger: Ledger, seqs: Sequence[int]) -> dict[int, int]:
    """Return, for each of these entries that has left its own bench, the entry that took it off."""
    rows = schema.bench.c
    own_bench = select(entries.c.bench).where(entries.c.seq == rows.seq).scalar_subquery()
    query = select(rows.seq, rows.until).where(rows.bench + 0 == own_bench, rows.until.is_not(None))
    with ledger.database.reading() as connection:
        pages = (connection.execute(query.where(rows.seq.in_(page))) for page in seq_pages(seqs))
        return {seq: until for page in pages for seq, until in page}


def settled_upto(ledger: Ledger, view: View) -> int:
    """Return the seq up to which notes have been proposed from a bench, or 0 if none have."""
    settles = ledger.where(
        entries.c.kind == "settle", entries.c.seq > view.bench, entries.c.bench == view.bench, newest=1
    )
    if settles and isinstance(settles[0].body, Settle):
        return settles[0].body.upto
    return 0


def entry_in_reach(ledger: Ledger, reach: Reach, seq: int) -> Entry | None:
    """Return the entry if it exists, is not forgotten, and may be looked up with this reach."""
    entry = ledger.get(seq)
    if not entry or ledger.forgotten_among([seq]):
        return None
    [entry] = as_heard(ledger, [entry])
    with ledger.database.reading() as connection:
        outlasts_its_visit = recall_index.scope_of(connection, entry) == "continuity"
        return entry if is_in_reach(reach, entry, outlasts_its_visit) else None


def _placements_off_bench(
    ledger: Ledger, bench: Bench, listed: Sequence[Entry], seqs: Sequence[int], upto: int
) -> dict[int, Placement]:
    """Place each entry as if the model did not see it: either it was withheld, or a later entry removed it."""
    rows = schema.bench.c
    query = select(rows.seq, rows.until).where(
        rows.seq.in_(seqs), rows.bench == bench.view.bench, rows.until + 0 <= upto
    )
    with ledger.database.reading() as connection:
        remover_seqs = dict(connection.execute(query).all())
    removers = {entry.seq: entry for entry in ledger.get_many(remover_seqs.values())}

    placements = {
        entry.seq: Placement("withheld", why=why_withheld(bench.view, entry))
        for entry in listed
        if entry.kind in BENCH_KINDS
    }
    other_benches = ledger.get_many({entry.bench for entry in listed} - {0, bench.view.bench})
    side_turns = {opening.seq for opening in other_benches if opening.kind == "errand"}
    placements |= {
        entry.seq: Placement("aside") for entry in listed if entry.seq in placements and entry.bench in side_turns
    }

    for seq, remover_seq in remover_seqs.items():
        remover = removers.get(remover_seq)
        if not remover:
            continue
        reason = remover.body.why if isinstance(remover.body, Drop | Sleep) else None
        if remover.kind == "seclusion":
            placements[seq] = Placement("withheld", remover_seq, "private")
            continue
        is_for_other_audience = seq in placements and placements[seq].why == "audience"
        if reason == "private":
            placements[seq] = Placement("withheld", remover_seq, reason)
        elif not is_for_other_audience:
            standing = STANDING_AFTER_REMOVAL_BY.get(remover.kind, "withheld")
            placements[seq] = Placement(standing, remover_seq, reason)
    return placements


def _placement_of_version(bench: Bench, version: Entry, placement: Placement) -> Placement:
    """Correct the placement of a file's version, because the head may hold a copy of the file or list its name."""
    head = bench.instructions.body if bench.instructions else None
    path = versions.path_of(version)
    if note_paths.is_snapshot(path):
        return Placement("withheld", why="snapshot")
    if not isinstance(head, Instructions):
        return placement
    if placement.standing not in ("superseded", "withheld") or placement.why == "audience":
        return placement

    if path in head.files and head.files[path] == versions.text_of(version):
        return Placement("seen", why="head")
    if path in PERSONA_FILES:
        if placement.by or path in head.files:
            return Placement("superseded", placement.by, "older")
        return Placement("withheld", why="contract")
    if head.index:
        return Placement(placement.standing, placement.by, "note")
    if bench.view.bench:
        return Placement(placement.standing, placement.by, "contract")
    return Placement(placement.standing, placement.by)
