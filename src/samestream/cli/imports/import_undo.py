"""This module takes an import back: it erases its messages and jobs, and removes the files and settings it added."""

from collections.abc import Sequence

from samestream.cli.imports.import_output import print_names
from samestream.cli.imports.import_steps import fetch_imports
from samestream.cli.terminal.confirmations import require_consent
from samestream.cli.terminal.output import print_diff, sanitize
from samestream.client.connection import Connection
from samestream.core.api.erasure import ErasureRequest, ErasureResult
from samestream.core.api.imports import ImportRecord
from samestream.core.entries import Made
from samestream.errors import NoSuchImportError, SamestreamError
from samestream.home.folder import Home
from samestream.i18n import format_local_time, tell
from samestream.importers.digests import present_digest
from samestream.importers.findings import SOURCE_NAMES
from samestream.importers.placement import remove_imported


def undo_import(home: Home, seq: int | None, *, yes: bool) -> None:
    """Take back the import with this seq, or with None the last. What the owner has changed since then stays."""
    with Connection(home) as connection:
        record = _find_import(fetch_imports(connection), seq)
        # Jobs are entries, and go with the erase. All else is in the home, and so only on the resident's machine.
        items = [item for item in record.made if item.sort != "job"]
        if items and home.remote_addresses.exists() and not home.has_persona:
            raise SamestreamError("remote.there", path=home.remote_addresses)

        plan = _erase_entries(connection, record, confirm=False)
        unchanged_items = [item for item in items if present_digest(home, item.sort, item.name) == item.digest]
        _print_plan(record, plan, unchanged_items)
        require_consent(yes=yes, question="import.ask_undo")

        # The items go first, because the erase also takes the record that lists them.
        remove_imported(home, connection, items)
        _erase_entries(connection, record, confirm=True)
        # The erase takes distilled lines out of notes. A note that had no other change is then as it came, and can go.
        added_items = [item for item in items if not item.replaced]
        remove_imported(home, connection, added_items)

        print(tell("import.undone"))
        _print_kept_items(home, items, unchanged_items)


def _find_import(records: Sequence[ImportRecord], seq: int | None) -> ImportRecord:
    """Return the import with this seq, or with None the last."""
    if seq is None:
        if not records:
            raise SamestreamError("import.none")
        return records[-1]
    for record in records:
        if record.seq == seq:
            return record
    raise NoSuchImportError("import.no_such", seq=seq)


def _erase_entries(connection: Connection, record: ImportRecord, *, confirm: bool) -> ErasureResult:
    """Erase the import's entry, which takes its messages along, and its jobs. Without `confirm`, only get the plan."""
    request = ErasureRequest(erase=True, seqs=(record.seq, *record.jobs), confirm=confirm)
    return connection.call("POST", "/v1/removals", ErasureResult, request, timeout=None)


def _print_plan(record: ImportRecord, plan: ErasureResult, unchanged_items: Sequence[Made]) -> None:
    """Print what would be erased, what would be removed from the home, and how the notes would change."""
    summary = tell(
        "import.undoing",
        seq=record.seq,
        name=SOURCE_NAMES.get(record.source, "JSON Lines"),
        at=format_local_time(record.at),
        messages=plan.kinds.get("imported", 0),
        jobs=len(record.jobs),
    )
    print(summary)
    print_names("import.going", [item.name for item in unchanged_items])
    for path, diff in plan.files.items():
        print(sanitize(path))
        print_diff(diff)


def _print_kept_items(home: Home, items: Sequence[Made], unchanged_items: Sequence[Made]) -> None:
    """Name what is still in the home. A file that has gone back to its version before the import does not count."""
    kept_names = []
    for item in items:
        was_put_back = item.replaced and item in unchanged_items
        if not was_put_back and present_digest(home, item.sort, item.name):
            kept_names.append(item.name)
    print_names("import.stay", kept_names)
