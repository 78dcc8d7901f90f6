"""This module writes the persona's whole life into a folder, as JSON Lines and Markdown that need no Samestream."""

import re
import shutil
from datetime import tzinfo
from pathlib import Path
from typing import TextIO

import msgspec
from msgspec.structs import replace

from samestream.core.api.history import LoggedEntry
from samestream.core.entries import Entry, File, Imported, Message
from samestream.core.history import entry_text
from samestream.core.identity import signatures
from samestream.core.media import attachments
from samestream.core.timestamps import to_datetime
from samestream.custody import backup_contents, ledger_access
from samestream.custody.backup_contents import SINGLE_FILES
from samestream.custody.progress import Report, progress_meter
from samestream.errors import SamestreamError
from samestream.home.disk import explain_file_errors
from samestream.home.folder import Home
from samestream.i18n import tell
from samestream.ledger.store import Ledger

# The Markdown history has the entries of these kinds. `ledger.jsonl` has all.
HISTORY_KINDS = ("message", "reply", "imported", "bulletin", "file", "order", "outcome", "failure", "sleep")
MAX_FILE_NAME_CHARS = 60


def export(home: Home, folder: Path, zone: tzinfo | None, report: Report) -> int:
    """Export the life into a new or empty folder, and return the number of entries.

    The export is not encrypted, so neither a key nor the config is in it.
    """
    if not home.persona_key.exists():
        raise SamestreamError("backup.no_life", home=home.path)

    with explain_file_errors(folder), ledger_access.open_for_reading(home) as ledger, ledger.database.snapshot():
        _prepare_folder(home, folder)
        ledger.catch_up()
        _write_entries(ledger, folder, zone, report)
        _copy_home_files(home, folder / "home")

        persona_id = signatures.persona_id(ledger.keys()[0])
        about = tell("backup.export_about", persona=persona_id, entries=ledger.head.seq)
        (folder / "README.md").write_text(about + "\n", encoding="utf-8")
        return ledger.head.seq


def _prepare_folder(home: Home, folder: Path) -> None:
    """Make the export's folders. Refuse a place that lies in the home or that is not empty."""
    is_inside_home = folder.resolve().is_relative_to(home.path) or backup_contents.is_in_persona_folder(home, folder)
    if is_inside_home or (folder.exists() and any(folder.iterdir())):
        raise SamestreamError("backup.export_folder", path=folder)
    for path in (folder, folder / "history", folder / "files"):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)


def _write_entries(ledger: Ledger, folder: Path, zone: tzinfo | None, report: Report) -> None:
    """Write `ledger.jsonl`, the history and the attached files, in one pass over the ledger."""
    advance = progress_meter(report, "backup.writing", ledger.head.seq)
    history = _MonthlyHistory(folder / "history", zone)
    with (folder / "ledger.jsonl").open("wb") as lines:
        for entry, _, is_sound in ledger.scan():
            if not is_sound:
                raise ledger.database.damaged(tell("flaw.digest", seq=entry.seq))

            logged = entry_text.to_logged_entry(entry, None if entry.body else "erased")
            if isinstance(entry.body, File):
                logged = _save_attachment(folder, entry.body, logged)
            lines.write(msgspec.json.encode(logged) + b"\n")

            if entry.kind in HISTORY_KINDS:
                history.add(entry, logged.text if entry.body else tell("backup.erased"))
            advance(entry.seq)
    history.close()


def _save_attachment(folder: Path, file: File, logged: LoggedEntry) -> LoggedEntry:
    """Write an attached file under `files/`, and return its logged entry with a link to it."""
    # A long name loses its start, so that it keeps its suffix.
    safe_name = re.sub(r"[^\w.-]", "_", file.name)[-MAX_FILE_NAME_CHARS:]
    path = f"files/{logged.seq}-{safe_name}"
    (folder / path).write_bytes(attachments.bytes_of(file))

    body = dict(logged.body or {})
    body["path"] = path
    return replace(logged, body=body, text=f"[{path}](../{path})")


def _copy_home_files(home: Home, destination: Path) -> None:
    """Copy the files that a backup would take, except the key, the config and the device's own records."""
    for name in backup_contents.list_names(home):
        source = home.path / name
        target = destination / name
        if name.endswith("/"):
            target.mkdir(parents=True, exist_ok=True)
        elif name not in SINGLE_FILES and source.is_file():
            target.parent.mkdir(parents=True, exist_ok=True)
            # A persona file may be a link to its text. A link within a folder stays a link, as it could lead to a key.
            is_at_top = "/" not in name
            shutil.copy2(source, target, follow_symlinks=is_at_top)


class _MonthlyHistory:
    """This writes the history as one Markdown file for each month."""

    def __init__(self, folder: Path, zone: tzinfo | None) -> None:
        self._folder = folder
        self._zone = zone
        self._month = ""
        self._file: TextIO | None = None

    def add(self, entry: Entry, text: str) -> None:
        """Add an entry under a heading. Its text is quoted, so that none of it can pass for a heading."""
        body = entry.body
        said_at = to_datetime(body.at if isinstance(body, Imported) else entry.at, self._zone)
        file = self._file_for(f"{said_at:%Y-%m}")

        speaker = " ".join(body.speaker.split()) if isinstance(body, Message | Imported) else ""
        heading = f"### {said_at:%Y-%m-%d %H:%M} · {speaker or entry.actor} · {entry.kind} · #{entry.seq}"
        quoted = "".join(f"> {line}\n" for line in text.splitlines())
        file.write(f"{heading}\n\n{quoted}\n")

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _file_for(self, month: str) -> TextIO:
        """Return the month's file, open for appending: imported messages have their own dates, so a month can recur."""
        if month != self._month or not self._file:
            self.close()
            self._file = (self._folder / f"{month}.md").open("a", encoding="utf-8")
            self._month = month
        return self._file
