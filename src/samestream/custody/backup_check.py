"""This module reads a backup from end to end, and says whether it could be restored."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from samestream.custody import restore
from samestream.custody.backup_format import Manifest, read_blocks
from samestream.custody.progress import Report
from samestream.errors import SamestreamError
from samestream.home import clock
from samestream.home.backup_records import BackupRecord, stamp_of
from samestream.i18n import tell

# The owner is given these reasons in fewer words than a failed restore has for them.
PROBLEM_BY_ERROR = {"backup.truncated": "backup.is_cut_short", "backup.passphrase": "backup.is_locked"}


def check(path: Path, known: BackupRecord | None, passphrase: str | None, report: Report) -> BackupRecord | None:
    """Read the file, and return what is found. Return None if that takes a passphrase and there is none.

    A file with the very bytes that were once found good needs no passphrase. An `OSError` is left to the caller.
    """
    with path.open("rb") as file:
        stamp = stamp_of(os.fstat(file.fileno()))
        sha256 = _sha256_of(file)
        if known and known.sha256 == sha256 and known.state != "damaged":
            return replace(known, stamp=stamp, checked_at=clock.now())
        if not passphrase and not known:
            return None
        problem = "backup.is_altered"
        if passphrase:
            try:
                return record_of(path, sha256, restore.check_backup(file, passphrase, report).manifest)
            except SamestreamError as error:
                problem = PROBLEM_BY_ERROR.get(error.code, problem)
    damaged = known or BackupRecord(str(path), stamp, sha256, 0, "damaged")
    return replace(damaged, stamp=stamp, sha256=sha256, checked_at=clock.now(), state="damaged", problem=tell(problem))


def read_back(written: BinaryIO, passphrase: str, report: Report) -> tuple[Manifest, str]:
    """Check a backup that has just been written, and return its manifest and its hash. Raise if it is not sound."""
    written.flush()
    os.fsync(written.fileno())
    if hasattr(os, "posix_fadvise"):
        # This makes the bytes come from the disk, and not from its cache.
        os.posix_fadvise(written.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    with open(written.fileno(), "rb", closefd=False) as file:
        try:
            return restore.check_backup(file, passphrase, report).manifest, _sha256_of(file)
        except SamestreamError as error:
            raise SamestreamError("backup.not_read_back", why=error) from error


def record_of(path: Path, sha256: str, manifest: Manifest, omissions: Sequence[str] = ()) -> BackupRecord:
    """Return the record of a backup that has been found to open."""
    return BackupRecord(
        path=str(path.absolute()),
        stamp=stamp_of(path.stat()),
        sha256=sha256,
        checked_at=clock.now(),
        state="partial" if omissions else "sound",
        problem=tell("backup.is_partial", count=len(omissions)) if omissions else "",
        at=manifest.at,
        generation=manifest.state_version.generation,
        seq=manifest.state_version.seq,
    )


def _sha256_of(file: BinaryIO) -> str:
    file.seek(0)
    digest = hashlib.sha256()
    for block in read_blocks(file):
        digest.update(block)
    return digest.hexdigest()
