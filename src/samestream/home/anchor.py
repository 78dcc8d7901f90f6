"""This module ties a home to its place on the disk, so that a copy of it can be told from the original.

`core/custody/anchors.py` has the rule. The anchor is a folder, because a file would be shared by a copy made of hard
links. Its record lies beside the persona's key, and so goes wherever the key is copied to.
"""

import ctypes
import os
import struct
from contextlib import suppress
from pathlib import Path

import msgspec

from samestream.core.custody.anchors import AnchorFacts, is_same_anchor
from samestream.home.disk import explain_file_errors, write
from samestream.home.folder import Home

# These are from Linux's statx(2), whose result has the same layout on every architecture.
AT_FDCWD = -100
STATX_BTIME = 0x800
STATX_BYTES = 256
STATX_MASK_AND_BTIME = struct.Struct("=I76xqI")


def is_copy(home: Home) -> bool:
    """Return whether this home's files were copied from another place. A home that has no record yet is no copy."""
    return home.has_persona and home.anchor_record.exists() and not _is_anchored_here(home)


def adopt(home: Home) -> None:
    """Anchor a home that is new or of version 0.1.0, and keep the record of any other current. A copy stays a copy."""
    if is_copy(home):
        return
    if not _is_anchored_here(home):
        anchor_here(home)
        return
    found = _read_facts(home.anchor)
    if found and found != _read_record(home):
        # The older record still fits, and the next start tries again.
        with suppress(OSError):
            _write_record(home, found)


def anchor_here(home: Home) -> None:
    """Make this place the home's own. The caller holds the home's lock."""
    with explain_file_errors(home.anchor_record):
        # The token may have come with a copy, and would take the lease from a node that is still running.
        home.lease_file.unlink(missing_ok=True)
        home.anchor.mkdir(mode=0o700, exist_ok=True)
        _write_record(home, _facts_of(home.anchor))


def _is_anchored_here(home: Home) -> bool:
    if not home.anchor_record.exists():
        return False
    recorded = _read_record(home)
    found = _read_facts(home.anchor)
    return bool(recorded and found and is_same_anchor(recorded, found))


def _write_record(home: Home, facts: AnchorFacts) -> None:
    write(home.anchor_record, msgspec.json.encode(facts).decode())


def _read_record(home: Home) -> AnchorFacts | None:
    with explain_file_errors(home.anchor_record):
        content = home.anchor_record.read_bytes()
    try:
        return msgspec.json.decode(content, type=AnchorFacts)
    except (msgspec.DecodeError, UnicodeDecodeError):
        # A damaged record proves nothing, so the owner decides.
        return None


def _read_facts(anchor: Path) -> AnchorFacts | None:
    """Return the facts of an anchor, or None if it is missing. Some programs do not copy empty folders."""
    with explain_file_errors(anchor):
        return _facts_of(anchor) if anchor.is_dir() else None


def _facts_of(anchor: Path) -> AnchorFacts:
    status = anchor.stat()
    birth_seconds: float = getattr(status, "st_birthtime", 0)
    born_at = round(birth_seconds * 10**9) if birth_seconds > 0 else _birth_time_on_linux(anchor)
    return AnchorFacts(status.st_ino, status.st_ctime_ns, born_at)


def _birth_time_on_linux(path: Path) -> int | None:
    """Return when the file was made, if the system can tell. Python's own `stat` does not ask Linux for that."""
    statx = getattr(ctypes.CDLL(None), "statx", None)
    result = ctypes.create_string_buffer(STATX_BYTES)
    if not statx or statx(AT_FDCWD, os.fsencode(path), 0, STATX_BTIME, result) != 0:
        return None
    mask, seconds, nanoseconds = STATX_MASK_AND_BTIME.unpack_from(result)
    if not mask & STATX_BTIME or not seconds:
        return None
    return int(seconds * 10**9 + nanoseconds)
