"""The rules for which calls of one step are put to the owner together, and which of them run at the same time.

A *stretch* is a run of neighbouring calls whose orders are all raised before any of them begins.
"""

from collections.abc import Sequence
from typing import NamedTuple

MAX_STRETCH_CALLS = 10  # No more orders than this are in one question, or run at the same time.


class CallTraits(NamedTuple):
    """This says how one call bears on the others of its step."""

    raises_order: bool = False
    only_looks: bool = False  # It changes no note, no file, nothing on the bench and nothing in the world.
    stands_alone: bool = False  # What its order would do is known only once the calls before it have their results.


def split_into_stretches(calls: Sequence[CallTraits]) -> list[slice]:
    """Divide a step's calls, in order.

    A stretch begins with an order, and any call outside one stands alone. A change that is no order ends a stretch,
    because the next order may rest on it, as a command rests on the script that has just been written.
    """
    stretches: list[slice] = []
    for position, call in enumerate(calls):
        start = stretches[-1].start if stretches else position
        is_apart = call.stands_alone or calls[start].stands_alone
        has_room = 0 < position - start < MAX_STRETCH_CALLS and not is_apart
        if has_room and calls[start].raises_order and (call.raises_order or call.only_looks):
            stretches[-1] = slice(start, position + 1)
        else:
            stretches.append(slice(position, position + 1))
    return stretches


def free_to_begin(stretch: Sequence[CallTraits], position: int) -> slice:
    """Return the calls that may be under way once all before `position` have their results.

    Neighbours that only look run together. A call that changes anything runs alone.
    """
    end = position + 1
    while stretch[position].only_looks and end < len(stretch) and stretch[end].only_looks:
        end += 1
    return slice(position, end)
