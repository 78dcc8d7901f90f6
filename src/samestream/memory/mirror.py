"""Bringing a home's files up to a ledger that other nodes have written.

`device/mirrored` has the stamps of the files as this home last wrote or committed them, and so no word of them. Only
a file with another stamp can be a hand edit. Its first line is the last erase that the home has followed, and
one more names the last recovery.
"""

import os
import zlib
from contextlib import suppress

from sqlalchemy import true

from samestream.core.entries import Erase, MemoryCommit, Recovery
from samestream.core.memory import notes, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.errors import SamestreamError
from samestream.home.disk import explained, read_text, write
from samestream.home.folder import Home
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger
from samestream.memory import files


def catch_up(home: Home, ledger: Ledger) -> None:
    erased, *stamps = (read_text(home.mirrored) or "0").split()
    own, written, kept = set(stamps), _written(home), []
    last, erase = ledger.latest(MemoryCommit), ledger.latest(Erase)
    current, has_lost = ledger.files(deleted=True), False
    if recovery := ledger.latest(Recovery):
        kept.append(f"generation-{recovery.generation}")
        if own and kept[0] not in own and written >= recovery.seq:  # new entries have the numbers of lost ones
            written, has_lost = recovery.seq, not (erase and erase.seq > recovery.seq)
    is_erased = bool(erase and str(erase.seq) != erased)
    try:
        lying = files.stamps(home).keys()
    except SamestreamError:  # as of a disk that is not mounted
        if is_erased or (last and last.seq > written):
            raise
        return
    for path in filter(_is_ours, sorted(current.keys() | lying | PERSONA_FILES.keys())):
        with suppress(_Unreadable):
            seq, stamp = current.get(path, 0), _stamp(home, path)
            is_own = stamp in own or bool(stamp and seq and _is_a_version(home, ledger, path, seq, written))
            if not seq and (
                has_lost or not is_erased
            ):  # this may be the only copy, and is taken in again as a hand edit
                continue
            if (is_own or not stamp) and (seq > written or not seq) and not files.is_linked(home, path):
                files.write(home, path, versions.text_of(ledger.get(seq)))
                stamp, is_own = _stamp(home, path), True
            kept += [stamp] * is_own
    with explained(home.mirrored):
        if is_erased and _owner_erased_since(ledger, erased):
            home.history.unlink(missing_ok=True)
        write(home.mirrored, "\n".join([str(erase.seq if erase else 0), *filter(None, kept), ""]))
        write(home.written, str(last.seq if last else 0))


def note(home: Home, ledger: Ledger) -> None:
    """Before `device/written` moves on: the files of the commits since then are as the ledger has them."""
    written = _written(home)
    with explained(home.mirrored), home.mirrored.open("a") as record:
        record.write("0\n" * (not record.tell()))
        for path in [path for path, seq in ledger.files().items() if seq > written]:
            with suppress(_Unreadable):
                record.write(f"{_stamp(home, path)}\n")


class _Unreadable(Exception):
    """Such a file is the owner's to mend, and then wins."""


def _written(home: Home) -> int:
    return int(said) if (said := (read_text(home.written) or "").strip()).isdecimal() else 0


def _is_ours(path: str) -> bool:
    named = path in PERSONA_FILES or notes.is_note(path) or notes.is_snapshot(path)
    return named and ".." not in path.split("/")


def _stamp(home: Home, path: str) -> str:
    try:
        facts = files.locate(home, path).stat()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except (OSError, SamestreamError) as error:
        raise _Unreadable from error
    named = zlib.crc32(os.fsencode(path)) % 65_536  # a file that was moved has another stamp
    return f"{facts.st_mtime_ns}-{facts.st_size}-{facts.st_ino}-{named}"


def _is_a_version(home: Home, ledger: Ledger, path: str, seq: int, written: int) -> bool:
    """The one that this home last wrote, or a later one: a crash can come before its stamp is noted."""
    try:
        text = files.read(home, path)
    except SamestreamError as error:
        raise _Unreadable from error
    while (version := ledger.get(seq)) and version.kind == "memory_commit":
        if not versions.differs(version, text):
            return True
        seq = version.cites[-1] if version.cites and seq > written else 0
    return False


def _owner_erased_since(ledger: Ledger, seq: str) -> bool:
    since = entries.c.seq > int(seq) if seq.isdecimal() else true()
    return bool(ledger.where(entries.c.kind == "erase", entries.c.actor == "owner", since, newest=1))
