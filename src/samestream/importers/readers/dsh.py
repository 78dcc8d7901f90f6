"""This module reads DeepSeek Harness (DSH), which keeps a log of JSON Lines for each session."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from samestream.core.api.imports import ImportMessage
from samestream.importers import messages, source_files
from samestream.importers.findings import Findings
from samestream.importers.parsed_values import dig, text_of
from samestream.importers.readers import notes_and_skills

LOG_NAME = re.compile(r"session(?:\.v(?P<version>\d+))?\.jsonl(\.zstd?)?")
LOG_START = re.compile(rb'\{"type":"session".*"createdAt"')
# The owner may give a session's folder, a project's, the folder of all sessions, or the whole home.
LOG_PATTERNS = ("session*.jsonl*", "*/session*.jsonl*", "*/*/session*.jsonl*", "sessions/*/*/session*.jsonl*")
# DSH's optional SQLite store may have any name. It is told by the application id at the end of these first bytes.
STORE_PATTERNS = ("*.db", "*.sqlite*", "*/*.db", "*/*.sqlite*")
STORE_HEADER = re.compile(rb"SQLite format 3\0.{52}DSHP", re.DOTALL)
STORE_HEADER_BYTES = 72


def recognises(root: Path) -> bool:
    return bool(_find_logs(root) or _find_stores(root))


def recognises_file(start: bytes) -> bool:
    """Tell from its first bytes whether a single file is a log, compressed or not, or a store."""
    return bool(start.startswith(source_files.ZSTD_MAGIC) or STORE_HEADER.match(start) or LOG_START.match(start))


def read(findings: Findings, root: Path) -> None:
    """Read a folder or a single file. A store is only listed, since its schema changes from version to version."""
    if root.is_dir():
        notes_and_skills.read(findings, root)
        paths = _find_logs(root) + _find_stores(root)
    else:
        paths = [root]
    store_names = [path.name for path in paths if _is_store(path)]
    findings.leave_out("store", *store_names)
    findings.messages = _read_logs(findings, paths)


def _find_logs(root: Path) -> list[Path]:
    """Return one log for each session. DSH keeps it in every version of the format, and the newest is taken."""
    versioned_logs = []
    for pattern in LOG_PATTERNS:
        for path in root.glob(pattern):
            match = LOG_NAME.fullmatch(path.name)
            if match:
                versioned_logs.append((int(match["version"] or 0), path))
    newest_by_session = {path.parent: path for _, path in sorted(versioned_logs)}
    return sorted(newest_by_session.values())


def _find_stores(root: Path) -> list[Path]:
    stores: list[Path] = []
    for pattern in STORE_PATTERNS:
        stores += filter(_is_store, root.glob(pattern))
    return sorted(stores)


def _is_store(path: Path) -> bool:
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return bool(STORE_HEADER.match(file.read(STORE_HEADER_BYTES)))


def _read_logs(findings: Findings, paths: list[Path]) -> Iterator[ImportMessage]:
    for path in paths:
        if not _is_store(path):
            yield from _read_log(findings, path)


def _read_log(findings: Findings, path: Path) -> Iterator[ImportMessage]:
    """Yield what the owner and the agent said in one session. A sub-agent's session is left out."""
    for event in source_files.read_records(findings, path):
        event_type = event.get("type")
        if event_type == "session" and event.get("delegationDepth"):
            findings.leave_out("unattended", event.get("id"))
            return
        message = dig(event, "data", "message") or dig(event, "data")
        message_id = dig(message, "id") or event.get("seq")
        text = text_of(dig(message, "content"))
        if event.get("surfaceOp", "append") != "append":  # An event that replaces others is a summary of them.
            continue
        # A plug-in can speak in the user's role too.
        if event_type == "user/message" and dig(message, "source", "kind") == "user":
            yield from messages.from_owner(findings, message_id, event.get("time"), text)
        elif event_type == "assistant/message":
            yield from messages.from_agent(findings, message_id, event.get("time"), text)
