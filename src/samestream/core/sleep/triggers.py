"""When a sleep or a settle is due, and whether it is worth its request."""

from collections.abc import Sequence

from samestream.core.entries import Drop, Reply, Target
from samestream.core.fold import Row
from samestream.core.memory.voices import SPOKEN_KINDS
from samestream.core.sleep.sentence_picks import is_simple_model, naming_sentences, sentences_to_offer

# If trimming gets the bench down to this share of its target, there is no sleep.
TRIMMED_ENOUGH_SHARE = 0.75

# The bench may fill this share of the usable window. The rest is for the next turn and the sleep's own question.
TARGET_SHARE = 0.8

# A model is in a rut when this many replies in a row open with this many of the same words.
RUT_REPLIES = 3
RUT_WORDS = 3

SETTLE_AFTER_QUIET_SECONDS = 30 * 60  # A settle starts once no message has come for this long.


def bench_target_for(configured: int, model: Target) -> int:
    """Return the tokens past which a bench is due to sleep: the config's target, or less in a small window."""
    usable_window = model.window - model.reserve
    return min(configured, round(usable_window * TARGET_SHARE))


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


def is_worth_asking(model: Target, rows: Sequence[Row]) -> bool:
    """Return whether the rows hold anything that the model could make notes or a snapshot of."""
    if is_simple_model(model):
        return bool(sentences_to_offer(rows) or naming_sentences(rows))
    return any(row.entry.kind in SPOKEN_KINDS or row.entry.kind == "sleep" for row in rows)


def would_sleep_help(replaced_tokens: int, size: int, target: int) -> bool:
    """Return whether a sleep would replace enough of the bench. It would not, where the head is what is large."""
    return replaced_tokens >= max(target / 4, size / 8)


def tokens_to_spare_a_sleep(size: int, target: int) -> float:
    """Return the tokens that trimming must free on a bench of that size, for there to be no sleep."""
    return size - target * TRIMMED_ENOUGH_SHARE
