"""This module remembers the lines that are still to leave files which could not be read, and takes them out later.

The ledger has lost those lines already. Without this record they would pass for edits by hand, and come back. It holds
only salted digests of paths and lines.
"""

import hmac
import os
from collections.abc import Iterable

import msgspec

from samestream.core.erasure.note_lines import without_struck_lines
from samestream.core.memory import note_paths, versions
from samestream.core.memory.note_format import line_keys
from samestream.errors import FileError
from samestream.home import disk
from samestream.home.disk import explain_file_errors, read_text
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.ledger.store import Ledger
from samestream.memory import files

SALT_BYTES = 16


class _Postponed(msgspec.Struct):
    """A file is to lose these lines. If it still has the old text, it gets the ledger's version instead."""

    salt: bytes
    path: bytes
    old_text: bytes
    lines: set[bytes]


def postpone(home: Home, path: str, old_text: str, struck_keys: Iterable[str]) -> None:
    salt = os.urandom(SALT_BYTES)
    lines = {_digest(salt, key) for key in struck_keys}
    _save(home, [*_load(home), _Postponed(salt, _digest(salt, path), _digest(salt, old_text), lines)])


def carry_out(home: Home, ledger: Ledger, secrets: Secrets, path: str) -> None:
    """Take the postponed lines out of a file, if it has any. Raise if it still cannot be read or written."""
    records = _load(home)
    text = files.read(home, path) if records else None
    if text is None:
        return
    own = [record for record in records if record.path == _digest(record.salt, path)]
    unchanged = [record for record in records if record.old_text == _digest(record.salt, text)]
    # A note that the ledger does not know may be one that was renamed while it was away.
    due = own or (unchanged if not ledger.version(path) else [])
    if not due:
        return

    rest: str | None
    if any(record in unchanged for record in own):
        rest = versions.text_of(ledger.version(path))
    else:
        keys = line_keys(secrets.redact(text))
        struck = {key for key in keys for record in due if _digest(record.salt, key) in record.lines}
        rest = without_struck_lines(text, struck, {}, secrets.redact)
    is_emptied_note = note_paths.is_note(path) and not (rest or "").strip()
    files.write(home, path, None if is_emptied_note else rest or "")
    if is_emptied_note:
        files.remove_empty_folders(home, path)
    _save(home, [record for record in records if record not in due])


def exist(home: Home) -> bool:
    return home.postponed_lines.exists()


def discard(home: Home) -> None:
    """Forget the lines of files that have not turned up again. Call this once every file has been read."""
    _save(home, [])


def _digest(salt: bytes, text: str) -> bytes:
    return hmac.digest(salt, text.strip().encode(errors="replace"), "sha256")


def _load(home: Home) -> list[_Postponed]:
    if not exist(home):
        return []
    try:
        return msgspec.json.decode(read_text(home.postponed_lines) or "[]", type=list[_Postponed])
    except msgspec.DecodeError as error:
        raise FileError("file.trouble", path=home.postponed_lines, why=error) from error


def _save(home: Home, records: list[_Postponed]) -> None:
    with explain_file_errors(home.postponed_lines):
        if records:
            disk.write(home.postponed_lines, msgspec.json.encode(records).decode())
        else:
            home.postponed_lines.unlink(missing_ok=True)
