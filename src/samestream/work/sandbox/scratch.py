"""This module keeps the scratch folder of the command that is running. It is in the home, so that an erase finds it."""

import os
import shutil
import stat
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from samestream.core.media.attachments import ATTACHMENTS_FOLDER
from samestream.home.disk import explain_file_errors
from samestream.home.folder import Home
from samestream.work.folder_lock import finish_in_thread
from samestream.work.real_paths import real_path


@asynccontextmanager
async def fresh_folder(home: Home) -> AsyncIterator[Path]:
    """Yield an empty folder, and delete it afterwards. The caller holds the lock on files."""
    await finish_in_thread(lambda: remove(home))
    home.scratch.mkdir()
    try:
        yield real_path(home.scratch)
    finally:
        await finish_in_thread(lambda: remove(home))


def remove(home: Home) -> None:
    """Delete the folder, even if a command has made parts of it read-only. No command may be running."""
    waiting = [str(home.scratch)]
    while waiting:
        folder = waiting.pop()
        # It is not there, or it lies too deep. Whatever then stays makes the next command fail, with the reason.
        with suppress(OSError):
            os.chmod(folder, stat.S_IRWXU)
            waiting += [entry.path for entry in os.scandir(folder) if entry.is_dir(follow_symlinks=False)]
    shutil.rmtree(home.scratch, ignore_errors=True)


def erase_attachments(home: Home, gone_seqs: set[int]) -> None:
    """Take the copies of erased attachments from a command that is still running."""
    with explain_file_errors(home.scratch):
        for copy in (home.scratch / ATTACHMENTS_FOLDER).glob("*/*"):
            if int(copy.parent.name) in gone_seqs:
                copy.unlink(missing_ok=True)
