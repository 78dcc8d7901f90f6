"""This module answers the owner's questions about memory: what is there, what waits, and where each thing came from."""

from itertools import pairwise

from samestream.core.api.memory import CandidateKind, NoteInfo, NoteVersion, PendingCandidate
from samestream.core.api.memory_changes import TracedLine, TracedNote
from samestream.core.custody import copy_roles
from samestream.core.entries import Candidate, Entry, Lease
from samestream.core.fold import Bench
from samestream.core.history import entry_text
from samestream.core.memory import note_paths, versions
from samestream.core.memory.batches import NoteChange, batch_of, moved_to, undone_by
from samestream.core.memory.lineage import LINE_SOURCE_KINDS, is_line_source, traces_of
from samestream.core.memory.note_format import line_key, without_front_matter
from samestream.core.timestamps import to_iso_time
from samestream.core.trust.audiences import LOCAL_SUFFIX
from samestream.errors import NotFoundError, RequestError
from samestream.ledger import benches, file_queries
from samestream.ledger.store import Ledger
from samestream.memory.note_lookup import read_versions
from samestream.memory.version_chain import previous_version, walk_versions

MAX_PATHS_SUGGESTED = 5
MAX_PREVIEW_CHARS = 200


def find_version(ledger: Ledger, name: str, *, deleted: bool = False) -> Entry:
    """Return the current version of the one file that the owner means by this name.

    A whole path means that file and no other, even once it is deleted. Only with `deleted` is such a file found.
    """
    version = ledger.version(name)
    if not version:
        paths = file_queries.paths_named(ledger, name)
        if deleted:
            paths = _with_deleted_paths(ledger, name, paths)
        if len(paths) > 1:
            raise RequestError("request.which_note", name=name, paths=", ".join(paths[:MAX_PATHS_SUGGESTED]))
        version = ledger.version(paths[0]) if paths else None

    if not version or (versions.text_of(version) is None and not deleted):
        raise NotFoundError("request.no_note", name=name)
    return version


def _with_deleted_paths(ledger: Ledger, name: str, present_paths: list[str]) -> list[str]:
    """Return the paths that a name may mean if deleted files count. A path that a present match has left does not."""
    paths = file_queries.namesakes(ledger, name, deleted=True)
    if len(present_paths) == 1:
        for earlier in walk_versions(ledger, ledger.version(present_paths[0])):
            if versions.path_of(earlier) != present_paths[0]:
                paths.pop(versions.path_of(earlier), None)
    return note_paths.find_matching_paths(name, paths)


def describe_note(version: Entry, whole: bool = True) -> NoteInfo:
    """Describe a version of a file, with its whole text or with only its first line."""
    text = versions.text_of(version) or ""
    return NoteInfo(
        path=versions.path_of(version),
        seq=version.seq,
        at=to_iso_time(version.at),
        actor=version.actor,
        audience=version.audience.removesuffix(LOCAL_SUFFIX),
        text=text if whole else _preview(text),
    )


def list_notes(ledger: Ledger) -> list[NoteInfo]:
    """Describe every file that is present, in the order of their paths."""
    current_versions = read_versions(ledger, ledger.files().values())
    descriptions = [describe_note(version, whole=False) for version in current_versions]
    return sorted(descriptions, key=lambda description: description.path)


def list_changes(ledger: Ledger, bench: Bench, latest: Entry) -> list[NoteVersion]:
    """Describe a file's versions, oldest first. One that changed nothing but the traces of its lines is left out."""
    oldest_first = list(walk_versions(ledger, latest))[::-1]
    return [
        describe_change(ledger, bench, version)
        for base, version in pairwise([None, *oldest_first])
        if version and (not version.body or NoteChange(base, (version,)).is_noticeable)
    ]


def trace_lines(ledger: Ledger, bench: Bench, version: Entry) -> TracedNote:
    """Describe each line of a version with the entries that it rests on, wherever it was first written."""
    traces = traces_of(version, ledger.get)
    cited = ledger.get_many({seq for trace in traces.values() for seq in trace.sources})
    sources = list(filter(is_line_source, cited))
    source_seqs = {entry.seq for entry in sources}
    standings = benches.standings(ledger, bench, sources)

    lines = []
    for number, text in enumerate((versions.text_of(version) or "").splitlines(), start=1):
        trace = traces.get(line_key(text))
        if trace:
            seqs = sorted(trace.sources & source_seqs)
            lines.append(TracedLine(number, text, seqs, trace.by_hand, trace.origin or None))
    logged_sources = [entry_text.to_logged_entry(entry, standings.get(entry.seq)) for entry in sources]
    return TracedNote(versions.path_of(version), version.seq, lines, logged_sources)


def describe_change(ledger: Ledger, bench: Bench, version: Entry) -> NoteVersion:
    """Describe the change that a version made: who made it, when, on which node, and on what evidence."""
    cited = ledger.get_many(version.cites)
    lease = ledger.latest(Lease, before=version.seq)
    sources = [entry for entry in cited if entry.kind in LINE_SOURCE_KINDS]
    standings = benches.standings(ledger, bench, sources)
    quotes = [entry.body.quote for entry in cited if isinstance(entry.body, Candidate)]
    change = NoteChange(previous_version(ledger, version), (version,))
    return NoteVersion(
        seq=version.seq,
        at=to_iso_time(version.at),
        actor=version.actor,
        node=lease.body.node if lease and isinstance(lease.body, Lease) else None,
        state_version=copy_roles.state_version_of(version),
        path=versions.path_of(version),
        audience=version.audience.removesuffix(LOCAL_SUFFIX),
        diff="" if moved_to(version) or not version.body else change.diff,
        undoes=undone_by(version) or None,
        quote=quotes[0] if quotes else None,
        sources=[entry_text.to_logged_entry(entry, standings.get(entry.seq)) for entry in sources],
        batch=batch_of(version),
        moved_from=(change.moved_from or None) if version.body else None,
        moved_to=moved_to(version) or None,
    )


def list_pending(ledger: Ledger) -> list[PendingCandidate]:
    """Describe the changes that the agent has proposed and that wait for the owner's review."""
    descriptions = []
    for entry in ledger.pending_candidates():
        candidate = entry.body
        if isinstance(candidate, Candidate):
            description = PendingCandidate(
                seq=entry.seq,
                path=candidate.path,
                diff=versions.diff(candidate.old, candidate.text),
                quote=candidate.quote,
                why=candidate.why,
                sources=entry.cites,
                kind=_kind_of(ledger, candidate),
                to=candidate.to or None,
            )
            descriptions.append(description)
    return descriptions


def _kind_of(ledger: Ledger, candidate: Candidate) -> CandidateKind:
    if candidate.to:
        return "move" if versions.text_of(ledger.version(candidate.to)) is None else "merge"
    replaces_all = not versions.differs_from_version(ledger.version(candidate.path), candidate.old)
    return "delete" if replaces_all and not candidate.text.strip() else "edit"


def _preview(text: str) -> str:
    """Return the start of the first line that is not blank or front matter."""
    for line in without_front_matter(text).splitlines():
        if line.strip():
            return line.strip()[:MAX_PREVIEW_CHARS]
    return ""
