"""The owner's questions about memory: what is there, what waits, and where each thing came from."""

from collections.abc import Iterator

from samestream.core.api.memory import NoteInfo, NoteVersion, PendingCandidate
from samestream.core.custody import roles
from samestream.core.entries import Candidate, Entry, Lease, MemoryCommit
from samestream.core.fold import Bench
from samestream.core.history import entry_text
from samestream.core.memory import notes, versions
from samestream.core.times import moment
from samestream.core.trust.audiences import LOCAL
from samestream.errors import NotFoundError, RequestError
from samestream.ledger import benches
from samestream.ledger.store import Ledger
from samestream.memory.working_tree import base_of, diff_of


def named(ledger: Ledger, name: str, *, deleted: bool = False) -> Entry:
    """The current version of the file that the owner means."""
    found = notes.matching(name, ledger.files()) or (
        notes.matching(name, ledger.files(deleted=True)) if deleted else []
    )
    if len(found) > 1:
        raise RequestError("request.which_note", name=name, paths=", ".join(found[:5]))
    if not found or not (version := ledger.version(found[0])):
        raise NotFoundError("request.no_note", name=name)
    return version


def note(version: Entry, whole: bool = True) -> NoteInfo:
    text = versions.text_of(version) or ""
    opening = next((line.strip() for line in notes.body_of(text).splitlines() if line.strip()), "")[:200]
    at = moment(version.at)
    return NoteInfo(
        versions.path_of(version),
        version.seq,
        at,
        version.actor,
        version.audience.removesuffix(LOCAL),
        text if whole else opening,
    )


def listing(ledger: Ledger) -> list[NoteInfo]:
    return sorted((note(each, whole=False) for each in ledger.some(ledger.files().values())), key=lambda n: n.path)


def lineage(ledger: Ledger, version: Entry | None) -> Iterator[Entry]:
    """Newest first, through moves."""
    while version:
        yield version
        version = base_of(ledger, version)


def change(ledger: Ledger, bench: Bench, version: Entry) -> NoteVersion:
    cited, lease = ledger.some(version.cites), ledger.latest(Lease, before=version.seq)
    sources = [entry for entry in cited if entry.kind in ("message", "imported", "tool_result")]
    standings = benches.standings(ledger, bench, sources)
    return NoteVersion(
        seq=version.seq,
        at=moment(version.at),
        actor=version.actor,
        node=lease.body.node if lease and isinstance(lease.body, Lease) else None,
        state_version=roles.version(version),
        path=versions.path_of(version),
        audience=version.audience.removesuffix(LOCAL),
        diff=diff_of(ledger, version),
        undoes=(isinstance(version.body, MemoryCommit) and version.body.undoes) or None,
        quote=next((entry.body.quote for entry in cited if isinstance(entry.body, Candidate)), None),
        sources=[entry_text.logged(entry, standings.get(entry.seq)) for entry in sources],
    )


def pending(ledger: Ledger) -> list[PendingCandidate]:
    return [
        PendingCandidate(entry.seq, body.path, versions.diff(body.old, body.text), body.quote, body.why, entry.cites)
        for entry in ledger.pending()
        if isinstance(body := entry.body, Candidate)
    ]
