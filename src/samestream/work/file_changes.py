"""What a command did to the files that it could reach, and putting them back."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from samestream.core.entries import Changed, File
from samestream.core.media import attachments
from samestream.errors import RequestError

MOST_SEEN, MOST_HELD = 50_000, 50_000_000  # files that are watched; bytes that are held while the command runs
MOST_CHANGED, MOST_KEPT = 200, 5_000_000  # files and bytes that go on the ledger


class FileStamp(NamedTuple):
    size: int
    mode: int
    changed: int
    inode: int


class FolderSnapshot:
    """It holds the smaller files in memory. Only those that change are kept."""

    def __init__(self, folders: Sequence[Path], hidden: Sequence[Path] = ()) -> None:
        self._folders, self._hidden = folders, set(hidden)
        self._before, self._held, room = self._stamps(), dict[str, bytes](), MOST_HELD
        for path, stamp in sorted(self._before.items(), key=lambda each: each[1].size):
            if stat.S_ISREG(stamp.mode) and (room := room - stamp.size) >= 0:
                with suppress(OSError):  # it is unreadable, or another program has just removed it
                    self._held[path] = Path(path).read_bytes()

    def changes(self, scrub: Callable[[str], str]) -> tuple[list[tuple[Changed, File | None]], bool]:
        """With their old content; and whether some cannot be undone, in which case none is given."""
        after, found = self._stamps(), list[tuple[Changed, File | None]]()
        paths = sorted(path for path in self._before | after if self._before.get(path) != after.get(path))
        if len(paths) > MOST_CHANGED or max(len(after), len(self._before)) > MOST_SEEN:
            return [], True
        for path in paths:
            old, data = self._before.get(path), self._held.get(path)
            copy = attachments.kept(os.path.basename(path), data, "", scrub) if data is not None else None
            if (
                not path.isprintable()
                or scrub(path) != path
                or (old and not (copy and attachments.content(copy) == data))
            ):
                return [], True
            found.append((Changed(path, digest(path), old.mode if old else 0), copy))
        return ([], True) if sum(len(self._held.get(path, b"")) for path in paths) > MOST_KEPT else (found, False)

    def _stamps(self) -> dict[str, FileStamp]:
        found = {}
        for path in (each for folder in self._folders for each in self._walk(folder)):
            with suppress(OSError):
                facts = os.lstat(path)
                found[path] = FileStamp(facts.st_size, facts.st_mode, facts.st_ctime_ns, facts.st_ino)
            if len(found) > MOST_SEEN:
                break
        return found

    def _walk(self, top: Path) -> Iterator[str]:
        for place, folders, names in os.walk(top):
            folders[:] = [name for name in folders if Path(place, name) not in self._hidden]
            links = [name for name in folders if os.path.islink(os.path.join(place, name))]
            yield from (os.path.join(place, name) for name in (*names, *links) if Path(place, name) not in self._hidden)


def digest(path: str) -> str:
    if os.path.isfile(path) and not os.path.islink(path):
        with suppress(OSError), open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    return "other" if os.path.lexists(path) else ""


def demand_unchanged(changed: Sequence[Changed]) -> None:
    """A folder that has become a link would lead the undo somewhere else."""
    for each in changed:
        if digest(each.path) != each.after or os.path.realpath(Path(each.path).parent) != str(Path(each.path).parent):
            raise RequestError("request.moved_on", path=each.path)


def restore(changed: Changed, copy: File | None) -> None:
    (path := Path(changed.path)).unlink(missing_ok=True)
    if copy:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(attachments.content(copy))
        path.chmod(stat.S_IMODE(changed.mode))
