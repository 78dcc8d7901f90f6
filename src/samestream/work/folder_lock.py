"""This module lets one order at a time change files, so that its changes do not pass for another's."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import lru_cache
from pathlib import Path

from samestream.work.real_paths import is_within_any

_folders_in_use: list[Path] = []


@asynccontextmanager
async def holding_files() -> AsyncIterator[None]:
    """Wait until no other command, write or undo is at work, and keep them waiting during the block."""
    async with _lock_of(asyncio.get_running_loop()):
        try:
            yield
        finally:
            _folders_in_use.clear()


def mark_in_use(folders: Sequence[Path]) -> None:
    """Say that a command can change these folders until the block of `holding_files` ends."""
    _folders_in_use.extend(folders)


def is_in_use(path: Path) -> bool:
    """Say whether a running command can change this real path.

    It could put a link there between a check of the path and its use, so nothing outside the sandbox may open it.
    """
    return is_within_any(path, _folders_in_use)


@lru_cache(maxsize=1)
def _lock_of(loop: asyncio.AbstractEventLoop) -> asyncio.Lock:
    """Return the lock. It belongs to one event loop, which is why the loop is the cache's key."""
    return asyncio.Lock()
