"""This module counts the turns that guests start in rooms, and says when they have had too many."""

from collections import defaultdict, deque

from samestream.core.channels import answer_rules

# No limit looks at more turns than the room's largest allowance.
MAX_COUNTED_TURNS = answer_rules.ROOM_RATE_LIMITS[-1][1]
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
        if not answer_rules.is_within_rate(guest_turns, at, answer_rules.GUEST_RATE_LIMITS):
            return False
        if not answer_rules.is_within_rate(room_turns, at, answer_rules.ROOM_RATE_LIMITS):
            return False
        guest_turns.append(at)
        room_turns.append(at)
        return True
