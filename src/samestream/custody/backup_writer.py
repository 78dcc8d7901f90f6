"""This module writes a backup of the persona, which it can do while the resident runs."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from samestream.core.custody import copy_roles
from samestream.core.entries import Lease, MemoryCommit, Recovery
from samestream.core.identity import signatures
from samestream.core.identity.signatures import SigningKey
from samestream.custody import age_encryption, backup_check, backup_contents, backup_format, ledger_access, recovery
from samestream.custody.backup_contents import KEY_NAME, SINGLE_FILES, is_bundled
from samestream.custody.backup_format import Manifest, Member
from samestream.custody.ledger_source import LedgerSource, run_on_best_source
from samestream.custody.omissions import Omissions
from samestream.custody.progress import Report, progress_meter
from samestream.errors import ResidentError, SamestreamError
from samestream.home import clock
from samestream.home.backup_records import BackupRecord
from samestream.home.disk import Stamp, atomic_writer, explain_file_errors
from samestream.home.folder import Home
from samestream.home.signing_keys import load_key
from samestream.i18n import Phrase
from samestream.ledger import audit
from samestream.ledger.store import Ledger
from samestream.memory import files

# A backup gives up if the resident changes a note or the key during each of this many readings.
MAX_READ_ATTEMPTS = 20
# The copy of a larger file goes to the disk.
MAX_COPY_BYTES_IN_MEMORY = 8 * backup_format.BLOCK_BYTES


def stream(home: Home, passphrase: str, report: Report, work: int = age_encryption.DEFAULT_WORK) -> Iterator[bytes]:
    """Yield the encrypted snapshot of a move. `work` says how hard it is to try out a passphrase."""
    _require_life(home)
    with ledger_access.open_for_reading(home) as ledger:
        pieces = pack_home(home, LedgerSource(ledger), Omissions(fatal=True), report)
        yield from age_encryption.encrypt(pieces, passphrase, work)


def write(home: Home, path: Path, passphrase: str, report: Report) -> None:
    """Write the snapshot of a move to the path. The file is there whole or not at all."""
    require_free_path(home, path)
    with explain_file_errors(path), atomic_writer(path) as file:
        file.writelines(stream(home, passphrase, report))


def write_backup(home: Home, path: Path, passphrase: str, omissions: Omissions, report: Report) -> BackupRecord:
    """Write a backup of all that can be read, and return what reading it back has found."""
    _require_life(home)
    require_free_path(home, path)

    def write_from(source: LedgerSource) -> BackupRecord:
        if source.flaws and source.flaws.flaw:
            _account_for_flaws(home, source.ledger, source.flaws)
        return write_checked(path, pack_home(home, source, omissions, report), passphrase, omissions, report)

    return run_on_best_source(home, write_from, omissions, report)


def write_checked(
    path: Path, pieces: Iterable[bytes], passphrase: str, omissions: Omissions, report: Report
) -> BackupRecord:
    """Encrypt a bundle into a file, which takes the place of what is at the path only once it has been read back."""
    with explain_file_errors(path):
        with atomic_writer(path) as file:
            file.writelines(age_encryption.encrypt(pieces, passphrase))
            manifest, sha256 = backup_check.read_back(file, passphrase, report)
        return backup_check.record_of(path, sha256, manifest, omissions.reasons)


def require_free_path(home: Home, path: Path) -> None:
    """Raise unless a backup may be written to the path.

    It must not go where the next backup would take it in, and it replaces only another backup or an empty file.
    """
    path = path.resolve()
    with explain_file_errors(path):
        is_persona_file = path.parent == home.path and is_bundled(path.name)
        if backup_contents.is_in_persona_folder(home, path) or is_persona_file or path.is_relative_to(home.spare):
            raise SamestreamError("backup.inside", path=path)
        path.parent.stat()  # This raises if the folder is not there.
        if not _may_replace(path):
            raise SamestreamError("backup.exists", path=path)


def pack_home(
    home: Home, source: LedgerSource, omissions: Omissions, report: Report, revision: str | None = None
) -> Iterator[bytes]:
    """Yield the bundle of the home, with files and a key that fit its ledger. It has the format of `revision`.

    The ledger's earlier states stay, but the disk's do not. So the key and the notes are read first, and are read again
    if the ledger then turns out to have newer ones.
    """
    ledger = source.ledger
    with explain_file_errors(home.path):
        for _ in range(MAX_READ_ATTEMPTS):
            key_path, key = key_for(home, ledger)
            last_commit = ledger.latest(MemoryCommit)
            early_files = _read_early_files(home, key_path, omissions)
            ledger.catch_up()
            if ledger.latest(MemoryCommit) == last_commit and ledger.keys()[-1] == key.public:
                manifest = _opening_manifest(ledger, revision or ledger.database.read_revision() or "")
                yield from backup_format.pack(
                    manifest, _all_members(home, source, early_files, omissions, report), key.sign
                )
                return
    raise SamestreamError("backup.restless")


def key_for(home: Home, ledger: Ledger) -> tuple[Path, SigningKey]:
    """Return the key that the ledger names now, with its file. That is the spare copy's if the home's own is lost."""
    try:
        return home.persona_key, ledger_access.key_of(home, ledger)
    except SamestreamError as error:
        if error.code != "spare.has_key":
            raise
    key = load_key(home.spare_key)
    if key.public != ledger.keys()[-1]:
        raise ResidentError("resident.foreign_key", path=home.spare_key)
    return home.spare_key, key


def _require_life(home: Home) -> None:
    if not home.has_key or home.arrival_marker.exists():
        raise SamestreamError("backup.no_life", home=home.path)


def _account_for_flaws(home: Home, scratch: Ledger, flaws: audit.ChainChecker) -> None:
    """Append a signed list of the flaws to a scratch copy, since `restore` accepts no chain with unexplained ones."""
    _, key = key_for(home, scratch)
    body = Recovery(lost=flaws.skipped_count, breaks=tuple(flaws.breaks), site="scratch", signature="")
    recovery.open_generation(scratch, key, 0, body, tuple(sorted(flaws.bodiless)))


def _may_replace(path: Path) -> bool:
    if not path.is_file():
        return not path.exists()
    if path.stat().st_size == 0:
        return True
    with path.open("rb") as file:
        return age_encryption.looks_like_backup(file)


def _opening_manifest(ledger: Ledger, revision: str) -> Manifest:
    lease = ledger.latest_body(Lease)
    return Manifest(
        format=backup_format.FORMAT_BY_EARLIER_REVISION.get(revision, backup_format.FORMAT),
        persona_id=signatures.persona_id(ledger.keys()[0]),
        state_version=copy_roles.state_version_of(ledger.head),
        node=lease.node if lease else "",
        at=clock.now(),
    )


def _versioned_note_names(home: Home) -> set[str]:
    """Return the names of the notes and snapshots, except those that are too large to have a version."""
    stamps: dict[str, Stamp] = {}
    for folder in files.TOP_FOLDERS:
        # A folder that cannot be read is reported when the other files are listed.
        for _ in files.walk(home, folder, stamps, {}):
            pass
    return {name for name, (_, size, _) in stamps.items() if size <= files.max_bytes(name)}


def _read_early_files(home: Home, key_path: Path, omissions: Omissions) -> dict[str, list[Member]]:
    """Read into memory the files that must fit the ledger: the key, those at the top of the home, and the notes.

    Each name has one member, or none if there is no such file.
    """
    top_names = [name for name in os.listdir(home.path) if is_bundled(name)]
    note_names = sorted(_versioned_note_names(home))
    members_by_name = {}
    for name in (*SINGLE_FILES, *top_names, *note_names):
        members = _file_member(home, name, key_path if name == KEY_NAME else home.path / name, omissions)
        members_by_name[name] = [member._replace(blocks=list(member.blocks)) for member in members]
    return members_by_name


def _all_members(
    home: Home, source: LedgerSource, early_files: dict[str, list[Member]], omissions: Omissions, report: Report
) -> Iterator[Member]:
    """Yield the ledger, checking it on the way, then the files that were read early, and then all the others."""
    advance = progress_meter(report, "backup.writing", source.ledger.head.seq)
    for page in audit.split_into_pages(source.entries()):
        yield backup_format.page_member(page)
        last_entry, _ = page[-1]
        advance(last_entry.seq)

    for members in early_files.values():
        yield from members

    # A note that has appeared since is left out, because it may come of a commit that the backup lacks.
    note_names = _versioned_note_names(home)
    links = []
    for name in backup_contents.list_names(home, omissions):
        if "/" in name and os.path.islink(home.path / name):
            links.append(name)
        elif name.endswith("/"):
            yield Member(name, size=0, blocks=(), mode=0o700)
        elif name not in early_files and name not in note_names:
            yield from _file_member(home, name, home.path / name, omissions)
    if links:
        report(Phrase("backup.links", count=len(links), first=links[0]))


def _file_member(home: Home, name: str, path: Path, omissions: Omissions) -> Iterator[Member]:
    """Yield the member for a regular file, or nothing if there is none. Its blocks last until the generator resumes.

    They come from a copy, because a tar needs a file's size first and the file may be growing.
    """
    copy_folder = str(home.path) if os.access(home.path, os.W_OK) else None
    with tempfile.SpooledTemporaryFile(MAX_COPY_BYTES_IN_MEMORY, dir=copy_folder) as copy:
        status = None
        with omissions.catching(), explain_file_errors(path):
            status = _copy_if_regular(path, copy)
        if status:
            size = copy.tell()
            copy.seek(0)
            mode = status.st_mode & backup_format.PERMISSION_BITS
            yield Member(name, size, backup_format.read_blocks(copy), mode=mode, mtime=int(status.st_mtime))


def _copy_if_regular(path: Path, copy: IO[bytes]) -> os.stat_result | None:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return None
        with path.open("rb") as file:
            shutil.copyfileobj(file, copy)
    except FileNotFoundError:
        # It never existed, or has been deleted since it was listed.
        return None
    return status
