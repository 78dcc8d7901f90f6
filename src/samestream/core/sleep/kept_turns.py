"""Which of the latest turns stay on the bench through a sleep, and which it replaces."""

from collections.abc import Sequence

from samestream.core.bench.tokens import TokenRates
from samestream.core.fold import Row

MAX_KEPT_TURNS = 4  # A sleep leaves at most this many of the latest turns on the bench.


def turns_to_replace(turns: Sequence[list[Row]], rates: TokenRates, target: int) -> Sequence[list[Row]]:
    """Return the turns that a sleep replaces.

    A few of the latest stay, but no more than half of the turns, and no more than fit in a fifth of the target.
    """
    # Of a turn that was erased or forgotten only the `Turn` row is left, and that does not count.
    whole_turns = [turn for turn in turns if len(turn) > 1]
    most_kept = min(MAX_KEPT_TURNS, len(whole_turns) // 2)
    newest_first = turns[::-1]
    kept = turns_that_fit(newest_first[:most_kept], rates, target / 5)
    return turns[: len(turns) - len(kept)]


def turns_that_fit(turns: Sequence[list[Row]], rates: TokenRates, room: float) -> Sequence[list[Row]]:
    """Return as many of the first turns as fit in `room` tokens."""
    total = 0
    for index, turn in enumerate(turns):
        total += rates.of_rows(turn)
        if total > room:
            return turns[:index]
    return turns[:]
