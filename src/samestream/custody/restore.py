"""This module puts a backup, or the snapshot of a move, into a home.

The file is read twice: first to check all of it, and only then to write it. While the writing goes on,
`device/arriving` exists, so that an attempt that was cut off is recognised and can be run again.
"""

import gzip
import os
import shutil
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from samestream.core.custody import copy_roles
from samestream.core.custody.copy_roles import Role
from samestream.core.identity import signatures
from samestream.custody import age_encryption, backup_contents, backup_format, config_merge, ledger_access
from samestream.custody.backup_contents import (
    CONFIG_NAME,
    CONTRACT_SUFFIXES,
    FOLDERS,
    KEY_NAME,
    SINGLE_FILES,
    is_bundled,
)
from samestream.custody.backup_format import Manifest, Member
from samestream.custody.backup_reader import BundleReader, read_page
from samestream.custody.progress import Report, progress_meter
from samestream.errors import MoveError, SamestreamError
from samestream.home.config import Config
from samestream.home.config_file import load_config
from samestream.home.disk import atomic_writer, explain_file_errors, read_text, write
from samestream.home.folder import Home
from samestream.home.signing_keys import load_pin
from samestream.ledger import audit, sqlite
from samestream.ledger.database import Place
from samestream.ledger.spare import Spare
from samestream.ledger.store import Ledger

# With its index, the ledger takes this many times as much room on the disk as its pages do in a bundle.
LEDGER_GROWTH_FACTOR = 4
# These folders belong to the persona, though the last three are in no backup.
CLEARED_FOLDERS = (*FOLDERS, "tasks", "python", "undo")
# Reading a malformed bundle raises one of these.
MALFORMED_BUNDLE_ERRORS = (
    tarfile.TarError,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    ValueError,
    OverflowError,
    RecursionError,
)


class CheckedBundle(NamedTuple):
    """This is what the first reading has found out about a sound bundle."""

    manifest: Manifest
    last_custody_kind: str  # In the snapshot of a move, this is "freeze".
    bytes_needed: int


def restore_home(home: Home, path: Path, passphrase: str, report: Report, moving: bool = False) -> Manifest:
    """Restore the file at `path` into a vacant home. With `moving`, it must be the snapshot of a move.

    The copy is whole when this returns, but it is not the persona until it is recovered or handed over to.
    """
    require_vacant(home)
    config = load_config(home.config)
    with explain_file_errors(path), path.open("rb") as file:
        checked = check_backup(file, passphrase, report)
        if moving and checked.last_custody_kind != "freeze":
            raise MoveError("move.only_backup")
        _require_same_persona(home, checked.manifest)
        _require_disk_room(home, checked.bytes_needed)

        with home.locked():
            require_vacant(home)  # The check took time, and the home was not locked during it.
            _install(home, config, file, passphrase, checked.manifest, report)
            if not moving:
                # During a move the home goes on calling the old node, until it has been handed the persona.
                home.remote_addresses.unlink(missing_ok=True)
            home.arrival_marker.unlink()
    return checked.manifest


def check_backup(file: BinaryIO, passphrase: str, report: Report) -> CheckedBundle:
    """Read a whole backup, and check its encryption, its names, its chain and its signature. Nothing is written."""
    checker = audit.ChainChecker()
    key_file_content = b""
    last_custody_kind = ""
    bytes_needed = 0
    with _open_bundle(file, passphrase) as reader:
        for member, advance in _with_progress(reader, report, "backup.checking"):
            if member.name.startswith(backup_format.LEDGER_PREFIX):
                bytes_needed += member.size * LEDGER_GROWTH_FACTOR
                for entry, _ in read_page(member):
                    checker.add(entry)
                    if entry.kind in copy_roles.CUSTODY_KINDS:
                        last_custody_kind = entry.kind
                advance(checker.head.seq)
            elif is_bundled(member.name):
                bytes_needed += member.size
                if member.name == KEY_NAME:
                    key_file_content = next(iter(member.blocks), b"")
            else:
                raise SamestreamError("backup.altered")
        _require_authentic(reader, checker, key_file_content)
    return CheckedBundle(reader.manifest, last_custody_kind, bytes_needed)


def require_vacant(home: Home) -> None:
    """Raise if the home has a persona, or files where a persona's go. What an unfinished attempt left is ignored."""
    if home.arrival_marker.exists() or not home.path.exists():
        return
    if home.has_persona:
        raise SamestreamError("backup.inhabited", home=home.path)
    obstacle = next(_names_in_the_way(home), None)
    if obstacle is not None:
        raise SamestreamError("backup.in_the_way", path=home.path / obstacle)


def require_replaceable(home: Home, place: Place, ledger: Ledger, replaceable_roles: tuple[Role, ...] = ()) -> None:
    """Raise unless the shared database at that place may be emptied.

    It may if it is empty, if its copy was never finished and so has no site, or if that has one of the given roles.
    """
    if home.arrival_marker.exists() and place == read_text(home.ledger_url_file):
        # This home was cut off just after it had put a copy there.
        replaceable_roles = (*replaceable_roles, "restored", "arriving")
    if ledger.head.seq and ledger.database.site and ledger_access.role_of(ledger) not in replaceable_roles:
        raise SamestreamError("backup.occupied", path=ledger.database.name)


def clear(home: Home) -> None:
    """Remove the persona's files. Of a folder that is a link, as into a vault, only the link goes."""
    Spare(home).remove()
    with explain_file_errors(home.path):
        for name in CLEARED_FOLDERS:
            folder = home.path / name
            if folder.is_symlink():
                folder.unlink()
            elif folder.exists():
                shutil.rmtree(folder)

        paths = [home.path / name for name in backup_contents.list_names(home) if not _is_config_or_contract(name)]
        for path in paths:
            if not path.is_dir():
                path.unlink(missing_ok=True)

        for path in (home.next_key, home.input_history, home.mirror_record, home.erase_marker):
            path.unlink(missing_ok=True)


def _require_authentic(reader: BundleReader, checker: audit.ChainChecker, key_file_content: bytes) -> None:
    """Raise unless the chain is sound, the manifest is of that chain, and both signature and key are the persona's."""
    manifest = reader.manifest
    flaw = checker.flaw
    if flaw:
        raise SamestreamError("backup.unsound", why=flaw)

    persona_id = signatures.persona_id(checker.first_key)
    if manifest.persona_id != persona_id or manifest.state_version != copy_roles.state_version_of(checker.head):
        raise SamestreamError("backup.altered")
    if not signatures.is_valid(checker.key, manifest.signature, reader.signed_bytes):
        raise SamestreamError("backup.unsigned")

    seed = bytes.fromhex(key_file_content.decode("utf-8-sig"))
    if signatures.SigningKey(seed).public != checker.key:
        raise SamestreamError("backup.unsigned")


def _require_same_persona(home: Home, manifest: Manifest) -> None:
    """Raise if the home is a device of another persona than the one in the bundle."""
    pin = load_pin(home)
    if pin and signatures.persona_id(pin.persona_key) != manifest.persona_id:
        raise SamestreamError("backup.other_persona", home=home.path)


def _require_disk_room(home: Home, bytes_needed: int) -> None:
    nearest_existing = next(folder for folder in (home.path, *home.path.parents) if folder.exists())
    bytes_free = shutil.disk_usage(nearest_existing).free
    if bytes_free < bytes_needed:
        raise SamestreamError("backup.no_room", needed=bytes_needed / 1e6, free=bytes_free / 1e6)


def _names_in_the_way(home: Home) -> Iterator[str]:
    """Yield the names of the links and files that a restore would remove."""
    for name in CLEARED_FOLDERS:
        if (home.path / name).is_symlink():
            yield name
    for name in backup_contents.list_names(home):
        is_empty_folder = name.endswith("/")
        if not (name in SINGLE_FILES or is_empty_folder or _is_config_or_contract(name)):
            yield name
    for path in home.tasks.glob("*"):
        yield f"tasks/{path.name}"


def _is_config_or_contract(name: str) -> bool:
    """Return whether this is the config or a contract file. A home with no persona has those too, and keeps them."""
    if name == CONFIG_NAME:
        return True
    return "/" not in name and name.lower().endswith(CONTRACT_SUFFIXES)


def _install(home: Home, config: Config, file: BinaryIO, passphrase: str, manifest: Manifest, report: Report) -> None:
    """Clear the home and the database, write the bundle into them, and read the ledger back."""
    place = ledger_access.configured_place(home, config)
    if isinstance(place, Path):
        _begin_arrival(home, place)
        sqlite.remove(place)

    with ledger_access.hold_database(home, config, place) as database:
        if database.is_shared:
            # Another persona may live there, so the home is left as it is until that is ruled out.
            require_replaceable(home, place, Ledger(database))
            _begin_arrival(home, place)
        with database.writing() as connection:
            database.empty(connection)

        ledger = Ledger(database)
        _write_members(home, ledger, file, passphrase, report)
        advance = progress_meter(report, "backup.reading_back", ledger.head.seq)
        head = audit.verify_tail(ledger, since=1, progress=advance)
        if copy_roles.state_version_of(head) != manifest.state_version:
            raise SamestreamError("backup.altered")
        # The copy gets its own site last, so one without a site is known to be unfinished.
        database.assign_site_id()


def _begin_arrival(home: Home, place: Place) -> None:
    with explain_file_errors(home.arrival_marker):
        write(home.arrival_marker, "")
        clear(home)
        home.prepare()
        ledger_access.record_place(home, place)


def _write_members(home: Home, ledger: Ledger, file: BinaryIO, passphrase: str, report: Report) -> None:
    """Write each member where it belongs. Names are checked again, as the file can have changed since the check."""
    with _open_bundle(file, passphrase) as reader:
        for member, advance in _with_progress(reader, report, "backup.restoring"):
            if member.name.startswith(backup_format.LEDGER_PREFIX):
                audit.copy_entries(read_page(member), ledger, advance)
            elif member.name == CONFIG_NAME:
                config_text = b"".join(member.blocks).decode("utf-8-sig", errors="replace")
                config_merge.merge_into_home(home, config_text)
            elif is_bundled(member.name):
                _write_member(home.path / member.name, member)


def _write_member(path: Path, member: Member) -> None:
    """Make a member's folder or file. A file that the home already has, such as a contract, wins."""
    with explain_file_errors(path):
        if member.name.endswith("/"):
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            return
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_writer(path, keep=True) as file:
            file.writelines(member.blocks)
            os.fchmod(file.fileno(), member.mode & backup_format.PERMISSION_BITS)
            file.flush()  # A later write would change the time again.
            os.utime(file.fileno(), (member.mtime, member.mtime))


def _with_progress(reader: BundleReader, report: Report, code: str) -> Iterator[tuple[Member, Callable[[int], None]]]:
    """Yield each member with the meter of progress. Its total is known only once the opening manifest has been read."""
    advance = None
    for member in reader:
        if advance is None:
            advance = progress_meter(report, code, reader.manifest.state_version.seq)
        yield member, advance


@contextmanager
def _open_bundle(file: BinaryIO, passphrase: str) -> Iterator[BundleReader]:
    """Start reading the file from its beginning, and turn the errors of a malformed bundle into ours."""
    file.seek(0)
    reader = BundleReader(age_encryption.decrypt(file, passphrase))
    try:
        yield reader
    except MALFORMED_BUNDLE_ERRORS as error:
        # A file that does not even open with a manifest was never a backup.
        raise SamestreamError("backup.altered" if reader.has_manifest else "backup.foreign") from error
