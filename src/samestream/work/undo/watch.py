"""This module runs an action's work between a snapshot and the record of what it has changed."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path

from samestream.i18n import tell
from samestream.work import added_folders, folder_lock
from samestream.work.action import ActionContext, ActionResult, StoppedWithChanges
from samestream.work.undo.snapshot import Snapshot


async def with_undo(
    action_context: ActionContext, order_seq: int, tops: Sequence[Path], work: Callable[[], Awaitable[ActionResult]]
) -> ActionResult:
    """Do work that can change these folders or files, and add to its result what it has changed.

    The caller holds the lock on files. Work that the owner stops can be undone too, since that is when they want to.
    """
    home = action_context.home
    closed = [place for place in added_folders.closed_places(home) if place not in tops]
    snapshot = await folder_lock.finish_in_thread(partial(Snapshot, home, action_context.secrets, tops, closed))
    folder_lock.stop_if_cancelled()
    record_changes = partial(snapshot.record_changes, order_seq)
    try:
        result = await work()
    except asyncio.CancelledError as cancellation:
        raise StoppedWithChanges(await folder_lock.finish_in_thread(record_changes)) from cancellation
    changes = await folder_lock.finish_in_thread(record_changes)
    text = f"{result.text}\n{tell('sandbox.lasting')}" if changes.is_lasting else result.text
    return result._replace(text=text, recorded=changes)
