"""Putting a backup, or the snapshot of a move, into a home. It is read twice: to check it, and then to write it."""

import gzip
import os
import shutil
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, filterfalse
from pathlib import Path
from typing import BinaryIO

from samestream.core.custody import roles
from samestream.core.custody.roles import Role
from samestream.core.identity import signatures
from samestream.custody import age, backup, bundle, foreign_config, ledger_access
from samestream.custody.bundle import BundleReader, Manifest, Member
from samestream.custody.progress import Report, meter
from samestream.errors import MoveError, SamestreamError
from samestream.home.config_file import load_config
from samestream.home.disk import explained, read_text, write, writing
from samestream.home.folder import Home
from samestream.home.keys import load_pin
from samestream.ledger import audit, sqlite
from samestream.ledger.database import Place
from samestream.ledger.store import Ledger

BESIDES = 3  # times its own size that an entry takes on the disk, with the index
CLEARED = (*bundle.FOLDERS, "tasks")
FLAWS = tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, OverflowError, RecursionError


def check(file: BinaryIO, passphrase: str, report: Report) -> tuple[Manifest, str, int]:
    """It writes nothing. Gives the manifest, the kind of the last entry of custody, and the room that it all needs."""
    chained, seed, last, room = audit.ChainChecker(), b"", "", 0
    with _unpacking(file, passphrase) as members:
        for member, advance in _metered(members, report, "backup.checking"):
            room += member.size
            if member.name.startswith("ledger/"):
                for entry, _ in bundle.entries_of(member):
                    chained.add(entry)
                    last = entry.kind if entry.kind in roles.KINDS else last
                room += member.size * BESIDES
                advance(chained.head.seq)
            elif not bundle.belongs(member.name):
                raise SamestreamError("backup.altered")
            elif member.name == bundle.KEY:
                seed = next(iter(member.blocks), b"")
        manifest = members.manifest
        if flaw := chained.flaw:
            raise SamestreamError("backup.unsound", why=flaw)
        if (manifest.persona_id, manifest.state_version) != (
            signatures.persona_id(chained.first),
            roles.version(chained.head),
        ):
            raise SamestreamError("backup.altered")
        if not signatures.holds(chained.key, manifest.signature, members.statement):
            raise SamestreamError("backup.unsigned")
        if signatures.SigningKey(bytes.fromhex(seed.decode("utf-8-sig"))).public != chained.key:
            raise SamestreamError("backup.unsigned")
    return manifest, last, room


def demand_vacant(home: Home) -> None:
    """What an earlier attempt left unfinished does not count."""
    if home.arriving.exists() or not home.path.exists():
        return
    if home.has_life:
        raise SamestreamError("backup.inhabited", home=home.path)
    links = [name for name in CLEARED if (home.path / name).is_symlink()]
    held = (name for name in backup.names(home) if name not in bundle.SINGLES and not name.endswith("/"))
    for name in chain(links, filterfalse(_visit_states, held), (f"tasks/{each.name}" for each in home.tasks.glob("*"))):
        raise SamestreamError("backup.in_the_way", path=home.path / name)


def arrive(home: Home, path: Path, passphrase: str, report: Report, moving: bool = False) -> Manifest:
    """The copy is whole when this returns, and is not the persona until it is recovered or handed over to."""
    demand_vacant(home)
    config = load_config(home.config)
    with explained(path), path.open("rb") as file:
        manifest, last, room = check(file, passphrase, report)
        if moving and last != "freeze":
            raise MoveError("move.only_backup")
        if (pin := load_pin(home)) and signatures.persona_id(pin.persona_key) != manifest.persona_id:
            raise SamestreamError("backup.other_persona", home=home.path)
        if (free := shutil.disk_usage(next(filter(Path.exists, (home.path, *home.path.parents)))).free) < room:
            raise SamestreamError("backup.no_room", needed=room / 1e6, free=free / 1e6)
        with home.locked():
            demand_vacant(home)
            if isinstance(place := ledger_access.wanted(home, config), Path):
                _begin(home, place)
                sqlite.remove(place)
            with ledger_access.held(home, config, place) as database:
                if database.is_shared:
                    demand_spare(home, place, Ledger(database))
                    _begin(home, place)
                with database.writing() as connection:
                    database.empty(connection)
                _place(home, ledger := Ledger(database), file, passphrase, report)
                head = audit.verify_tail(ledger, 1, meter(report, "backup.reading_back", ledger.head.seq))
                if roles.version(head) != manifest.state_version:
                    raise SamestreamError("backup.altered")
                database.christen()
            if not moving:
                home.remote.unlink(missing_ok=True)
            home.arriving.unlink()
    return manifest


def clear(home: Home) -> None:
    """Remove the persona's files. Of a folder that is a link, as into a vault, only the link goes."""
    with explained(home.path):
        for path in (home.path / name for name in CLEARED):
            path.unlink() if path.is_symlink() else shutil.rmtree(path) if path.exists() else None
        for path in [home.path / name for name in backup.names(home) if not _visit_states(name)]:
            if not path.is_dir():
                path.unlink(missing_ok=True)
        for path in (home.next_key, home.history, home.mirrored, home.scrubbing):
            path.unlink(missing_ok=True)


def _visit_states(name: str) -> bool:
    """The config and the contracts, which a device has too."""
    return name == bundle.CONFIG or ("/" not in name and name.lower().endswith((".yaml", ".yml")))


def demand_spare(home: Home, place: Place, ledger: Ledger, roles: tuple[Role, ...] = ()) -> None:
    """A database that is empty, or whose copy is unfinished, one of `roles`, or this home's from a moment before."""
    if home.arriving.exists() and place == read_text(home.place):
        roles = (*roles, "restored", "arriving")
    if ledger.head.seq and ledger.database.site and ledger_access.role_of(ledger) not in roles:
        raise SamestreamError("backup.occupied", path=ledger.database.name)


def _begin(home: Home, place: Place) -> None:
    with explained(home.arriving):
        write(home.arriving, "")
        clear(home)
        home.prepare()
        ledger_access.record(home, place)


def _place(home: Home, ledger: Ledger, file: BinaryIO, passphrase: str, report: Report) -> None:
    with _unpacking(file, passphrase) as members:
        for member, advance in _metered(members, report, "backup.restoring"):
            if member.name.startswith("ledger/"):
                audit.pour(bundle.entries_of(member), ledger, advance)
            elif member.name == bundle.CONFIG:
                foreign_config.take_over(home, b"".join(member.blocks).decode("utf-8-sig", "replace"))
            elif bundle.belongs(member.name) and member.name.endswith("/"):
                with explained(path := home.path / member.name):
                    path.mkdir(0o700, parents=True, exist_ok=True)
            elif bundle.belongs(member.name):
                with explained(path := home.path / member.name):
                    path.parent.mkdir(0o700, parents=True, exist_ok=True)
                    with writing(path, keep=True) as written:
                        written.writelines(member.blocks)
                        os.fchmod(written.fileno(), member.mode & 0o777)
                    os.utime(path, (member.mtime, member.mtime))


def _metered(members: BundleReader, report: Report, code: str) -> Iterator[tuple[Member, Callable[[int], None]]]:
    advance = None
    for member in members:
        yield member, (advance := advance or meter(report, code, members.manifest.state_version.seq))


@contextmanager
def _unpacking(file: BinaryIO, passphrase: str) -> Iterator[BundleReader]:
    file.seek(0)
    members = BundleReader(age.decrypted(file, passphrase))
    try:
        yield members
    except FLAWS as error:
        raise SamestreamError("backup.altered" if hasattr(members, "manifest") else "backup.foreign") from error
