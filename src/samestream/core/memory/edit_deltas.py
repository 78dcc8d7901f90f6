"""What a model is told of the owner's own edits to notes.

The owner's vault is not the model's business. It is told the text of an edit only if it has that note in view already.
Of a few other edits it is told the name alone, and the rest are on no bench at all.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from msgspec.structs import replace

from samestream.core.entries import OFF_BENCH, Audience, Entry, EntryDraft, MemoryCommit
from samestream.core.fold import Bench
from samestream.core.memory.lineage import Traces
from samestream.core.memory.note_format import line_key
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.memory.versions import ADDED_PREFIX
from samestream.core.trust import audiences

MAX_NAMED_AT_ONCE = 10  # Of more changes than this, as when a folder is copied in, the next head tells instead.
MAX_OWNER_DELTAS = 20  # More than this many on a bench are folded into a new head.
MAX_VERSIONS_SEARCHED = 50
LOOKUP_KINDS = ("tool_result", "recall")


def is_owners_note_edit(draft: EntryDraft) -> bool:
    return draft.actor == "owner" and isinstance(draft.body, MemoryCommit) and draft.body.path not in PERSONA_FILES


def seqs_in_view(bench: Bench, listener: Audience) -> set[int]:
    """Return the entries whose words the listener has before it: rows, and what the results among them cite."""
    seqs: set[int] = set()
    for row in bench.rows:
        entry = row.entry
        if not audiences.hears(listener, entry.audience):
            continue
        if entry.kind in LOOKUP_KINDS:
            seqs.update(entry.cites)
        elif not isinstance(entry.body, MemoryCommit) or _tells_text(entry.body):
            seqs.add(entry.seq)
    return seqs


def is_note_in_view(earlier_versions: Iterable[Entry], in_view: set[int]) -> bool:
    """Return whether one of a note's latest versions is in view, or was written by the agent in a turn that is."""
    for version in islice(earlier_versions, MAX_VERSIONS_SEARCHED):
        # A move or a mended link tells no text, since the agent makes those without reading the note.
        is_written = version.actor == "agent" and isinstance(version.body, MemoryCommit) and _tells_text(version.body)
        if version.seq in in_view or (is_written and _batch_of(version) in in_view):
            return True
    return False


def tell_sparingly(
    drafts: Sequence[EntryDraft], bench: Bench, is_in_view: Callable[[EntryDraft], bool], may_name: bool
) -> list[EntryDraft]:
    """Return the drafts of one commit, with the owner's edits of notes cut down to what a model may be told.

    `may_name` is false if the commit is only a part of a larger change.
    """
    unseen = {position for position, draft in enumerate(drafts) if is_owners_note_edit(draft) and not is_in_view(draft)}
    told = owners_deltas(bench)
    last_told_by_path = {version.path: version.delta for version in told}
    named_count = sum(1 for position in unseen if _heading_of(drafts[position]))
    has_room = may_name and named_count <= MAX_NAMED_AT_ONCE and len(told) <= MAX_OWNER_DELTAS

    result = list(drafts)
    for position in unseen:
        draft = drafts[position]
        assert isinstance(draft.body, MemoryCommit)
        heading = _heading_of(draft)
        is_named = has_room and heading not in ("", last_told_by_path.get(draft.body.path))
        result[position] = replace(draft, body=replace(draft.body, delta=heading), view=None if is_named else OFF_BENCH)
    return result


def agents_part_of(text: str, traces: Traces) -> str:
    """Return the lines of a note that the agent wrote. Only those may be shown to a model that has not asked for it."""
    lines = [line for line in text.splitlines() if line_key(line) in traces and not traces[line_key(line)].by_hand]
    return "\n".join(lines)


def owners_deltas(bench: Bench) -> list[MemoryCommit]:
    """Return the owner's versions that have joined the bench since its head was made."""
    entries = (row.entry for row in bench.rows if row.entry.actor == "owner")
    return [entry.body for entry in entries if isinstance(entry.body, MemoryCommit)]


def _heading_of(draft: EntryDraft) -> str:
    """Return the first line of a version's delta, which says what happened to which file."""
    return draft.body.delta.partition("\n")[0] if isinstance(draft.body, MemoryCommit) else ""


def _tells_text(version: MemoryCommit) -> bool:
    return f"\n{ADDED_PREFIX}" in version.delta


def _batch_of(version: Entry) -> int:
    return version.body.batch if isinstance(version.body, MemoryCommit) else 0
