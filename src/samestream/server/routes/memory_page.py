"""This module holds the routes that only the Memory page uses. They take exact paths, and no list is unbounded."""

from samestream.core.api.memory import EditConflict, FileList, ListQuery, NoteEditRequest, OpenedFile, PathQuery
from samestream.ledger.store import Ledger
from samestream.memory import browsing
from samestream.server.parts import Reloader
from samestream.server.route_table import LARGE_BODY_BYTES, RouteTable

routes = RouteTable("memory")


@routes.add("GET", "/v1/memory/folder", is_public=False, query_fields=("path", "limit"))
async def list_folder(query: ListQuery, ledger: Ledger, reloader: Reloader) -> FileList:
    """List the subfolders and files of a folder."""
    await reloader.sync_notes()
    return browsing.list_folder(ledger, query.path, query.limit)


@routes.add("GET", "/v1/memory/search", is_public=False, query_fields=("text", "limit"))
async def search_notes(query: ListQuery, ledger: Ledger, reloader: Reloader) -> FileList:
    """List the files that have the text in their path, and the notes that have all its words."""
    await reloader.sync_notes()
    return browsing.search_notes(ledger, query.text, query.limit)


@routes.add("GET", "/v1/memory/deleted", is_public=False, query_fields=("limit",))
async def list_deleted_notes(query: ListQuery, ledger: Ledger, reloader: Reloader) -> FileList:
    """List the deleted notes that can be restored, newest first. Undoing a note's `seq` restores it."""
    await reloader.sync_notes()
    return browsing.list_deleted(ledger, query.limit)


@routes.add("GET", "/v1/memory/snapshots", is_public=False, query_fields=("limit",))
async def list_snapshots(query: ListQuery, ledger: Ledger, reloader: Reloader) -> FileList:
    """List the snapshots, newest first."""
    await reloader.sync_notes()
    return browsing.list_snapshots(ledger, query.limit)


@routes.add("GET", "/v1/memory/file", is_public=False)
async def open_file(query: PathQuery, ledger: Ledger, reloader: Reloader) -> OpenedFile | None:
    """Get the file at this path with its links, or null if there has never been one."""
    await reloader.sync_notes(query.path)
    return browsing.open_file(ledger, query.path)


@routes.add("POST", "/v1/memory/conflict", is_public=False, max_body_bytes=LARGE_BODY_BYTES)
async def compare_edit(body: NoteEditRequest, ledger: Ledger, reloader: Reloader) -> EditConflict:
    """Compare an edit that was refused with what has changed since its `base`. Nothing is written."""
    await reloader.sync_notes()
    return browsing.compare_edit(ledger, body)
