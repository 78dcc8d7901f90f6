"""This module keeps the chat's two threads from printing into each other's lines."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from prompt_toolkit.patch_stdout import patch_stdout

# The thread that reads the input holds this except while the prompt is up. The other takes it for each thing it prints.
PRINT_LOCK = threading.RLock()


@contextmanager
def printing_above_prompt() -> Iterator[None]:
    """Let the other thread print for as long as the block shows a prompt. The caller holds the lock."""
    with patch_stdout(raw=True):
        PRINT_LOCK.release()
        try:
            yield
        finally:
            PRINT_LOCK.acquire()
