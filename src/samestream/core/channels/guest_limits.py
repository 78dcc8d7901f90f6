"""This module limits the guests of a room: how many turns they may start, and how much of their files is fetched."""

from collections import defaultdict, deque
from typing import NamedTuple

from samestream.core.turn.limits import is_within_rate


class RateLimit(NamedTuple):
    """Within any span of this many seconds there may be at most this many turns."""

    seconds: int
    turns: int


# The first limits hold for each guest, and the second for all the guests of a room together.
GUEST_RATE_LIMITS = (RateLimit(seconds=60, turns=5), RateLimit(seconds=3600, turns=40))
ROOM_RATE_LIMITS = (RateLimit(seconds=3600, turns=120), RateLimit(seconds=86_400, turns=500))
GUEST_BYTES_PER_DAY = 100_000_000  # This much of their files is fetched for a room's guests in a day.
GUEST_FILES_TIMEOUT_SECONDS = 20  # Fetching and opening the files of one guest's message may take this long.

# No limit looks at more turns than the room's largest allowance.
MAX_COUNTED_TURNS = ROOM_RATE_LIMITS[-1][1]
# This stands in place of a sender for the count of a whole room.
ALL_GUESTS = ""


class GuestTurnLimiter:
    """This limits each guest, and all the guests of a room together. The counts are kept only in memory."""

    def __init__(self) -> None:
        # These are the times of the latest turns, by chat and sender.
        self._turn_times: dict[tuple[int, str], deque[float]] = defaultdict(lambda: deque(maxlen=MAX_COUNTED_TURNS))

    def try_take_turn(self, chat_seq: int, sender: str, at: float) -> bool:
        """Count a turn at that time if the limits allow it, and return whether they do."""
        guest_turns = self._turn_times[chat_seq, sender]
        room_turns = self._turn_times[chat_seq, ALL_GUESTS]
        if not is_within_rate(guest_turns, at, GUEST_RATE_LIMITS):
            return False
        if not is_within_rate(room_turns, at, ROOM_RATE_LIMITS):
            return False
        guest_turns.append(at)
        room_turns.append(at)
        return True
