"""This module brings a home's files up to date with a ledger that other nodes have written.

It must not overwrite a hand edit, so it has to know which files are as this home left them. `device/mirrored` records
that, one item to a line:

- first, the seq of the last erase that the home has followed;
- `generation-N`, for the last recovery that it has followed, if there was one;
- `epoch-N`, for each epoch in which this home has held the lease since;
- the stamp of each file as this home last wrote or committed it. Only a file with another stamp can be a hand edit.

A hand edit is kept, unless another node has since erased from that file. The erased words are no longer known,
so they cannot be taken out of the edit, which is set aside instead.

The record holds stamps and no text, so an erase leaves no word of a file in it.
"""

import os
import zlib
from contextlib import suppress

from sqlalchemy import ColumnElement, true

from samestream.core.entries import Erase, MemoryCommit, Recovery
from samestream.core.memory import note_paths, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.errors import SamestreamError
from samestream.home import set_aside
from samestream.home.disk import explain_file_errors, read_text, write
from samestream.home.folder import Home
from samestream.ledger import file_queries
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger
from samestream.memory import files

# A stamp holds a checksum of the file's path. It is kept short, so that the path cannot be worked out from it.
PATH_CHECKSUM_VALUES = 65_536
STAMP_HYPHENS = 3
# A hand edit is recorded by this and its path's checksum. No file has such a stamp, so it still counts as an edit.
EDITED_STAMP = "0-0-0"
# A home with more stamps than this goes through all its files only after an erase or a recovery.
MAX_FILES_CHECKED_EACH_TIME = 2000


class _UnreadableFileError(Exception):
    """A file cannot be looked at. It is the owner's to mend, and then wins as a hand edit."""


def catch_up(home: Home, ledger: Ledger) -> None:
    """Write the versions that other nodes have committed, and delete the files that they have erased."""
    followed_erase, *other_lines = (read_text(home.mirror_record) or "").split() or ["0"]
    recorded = set(other_lines)
    written_seq = _written_seq(home)
    last_commit = ledger.latest(MemoryCommit)
    last_erase = ledger.latest(Erase)
    recovery = ledger.latest(Recovery)

    has_new_erase = last_erase is not None and str(last_erase.seq) != followed_erase
    # Only an erase takes a file off the ledger without leaving a version that says it was deleted.
    deletes_unversioned = has_new_erase
    new_record = [str(last_erase.seq if last_erase else 0)]

    if recovery:
        generation_line = f"generation-{recovery.generation}"
        new_record.append(generation_line)
        if recorded and generation_line not in recorded and written_seq >= recovery.seq:
            # This home has written commits that the recovery lost, and new entries have their numbers.
            written_seq = recovery.seq
            if last_erase is None or last_erase.seq <= recovery.seq:
                deletes_unversioned = False

    has_followed_all = not has_new_erase and recorded.issuperset(new_record[1:])
    if has_followed_all and len(recorded) > MAX_FILES_CHECKED_EACH_TIME:
        _write_new_versions(home, ledger, written_seq, recorded)
        return

    version_seqs = ledger.files(deleted=True)
    try:
        paths_on_disk = files.note_stamps(home).keys()
    except SamestreamError:
        # The notes may be on a disk that is not mounted. That does no harm while nothing has to be written.
        if has_new_erase or (last_commit and last_commit.seq > written_seq):
            raise
        return

    erased_seqs = _erased_elsewhere(ledger, followed_erase, recorded) if has_new_erase else set()
    known_checksums = {line.rpartition("-")[2] for line in recorded if line.count("-") == STAMP_HYPHENS}
    for path in filter(_is_memory_file, sorted(version_seqs.keys() | paths_on_disk | PERSONA_FILES.keys())):
        version_seq = version_seqs.get(path, 0)
        if not version_seq and not deletes_unversioned:
            continue  # This may be the only copy. It is committed later, as a hand edit.
        with suppress(_UnreadableFileError):  # The file is left for the owner to mend.
            stamp = _catch_up_file(home, ledger, path, version_seq, written_seq, recorded)
            is_hand_edit = not stamp and bool(_stamp_of(home, path)) and not files.is_linked(home, path)
            # A file without a version is either one that was erased whole, or one that was made here.
            was_on_ledger = bool(version_seq) or str(_checksum_of(path)) in known_checksums
            if is_hand_edit and was_on_ledger and _may_hold_erased_words(ledger, version_seq, erased_seqs):
                set_aside.set_aside(home, path)
                stamp = _catch_up_file(home, ledger, path, version_seq, 0, recorded)
            elif is_hand_edit and was_on_ledger:
                stamp = f"{EDITED_STAMP}-{_checksum_of(path)}"
            if stamp:
                new_record.append(stamp)

    with explain_file_errors(home.mirror_record):
        if has_new_erase and _has_owner_erased_since(ledger, followed_erase):
            # The erased words are no longer known here, so the whole input history has to go.
            home.input_history.unlink(missing_ok=True)
        write(home.mirror_record, "\n".join(new_record) + "\n")
        write(home.last_written_commit, str(last_commit.seq if last_commit else 0))


def record_stamps(home: Home, ledger: Ledger) -> None:
    """Record that the files committed since `device/written` are as the ledger has them. Call it before that moves."""
    written_seq = _written_seq(home)
    with explain_file_errors(home.mirror_record), home.mirror_record.open("a") as record:
        if record.tell() == 0:
            record.write("0\n")  # A new record has followed no erase.
        for path in file_queries.changed_since(ledger, written_seq):
            with suppress(_UnreadableFileError):  # Without a stamp it is taken for a hand edit, and so is kept.
                record.write(f"{_stamp_of(home, path)}\n")


def record_own_epoch(home: Home, epoch: int) -> None:
    """Record that this home holds the lease. The erases of that epoch reach its files by themselves."""
    # Without the line, a hand edit may be set aside that could have been kept.
    with suppress(OSError), home.mirror_record.open("a") as record:
        if record.tell() == 0:
            record.write("0\n")
        record.write(f"epoch-{epoch}\n")


def _erased_elsewhere(ledger: Ledger, followed_erase: str, recorded: set[str]) -> set[int]:
    """Return the seqs of the versions that other nodes have erased since that erase."""
    erases = ledger.where(entries.c.kind == "erase", _is_after(followed_erase))
    cited = [seq for erase in erases if f"epoch-{erase.epoch}" not in recorded for seq in erase.cites]
    return {entry.seq for entry in ledger.get_many(cited) if entry.kind == "memory_commit"}


def _may_hold_erased_words(ledger: Ledger, version_seq: int, erased_seqs: set[int]) -> bool:
    """Return whether any version of a file is among the erased ones. Without a version, it may have been any."""
    if not version_seq or not erased_seqs:
        return bool(erased_seqs)
    version = ledger.get(version_seq)
    while version and version.kind == "memory_commit":
        if version.seq in erased_seqs:
            return True
        version = ledger.get(version.cites[-1]) if version.cites else None
    return False


def _write_new_versions(home: Home, ledger: Ledger, written_seq: int, recorded: set[str]) -> None:
    """Bring up only the files that have a version after `written_seq`, and add their stamps to the record."""
    version_seqs = file_queries.changed_since(ledger, written_seq)
    if not version_seqs:
        return
    for folder in (home.silt, home.snapshots):
        if os.path.lexists(folder):
            with explain_file_errors(folder):
                folder.stat()  # This fails if it is a link to a disk that is not mounted.

    stamps = []
    for path in filter(_is_memory_file, version_seqs):
        with suppress(_UnreadableFileError):  # The file is left for the owner to mend.
            stamps.append(_catch_up_file(home, ledger, path, version_seqs[path], written_seq, recorded))
    with explain_file_errors(home.mirror_record):
        with home.mirror_record.open("a") as record:
            record.writelines(f"{stamp}\n" for stamp in stamps)
        write(home.last_written_commit, str(max(version_seqs.values())))


def _catch_up_file(
    home: Home, ledger: Ledger, path: str, version_seq: int, written_seq: int, recorded: set[str]
) -> str:
    """Bring one file up to its version, or delete it if `version_seq` is 0, unless it has been edited by hand.

    Return the stamp to record for it, which is empty if the file is gone or is a hand edit.
    """
    stamp = _stamp_of(home, path)
    if stamp and stamp not in recorded:
        # A crash can come between writing a file and recording its stamp, so the file's text decides.
        is_hand_edit = not version_seq or not _equals_recent_version(home, ledger, path, version_seq, written_seq)
        if is_hand_edit:
            return ""

    is_out_of_date = not version_seq or version_seq > written_seq
    if is_out_of_date and not files.is_linked(home, path):
        files.write(home, path, versions.text_of(ledger.get(version_seq)))
        return _stamp_of(home, path)
    return stamp


def _written_seq(home: Home) -> int:
    """Return the last commit that this home's files were brought up to."""
    text = (read_text(home.last_written_commit) or "").strip()
    return int(text) if text.isdecimal() else 0


def _is_memory_file(path: str) -> bool:
    """Return whether the path is that of a persona file, a note or a snapshot.

    Other nodes write the ledger too, so a path from it is not trusted to stay among the notes.
    """
    if ".." in path.split("/"):
        return False
    return path in PERSONA_FILES or note_paths.is_note(path) or note_paths.is_snapshot(path)


def _stamp_of(home: Home, path: str) -> str:
    """Return a string that changes whenever the file is changed or moved. It is empty if there is no such file."""
    try:
        status = files.locate(home, path).stat()
    except (FileNotFoundError, NotADirectoryError):
        # The owner may delete a file, and the empty stamp shows that as a change.
        return ""
    except (OSError, SamestreamError) as error:
        raise _UnreadableFileError from error
    return f"{status.st_mtime_ns}-{status.st_size}-{status.st_ino}-{_checksum_of(path)}"


def _checksum_of(path: str) -> int:
    return zlib.crc32(os.fsencode(path)) % PATH_CHECKSUM_VALUES


def _equals_recent_version(home: Home, ledger: Ledger, path: str, version_seq: int, written_seq: int) -> bool:
    """Return whether the file has the text of the version that this home last wrote, or of a later one."""
    try:
        text = files.read(home, path)
    except SamestreamError as error:
        raise _UnreadableFileError from error

    version = ledger.get(version_seq)
    while version and version.kind == "memory_commit":
        if not versions.differs_from_version(version, text):
            return True
        if version.seq <= written_seq or not version.cites:
            return False
        version = ledger.get(version.cites[-1])
    return False


def _has_owner_erased_since(ledger: Ledger, followed_erase: str) -> bool:
    """Return whether the owner has erased anything since that erase.

    The erase that closes an `instant` visit does not count.
    """
    is_new = _is_after(followed_erase)
    return bool(ledger.where(entries.c.kind == "erase", entries.c.actor == "owner", is_new, newest=1))


def _is_after(followed_erase: str) -> ColumnElement[bool]:
    """Return the condition for entries after that erase. If the record's first line is damaged, all are."""
    return entries.c.seq > int(followed_erase) if followed_erase.isdecimal() else true()
