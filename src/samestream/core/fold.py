"""The fold: from the ledger to the bench, which is all that a model sees. Read this file first."""

from collections.abc import Iterable
from functools import reduce
from typing import Literal, assert_never

from msgspec import Struct
from msgspec.structs import replace

from samestream.core import entries as e
from samestream.core import kinds
from samestream.core.entries import Entry, View
from samestream.core.trust.audiences import hears, is_room, narrowest

# The `bench` table and old requests follow from this, so a change here needs a migration and a new RENDERER.
OVERHEARD = kinds.names_where(lambda kind: kind.seen_by == "overheard")  # what the main bench has of a room's turns


class Row(Struct, frozen=True):
    place: int  # rows stand in the order of their places
    entry: Entry


class Bench(Struct, frozen=True):
    view: View
    instructions: Entry | None = None
    files: tuple[Entry, ...] = ()  # the persona files as the head shows them; later versions and notes are deltas
    manner: Entry | None = None
    rows: tuple[Row, ...] = ()
    queued: tuple[Entry, ...] = ()  # messages whose turn has not come
    rewritten: int = 0  # the last entry that changed the bench other than by adding to its end


def fold(entries: Iterable[Entry], view: View) -> Bench:
    return reduce(extend, entries, Bench(view))


def extend(bench: Bench, entry: Entry) -> Bench:
    """Return the bench with one more entry. The table in `kinds.py` says how each kind joins it."""
    if not sees(bench.view, entry):
        return bench
    body = entry.body
    if body is None:  # what a summary replaced stays off the bench, even if the summary is gone
        gone = frozenset(replaced(entry))
        return replace(bench, rows=tuple(row for row in bench.rows if row.entry.seq not in gone))
    cited = frozenset(entry.cites)
    joining = kinds.of(entry).bench
    match joining:
        case False | "side":
            return bench
        case "row" | "delta":
            return replace(bench, rows=(*bench.rows, Row(entry.seq, entry)))
        case "queue":
            return replace(bench, queued=(*bench.queued, entry))
        case "take":
            taken = [Row(entry.seq, message) for message in bench.queued if message.seq in cited]
            queued = tuple(message for message in bench.queued if message.seq not in cited)
            return replace(bench, rows=(*bench.rows, Row(entry.seq, entry), *taken), queued=queued)
        case "manner":
            return replace(bench, manner=entry, rewritten=entry.seq)
        case "head":
            files = tuple(version for version in versions(bench) if version.seq in cited)
            rows = tuple(row for row in bench.rows if kinds.of(row.entry).bench != "delta")
            return replace(bench, instructions=entry, files=files, rows=rows, rewritten=entry.seq)
        case "replace" if is_quiet(entry):  # only its own turn saw what goes, so the bench is as it was before that
            return replace(bench, rows=tuple(row for row in bench.rows if row.entry.seq not in cited))
        case "replace":
            assert isinstance(body, e.Drop | e.Sleep | e.Trim), "A replacement needs a `place`."
            gone = frozenset(replaced(entry))
            kept = [row for row in bench.rows if row.entry.seq not in gone]
            marks = [] if is_personal(entry) else [Row(body.place, entry)]  # others on the bench could not replace it
            rows = tuple(sorted([*kept, *marks], key=lambda row: row.place))
            return replace(bench, rows=rows, rewritten=entry.seq)
        case "remove":
            return replace(
                bench,
                instructions=None if bench.instructions and bench.instructions.seq in cited else bench.instructions,
                manner=None if bench.manner and bench.manner.seq in cited else bench.manner,
                files=tuple(file for file in bench.files if file.seq not in cited),
                rows=tuple(row for row in bench.rows if row.entry.seq not in cited),
                queued=tuple(message for message in bench.queued if message.seq not in cited),
            )
        case _:
            assert_never(joining)


def sees(view: View, entry: Entry) -> bool:
    """What is narrower than a visit's audience is on its bench only if it has looked that up itself."""
    seen_by = kinds.of(entry).seen_by
    if seen_by == "all":
        return True
    if view.bench not in benches_of(entry):
        return False
    own = entry.visit == view.visit != 0 and seen_by not in ("main", "audience")
    return own or (hears(view.audience, entry.audience) and not is_personal(entry))


def withholding(view: View, entry: Entry) -> Literal["audience", "visit", "bound"]:
    """The rule that keeps an entry off a bench, where nothing has replaced it."""
    if not hears(view.audience, entry.audience):
        return "audience"
    return "bound" if view.bench in benches_of(entry) else "visit"


def benches_of(header: e.Header) -> tuple[int, ...]:
    if kinds.of(header).seen_by == "main":
        return (0,)
    return (header.bench, 0) if header.kind in OVERHEARD and is_room(header.audience) else (header.bench,)


def is_personal(entry: Entry) -> bool:
    """It counts for its own visit alone, though others sit on the same bench."""
    return kinds.of(entry).seen_by == "visit" or (isinstance(entry.body, e.Drop) and entry.body.why == "apart")


def is_quiet(entry: Entry) -> bool:
    """Whether it drops a run that had nothing to report. Such a drop leaves no mark on the bench."""
    return isinstance(entry.body, e.Drop) and entry.body.why == "quiet"


def audience_of(bench: Bench) -> e.Audience:
    """Of whatever a model says once it has seen this bench."""
    return narrowest(bench.view.audience, {row.entry.audience for row in bench.rows})


def replaced(header: e.Header) -> tuple[int, ...]:
    """Return the entries that a replacement takes off the bench."""
    if kinds.of(header).bench != "replace":
        return ()
    if header.kind == "drop":
        return header.cites
    return header.cites[1:]  # The first is what it comes of: a sleep's request, or a trim's call.


def with_errand(bench: Bench, entry: Entry) -> Bench:
    """The side branch that an errand makes. One that leaves out the first rows shares no prefix with the stream."""
    if not isinstance(errand := entry.body, e.Errand):
        return bench
    rows = [row for row in bench.rows if errand.first <= row.place <= errand.last or row.entry.kind == "memory_commit"]
    return replace(bench, rows=(*rows, Row(entry.seq, entry)), rewritten=entry.seq if errand.first else bench.rewritten)


def supposing(bench: Bench, draft: e.EntryDraft, upto: int) -> Bench:
    """The bench as it would be if that entry followed entry `upto`."""
    where = bench.view.visit, bench.view.bench, bench.view.audience
    kind = e.kind_of(type(draft.body))
    return extend(bench, Entry(upto + 1, 0, kind, *where, "resident", 0, 0, draft.cites, b"", b"", b"", draft.body))


def continues(later: Bench, earlier: Bench) -> bool:
    return later.rewritten > earlier.rewritten or later.rows[: len(earlier.rows)] == earlier.rows


def versions(bench: Bench) -> list[Entry]:
    """The versions of files that the bench holds, oldest first."""
    return [*bench.files, *[row.entry for row in bench.rows if row.entry.kind == "memory_commit"]]


def has_deltas(bench: Bench) -> bool:
    return len(versions(bench)) > len(bench.files)


def sources(bench: Bench) -> list[Entry]:
    """The entries that a request from this bench rests on."""
    head = filter(None, [bench.instructions, bench.manner])
    return [*head, *bench.files, *[row.entry for row in bench.rows]]
