"""This module prints a change to a note, with the messages that it rests on."""

from samestream.cli.terminal.output import paint, print_diff, sanitize, speaker_name
from samestream.core.api.history import LoggedEntry
from samestream.core.api.memory import NoteVersion
from samestream.core.timestamps import to_iso_time
from samestream.i18n import format_local_time, tell

MAX_SOURCE_CHARS = 500


def print_change(change: NoteVersion) -> None:
    """Print who made the change and when, its diff, and its sources."""
    path = change.path or tell("standing.erased")
    heading = f"#{change.seq} {format_local_time(change.at)} {speaker_name(change.actor)} · {path} · {change.node}"
    if change.audience == "shared":
        heading += " · " + tell("audience.shared")
    if change.undoes:
        heading += " · " + tell("memory.undoes", seq=change.undoes)

    print(paint(heading, "cyan"))
    print_diff(change.diff)
    for source in change.sources:
        _print_source(source, change.quote)
    print()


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
