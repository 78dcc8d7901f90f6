"""This module learns which attachments a command has opened, since its output may then hold any part of them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def watching(copies: Mapping[int, Path]) -> Iterator[Callable[[], set[int]]]:
    """Watch these files, and yield a function to call once, which returns the seqs of those that have been opened.

    Where that cannot be known, it returns them all. Access times would not tell, as a read-only mount keeps none.
    """
    with ExitStack() as stack:
        yield _start_watching(copies, stack) if copies else set


def _start_watching(copies: Mapping[int, Path], stack: ExitStack) -> Callable[[], set[int]]:
    try:
        from inotify_simple import INotify, flags

        queue = stack.enter_context(INotify())
        # Each watch reports only its first event, so a command cannot make the queue overflow.
        seq_by_watch = {queue.add_watch(path, flags.OPEN | flags.ONESHOT): seq for seq, path in copies.items()}
    except (ImportError, OSError):
        # Only Linux has the library, and it may allow no more watches.
        return lambda: set(copies)
    return lambda: {seq_by_watch[event.wd] for event in queue.read(timeout=0) if event.mask & flags.OPEN}
