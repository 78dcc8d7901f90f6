"""This module runs an action's work between a snapshot and the record of what it has changed."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path

from samestream.core.trust.audiences import LOCAL_FOLDER
from samestream.i18n import tell
from samestream.work import added_folders, folder_lock
from samestream.work.action import ActionContext, ActionResult, StoppedWithChanges
from samestream.work.undo.recording import MAX_NAMED_PATHS
from samestream.work.undo.snapshot import Snapshot


async def with_undo(
    action_context: ActionContext,
    order_seq: int,
    tops: Sequence[Path],
    work: Callable[[Sequence[Path]], Awaitable[ActionResult]],
    guarded: Sequence[Path] = (),
) -> ActionResult:
    """Do work that can change these folders or files, and add to its result what it has changed.

    The work is given the paths in the `guarded` tops that have no copy, and must leave them alone.
    The caller holds the lock on files. Work that the owner stops can be undone too, since that is when they want to.
    """
    home = action_context.home
    closed = [place for place in added_folders.closed_places(home) if place not in tops]
    take_snapshot = partial(Snapshot, home, action_context.secrets, order_seq, tops, closed, guarded)
    snapshot = await folder_lock.finish_in_thread(take_snapshot)
    try:
        folder_lock.stop_if_cancelled()
        result = await work(snapshot.read_only)
    except asyncio.CancelledError as cancellation:
        raise StoppedWithChanges(await folder_lock.finish_in_thread(snapshot.record_changes)) from cancellation
    except Exception:
        # A snapshot that stayed would later take the owner's own changes for this order's.
        await folder_lock.finish_in_thread(snapshot.record_changes)
        raise
    changes = await folder_lock.finish_in_thread(snapshot.record_changes)
    text = result.text
    if changes.is_lasting:
        text += f"\n[{describe_loss(changes.lost)}]" if changes.record else f"\n{tell('sandbox.lasting')}"
    return result._replace(text=text, recorded=changes)


def describe_loss(lost: Sequence[str]) -> str:
    """Say what a partial undo leaves. A cloud model may read this, so nothing that is local-only is named."""
    names = [path for path in lost if LOCAL_FOLDER not in Path(path.lower()).parts][:MAX_NAMED_PATHS]
    if not names or len(names) < len(lost):
        names.append("…")
    return tell("undo.partial", paths=", ".join(names))
