"""This module opens a zip file that is to be imported, and refuses one that is not safe to expand."""

import os
import re
import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from samestream.core.imports.size_limits import MAX_ARCHIVE_FILES, MAX_EXPANDED_BYTES
from samestream.errors import SamestreamError
from samestream.importers.findings import Findings
from samestream.importers.source_files import too_large_error

MAX_SHOWN_NAME_CHARS = 200
# This matches a name that is absolute, begins with a drive's letter, or has ".." as one of its parts.
ESCAPING_NAME = re.compile(r"^[/\\]|^[A-Za-z]:[/\\]|(^|[/\\])\.\.([/\\]|$)")
ENCRYPTED_FLAG = 1


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open the archive, and check all its members before any is read."""
    try:
        # macOS writes its names in UTF-8 without marking them as that.
        archive = zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        raise SamestreamError("import.zip_names", path=path) from None
    with archive:
        _check_members(path, archive.infolist())
        yield archive


def top_members(archive: zipfile.ZipFile) -> list[zipfile.Path]:
    """Return the members at the top of the archive and one folder down, since a whole folder is often zipped."""
    names = {member.filename.rstrip("/") for member in archive.infolist()}
    top_names = sorted(name for name in names if name.count("/") <= 1)
    return [zipfile.Path(archive, name) for name in top_names]


def unpack(findings: Findings, archive: zipfile.ZipFile, folder: Path) -> None:
    """Extract everything but links. Only the owner may read the result, and programs stay executable."""
    for member in archive.infolist():
        mode = member.external_attr >> 16  # A Unix mode is in the upper 16 bits.
        if stat.S_ISLNK(mode):
            findings.leave_out("links", member.filename)
            continue
        extracted = archive.extract(member, folder)
        is_executable = member.is_dir() or mode & stat.S_IXUSR
        os.chmod(extracted, 0o700 if is_executable else 0o600)


def _check_members(path: Path, members: list[zipfile.ZipInfo]) -> None:
    """Refuse an archive that leads out of its folder, expands too far, or cannot be read a little at a time."""
    for member in members:
        if ESCAPING_NAME.search(member.filename):
            raise SamestreamError("import.escapes", path=path, name=member.filename[:MAX_SHOWN_NAME_CHARS])
    # The declared sizes can be relied on, because zipfile never gives more of a member than it declares.
    if len(members) > MAX_ARCHIVE_FILES or sum(member.file_size for member in members) > MAX_EXPANDED_BYTES:
        raise too_large_error(path)
    for member in members:
        # Only deflate is expanded a little at a time. Another method could fill the memory before it is cut off.
        if member.flag_bits & ENCRYPTED_FLAG or member.compress_type > zipfile.ZIP_DEFLATED:
            raise SamestreamError("import.locked", path=path)
