"""This module writes the files that a crash has left behind their versions.

The old files would otherwise pass for hand edits, and undo the commit.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from samestream.core.entries import Entry
from samestream.core.memory import versions
from samestream.core.secrets.placeholders import placeholders_in, with_keys
from samestream.core.secrets.recognition import FoundKey
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.home.keys import find_keys
from samestream.home.secrets import Secrets
from samestream.ledger import file_queries
from samestream.ledger.store import Ledger, seq_pages
from samestream.memory import files
from samestream.memory.version_chain import previous_version


def finish_writes(home: Home, ledger: Ledger, secrets: Secrets, written_seq: int) -> None:
    """Write the files of all versions after `written_seq`, except those that the owner has edited since."""
    unwritten = file_queries.changed_since(ledger, written_seq)

    @cache
    def keys_in_files() -> list[FoundKey]:
        return [key for path in unwritten for key in _keys_in(home, path)]

    # A key may be on its way from one file to another, so the files that hold keys are written before any is deleted.
    for only_with_keys in (True, False):
        for page in seq_pages(list(unwritten.values())):
            for version in ledger.get_many(page):
                text = versions.text_of(version)
                holds_keys = bool(placeholders_in(text or ""))
                # A version that cites nothing was itself read from its file.
                if not version.cites or (only_with_keys and not holds_keys):
                    continue
                if text and holds_keys:
                    own_keys = _keys_in(home, versions.path_of(version))
                    text = with_keys(with_keys(text, own_keys), keys_in_files())
                # A file that cannot be read or written is the owner's to mend, and then wins as a hand edit.
                with suppress(SamestreamError):
                    if _is_behind(home, ledger, secrets, version, written_seq):
                        files.write(home, versions.path_of(version), text)


def seq_before_commit(ledger: Ledger, last_version: Entry) -> int:
    """Return the entry before the commit that ends with this version. All entries of one commit have the same time."""
    seq = last_version.seq
    while (earlier := ledger.get(seq - 1)) and earlier.at == last_version.at:
        seq -= 1
    return seq - 1


def _keys_in(home: Home, path: str) -> list[FoundKey]:
    try:
        return find_keys(files.read(home, path) or "")
    except SamestreamError:  # A file that cannot be read has no keys to carry over.
        return []


def _is_behind(home: Home, ledger: Ledger, secrets: Secrets, version: Entry, written_seq: int) -> bool:
    """Return whether a version's file still has a text that the version replaced."""
    path = versions.path_of(version)
    text = files.read(home, path)
    if text:
        text = secrets.redact(text)
    if files.is_linked(home, path) or not versions.differs_from_version(version, text):
        return False
    return any(not versions.differs_from_version(old, text) for old in _replaced_versions(ledger, version, written_seq))


def _replaced_versions(ledger: Ledger, version: Entry, written_seq: int) -> Iterator[Entry | None]:
    """Yield each version that the file may still have, back to the last that was written. None stands for no file."""
    path = versions.path_of(version)
    while version.seq > written_seq:
        base = previous_version(ledger, version)
        if not base or versions.path_of(base) != path:  # The file is new, or was moved here.
            yield None
            return
        yield base
        version = base
