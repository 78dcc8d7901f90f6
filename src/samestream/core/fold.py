"""The fold, which turns the ledger into a bench: all that a model is shown. Read this file first.

The ledger only grows, and its entries are never edited. To change what the model sees, the resident appends an entry
that says so. A sleep, for example, is a summary that cites the turns which it replaces:

    ledger:  1 instructions, 2 message, 3 turn, 4 reply, 5 message, 6 turn, 7 reply, 8 sleep (of 2, 3 and 4)
    bench:   the head 1, and then the rows 8, 6, 5, 7

`fold` is pure, so every request can be made again from the ledger alone. The resident does not fold anew for each
request. It keeps each visit's bench, and calls `extend` with each new entry.

The ledger's `bench` table and all recorded requests follow from these rules. To change one, write a migration and
raise RENDERER.
"""

from collections.abc import Iterable
from typing import Literal, assert_never

from msgspec import Struct
from msgspec.structs import replace

from samestream.core import entries as e
from samestream.core import kinds
from samestream.core.entries import Entry, View
from samestream.core.trust.audiences import hears, is_room

MAIN_BENCH = 0


class Row(Struct, frozen=True):
    """An entry on a bench."""

    # Rows are in the order of their places. Most have their own seq as their place. A message has the seq of the turn
    # that took it, and a replacement has the place of what it replaces.
    place: int
    entry: Entry


class Bench(Struct, frozen=True):
    """What a model is shown in one view: a head that seldom changes, and then the rows of the conversation."""

    view: View
    instructions: Entry | None = None  # This is the head: the system prompt and the tools.
    files: tuple[Entry, ...] = ()  # The head shows these versions of the persona files. Later ones are rows.
    manner: Entry | None = None  # This is how the owner wants the visit to go.
    rows: tuple[Row, ...] = ()
    queued: tuple[Entry, ...] = ()  # These messages wait for their turn, and the model does not see them yet.
    # This is the seq of the last entry that changed the bench other than at its end. Since then each request has
    # begun with the one before, which keeps the provider's cache.
    rewritten: int = 0


def fold(entries: Iterable[Entry], view: View) -> Bench:
    """Return the bench that the entries make in a view."""
    bench = Bench(view)
    for entry in entries:
        bench = extend(bench, entry)
    return bench


def extend(bench: Bench, entry: Entry) -> Bench:
    """Return the bench after one more entry. The table in `kinds.py` says how each kind joins it."""
    if not sees(bench.view, entry):
        return bench
    if entry.body is None:
        # The entry is erased. If it was a summary, the turns that it replaced must not come back.
        return replace(bench, rows=_rows_without(bench, seqs_replaced_by(entry)))

    joining = kinds.of(entry).bench
    match joining:
        case kinds.NO | "side":
            return bench
        case "row" | "delta":
            return replace(bench, rows=(*bench.rows, Row(entry.seq, entry)))
        case "queue":
            return replace(bench, queued=(*bench.queued, entry))
        case "take":
            return _take_messages(bench, entry)
        case "manner":
            return replace(bench, manner=entry, rewritten=entry.seq)
        case "head":
            return _change_head(bench, entry)
        case "replace":
            return _replace_rows(bench, entry)
        case "remove":
            return _remove_everywhere(bench, entry)
        case _:
            assert_never(joining)


# How an entry changes a bench
# ============================


def _take_messages(bench: Bench, turn: Entry) -> Bench:
    """Add a turn to the rows, and move the messages that it cites from the queue to follow it."""
    cited = frozenset(turn.cites)
    taken = [Row(turn.seq, message) for message in bench.queued if message.seq in cited]
    still_queued = tuple(message for message in bench.queued if message.seq not in cited)
    return replace(bench, rows=(*bench.rows, Row(turn.seq, turn), *taken), queued=still_queued)


def _change_head(bench: Bench, instructions: Entry) -> Bench:
    """Give the bench a new head. The *deltas*, rows that told of changes since the old head, are no longer needed."""
    cited = frozenset(instructions.cites)
    files = tuple(version for version in file_versions_of(bench) if version.seq in cited)
    rows = tuple(row for row in bench.rows if kinds.of(row.entry).bench != "delta")
    return replace(bench, instructions=instructions, files=files, rows=rows, rewritten=instructions.seq)


def _replace_rows(bench: Bench, replacement: Entry) -> Bench:
    """Put a summary, or the mark of a drop or a trim, in the place of the rows that it replaces."""
    rows = _rows_without(bench, seqs_replaced_by(replacement))
    if is_quiet_drop(replacement):
        # No other turn saw those rows, so the bench is as it was before them and does not count as rewritten.
        return replace(bench, rows=rows)

    assert isinstance(replacement.body, e.Drop | e.Sleep | e.Trim), "A replacement needs a `place`."
    # A replacement that counts for one visit alone leaves no mark, as the bench's other visits could never replace it.
    if not is_for_own_visit_only(replacement):
        rows = (*rows, Row(replacement.body.place, replacement))
    ordered_rows = sorted(rows, key=lambda row: row.place)
    return replace(bench, rows=tuple(ordered_rows), rewritten=replacement.seq)


def _remove_everywhere(bench: Bench, removal: Entry) -> Bench:
    """Take what a forget or an erase cites out of every part of the bench, and leave no mark."""
    cited = frozenset(removal.cites)
    if bench.instructions and bench.instructions.seq in cited:
        bench = replace(bench, instructions=None)
    if bench.manner and bench.manner.seq in cited:
        bench = replace(bench, manner=None)
    files = tuple(version for version in bench.files if version.seq not in cited)
    queued = tuple(message for message in bench.queued if message.seq not in cited)
    return replace(bench, files=files, rows=_rows_without(bench, cited), queued=queued)


def _rows_without(bench: Bench, seqs: Iterable[int]) -> tuple[Row, ...]:
    unwanted = frozenset(seqs)
    return tuple(row for row in bench.rows if row.entry.seq not in unwanted)


def seqs_replaced_by(header: e.Header) -> tuple[int, ...]:
    """Return the seqs that a replacement takes off the bench. Any other entry takes none."""
    if kinds.of(header).bench != "replace":
        return ()
    if header.kind == "drop":
        return header.cites
    return header.cites[1:]  # The first cite is a sleep's request or a trim's call, which is not replaced.


def is_quiet_drop(entry: Entry) -> bool:
    """Return whether the entry drops an unattended run that had nothing to report."""
    return isinstance(entry.body, e.Drop) and entry.body.why == "quiet"


def file_versions_of(bench: Bench) -> list[Entry]:
    """Return the versions of files that the bench holds, oldest first: the head's, and then those among the rows."""
    later_versions = [row.entry for row in bench.rows if row.entry.kind == "memory_commit"]
    return [*bench.files, *later_versions]


# Which entries a view sees
# =========================


def sees(view: View, entry: Entry) -> bool:
    """Return whether the entry counts for a view's bench. This keeps a request free of what it may not hold."""
    seen_by = kinds.of(entry).seen_by
    if seen_by == "all":
        return True
    if view.bench not in benches_of(entry):
        return False

    # A visit sees its own entries even if they are narrower than its audience, as when it has read a private note.
    is_own = view.visit != 0 and entry.visit == view.visit
    if is_own and seen_by not in ("main", "audience"):
        return True
    return hears(view.audience, entry.audience) and not is_for_own_visit_only(entry)


def benches_of(header: e.Header) -> tuple[int, ...]:
    """Return the numbers of the benches that an entry can be on."""
    seen_by = kinds.of(header).seen_by
    if seen_by == "main":
        return () if header.bench == e.OFF_BENCH.bench else (MAIN_BENCH,)
    if seen_by == "overheard" and is_room(header.audience):
        return (header.bench, MAIN_BENCH)  # The owner's bench also has the turns that the agent took in groups.
    return (header.bench,)


def is_for_own_visit_only(entry: Entry) -> bool:
    """Return whether the entry counts for its own visit alone, though other visits share the bench."""
    if kinds.of(entry).seen_by == "visit":
        return True
    return isinstance(entry.body, e.Drop) and entry.body.why == "apart"


def why_withheld(view: View, entry: Entry) -> Literal["audience", "visit", "bound"]:
    """Name the rule that keeps an entry off a view's bench, given that nothing has replaced it.

    The view may not hear its "audience"; or it is of a "visit" on another bench; or else it lies outside the "bound"
    on how much of the past the visit carries in.
    """
    if not hears(view.audience, entry.audience):
        return "audience"
    if view.bench not in benches_of(entry):
        return "visit"
    return "bound"
