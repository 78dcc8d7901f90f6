"""This module writes a backup of the persona, which it can do while the resident runs."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

from samestream.core.custody import copy_roles
from samestream.core.entries import Lease, MemoryCommit
from samestream.core.identity import signatures
from samestream.custody import age_encryption, backup_contents, backup_format, ledger_access
from samestream.custody.backup_contents import FOLDERS, SINGLE_FILES, is_bundled
from samestream.custody.backup_format import Manifest, Member
from samestream.custody.progress import Report, progress_meter
from samestream.errors import SamestreamError
from samestream.home import clock
from samestream.home.disk import atomic_writer, explain_file_errors
from samestream.home.folder import Home
from samestream.i18n import Phrase
from samestream.ledger import audit
from samestream.ledger.store import Ledger
from samestream.memory import files

# A backup gives up if the resident changes a note or the key during each of this many readings.
MAX_READ_ATTEMPTS = 20
# The copy of a larger file goes to the disk.
MAX_COPY_BYTES_IN_MEMORY = 8 * backup_format.BLOCK_BYTES


def stream(home: Home, passphrase: str, report: Report, work: int = age_encryption.DEFAULT_WORK) -> Iterator[bytes]:
    """Yield the bytes of an encrypted backup. `work` says how hard it is to try out a passphrase."""
    return age_encryption.encrypt(_pack_home(home, report), passphrase, work)


def write(home: Home, path: Path, passphrase: str, report: Report) -> None:
    """Write a backup to the path. The file is there whole or not at all."""
    require_free_path(home, path)
    with explain_file_errors(path), atomic_writer(path) as file:
        file.writelines(stream(home, passphrase, report))


def require_free_path(home: Home, path: Path) -> None:
    """Raise unless a backup may be written to the path.

    It must not go where the next backup would take it in, and it replaces only another backup or an empty file.
    """
    path = path.resolve()
    with explain_file_errors(path):
        is_persona_file = path.parent == home.path and is_bundled(path.name)
        if backup_contents.is_in_persona_folder(home, path) or is_persona_file:
            raise SamestreamError("backup.inside", path=path)
        path.parent.stat()  # This raises if the folder is not there.
        if not _may_replace(path):
            raise SamestreamError("backup.exists", path=path)


def _may_replace(path: Path) -> bool:
    if not path.is_file():
        return not path.exists()
    if path.stat().st_size == 0:
        return True
    with path.open("rb") as file:
        return age_encryption.looks_like_backup(file)


def _pack_home(home: Home, report: Report) -> Iterator[bytes]:
    """Yield the bundle of the home, with files and a key that fit its ledger.

    The disk has no snapshots, as the ledger has. So the key and the notes are read first, and are read again if the
    ledger's snapshot turns out to have newer ones.
    """
    if not home.persona_key.exists() or home.arrival_marker.exists():
        raise SamestreamError("backup.no_life", home=home.path)

    with ledger_access.open_for_reading(home) as ledger, explain_file_errors(home.path):
        _require_folders_mounted(home)
        for _ in range(MAX_READ_ATTEMPTS):
            key = ledger_access.key_of(home, ledger)
            last_commit = ledger.latest(MemoryCommit)
            early_files = _read_early_files(home)
            with ledger.database.snapshot():
                ledger.catch_up()
                if ledger.latest(MemoryCommit) == last_commit and ledger.keys()[-1] == key.public:
                    members = _all_members(home, ledger, early_files, report)
                    yield from backup_format.pack(_opening_manifest(ledger), members, key.sign)
                    return
    raise SamestreamError("backup.restless")


def _require_folders_mounted(home: Home) -> None:
    """Raise if a folder is a link to a disk that is not mounted, since that must not pass for an empty folder."""
    for name in FOLDERS:
        folder = home.path / name
        if os.path.lexists(folder):
            with explain_file_errors(folder):
                folder.stat()


def _opening_manifest(ledger: Ledger) -> Manifest:
    lease = ledger.latest_body(Lease)
    revision = ledger.database.read_revision() or ""
    return Manifest(
        format=backup_format.FORMAT_BY_EARLIER_REVISION.get(revision, backup_format.FORMAT),
        persona_id=signatures.persona_id(ledger.keys()[0]),
        state_version=copy_roles.state_version_of(ledger.head),
        node=lease.node if lease else "",
        at=clock.now(),
    )


def _versioned_note_names(home: Home) -> set[str]:
    """Return the names of the notes and snapshots, except those that are too large to have a version."""
    return {name for name, (_, size, _) in files.note_stamps(home).items() if size <= files.max_bytes(name)}


def _read_early_files(home: Home) -> dict[str, list[Member]]:
    """Read into memory the files that must fit the ledger: the key, those at the top of the home, and the notes.

    Each name has one member, or none if there is no such file.
    """
    top_names = [name for name in os.listdir(home.path) if is_bundled(name)]
    note_names = sorted(_versioned_note_names(home))
    members_by_name = {}
    for name in (*SINGLE_FILES, *top_names, *note_names):
        members_by_name[name] = [member._replace(blocks=list(member.blocks)) for member in _file_member(home, name)]
    return members_by_name


def _all_members(home: Home, ledger: Ledger, early_files: dict[str, list[Member]], report: Report) -> Iterator[Member]:
    """Yield the ledger, checking it on the way, then the files that were read early, and then all the others."""
    advance = progress_meter(report, "backup.writing", ledger.head.seq)
    for page in audit.split_into_pages(audit.read_verified(ledger, audit.ChainChecker())):
        yield backup_format.page_member(page)
        last_entry, _ = page[-1]
        advance(last_entry.seq)

    for members in early_files.values():
        yield from members

    # A note that has appeared since is left out, because it may come of a commit that the snapshot lacks.
    note_names = _versioned_note_names(home)
    links = []
    for name in backup_contents.list_names(home):
        if "/" in name and (home.path / name).is_symlink():
            links.append(name)
        elif name.endswith("/"):
            yield Member(name, size=0, blocks=(), mode=0o700)
        elif name not in early_files and name not in note_names:
            yield from _file_member(home, name)
    if links:
        report(Phrase("backup.links", count=len(links), first=links[0]))


def _file_member(home: Home, name: str) -> Iterator[Member]:
    """Yield the member for a regular file, or nothing if there is none. Its blocks last until the generator resumes.

    They come from a copy, because a tar needs a file's size first and the file may be growing.
    """
    path = home.path / name
    with explain_file_errors(path), tempfile.SpooledTemporaryFile(MAX_COPY_BYTES_IN_MEMORY, dir=str(home.path)) as copy:
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                return
            with path.open("rb") as file:
                shutil.copyfileobj(file, copy)
        except FileNotFoundError:
            return  # It never existed, or has been deleted since it was listed.
        size = copy.tell()
        copy.seek(0)
        mode = status.st_mode & backup_format.PERMISSION_BITS
        yield Member(name, size, backup_format.read_blocks(copy), mode=mode, mtime=int(status.st_mtime))
