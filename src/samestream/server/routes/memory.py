"""This module holds the routes for reading and changing notes, and for deciding on the changes that wait."""

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.memory.candidates import CandidateDecisions
from samestream.agent.memory.note_commands import NoteCommands
from samestream.agent.memory.note_moves import NoteMoves
from samestream.agent.settings import Settings
from samestream.agent.turn.notices import PendingNotices
from samestream.core.api.common import NameRequest
from samestream.core.api.events import Notice
from samestream.core.api.memory import (
    CandidateDecision,
    CandidateQuery,
    NoteEditRequest,
    NoteInfo,
    NoteMove,
    NoteMoveRequest,
    NoteVersion,
    PendingCandidate,
    SharePlan,
)
from samestream.core.entries import Entry
from samestream.core.memory import note_paths, versions
from samestream.home.folder import Home
from samestream.i18n import Phrase
from samestream.ledger.store import Ledger
from samestream.memory import files, provenance
from samestream.resident.memory.hand_edits import HandEdits
from samestream.server.parts import Reloader
from samestream.server.responses import to_notices
from samestream.server.route_table import LARGE_BODY_BYTES, RouteTable

routes = RouteTable("memory")


@routes.add("GET", "/v1/memory")
async def list_notes(ledger: Ledger, reloader: Reloader) -> list[NoteInfo]:
    """List the notes, each with only its opening line as its text."""
    await reloader.sync_notes()
    return provenance.list_notes(ledger)


@routes.add("GET", "/v1/memory/note")
async def get_note(
    query: NameRequest, ledger: Ledger, settings: Settings, hand_edits: HandEdits, reloader: Reloader
) -> NoteInfo:
    """Get the named note or persona file."""
    await reloader.sync_notes(query.name)
    _require_readable(settings.home, ledger, hand_edits, query.name)
    return provenance.describe_note(provenance.find_version(ledger, query.name))


@routes.add("POST", "/v1/memory/note", max_body_bytes=LARGE_BODY_BYTES)
async def edit_note(body: NoteEditRequest, note_commands: NoteCommands, reloader: Reloader) -> NoteInfo:
    """Write or delete a file as the owner. It is refused with 409 if the file has changed since `base`."""
    await reloader.sync_notes()
    return provenance.describe_note(note_commands.edit(body))


@routes.add("POST", "/v1/memory/move", max_body_bytes=LARGE_BODY_BYTES)
async def move_note(
    body: NoteMoveRequest, note_moves: NoteMoves, hand_edits: HandEdits, reloader: Reloader
) -> NoteMove:
    """Rename or move the named note, and mend the links to it. Its folder decides who may hear it."""
    await reloader.sync_notes(body.name)
    hand_edits.require_indexed()  # Links are mended only in the notes that are indexed.
    note_move = note_moves.move(body.name, body.to)
    reloader.sync_from_disk()  # The talk that the note came from follows it now.
    return note_move


@routes.add("GET", "/v1/memory/why")
async def list_note_versions(
    query: NameRequest, ledger: Ledger, writer: LedgerWriter, reloader: Reloader
) -> list[NoteVersion]:
    """List the versions of the named note, oldest first, each with its sources."""
    await reloader.sync_notes(query.name)
    latest = provenance.find_version(ledger, query.name, deleted=True)
    return provenance.list_changes(ledger, writer.main.bench, latest)


@routes.add("GET", "/v1/memory/problems", is_public=False)
async def list_file_problems(hand_edits: HandEdits, reloader: Reloader) -> list[Notice]:
    """List the reasons why files that were edited by hand could not be taken in."""
    await reloader.sync_notes()
    indexing = [Phrase("notice.unindexed", count=hand_edits.backlog)] if hand_edits.backlog else []
    return to_notices([*indexing, *hand_edits.problems])


@routes.add("GET", "/v1/memory/candidates")
async def list_candidates(ledger: Ledger) -> list[PendingCandidate]:
    """List the changes that wait for the owner's decision."""
    return provenance.list_pending(ledger)


@routes.add("POST", "/v1/memory/candidates/{seq}")
async def decide_candidate(
    body: CandidateDecision,
    query: CandidateQuery,
    decisions: CandidateDecisions,
    notices: PendingNotices,
    ledger: Ledger,
    writer: LedgerWriter,
    reloader: Reloader,
) -> NoteVersion | None:
    """Accept or reject a change that waits. The response is the new version, or null if there is none."""
    await reloader.sync_notes()
    new_versions = decisions.decide(query.seq, body.accept)
    if not new_versions:
        return None
    notices.discard([version.seq for version in new_versions])  # The response tells the owner.
    return _describe_version(new_versions[-1], ledger, writer)


@routes.add("POST", "/v1/memory/undo")
async def undo_note_change(
    body: NameRequest, note_commands: NoteCommands, ledger: Ledger, writer: LedgerWriter, reloader: Reloader
) -> NoteVersion:
    """Take back the batch or the change with that number, the last to that file, or the agent's last batch."""
    await reloader.sync_notes(body.name)
    return _describe_version(note_commands.undo(body.name), ledger, writer)


@routes.add("GET", "/v1/memory/share")
async def plan_share(query: NameRequest, note_commands: NoteCommands, reloader: Reloader) -> SharePlan:
    """Get the groups that would hear the named note if it were shared."""
    await reloader.sync_notes(query.name)
    return note_commands.plan_share(query.name)


@routes.add("POST", "/v1/memory/share")
async def share_note(
    body: NameRequest, note_commands: NoteCommands, ledger: Ledger, writer: LedgerWriter, reloader: Reloader
) -> NoteVersion:
    """Let groups hear the named note."""
    await reloader.sync_notes(body.name)
    return _describe_version(note_commands.share(body.name), ledger, writer)


@routes.add("POST", "/v1/memory/unshare")
async def unshare_note(
    body: NameRequest, note_commands: NoteCommands, ledger: Ledger, writer: LedgerWriter, reloader: Reloader
) -> NoteVersion:
    """Take the named note back from the groups. A room that has looked it up also loses its talk from then on."""
    await reloader.sync_notes(body.name)
    version = note_commands.unshare(body.name)
    reloader.sync_from_disk()
    return _describe_version(version, ledger, writer)


def _require_readable(home: Home, ledger: Ledger, hand_edits: HandEdits, name: str) -> None:
    """If a file of that name is on the disk but has no version, raise the reason why it could not be read."""
    for path in note_paths.find_matching_paths(name, hand_edits.unreadable_paths):
        if versions.text_of(ledger.version(path)) is None:
            files.read(home, path)


def _describe_version(version: Entry, ledger: Ledger, writer: LedgerWriter) -> NoteVersion:
    return provenance.describe_change(ledger, writer.main.bench, version)
