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
from samestream.core.trust.audiences import hears, is_room, narrowest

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
        return replace(bench, rows=_rows_without(bench, replaced(entry)))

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
    files = tuple(version for version in versions(bench) if version.seq in cited)
    rows = tuple(row for row in bench.rows if kinds.of(row.entry).bench != "delta")
    return replace(bench, instructions=instructions, files=files, rows=rows, rewritten=instructions.seq)


def _replace_rows(bench: Bench, replacement: Entry) -> Bench:
    """Put a summary, or the mark of a drop or a trim, in the place of the rows that it replaces."""
    rows = _rows_without(bench, replaced(replacement))
    if is_quiet(replacement):
        # No other turn saw those rows, so the bench is as it was before them and does not count as rewritten.
        return replace(bench, rows=rows)

    assert isinstance(replacement.body, e.Drop | e.Sleep | e.Trim), "A replacement needs a `place`."
    # A replacement that counts for one visit alone leaves no mark, as the bench's other visits could never replace it.
    if not is_personal(replacement):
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


def replaced(header: e.Header) -> tuple[int, ...]:
    """Return the seqs that a replacement takes off the bench. Any other entry takes none."""
    if kinds.of(header).bench != "replace":
        return ()
    if header.kind == "drop":
        return header.cites
    return header.cites[1:]  # The first cite is a sleep's request or a trim's call, which is not replaced.


def is_quiet(entry: Entry) -> bool:
    """Return whether the entry drops an unattended run that had nothing to report."""
    return isinstance(entry.body, e.Drop) and entry.body.why == "quiet"


def versions(bench: Bench) -> list[Entry]:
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
    return hears(view.audience, entry.audience) and not is_personal(entry)


def benches_of(header: e.Header) -> tuple[int, ...]:
    """Return the numbers of the benches that an entry can be on."""
    seen_by = kinds.of(header).seen_by
    if seen_by == "main":
        return (MAIN_BENCH,)
    if seen_by == "overheard" and is_room(header.audience):
        return (header.bench, MAIN_BENCH)  # The owner's bench also has the turns that the agent took in groups.
    return (header.bench,)


def is_personal(entry: Entry) -> bool:
    """Return whether the entry counts for its own visit alone, though other visits share the bench."""
    if kinds.of(entry).seen_by == "visit":
        return True
    return isinstance(entry.body, e.Drop) and entry.body.why == "apart"


def withholding(view: View, entry: Entry) -> Literal["audience", "visit", "bound"]:
    """Name the rule that keeps an entry off a view's bench, given that nothing has replaced it.

    The view may not hear its "audience"; or it is of a "visit" on another bench; or else it lies outside the "bound"
    on how much of the past the visit carries in.
    """
    if not hears(view.audience, entry.audience):
        return "audience"
    if view.bench not in benches_of(entry):
        return "visit"
    return "bound"


def sources(bench: Bench) -> list[Entry]:
    """Return the entries that a request from this bench is made of. Its digest depends on their order."""
    head = [entry for entry in (bench.instructions, bench.manner) if entry]
    conversation = [row.entry for row in bench.rows]
    return [*head, *bench.files, *conversation]


def audience_of(bench: Bench) -> e.Audience:
    """Return the audience of whatever a model says once it has seen this bench, since it may repeat any row."""
    row_audiences = {row.entry.audience for row in bench.rows}
    return narrowest(bench.view.audience, row_audiences)


def has_deltas(bench: Bench) -> bool:
    """Return whether the rows hold versions of files, which a new head would take off the bench."""
    return any(row.entry.kind == "memory_commit" for row in bench.rows)


def continues(later: Bench, earlier: Bench) -> bool:
    """Return whether the later bench begins with the rows of the earlier one, or an entry has rewritten it since."""
    if later.rewritten > earlier.rewritten:
        return True
    return later.rows[: len(earlier.rows)] == earlier.rows


def with_errand(bench: Bench, entry: Entry) -> Bench:
    """Return the bench of a side request: the rows that its `Errand` names, the files' deltas, and its question."""
    errand = entry.body
    if not isinstance(errand, e.Errand):
        return bench

    def is_shown(row: Row) -> bool:
        return errand.first <= row.place <= errand.last or row.entry.kind == "memory_commit"

    rows = (*filter(is_shown, bench.rows), Row(entry.seq, entry))
    if errand.first:
        # The first rows are left out, so this request does not begin with the one before.
        return replace(bench, rows=rows, rewritten=entry.seq)
    return replace(bench, rows=rows)


def supposing(bench: Bench, draft: e.EntryDraft, upto: int) -> Bench:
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
