"""This module writes the `files` table, which points to each file's current version. `file_queries` reads it."""

import msgspec
from sqlalchemy import Connection, bindparam, delete, insert, select

from samestream.core.entries import Header
from samestream.core.memory import note_paths
from samestream.ledger import prepared_statements
from samestream.ledger.schema import entries, files

# A note no longer counts as one that the agent keeps once others have changed it this many times in a row.
MAX_VERSIONS_SINCE_AGENT = 20

_HAS_PATH = files.c.path == bindparam("file_path")
_SELECT_VERSION = select(files.c.seq).where(_HAS_PATH)
_DELETE_VERSION = delete(files).where(_HAS_PATH)
_INSERT_VERSION = insert(files)
_SELECT_EARLIER_VERSION = select(entries.c.actor, entries.c.cites).where(
    entries.c.seq == bindparam("cited"), entries.c.kind == "memory_commit"
)


def replace_version(connection: Connection, version: Header, path: str, is_present: bool) -> int | None:
    """Make this the file's current version. Return the seq of the one that it replaces, if there is one."""
    previous = prepared_statements.run(connection, _SELECT_VERSION, {"file_path": path}).fetchone()
    if previous:
        prepared_statements.run(connection, _DELETE_VERSION, {"file_path": path})
    row = {
        "seq": version.seq,
        "path": path,
        "present": is_present,
        "folder": note_paths.folder_of(path),
        "name": note_paths.file_name_key(path),
        "audience": version.audience,
        "since_agent": _versions_since_agent(connection, version),
    }
    prepared_statements.run(connection, _INSERT_VERSION, row)
    return previous[0] if previous else None


def _versions_since_agent(connection: Connection, version: Header) -> int | None:
    """Count the versions after the agent's last. This reads only headers, so an erase does not change the answer."""
    actor = version.actor
    cites = version.cites
    for count in range(MAX_VERSIONS_SINCE_AGENT):
        if actor == "agent":
            return count
        if not cites:
            break
        earlier = prepared_statements.run(connection, _SELECT_EARLIER_VERSION, {"cited": cites[-1]}).fetchone()
        if not earlier:
            break
        actor = earlier[0]
        cites = msgspec.json.decode(earlier[1])
    return None
