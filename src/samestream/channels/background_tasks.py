"""This module keeps track of the asyncio tasks of one channel, so that they all end when it closes."""

import asyncio
from collections.abc import Coroutine, Hashable
from functools import partial

from samestream.errors import SamestreamError
from samestream.resident.faults import log_fault


class BackgroundTasks:
    """This holds tasks until they end. A task can have a key, by which a caller avoids starting the same work twice."""

    def __init__(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[None]] = {}

    def start(self, work: Coroutine[None, None, None], key: Hashable = None) -> asyncio.Task[None]:
        """Run the work in a new task."""
        task = asyncio.create_task(work)
        key = key or task
        self._tasks[key] = task
        task.add_done_callback(partial(self._on_done, key))
        return task

    def get(self, key: Hashable) -> asyncio.Task[None] | None:
        """Return the task with that key. It may have only just ended."""
        return self._tasks.get(key)

    async def close(self) -> None:
        """Cancel every task, and wait until all have ended."""
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _on_done(self, key: Hashable, task: asyncio.Task[None]) -> None:
        """Drop the task, unless a newer one has taken its key, and log its error if that is a fault."""
        if self._tasks.get(key) is task:
            del self._tasks[key]
        if task.cancelled():
            return
        error = task.exception()
        # A SamestreamError is an expected condition, such as a full disk. An unsent reply stays in the outbox.
        if error and not isinstance(error, SamestreamError):
            log_fault(error)
