"""This module makes the corrections that follow from the owner's own edits, on the disk or from a page."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from samestream.core.entries import Audience, Entry, EntryDraft, MemoryCommit
from samestream.core.memory import note_paths, versions
from samestream.core.memory.lineage import LineTrace, traces_of
from samestream.core.memory.note_format import line_keys, without_front_matter
from samestream.core.memory.outdated import draft_corrections
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.trust import audiences
from samestream.home import clock
from samestream.ledger.store import Ledger
from samestream.memory import files

# A bulk change, such as a pull into a vault, gives corrections for only this many files and lines in one commit.
MAX_CORRECTED_FILES = 20
MAX_CORRECTED_LINES = 100
BULK_CHANGE_MS = 600_000  # Its later commits give none, once there have been that many lines within this time.

_LINK_TARGET = re.compile(r"\[\[[^\[\]]*\]\]|\]\([^()]*\)")


class _Edit(NamedTuple):
    """This is a new version of a file that had one before."""

    position: int  # This is its place in the commit.
    new: MemoryCommit
    audience: Audience
    base: Entry


def corrections_after(ledger: Ledger, drafts: Sequence[EntryDraft]) -> list[EntryDraft]:
    """Return the corrections to append straight after the owner's new versions, in the same commit.

    A line that has only gone to another of these files is not corrected.
    """
    edits = _edits_among(ledger, drafts)
    if not edits:
        return []
    # An editor that moves a note also rewrites the links to it, which says nothing new.
    has_move = any(versions.path_of(edit.base) != edit.new.path for edit in edits)
    texts = [draft.body.text for draft in drafts if isinstance(draft.body, MemoryCommit)]
    standing = {_identity(key, has_move) for text in texts for key in _statement_keys(text)}

    corrections: list[EntryDraft] = []
    file_count = 0
    for edit in edits:
        if file_count == MAX_CORRECTED_FILES or len(corrections) >= MAX_CORRECTED_LINES:
            break
        lost_keys = [key for key in _owners_keys(edit.base) if _identity(key, has_move) not in standing]
        if not lost_keys:
            continue
        file_count += 1
        for correction in _corrections_of(ledger, edit, lost_keys, MAX_CORRECTED_LINES - len(corrections)):
            # It cites the new version, which has no seq yet, so a negative cite counts back to it.
            distance = len(drafts) - edit.position + len(corrections)
            corrections.append(replace(correction, cites=(*correction.cites, -distance)))
    return corrections


def has_many_new_corrections(ledger: Ledger) -> bool:
    newest = ledger.last(MAX_CORRECTED_LINES, ["correction"])
    return len(newest) == MAX_CORRECTED_LINES and clock.now() - newest[0].at < BULK_CHANGE_MS


def _edits_among(ledger: Ledger, drafts: Sequence[EntryDraft]) -> list[_Edit]:
    """Return the changes to files that had a text. Those that a model most likely knows of come first."""
    bases = {base.seq: base for base in ledger.get_many(draft.cites[-1] for draft in drafts if draft.cites)}
    edits = []
    for position, draft in enumerate(drafts):
        base = bases.get(draft.cites[-1]) if draft.cites else None
        if not isinstance(draft.body, MemoryCommit) or note_paths.is_snapshot(draft.body.path):
            continue
        if base and versions.text_of(base) and not draft.body.moved_to:
            edits.append(_Edit(position, draft.body, draft.audience or base.audience, base))
    edits.sort(key=lambda edit: (edit.new.path not in PERSONA_FILES, edit.base.actor != "agent", -edit.base.seq))
    return edits


def _corrections_of(ledger: Ledger, edit: _Edit, lost_keys: Sequence[str], limit: int) -> list[EntryDraft]:
    """Return the corrections for at most `limit` of the lines that one edit lost, with the agent's lines first."""
    traces = traces_of(edit.base, ledger.get)
    lost = [(key, traces.get(key, LineTrace())) for key in lost_keys]
    lost.sort(key=lambda line: line[1].by_hand)
    added = {key: LineTrace() for key in _statement_keys(edit.new.text) if key not in traces}

    # A correction holds words of both versions, so only those may hear it who may hear both.
    audience = edit.base.audience
    if not audiences.hears(audience, edit.audience):
        audience = audiences.narrowest(edit.audience, [audience])
    return draft_corrections(edit.new.path, dict(islice(lost, limit)), added, "owner", audience)


def _owners_keys(version: Entry) -> list[str]:
    """Return the keys of a version's statements, but for those with which every new home begins."""
    path = versions.path_of(version)
    defaults = line_keys(files.default_text(path)) if path in PERSONA_FILES else []
    return [key for key in _statement_keys(versions.text_of(version)) if key not in defaults]


def _statement_keys(text: str | None) -> list[str]:
    """Return the keys of a text's lines. The front matter is left out, since editors keep their own dates there."""
    return line_keys(without_front_matter(text or ""))


def _identity(key: str, ignores_links: bool) -> str:
    return _LINK_TARGET.sub("", key) if ignores_links else key
