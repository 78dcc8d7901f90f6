"""Benches that are made for one request, and leave the visit's own bench as it is."""

from collections.abc import Sequence

from msgspec.structs import replace

from samestream.core import entries as e
from samestream.core.entries import Entry
from samestream.core.fold import Bench, Row, extend


def with_side_request(bench: Bench, entry: Entry, rounds: Sequence[Entry] = ()) -> Bench:
    """Return the bench of a side request: the rows that its `Errand` names, the files' deltas, and its question.

    A side turn's `rounds` of tool calls follow, and so do the deltas that have come since it began.
    """
    errand = entry.body
    if not isinstance(errand, e.Errand):
        return bench

    def is_shown(row: Row) -> bool:
        return errand.first <= row.place <= errand.last or row.entry.kind == "memory_commit"

    rows = [*filter(is_shown, bench.rows), *(Row(own.seq, own) for own in (entry, *rounds))]
    if errand.with_tools:
        rows.sort(key=lambda row: row.place)
    if errand.first:
        # The first rows are left out, so this request does not begin with the one before.
        return replace(bench, rows=tuple(rows), rewritten=entry.seq)
    return replace(bench, rows=tuple(rows))


def side_view(errand: Entry) -> e.View:
    """Return the view in which the rounds of a side turn are written."""
    return e.View(errand.visit, errand.audience, bench=errand.seq)


def with_draft(bench: Bench, draft: e.EntryDraft, upto: int) -> Bench:
    """Return the bench as it would be if the resident appended the draft straight after the entry `upto`."""
    unchained_entry = Entry(
        seq=upto + 1,
        at=0,
        kind=e.kind_of(type(draft.body)),
        visit=bench.view.visit,
        bench=bench.view.bench,
        audience=bench.view.audience,
        actor="resident",
        generation=0,
        epoch=0,
        cites=draft.cites,
        digest=b"",
        prev=b"",
        salt=b"",
        body=draft.body,
    )
    return extend(bench, unchained_entry)
