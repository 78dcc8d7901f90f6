"""This module follows a file's versions through the ledger. A version's last citation is the one before it."""

from collections.abc import Iterator

from sqlalchemy import or_

from samestream.core.entries import Entry
from samestream.core.memory import versions
from samestream.core.memory.batches import VersionLog
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger


def walk_versions(ledger: Ledger, version: Entry | None) -> Iterator[Entry]:
    """Yield this version and all before it, newest first. They go on through a move of the file."""
    while version:
        yield version
        version = previous_version(ledger, version)


def previous_version(ledger: Ledger, version: Entry) -> Entry | None:
    """Return the version that this one replaced, or None if it is a file's first."""
    if not version.cites:
        return None
    cited = ledger.get(version.cites[-1])
    return cited if cited and cited.kind == "memory_commit" else None


def diff_from_previous(ledger: Ledger, version: Entry) -> str:
    """Return the lines that this version removed and added."""
    old_text = versions.text_of(previous_version(ledger, version))
    return versions.diff(old_text, versions.text_of(version))


def versions_since(ledger: Ledger, seq: int) -> VersionLog:
    """Return the versions from an entry on, and those that were committed together with it.

    The first versions of the owner's own files are left out, since a vault brings tens of thousands.
    """
    is_wanted = (entries.c.kind == "memory_commit", or_(entries.c.cites != "[]", entries.c.actor == "agent"))
    entry = ledger.get(seq)
    base = previous_version(ledger, entry) if entry and entry.kind == "memory_commit" else None
    found = ledger.where(*is_wanted, entries.c.seq >= seq)
    if entry and base:
        found = ledger.where(*is_wanted, entries.c.seq.between(base.seq, seq - 1), entries.c.at == entry.at) + found
    return VersionLog(found, ledger.get)
