"""This module puts attachments where a command can open them.

The ledger stays their only lasting place. A command gets copies of those that its turn may hear, in its scratch
folder, and they go when it ends. So no later erase, forget or seclusion has a copy to look for.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from samestream.core.entries import File
from samestream.core.media import attachments
from samestream.core.media.attachments import ATTACHMENTS_FOLDER
from samestream.core.media.file_limits import MAX_MESSAGE_FILES_BYTES
from samestream.core.trust.audiences import Reach
from samestream.ledger import benches
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger

# Each command gets the attachments that it names, and the newest others up to these limits.
MAX_UNNAMED_FILES = 20
MAX_UNNAMED_BYTES = MAX_MESSAGE_FILES_BYTES
MAX_NAMED_FILES = 50


def gather(ledger: Ledger, reach: Reach, command: str) -> dict[int, File]:
    """Return the attachments for a command, by their seqs."""
    files = {}
    for seq in attachments.seqs_named_in(command)[:MAX_NAMED_FILES]:
        file = file_in_reach(ledger, reach, seq)
        if file:
            files[seq] = file

    conditions = [entries.c.kind == "file", entries.c.actor.in_(("owner", "guest"))]
    if not reach.history:
        conditions.append(entries.c.visit == reach.visit)
    size = 0
    for seq in ledger.seqs_where(*conditions, newest=MAX_UNNAMED_FILES):
        file = files.get(seq) or file_in_reach(ledger, reach, seq)
        if file:
            files[seq] = file
            size += len(file.data) or len(file.text)
        if size >= MAX_UNNAMED_BYTES:
            break
    return files


def write_copies(files: dict[int, File], scratch: Path) -> dict[int, Path]:
    """Write each file into a folder of its own, and return the copies by their seqs."""
    copies = {}
    for seq, file in files.items():
        path = scratch / attachments.path_for_commands(seq, file.name)
        path.parent.mkdir(parents=True)
        path.write_bytes(attachments.bytes_of(file))
        copies[seq] = path
    return copies


@contextmanager
def places_in(workspace: Path, folders: Sequence[Path], *, as_links: bool) -> Iterator[tuple[Path, ...]]:
    """Give each folder a place in the workspace during the block, and yield those that have one.

    A place is an empty folder to mount on, or a link where nothing can be mounted. The owner's own files stay.
    """
    parent = workspace / ATTACHMENTS_FOLDER
    was_there = os.path.lexists(parent)
    if not folders or (was_there and (parent.is_symlink() or not parent.is_dir())):
        yield ()
        return
    parent.mkdir(exist_ok=True)
    placed = []
    for folder in folders:
        place = parent / folder.name
        _remove_place(place)  # A crash may have left it.
        # Something else has that name, and it is not covered up.
        with suppress(OSError):
            if as_links:
                place.symlink_to(folder)
            else:
                place.mkdir()
            placed.append(folder)
    try:
        yield tuple(placed)
    finally:
        # The command may have put a link in the place of the folder.
        if not parent.is_symlink():
            for folder in placed:
                _remove_place(parent / folder.name)
            if not was_there:
                _remove_place(parent)


def _remove_place(place: Path) -> None:
    # It is gone already, or it holds files that are not ours.
    with suppress(OSError):
        if place.is_symlink():
            place.unlink()
        else:
            place.rmdir()


def file_in_reach(ledger: Ledger, reach: Reach, seq: int) -> File | None:
    """Return a file that came with a message, if both may be looked up."""
    entry = benches.entry_in_reach(ledger, reach, seq)
    if not entry or not isinstance(entry.body, File):
        return None
    carrier = benches.entry_in_reach(ledger, reach, entry.cites[0])
    return ledger.file(seq) if carrier and carrier.kind == "message" else None
