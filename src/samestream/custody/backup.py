"""Writing a backup, while the resident runs, and keeping a folder of them."""

import os
import re
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from samestream.core.api.custody import BackupInfo
from samestream.core.custody import roles
from samestream.core.entries import Lease, MemoryCommit
from samestream.core.identity import signatures
from samestream.core.times import dated, milliseconds, moment
from samestream.custody import age, bundle, ledger_access
from samestream.custody.bundle import Manifest, Member
from samestream.custody.progress import Report, meter
from samestream.errors import FileError, SamestreamError
from samestream.home import clock
from samestream.home.config import BackupConfig
from samestream.home.disk import explained, writing
from samestream.home.folder import Home
from samestream.i18n import Phrase
from samestream.ledger import audit
from samestream.ledger.store import Ledger
from samestream.memory import files

ATTEMPTS = 20
STAMP = "%Y%m%dT%H%M%SZ"
STALE = 86_400  # seconds after which a draft that a crash left behind is removed


def stream(home: Home, passphrase: str, report: Report, work: int = age.WORK) -> Iterator[bytes]:
    return age.encrypted(_packed(home, report), passphrase, work)


def write(home: Home, path: Path, passphrase: str, report: Report) -> None:
    """The file is there whole or not at all."""
    demand_free(home, path)
    with explained(path), writing(path) as file:
        file.writelines(stream(home, passphrase, report))


def demand_free(home: Home, path: Path) -> None:
    """Only a backup is replaced, or an empty file."""
    with explained(path := path.resolve()):
        if is_taken_along(home, path) or (path.parent == home.path and bundle.belongs(path.name)):
            raise SamestreamError("backup.inside", path=path)
        path.parent.stat()
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as old:
                if age.is_ours(old):
                    return
        elif path.is_file() or not path.exists():
            return
    raise SamestreamError("backup.exists", path=path)


def is_taken_along(home: Home, path: Path) -> bool:
    """Whether it is in one of the persona's folders, wherever a link has put that."""
    return any(path.resolve().is_relative_to((home.path / top).resolve()) for top in bundle.FOLDERS)


def add_to_folder(home: Home, config: BackupConfig, passphrase: str, report: Report) -> Path:
    """The oldest go only once the new one is whole."""
    with ledger_access.reading(home) as ledger:
        persona, seq = signatures.persona_id(ledger.keys()[0]), ledger.head.seq
    with explained(folder := folder_of(home, config)):
        folder.mkdir(0o700, exist_ok=True)  # not its parents, which may be a disk that is not mounted
        name = f"samestream-{persona[:8]}-{dated(clock.now(), UTC):{STAMP}}-{seq}.age"
        write(home, folder / name, passphrase, report)
        others = [Path(each.path) for each in listed(home, config, persona) if not each.path.endswith(name)]
        drafts = [each for each in folder.glob(".samestream-*.tmp") if time.time() - each.stat().st_mtime > STALE]
        for old in others[config.keep - 1 :] + drafts:
            old.unlink(missing_ok=True)
    return folder / name


def folder_of(home: Home, config: BackupConfig) -> Path:
    return home.path / os.path.expanduser(config.folder)


def listed(home: Home, config: BackupConfig, persona: str) -> list[BackupInfo]:
    """This persona's, newest first."""
    found = []
    with suppress(OSError):
        for path in folder_of(home, config).iterdir():
            with suppress(OSError, ValueError):
                if named := re.fullmatch(rf"samestream-{persona[:8]}-(\w+)-(\d+)\.age", path.name):
                    at = milliseconds(datetime.strptime(named[1], STAMP).replace(tzinfo=UTC))
                    found.append(BackupInfo(str(path), moment(at), int(named[2]), path.stat().st_size))
    return sorted(found, key=lambda each: (each.at, each.seq), reverse=True)


def names(home: Home) -> Iterator[str]:
    """Of all that belongs in a backup, and of the links among it. Git, for one, needs its empty folders."""
    yield from (name for name in sorted({*bundle.SINGLES, *os.listdir(home.path)}) if bundle.belongs(name))
    for top in bundle.FOLDERS:
        for place, folders, inner in os.walk(home.path / top, onerror=_unless_gone):
            here = os.path.relpath(place, home.path)
            links = [name for name in folders if os.path.islink(os.path.join(place, name))]
            yield from (f"{here}/{name}" for name in sorted(inner + links))
            yield from [f"{here}/"] * (here != top and not inner and links == folders)


def _packed(home: Home, report: Report) -> Iterator[bytes]:
    """The notes and the key are read first, and again if the ledger's snapshot has newer ones."""
    if not home.persona_key.exists() or home.arriving.exists():
        raise SamestreamError("backup.no_life", home=home.path)
    with ledger_access.reading(home) as ledger, explained(home.path):
        for top in filter(os.path.lexists, (home.path / name for name in bundle.FOLDERS)):
            with explained(top):
                top.stat()  # a link to a disk that is not mounted must not pass for an empty folder
        for _ in range(ATTEMPTS):
            key = ledger_access.key_of(home, ledger)
            before, versioned = ledger.latest(MemoryCommit), _versioned(home)
            with ledger.database.snapshot():
                ledger.catch_up()
                if (ledger.latest(MemoryCommit), ledger.keys()[-1]) == (before, key.public):
                    persona = signatures.persona_id(ledger.keys()[0])
                    when, node = clock.now(), lease.node if (lease := ledger.latest_body(Lease)) else ""
                    opening = Manifest(bundle.FORMAT, persona, roles.version(ledger.head), node, when)
                    yield from bundle.packed(opening, _members(home, ledger, versioned, report), key.sign)
                    return
    raise SamestreamError("backup.restless")


def _notes(home: Home) -> set[str]:
    return {name for name, (_, size, _) in files.stamps(home).items() if size <= files.largest(name)}


def _versioned(home: Home) -> dict[str, list[Member]]:
    first = [*bundle.SINGLES, *(name for name in os.listdir(home.path) if bundle.belongs(name)), *sorted(_notes(home))]
    return {name: [each._replace(blocks=list(each.blocks)) for each in _file(home, name)] for name in first}


def _members(home: Home, ledger: Ledger, versioned: dict[str, list[Member]], report: Report) -> Iterator[Member]:
    advance, links = meter(report, "backup.writing", ledger.head.seq), []
    for page in audit.paged(audit.checked(ledger, audit.ChainChecker())):
        yield bundle.page(page)
        advance(page[-1][0].seq)
    yield from (each for read in versioned.values() for each in read)
    later = _notes(home)  # one that is new may be of a commit that the snapshot lacks
    for name in names(home):
        if "/" in name and (home.path / name).is_symlink():
            links.append(name)
        elif name.endswith("/"):
            yield Member(name, 0, (), 0o700)
        elif name not in versioned and name not in later:
            yield from _file(home, name)
    if links:
        report(Phrase("backup.links", count=len(links), first=links[0]))


def _file(home: Home, name: str) -> Iterator[Member]:
    """By way of a copy, since a tar needs its size first and it may be growing."""
    with (
        explained(path := home.path / name),
        tempfile.SpooledTemporaryFile(8 * bundle.BLOCK, dir=str(home.path)) as copy,
    ):
        try:
            if not stat.S_ISREG((facts := path.stat()).st_mode):
                return
            with path.open("rb") as file:
                shutil.copyfileobj(file, copy)
        except FileNotFoundError:
            return
        size, _ = copy.tell(), copy.seek(0)
        yield Member(name, size, bundle.blocks(copy), facts.st_mode & 0o777, int(facts.st_mtime))


def _unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise FileError("file.trouble", path=error.filename, why=error.strerror)
