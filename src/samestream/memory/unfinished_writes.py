"""This module writes the files that a crash has left behind their versions.

The old files would otherwise pass for hand edits, and undo the commit.
"""

from collections.abc import Iterator
from contextlib import suppress

from samestream.core.entries import Entry
from samestream.core.memory import versions
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.ledger import file_queries
from samestream.ledger.store import Ledger, seq_pages
from samestream.memory import files
from samestream.memory.version_chain import previous_version


def finish_writes(home: Home, ledger: Ledger, secrets: Secrets, written_seq: int) -> None:
    """Write the files of all versions after `written_seq`, except those that the owner has edited since."""
    unwritten_seqs = list(file_queries.changed_since(ledger, written_seq).values())
    for page in seq_pages(unwritten_seqs):
        for version in ledger.get_many(page):
            # A version that cites nothing was itself read from its file.
            if version.cites:
                # A file that cannot be read or written is the owner's to mend, and then wins as a hand edit.
                with suppress(SamestreamError):
                    _finish_write(home, ledger, secrets, version, written_seq)


def seq_before_commit(ledger: Ledger, last_version: Entry) -> int:
    """Return the entry before the commit that ends with this version. All entries of one commit have the same time."""
    seq = last_version.seq
    while (earlier := ledger.get(seq - 1)) and earlier.at == last_version.at:
        seq -= 1
    return seq - 1


def _finish_write(home: Home, ledger: Ledger, secrets: Secrets, version: Entry, written_seq: int) -> None:
    path = versions.path_of(version)
    text = files.read(home, path)
    if text:
        text = secrets.redact(text)
    if files.is_linked(home, path) or not versions.differs_from_version(version, text):
        return
    if any(not versions.differs_from_version(old, text) for old in _replaced_versions(ledger, version, written_seq)):
        files.write(home, path, versions.text_of(version))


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
