"""This module lets one order at a time change files, so that its changes do not pass for another's."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from samestream.work.real_paths import is_within_any

T = TypeVar("T")

_folders_in_use: list[Path] = []


@asynccontextmanager
async def holding_files() -> AsyncIterator[None]:
    """Wait until no other command, write or undo is at work, and keep them waiting during the block."""
    async with _lock_of(asyncio.get_running_loop()):
        try:
            yield
        finally:
            _folders_in_use.clear()


@asynccontextmanager
async def holding_files_within(seconds: float | None) -> AsyncIterator[None]:
    """Do as `holding_files` does, but run the block without the files if they are not free in time."""
    async with AsyncExitStack() as stack:
        with suppress(TimeoutError):  # The block then finds their folders in use.
            async with asyncio.timeout(seconds):
                await stack.enter_async_context(holding_files())
        yield


async def finish_in_thread(work: Callable[[], T]) -> T:
    """Do work on files to its end, even if the order is cancelled meanwhile, so that it cannot outlast the lock."""
    thread = asyncio.ensure_future(asyncio.to_thread(work))
    while not thread.done():
        # A caller that has more to do calls `stop_if_cancelled`.
        with suppress(asyncio.CancelledError):
            await asyncio.wait([thread])
    return thread.result()


def stop_if_cancelled() -> None:
    """Raise a cancellation that came during `finish_in_thread`."""
    task = asyncio.current_task()
    if task and task.cancelling():
        raise asyncio.CancelledError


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
