"""The fold: from the ledger to the bench, which is all that a model sees. Read this file first."""

from collections.abc import Iterable
from functools import reduce
from typing import assert_never

from msgspec import Struct
from msgspec.structs import replace

from samestream.core import entries as e
from samestream.core.entries import Entry, View


class Row(Struct, frozen=True):
    place: int  # rows stand in the order of their places
    entry: Entry


class Bench(Struct, frozen=True):
    view: View
    instructions: Entry | None = None
    files: tuple[Entry, ...] = ()  # the persona files as the head shows them; later versions and notes are deltas
    rows: tuple[Row, ...] = ()
    queued: tuple[Entry, ...] = ()  # messages whose turn has not come
    rewritten: int = 0  # the last entry that changed the bench other than by adding to its end


def fold(entries: Iterable[Entry], view: View) -> Bench:
    return reduce(extend, entries, Bench(view))


def extend(bench: Bench, entry: Entry) -> Bench:
    if not hears(bench.view.audience, entry.audience):
        return bench
    body, cited = entry.body, frozenset(entry.cites)
    match body:
        case e.Message():
            return replace(bench, queued=(*bench.queued, entry))
        case e.Turn():
            taken = [Row(entry.seq, message) for message in bench.queued if message.seq in cited]
            queued = tuple(message for message in bench.queued if message.seq not in cited)
            return replace(bench, rows=(*bench.rows, Row(entry.seq, entry), *taken), queued=queued)
        case e.MemoryCommit() | e.Remark() | e.ToolCall() | e.ToolResult() | e.Reply() | e.Failure() | e.Recall():
            return replace(bench, rows=(*bench.rows, Row(entry.seq, entry)))
        case e.Instructions():
            files = tuple(version for version in versions(bench) if version.seq in cited)
            rows = tuple(row for row in bench.rows if not isinstance(row.entry.body, e.MemoryCommit))
            return replace(bench, instructions=entry, files=files, rows=rows, rewritten=entry.seq)
        case e.Drop() | e.Sleep() | e.Trim():
            gone = frozenset(replaced(entry))
            kept = [row for row in bench.rows if row.entry.seq not in gone]
            rows = tuple(sorted([*kept, Row(body.place, entry)], key=lambda row: row.place))
            return replace(bench, rows=rows, rewritten=entry.seq)
        case e.Forget() | e.Erase():
            return replace(
                bench,
                instructions=None if bench.instructions and bench.instructions.seq in cited else bench.instructions,
                files=tuple(file for file in bench.files if file.seq not in cited),
                rows=tuple(row for row in bench.rows if row.entry.seq not in cited),
                queued=tuple(message for message in bench.queued if message.seq not in cited),
            )
        case None:  # what a summary replaced stays off the bench, even if the summary is gone
            gone = frozenset(replaced(entry))
            return replace(bench, rows=tuple(row for row in bench.rows if row.entry.seq not in gone))
        case e.Persona() | e.Lease() | e.Recovery() | e.Seal() | e.Device() | e.Visit() | e.Imported():
            return bench
        case e.ModelChoice() | e.ModelRequest() | e.Usage() | e.Errand() | e.Setback():
            return bench
        case e.Settle() | e.Candidate() | e.Decision():
            return bench
        case _:
            assert_never(body)


def replaced(header: e.Header) -> tuple[int, ...]:
    return header.cites if header.kind == "drop" else header.cites[1:] if header.kind in ("sleep", "trim") else ()


def aside(bench: Bench, entry: Entry) -> Bench:
    """The side branch that an errand makes. One that leaves out the first rows shares no prefix with the stream."""
    if not isinstance(errand := entry.body, e.Errand):
        return bench
    rows = [row for row in bench.rows if errand.first <= row.place <= errand.last or row.entry.kind == "memory_commit"]
    return replace(bench, rows=(*rows, Row(entry.seq, entry)), rewritten=entry.seq if errand.first else bench.rewritten)


def without(bench: Bench, drop: e.Drop, cites: tuple[int, ...], upto: int) -> Bench:
    """The bench as it would be if that drop followed entry `upto`."""
    return extend(
        bench, Entry(upto + 1, 0, "drop", 0, bench.view.audience, "resident", 0, 0, cites, b"", b"", b"", drop)
    )


def continues(later: Bench, earlier: Bench) -> bool:
    return later.rewritten > earlier.rewritten or later.rows[: len(earlier.rows)] == earlier.rows


def hears(listener: e.Audience, audience: e.Audience) -> bool:
    """The owner hears rooms too; a room hears only itself and what is shared."""
    if audience in (listener, "shared") or listener == "private":
        return True
    return listener == "owner" and audience != "private"


def versions(bench: Bench) -> list[Entry]:
    """The versions of files that the bench holds, oldest first."""
    return [*bench.files, *[row.entry for row in bench.rows if row.entry.kind == "memory_commit"]]


def has_deltas(bench: Bench) -> bool:
    return len(versions(bench)) > len(bench.files)


def sources(bench: Bench) -> list[Entry]:
    """The entries that a request from this bench rests on."""
    head = [bench.instructions] if bench.instructions else []
    return [*head, *bench.files, *[row.entry for row in bench.rows]]
