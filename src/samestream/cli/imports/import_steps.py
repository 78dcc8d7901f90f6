"""This module runs an import: it reads the source, shows what it found, asks the owner, and carries it over.

All of a source is checked before any of it is sent. Its messages wait meanwhile in a spool, which is a temporary file.
"""

import os
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import TextIO

import click

from samestream.cli.imports.import_output import message_progress
from samestream.cli.imports.import_preview import print_preview
from samestream.cli.terminal.confirmations import require_consent
from samestream.cli.terminal.output import print_notice, sanitize
from samestream.cli.terminal.progress import progress_reporter
from samestream.client.connection import Connection
from samestream.core.api.events import ProgressEvent
from samestream.core.api.imports import JSONL_SOURCE, ImportRecord, ImportRequest, ImportResult
from samestream.core.entries import Made
from samestream.core.imports import second_import
from samestream.core.imports.size_limits import IMPORT_BATCH_MESSAGES
from samestream.core.turn import limits
from samestream.errors import SamestreamError
from samestream.home.config_file import load_config
from samestream.home.disk import explain_file_errors
from samestream.home.folder import Home
from samestream.i18n import tell
from samestream.importers import source_detection, source_files
from samestream.importers.digests import present_digest
from samestream.importers.findings import SOURCE_NAMES, Findings
from samestream.importers.message_spool import Spool
from samestream.importers.placement import carry_out_plan
from samestream.importers.plan import ImportPlan, fallback_note_path, make_plan
from samestream.importers.readers import jsonl

STDIN_PATH = "-"
MESSAGES_BETWEEN_NOTICES = 50_000
MAX_BYTES_WITHOUT_PROGRESS_BAR = 5 * limits.MAX_MESSAGE_BYTES


def import_source(home: Home, path: str, *, yes: bool = False, copy_secrets: bool = False) -> None:
    """Import another agent's home, a chat export, or JSON Lines."""
    home.prepare()
    source_path = Path(os.path.expanduser(path))
    # The spool holds private messages and can be large, so it lies in the home rather than in the system's folder.
    spool_folder = home.address_file.parent
    with explain_file_errors(spool_folder), tempfile.TemporaryFile(dir=spool_folder) as spool_file:
        spool = Spool(spool_file)
        if path == STDIN_PATH or source_detection.is_plain_jsonl(source_path):
            _spool_json_lines(spool, path, source_path)
            with Connection(home) as connection:
                _send_messages(connection, spool, JSONL_SOURCE, import_seq=0)
            return

        findings = _read_source(home, source_path, spool)
        with Connection(home) as connection:
            with source_files.fail_if_unreadable(source_path):
                imported_before = second_import.last_imported_digests(fetch_imports(connection))
                plan = make_plan(home, findings, imported_before)
            print_preview(findings, spool, plan)
            require_consent(yes=yes, question="import.ask")
            _resolve_clashes(home, findings, plan, yes=yes)
            if not copy_secrets:
                _ask_about_secrets(plan, yes=yes)
            _carry_over(home, connection, findings.source, spool, plan)


def offer_imports(home: Home) -> None:
    """Offer to import from each other agent whose home is in its usual place."""
    for source, path in source_detection.find_usual_homes().items():
        question = tell("setup.offer", name=SOURCE_NAMES[source], path=path)
        if not click.confirm(sanitize(question)):
            continue
        try:
            import_source(home, str(path))
        except SamestreamError as error:
            # Set-up goes on after an import that failed or was declined.
            print_notice(str(error))


def fetch_imports(connection: Connection) -> list[ImportRecord]:
    """Return the imports that have not been undone, the oldest first."""
    # An empty step stores nothing, but it fails if the ledger cannot be written. That is before any file is touched.
    connection.call("POST", "/v1/imports", ImportResult, ImportRequest())
    return connection.call("GET", "/v1/imports", list[ImportRecord])


def _spool_json_lines(spool: Spool, path: str, source_path: Path) -> None:
    """Check every line and put it in the spool. `path` is as the owner typed it, and is what errors name."""
    is_stdin = path == STDIN_PATH
    try:
        with _open_json_lines(source_path, is_stdin=is_stdin) as file, progress_reporter() as report:
            size = 0 if is_stdin else source_path.stat().st_size
            for _ in spool.fill(jsonl.read(file, path), by_date=False):
                if size > MAX_BYTES_WITHOUT_PROGRESS_BAR:
                    # The descriptor is asked, because a text file's own position need not be a count of bytes.
                    position = os.lseek(file.fileno(), 0, os.SEEK_CUR)
                    report(ProgressEvent(tell("import.checking"), done=min(position, size), total=size))
    except OSError as error:
        raise SamestreamError("import.unreadable", path=path, why=error.strerror) from error


def _open_json_lines(source_path: Path, *, is_stdin: bool) -> TextIO:
    # Bytes that are not UTF-8 are kept, so that the reader can name the line that has them.
    path_or_descriptor = sys.stdin.fileno() if is_stdin else source_path
    return open(path_or_descriptor, encoding="utf-8-sig", errors="surrogateescape", closefd=not is_stdin)


def _read_source(home: Home, source_path: Path, spool: Spool) -> Findings:
    """Read a home or an export. Put its messages in the spool, and return all else that it holds."""
    # The accounts that this home knows as the owner's tell which of the source's messages are the owner's own.
    channels = load_config(home.config).channels.configured
    owner_accounts = {name: {str(channel.owner)} for name, channel in channels.items() if channel.owner}
    with source_detection.open_source(source_path, owner_accounts) as findings:
        for count in spool.fill(findings.messages, by_date=True):
            if count % MESSAGES_BETWEEN_NOTICES == 0:
                print_notice(tell("import.read", count=count))
    return findings


def _resolve_clashes(home: Home, findings: Findings, plan: ImportPlan, *, yes: bool) -> None:
    """Ask about each persona file that the owner has written here too, and change the plan to suit.

    Unless the owner says to replace it, which --yes does not, theirs stays and the source's becomes a note.
    """
    for path, text in plan.clashes.items():
        question = tell("import.ask_replace", path=path, name=SOURCE_NAMES[findings.source])
        if not yes and click.confirm(question, err=True):
            plan.files[path] = text
            continue
        note_path = fallback_note_path(findings, path)
        plan.files[note_path] = text
        # An earlier import may have made that note.
        digest = present_digest(home, "file", note_path)
        if digest:
            plan.replaced_digests[note_path] = digest
        print_notice(tell("import.aside", path=path, note=note_path))


def _ask_about_secrets(plan: ImportPlan, *, yes: bool) -> None:
    """Take the secrets out of the plan unless the owner agrees to copy them. --yes is not such an agreement."""
    names = ", ".join(plan.secrets)
    if not names:
        return
    if not yes and click.confirm(sanitize(tell("import.ask_secrets", names=names)), err=True):
        return
    plan.secrets = {}
    print_notice(tell("import.no_secrets", names=names))


def _carry_over(home: Home, connection: Connection, source: str, spool: Spool, plan: ImportPlan) -> None:
    """Put the plan's files and settings in place, send its jobs and messages, and say what was done."""
    placed_items: list[Made] = []
    try:
        for item in carry_out_plan(home, connection, plan):
            placed_items.append(item)
    finally:
        # The import is recorded even after a failure, so that what did get in can be undone.
        jobs = tuple(plan.jobs[:IMPORT_BATCH_MESSAGES])
        request = ImportRequest(source=source, jobs=jobs, made=tuple(placed_items))
        first_step = connection.call("POST", "/v1/imports", ImportResult, request, timeout=None)
    import_seq = _send_messages(connection, spool, source, import_seq=first_step.seq)

    if placed_items or first_step.jobs:
        count_by_sort = Counter(item.sort for item in placed_items)
        summary = tell(
            "import.placed",
            file=count_by_sort["file"],
            skill=count_by_sort["skill"],
            config=count_by_sort["config"],
            secret=count_by_sort["secret"],
            job=first_step.jobs,
        )
        print(summary)
    for reason in first_step.left:
        print(sanitize(tell("import.job_left", why=reason)))
    if import_seq:
        advice = tell("import.next", seq=import_seq)
        if spool.owner_count:
            advice += " " + tell("import.next_distill")
        print_notice(advice)


def _send_messages(connection: Connection, spool: Spool, source: str, *, import_seq: int) -> int:
    """Send the spool in batches, and return the import's seq. That is 0 for as long as nothing has been new."""
    sent_count = 0
    added_count = 0
    with progress_reporter() as report:
        try:
            for batch in spool.batches():
                # This is an `ImportRequest`, but its messages are already encoded.
                request = {"seq": import_seq, "source": source, "messages": batch}
                result = connection.call("POST", "/v1/imports", ImportResult, request)
                import_seq = result.seq
                sent_count += len(batch)
                added_count += result.added
                report(message_progress(sent_count, spool.total))
        except (SamestreamError, KeyboardInterrupt) as error:
            raise SamestreamError("import.cut_off", why=error, sent=sent_count, total=spool.total) from error
    print(tell("import.done", added=added_count, there=spool.total - added_count))
    return import_seq
