"""DeepSeek Harness: a log for each session, in every version of the format that it has been through."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from samestream.core.api.imports import ImportMessage
from samestream.importers import source_files
from samestream.importers.findings import Findings, dig, text_of
from samestream.importers.readers import workspace

LOG = re.compile(r"session(?:\.v(\d+))?\.jsonl(\.zstd?)?")
STORE = re.compile(rb"SQLite format 3\0.{52}DSHP", re.DOTALL)  # its application id


def logs(root: Path) -> list[Path]:
    places = ("", "*/", "*/*/", "sessions/*/*/")
    named = [(path, LOG.fullmatch(path.name)) for place in places for path in root.glob(f"{place}session*.jsonl*")]
    newest = {path.parent: path for _, path in sorted((int(match[1] or 0), path) for path, match in named if match)}
    return sorted(newest.values())


def stores(root: Path) -> list[Path]:
    """Its SQLite store may have any name. Its schema changes from version to version, so it is only told of."""
    named = [path for place in ("", "*/") for end in ("db", "sqlite*") for path in root.glob(f"{place}*.{end}")]
    return sorted(filter(is_store, named))


def is_store(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return bool(STORE.match(file.read(72)))


def read(found: Findings, root: Path) -> None:
    if root.is_dir():
        workspace.read(found, root)
    paths = [*logs(root), *stores(root)] if root.is_dir() else [root]
    found.leave("store", *(path.name for path in paths if is_store(path)))
    found.messages = (message for path in paths if not is_store(path) for message in _log(found, path))


def _log(found: Findings, path: Path) -> Iterator[ImportMessage]:
    """What replaces other entries is a summary, and what a plug-in says in the user's role is not the user's."""
    for event in source_files.records(found, path):
        if event.get("type") == "session" and event.get("delegationDepth"):
            return found.leave("unattended", event.get("id"))
        message = dig(event, "data", "message") or dig(event, "data")
        said = dig(message, "id") or event.get("seq"), event.get("time"), text_of(dig(message, "content"))
        match event.get("surfaceOp", "append"), event.get("type"), dig(message, "source", "kind"):
            case "append", "user/message", "user":
                yield from found.said(*said, "owner")
            case "append", "assistant/message", _:
                yield from found.said(*said)
