"""When a sleep is due, and which turns it replaces."""

from collections.abc import Sequence

from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import Drop, Purpose, Reply, Target
from samestream.core.fold import Row
from samestream.core.memory import evidence
from samestream.core.sleep.simple_models import is_simple_model, sentences_to_offer
from samestream.core.symbols import reports

MAX_KEPT_TURNS = 4  # A sleep leaves at most this many of the latest turns on the bench.
MAX_FAILED_SLEEPS = 3  # After this many failed sleeps in a row, the oldest turns are dropped instead.

# The bench may fill this share of the usable window. The rest is for the next turn and the sleep's own question.
TARGET_SHARE = 0.8

# A model is in a rut when this many replies in a row open with this many of the same words.
RUT_REPLIES = 3
RUT_WORDS = 3


def bench_target_for(configured: int, model: Target) -> int:
    """Return the tokens past which a bench is due to sleep: the config's target, or less in a small window."""
    usable_window = model.window - model.reserve
    return min(configured, round(usable_window * TARGET_SHARE))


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


def is_in_a_rut(model: Target, rows: Sequence[Row]) -> bool:
    """Return whether the model is copying its own replies. The smallest do, and then go on whatever is asked."""
    if model.api != "embedded" or model.tools:
        return False
    replies = [row.entry.body for row in rows if isinstance(row.entry.body, Reply)]
    if len(replies) < RUT_REPLIES:
        return False
    openings = {tuple(reply.text.split()[:RUT_WORDS]) for reply in replies[-RUT_REPLIES:]}
    return len(openings) == 1


def is_private_mark(row: Row) -> bool:
    """Return whether a row stands for a private turn, which has left the bench and is settled apart."""
    return isinstance(row.entry.body, Drop) and row.entry.body.why == "private"


def is_worth_asking(purpose: Purpose, model: Target, rows: Sequence[Row]) -> bool:
    """Return whether the rows hold anything that the model could make notes or a snapshot of."""
    if is_simple_model(model):
        return bool(sentences_to_offer(purpose, rows) or reports.naming_sentences(rows))
    return any(row.entry.kind in evidence.SPOKEN_KINDS or row.entry.kind == "sleep" for row in rows)
