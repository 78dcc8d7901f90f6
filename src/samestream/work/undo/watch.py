"""This module runs an action's work between a snapshot and the record of what it has changed."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from samestream.i18n import tell
from samestream.work import added_folders
from samestream.work.action import ActionContext, ActionResult, StoppedWithChanges
from samestream.work.undo.snapshot import RecordedChanges, Snapshot


async def with_undo(
    action_context: ActionContext, order_seq: int, tops: Sequence[Path], work: Callable[[], Awaitable[ActionResult]]
) -> ActionResult:
    """Do work that can change these folders or files, and add to its result what it has changed.

    The caller holds the lock on files. Work that the owner stops can be undone too, since that is when they want to.
    """
    home = action_context.home
    closed = [place for place in added_folders.closed_places(home) if place not in tops]
    snapshot = await asyncio.to_thread(Snapshot, home, action_context.secrets, tops, closed)
    try:
        result = await work()
    except asyncio.CancelledError as cancellation:
        raise StoppedWithChanges(await _record(snapshot, order_seq)) from cancellation
    changes = await _record(snapshot, order_seq)
    text = f"{result.text}\n{tell('sandbox.lasting')}" if changes.is_lasting else result.text
    return result._replace(text=text, recorded=changes)


async def _record(snapshot: Snapshot, order_seq: int) -> RecordedChanges:
    recording = asyncio.ensure_future(asyncio.to_thread(snapshot.record_changes, order_seq))
    try:
        return await asyncio.shield(recording)
    except asyncio.CancelledError as cancellation:
        raise StoppedWithChanges(await recording) from cancellation
