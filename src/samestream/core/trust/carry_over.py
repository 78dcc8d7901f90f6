"""This module decides which turns and snapshots a visit opens with, and when a private turn leaves its bench."""

from collections.abc import Collection

from samestream.core.bench import drops
from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import EntryDraft
from samestream.core.fold import Bench, Row
from samestream.core.sleep.kept_turns import turns_that_fit
from samestream.core.trust.audiences import hears

# A new visit that is given a snapshot keeps at most this many of the latest turns.
MAX_TURNS_BESIDE_SNAPSHOT = 4
# The snapshot is carried in only if it takes at most this share of the room that the index leaves.
MAX_SNAPSHOT_SHARE = 0.5


def snapshot_fits(text: str, rates: TokenRates, room: float) -> bool:
    """Return whether a snapshot is short enough to be carried into a visit that has `room` tokens for the past."""
    return rates.of_text(text) <= room * MAX_SNAPSHOT_SHARE


def opening_drops(bench: Bench, rates: TokenRates, tokens: float, summed_up: bool, standing: bool) -> list[EntryDraft]:
    """Return the drop that leaves a new visit only the latest turns that fit in `tokens`, or nothing if all fit.

    `summed_up` says that a snapshot is carried in too, in which case only a few turns are kept. For a `standing` visit
    the other turns leave the main bench. For any other they leave only that visit's view of it.
    """
    turns = drops.finished_turns(bench, ())
    newest_first = [turn for turn in reversed(turns) if not any(map(_is_farewell_reply, turn))]
    if summed_up:
        newest_first = newest_first[:MAX_TURNS_BESIDE_SNAPSHOT]

    kept_seqs: set[int] = set()
    for turn in turns_that_fit(newest_first, rates, tokens):
        kept_seqs.update(row.entry.seq for row in turn)

    dropped: list[Row] = []
    for turn in turns:
        dropped.extend(row for row in turn if row.entry.seq not in kept_seqs)
    if not dropped:
        return []
    return [drops.drop_rows(dropped, "closed" if standing else "apart")]


def private_turn_drop(bench: Bench, messages: Collection[int]) -> EntryDraft | None:
    """Return the drop of the turn that answers `messages`, if that turn drew on anything narrower than its visit.

    The drop must be appended right after the entry that ends the turn, since it takes that entry too.
    """
    rows = drops.current_turn_rows(bench, messages)
    if all(hears(bench.view.audience, row.entry.audience) for row in rows):
        return None
    drop = drops.drop_rows(rows, "private")
    return EntryDraft(drop.body, cites=(*drop.cites, -1))  # A cite of -1 means the entry just before.


def _is_farewell_reply(row: Row) -> bool:
    """Return whether this is the line with which the resident answered a closing phrase."""
    return row.entry.kind == "reply" and row.entry.actor == "resident"
