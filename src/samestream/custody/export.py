"""This module writes the persona's whole life into a folder, as JSON Lines and Markdown that need no Samestream."""

import re
import shutil
from contextlib import closing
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
from samestream.custody import backup_contents
from samestream.custody.backup_contents import SINGLE_FILES
from samestream.custody.ledger_source import LedgerSource, run_on_best_source
from samestream.custody.omissions import Omissions
from samestream.custody.progress import Report, progress_meter
from samestream.errors import SamestreamError
from samestream.home.disk import explain_file_errors
from samestream.home.folder import Home
from samestream.i18n import tell

# The Markdown history has the entries of these kinds. `ledger.jsonl` has all.
HISTORY_KINDS = ("message", "reply", "imported", "bulletin", "file", "order", "outcome", "failure", "sleep")
MAX_FILE_NAME_CHARS = 60


def export(home: Home, folder: Path, zone: tzinfo | None, omissions: Omissions, report: Report) -> int:
    """Export all that can be read into a new or empty folder, and return the number of entries.

    The export is not encrypted, so neither a key nor the config is in it.
    """
    if not home.has_persona:
        raise SamestreamError("backup.no_life", home=home.path)

    def write_from(source: LedgerSource) -> tuple[str, int]:
        for subfolder in (folder / "history", folder / "files"):
            shutil.rmtree(subfolder, ignore_errors=True)  # An attempt on the damaged ledger may have begun them.
            subfolder.mkdir(mode=0o700)
        entry_count = _write_entries(source, folder, zone, report)
        return signatures.persona_id(source.ledger.keys()[0]), entry_count

    with explain_file_errors(folder):
        _prepare_folder(home, folder)
        persona_id, entry_count = run_on_best_source(home, write_from, omissions, report)
        _copy_home_files(home, folder / "home", omissions)

        about = tell("backup.export_about", persona=persona_id, entries=entry_count)
        if omissions.reasons:
            about += f"\n\n{tell('backup.export_lacks')}\n" + "".join(f"\n- {reason}" for reason in omissions.reasons)
        (folder / "README.md").write_text(about + "\n", encoding="utf-8", errors="replace")
    return entry_count


def _prepare_folder(home: Home, folder: Path) -> None:
    """Make the export's folder. Refuse a place that lies in the home or that is not empty."""
    is_inside_home = folder.resolve().is_relative_to(home.path) or backup_contents.is_in_persona_folder(home, folder)
    if is_inside_home or (folder.exists() and any(folder.iterdir())):
        raise SamestreamError("backup.export_folder", path=folder)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def _write_entries(source: LedgerSource, folder: Path, zone: tzinfo | None, report: Report) -> int:
    """Write `ledger.jsonl`, the history and the attached files in one pass, and return the number of entries."""
    advance = progress_meter(report, "backup.writing", source.ledger.head.seq)
    lost_seqs = source.flaws.bodiless if source.flaws else set()
    entry_count = 0
    with (folder / "ledger.jsonl").open("wb") as lines, closing(_MonthlyHistory(folder / "history", zone)) as history:
        for entry, _ in source.entries():
            logged = entry_text.to_logged_entry(entry, None if entry.body else "erased")
            if isinstance(entry.body, File):
                logged = _save_attachment(folder, entry.body, logged)
            lines.write(msgspec.json.encode(logged) + b"\n")

            if entry.kind in HISTORY_KINDS:
                placeholder = "backup.lost" if entry.seq in lost_seqs else "backup.erased"
                history.add(entry, logged.text if entry.body else tell(placeholder))
            entry_count += 1
            advance(entry.seq)
    return entry_count


def _save_attachment(folder: Path, file: File, logged: LoggedEntry) -> LoggedEntry:
    """Write an attached file under `files/`, and return its logged entry with a link to it."""
    # A long name loses its start, so that it keeps its suffix.
    safe_name = re.sub(r"[^\w.-]", "_", file.name)[-MAX_FILE_NAME_CHARS:]
    path = f"files/{logged.seq}-{safe_name}"
    (folder / path).write_bytes(attachments.bytes_of(file))

    body = dict(logged.body or {})
    body["path"] = path
    return replace(logged, body=body, text=f"[{path}](../{path})")


def _copy_home_files(home: Home, destination: Path, omissions: Omissions) -> None:
    """Copy the files that a backup would take, except the key, the config and the device's own records."""
    for name in backup_contents.list_names(home, omissions):
        source = home.path / name
        target = destination / name
        if name.endswith("/"):
            target.mkdir(parents=True, exist_ok=True)
        elif name not in SINGLE_FILES:
            with omissions.catching(), explain_file_errors(source):
                if source.is_file():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    # A persona file may be a link to its text. A link within a folder stays a link, as it could lead
                    # to a key.
                    shutil.copy2(source, target, follow_symlinks="/" not in name)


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
