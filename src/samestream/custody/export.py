"""The whole life as JSON Lines and Markdown."""

import re
import shutil
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TextIO

import msgspec
from msgspec.structs import replace

from samestream.core.entries import Entry, File, Imported, Message
from samestream.core.history import entry_text
from samestream.core.identity import signatures
from samestream.core.media import attachments
from samestream.custody import backup, bundle, ledger_access
from samestream.custody.progress import Report, meter
from samestream.errors import SamestreamError
from samestream.home.disk import explained
from samestream.home.folder import Home
from samestream.i18n import tell

TOLD = ("message", "reply", "imported", "bulletin", "file", "order", "outcome", "failure", "sleep")


def export(home: Home, folder: Path, zone: tzinfo | None, report: Report) -> int:
    """Gives the number of entries. Neither a key nor the config is in it."""
    if not home.persona_key.exists():
        raise SamestreamError("backup.no_life", home=home.path)
    with explained(folder), ledger_access.reading(home) as ledger, ledger.database.snapshot():
        is_inside = folder.resolve().is_relative_to(home.path) or backup.is_taken_along(home, folder)
        if is_inside or (folder.exists() and any(folder.iterdir())):
            raise SamestreamError("backup.export_folder", path=folder)
        for each in (folder, folder / "history", folder / "files"):
            each.mkdir(0o700, parents=True, exist_ok=True)
        ledger.catch_up()
        advance, months = meter(report, "backup.writing", ledger.head.seq), _Months(folder / "history")
        with (folder / "ledger.jsonl").open("wb") as lines:
            for entry, _, sound in ledger.scan():
                if not sound:
                    raise ledger.database.damaged(tell("flaw.digest", seq=entry.seq))
                logged = entry_text.logged(entry, None if entry.body else "erased")
                if isinstance(entry.body, File):
                    name = f"files/{entry.seq}-" + re.sub(r"[^\w.-]", "_", entry.body.name)[-60:]
                    (folder / name).write_bytes(attachments.content(entry.body))
                    logged = replace(logged, body={**(logged.body or {}), "path": name}, text=f"[{name}](../{name})")
                lines.write(msgspec.json.encode(logged) + b"\n")
                if entry.kind in TOLD:
                    months.add(entry, logged.text if entry.body else tell("backup.erased"), zone)
                advance(entry.seq)
        months.close()
        for name in backup.names(home):
            if name.endswith("/"):
                (folder / "home" / name).mkdir(parents=True, exist_ok=True)
            elif name not in bundle.SINGLES and (source := home.path / name).is_file():
                (copy := folder / "home" / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source, copy, follow_symlinks="/" not in name)
        about = tell("backup.export_about", persona=signatures.persona_id(ledger.keys()[0]), entries=ledger.head.seq)
        (folder / "README.md").write_text(about + "\n", encoding="utf-8")
        return ledger.head.seq


class _Months:
    def __init__(self, folder: Path) -> None:
        self._folder, self._month = folder, ""
        self._file: TextIO | None = None

    def add(self, entry: Entry, text: str, zone: tzinfo | None) -> None:
        """Each text is quoted, so that none can pass for a heading of ours."""
        at = datetime.fromtimestamp((entry.body.at if isinstance(entry.body, Imported) else entry.at) / 1000, zone)
        if (month := f"{at:%Y-%m}") != self._month or not self._file:
            self.close()
            self._month, self._file = month, (self._folder / f"{month}.md").open("a", encoding="utf-8")
        named = entry.body.speaker if isinstance(entry.body, Message | Imported) else ""
        facts = [f"{at:%Y-%m-%d %H:%M}", " ".join(named.split()) or entry.actor, entry.kind, f"#{entry.seq}"]
        self._file.write(f"### {' · '.join(facts)}\n\n" + "".join(f"> {line}\n" for line in text.splitlines()) + "\n")

    def close(self) -> None:
        if self._file:
            self._file.close()
