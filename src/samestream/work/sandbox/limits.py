"""This module watches the memory, the processes and the disk that a running command uses.

It looks several times a second, because a user without privileges has no control group on most machines. The launcher
adds the two limits that the kernel can keep by itself: the size of one file, and the number of threads.
"""

import asyncio
import os
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from samestream.home.disk import LOW_DISK_BYTES
from samestream.home.work_config import WorkConfig
from samestream.i18n import tell

if TYPE_CHECKING:
    import psutil

MEGABYTE = 1_000_000
BLOCK_BYTES = 512
POLL_SECONDS = 0.1
THREADS_PER_PROCESS = 8
# A command is stopped while the ledger still has room, unless it has itself taken hardly any.
DISK_RESERVE_BYTES = 5 * LOW_DISK_BYTES
HARMLESS_GROWTH_BYTES = 50 * MEGABYTE


class CommandLimits:
    """This holds the limits of one command, which can write to these folders. Make it as the command starts."""

    def __init__(self, config: WorkConfig, writable_folders: Sequence[Path]) -> None:
        import psutil  # It is loaded with the first command, so that start-up does not pay for it.

        self.max_disk_bytes = config.disk_mb * MEGABYTE
        self.max_threads = config.processes * THREADS_PER_PROCESS
        self._max_processes = config.processes
        self._max_memory_bytes = config.memory_mb * MEGABYTE if config.memory_mb else psutil.virtual_memory().total // 2
        self._folders = writable_folders
        self._free_at_start = {folder: shutil.disk_usage(folder).free for folder in writable_folders}
        self._began_at_ns = time.time_ns()

    async def wait_for_excess(self, pid: int) -> str:
        """Wait until the process and its descendants pass a limit, and return the sentence that says which."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            excess = await asyncio.to_thread(self._find_excess, pid)
            if excess:
                return excess

    def _find_excess(self, pid: int) -> str:
        import psutil

        try:
            processes = psutil.Process(pid).children(recursive=True)
        except psutil.NoSuchProcess:
            # The command has just ended.
            return ""
        if len(processes) > self._max_processes:
            return tell("sandbox.processes", limit=self._max_processes)
        # The quick measure counts shared pages once for each process, so the slow one has the last word.
        if all(_memory_of(processes, exactly=exactly) > self._max_memory_bytes for exactly in (False, True)):
            return tell("sandbox.memory", limit=self._max_memory_bytes // MEGABYTE)
        return self._find_disk_excess()

    def _find_disk_excess(self) -> str:
        for folder, free_at_start in self._free_at_start.items():
            # An erase may have removed the command's scratch folder.
            with suppress(FileNotFoundError):
                free = shutil.disk_usage(folder).free
                taken = free_at_start - free
                if free < DISK_RESERVE_BYTES and taken > HARMLESS_GROWTH_BYTES:
                    return tell("sandbox.disk_full")
                # Other programs use the disk too, so the command's own files have the last word.
                if taken > self.max_disk_bytes and self._bytes_written() > self.max_disk_bytes:
                    return tell("sandbox.disk", limit=self.max_disk_bytes // MEGABYTE)
        return ""

    def _bytes_written(self) -> int:
        """Return the room that is taken by the files which have changed since the command began."""
        total = 0
        for folder in self._folders:
            for parent, _, names in os.walk(folder):
                for name in names:
                    # The command may have just removed it.
                    with suppress(OSError):
                        status = os.lstat(os.path.join(parent, name))
                        if status.st_ctime_ns >= self._began_at_ns:
                            total += status.st_blocks * BLOCK_BYTES
        return total


def _memory_of(processes: Sequence["psutil.Process"], *, exactly: bool) -> int:
    import psutil

    total = 0
    for process in processes:
        # It may have just ended.
        with suppress(psutil.Error):
            size = process.memory_info().rss
            if exactly:
                # Only Linux divides shared pages among their users, and it may refuse to tell.
                with suppress(psutil.AccessDenied):
                    size = getattr(process.memory_full_info(), "pss", size)
            total += size
    return total
