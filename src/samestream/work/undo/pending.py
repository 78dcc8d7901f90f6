"""This module keeps the snapshot of the order that is running on the disk, so that it outlasts a crash."""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec import Struct

from samestream.home.folder import Home
from samestream.work.undo import store
from samestream.work.undo.states import PathState

LISTING_FILE = "listing"


class Listing(Struct, array_like=True):
    """This says how one watched folder or file was. Paths are bytes, since a name need not be valid text."""

    top: bytes
    copies: str  # This is the name of its folder in `current/`.
    states: list[tuple[bytes, bytes, PathState]]  # Each has a path, a link's target, and the rest of its state.
    # These paths may not be written down, as they hold a secret or erased words. Digests stand for path and state.
    unnamed: dict[str, str] = {}

    def states_by_path(self) -> dict[str, PathState]:
        return {os.fsdecode(path): state._replace(target=os.fsdecode(target)) for path, target, state in self.states}

    def leave_unnamed(self, must_go: Callable[[str], bool]) -> list[str]:
        """Put digests in the place of the paths whose name or target must go, and return those paths."""
        if not must_go(os.fsdecode(b"\n".join(path + b" " + target for path, target, _ in self.states))):
            return []
        states = self.states_by_path()
        paths = [path for path, state in states.items() if must_go(f"{path} {state.target}")]
        self.unnamed |= {digest_of(path): digest_of(states.pop(path)) for path in paths}
        self.states = packed(states)
        return paths


class Pending(Struct, array_like=True):
    """This holds all that is needed, besides the copies, to record what an order has changed."""

    order_seq: int
    listings: list[Listing]
    closed: list[bytes]
    # A command can rename a folder above a closed place, so each is known by its inode too.
    closed_inodes: set[tuple[int, int]]
    has_unwatched: bool = False  # The order can also change a folder that is too large to list.


def packed(states: dict[str, PathState]) -> list[tuple[bytes, bytes, PathState]]:
    return [(os.fsencode(path), os.fsencode(state.target), state._replace(target="")) for path, state in states.items()]


def digest_of(value: str | PathState) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def folder(home: Home) -> Path:
    return home.undo / "pending"


def save(home: Home, pending: Pending) -> None:
    folder(home).mkdir(parents=True, exist_ok=True)
    store.replace_file(folder(home) / LISTING_FILE, msgspec.msgpack.encode(pending))


def load(home: Home) -> Pending | None:
    try:
        return msgspec.msgpack.decode((folder(home) / LISTING_FILE).read_bytes(), type=Pending)
    except (OSError, msgspec.DecodeError):
        # No order is under way, or its snapshot could not be saved.
        return None


def discard(home: Home) -> None:
    if folder(home).exists():
        shutil.rmtree(folder(home))
