"""This module works out how much of a chat app's history is read after downtime."""

import time

from samestream.channels.adapter import CLOCK_SKEW_SECONDS, Adapter, MissedHistory
from samestream.channels.chat_directory import ChatDirectory

# After downtime, the history is read no further back than this.
MAX_CATCH_UP_SECONDS = 7 * 86_400


def missed_history(name: str, adapter: Adapter, directory: ChatDirectory) -> MissedHistory:
    """Return the part of the app's history that has not been dealt with."""
    if name not in directory.positions:
        # At the first start nothing has been missed, so begin at the present.
        directory.advance_position(name, adapter.position(time.time() - CLOCK_SKEW_SECONDS))
    earliest = adapter.position(time.time() - MAX_CATCH_UP_SECONDS)
    after = max(directory.positions.get(name, 0), earliest)
    return MissedHistory(after, directory.owner(name), directory.admitted_groups(name))
