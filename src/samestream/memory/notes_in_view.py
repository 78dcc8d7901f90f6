"""This module finds the notes that the models of the main bench have in view. `edit_deltas` has the rules."""

from collections.abc import Sequence
from functools import cache

from samestream.core.entries import Audience, EntryDraft, View
from samestream.core.fold import Bench
from samestream.core.memory import edit_deltas, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.trust.audiences import HEARS_EVERYTHING
from samestream.ledger import benches, file_queries
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger, seq_pages
from samestream.memory.version_chain import walk_versions

MAX_AGENTS_NOTES_CHECKED = 300


def with_sparing_deltas(ledger: Ledger, drafts: Sequence[EntryDraft], may_name: bool = True) -> list[EntryDraft]:
    """Return the drafts of one commit, without the text of the owner's edits to notes that no model has in view."""
    if not any(map(edit_deltas.is_owners_note_edit, drafts)):
        return list(drafts)
    bench = _whole_bench(ledger)

    @cache
    def seqs_in_view(listener: Audience) -> set[int]:
        return edit_deltas.seqs_in_view(bench, listener)

    def is_in_view(draft: EntryDraft) -> bool:
        base = ledger.get(draft.cites[-1]) if draft.cites else None
        if not base or base.kind != "memory_commit":
            return False
        # Whoever hears the new version gets its delta, so the note must be in the view of all of them.
        listener = draft.audience if draft.audience and draft.audience != "shared" else "owner"
        return edit_deltas.is_note_in_view(walk_versions(ledger, base), seqs_in_view(listener))

    return edit_deltas.tell_sparingly(drafts, bench, is_in_view, may_name)


def paths_that_matter(ledger: Ledger) -> set[str]:
    """Return the notes whose edits can change the next request: those in view, and those that the agent keeps."""
    paths = set(file_queries.agents_notes(ledger, HEARS_EVERYTHING, MAX_AGENTS_NOTES_CHECKED))
    in_view = edit_deltas.seqs_in_view(_whole_bench(ledger), HEARS_EVERYTHING)
    for page in seq_pages(sorted(in_view)):
        # Appending nothing to the kind keeps the database from going through all versions.
        shown_versions = ledger.where(entries.c.seq.in_(page), entries.c.kind + "" == "memory_commit")
        paths.update(versions.path_of(version) for version in shown_versions if version.body)
    return paths - PERSONA_FILES.keys()


def _whole_bench(ledger: Ledger) -> Bench:
    """Return the main bench with the rows of every audience."""
    return benches.bench_at(ledger, View(visit=0, audience=HEARS_EVERYTHING))
