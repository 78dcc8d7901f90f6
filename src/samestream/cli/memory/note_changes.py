"""This module prints changes to notes and the lines of a note, with the messages that they rest on."""

from itertools import groupby

from samestream.cli.terminal.output import join_facts, paint, print_diff, sanitize, speaker_name
from samestream.core.api.history import LoggedEntry
from samestream.core.api.memory import NoteVersion
from samestream.core.api.memory_changes import ChangeBatch, TracedNote
from samestream.core.timestamps import to_iso_time
from samestream.i18n import format_local_time, tell

MAX_SOURCE_CHARS = 500


def print_change(change: NoteVersion) -> None:
    """Print who made the change and when, its diff, and its sources."""
    path = change.path or tell("standing.erased")
    heading = f"#{change.seq} {format_local_time(change.at)} {speaker_name(change.actor)} · {path} · {change.node}"
    if change.audience == "shared":
        heading += " · " + tell("audience.shared")
    if change.moved_from:
        heading += " · " + tell("memory.moved_from", path=change.moved_from)
    if change.moved_to:
        heading += " · " + tell("memory.moved_to", path=change.moved_to)
    if change.undoes:
        heading += " · " + tell("memory.undoes", seq=change.undoes)

    print(paint(heading, "cyan"))
    print_diff(change.diff)
    for source in change.sources:
        _print_source(source, change.quote)
    print()


def print_batch(batch: ChangeBatch) -> None:
    """Print where a batch comes from, and then each file's diff."""
    cause = speaker_name(batch.actor) if batch.cause == "other" else tell(f"batch.{batch.cause}")
    heading = f"#{batch.number} {format_local_time(batch.at)} {cause}"
    print(paint(join_facts(heading, tell("batch.undone") if batch.undone else None), "cyan"))
    for change in batch.changes:
        title = tell(f"batch.{change.kind}", path=change.path, old=change.moved_from, new=change.merged_into)
        is_undone_alone = change.undone and not batch.undone
        print(paint(join_facts(title, tell("batch.undone") if is_undone_alone else None), "yellow"))
        if change.kind != "merged":  # Its lines are shown where they went.
            print_diff(change.diff)


def print_traced_lines(note: TracedNote) -> None:
    """Print each line of a note with what it rests on. Neighbours that rest on the same are printed together."""
    if not note.lines:
        return
    print(paint(tell("memory.lines_now", path=note.path), "cyan"))
    source_by_seq = {source.seq: source for source in note.sources}
    printed_seqs = set()
    for (seqs, by_hand), lines in groupby(note.lines, key=lambda line: (line.sources, line.by_hand)):
        for line in lines:
            print(sanitize(line.text))
        if by_hand:
            print(paint("  ← " + tell("memory.by_hand")))
        repeated_seqs = [seq for seq in seqs if seq in printed_seqs]
        if repeated_seqs:
            print(paint("  ← " + tell("memory.as_above", seqs=", ".join(f"#{seq}" for seq in repeated_seqs))))
        for seq in seqs:
            if seq not in printed_seqs:
                _print_source(source_by_seq[seq], quote=None)
        printed_seqs.update(seqs)


def _print_source(source: LoggedEntry, quote: str | None) -> None:
    """Print an entry that a change rests on. Of a long one, print only the words that the change quotes."""
    if source.kind == "imported" and source.body:
        # Of imported messages only the owner's count as evidence. The entry's own time is that of the import.
        speaker = f"{speaker_name('owner')} [{source.body['source_id']}]"
        said_at = to_iso_time(source.body["at"])
    else:
        speaker = speaker_name("tool" if source.kind == "tool_result" else source.actor)
        said_at = source.at

    if len(source.text) > MAX_SOURCE_CHARS:
        excerpt = quote or source.text[:MAX_SOURCE_CHARS]
        text = f"…{excerpt}…"
    else:
        text = source.text or tell("standing.erased")

    indented_text = sanitize(text).replace("\n", "\n    ")
    print(paint(f"  ← #{source.seq} {format_local_time(said_at)} {speaker}:"), indented_text)
