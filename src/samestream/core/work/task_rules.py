"""This module holds the limits of background tasks, and works out how far one has come.

A background task is an order that stays open while one long turn runs in a visit and on a bench of its own. It has
nothing to do with a job of the kind `task`, which takes an ordinary turn when it is due.
"""

from typing import Final, NamedTuple

from samestream.core import entries as e
from samestream.core.trust import audiences, contracts, visits

# These name the actions. The colon keeps them apart from any action of the owner's.
START: Final = "task:start"
STEER: Final = "task:steer"
CANCEL: Final = "task:cancel"

MAX_STEPS = 200
MAX_OPEN_TASKS = 5  # The asker's own that wait for approval count too.
MAX_BRIEF_CHARS = 10_000
MAX_STEERING_CHARS = 2000
CACHED_TOKENS_PER_TOKEN = 10  # Providers charge about a tenth for what they read from their cache.

# Old results leave the bench once a request is this many times the size at which a talk would sleep.
TRIM_ABOVE_BENCH_TARGETS = 2
KEPT_RESULTS_SHARE = 1 / 3  # This share of the long results stays at a trim, the newest.

# A task cannot start tasks, and what the other tools do needs the owner's own talk.
REFUSED_TOOL_NAMES = frozenset({"background", "take_back", "sleep", "symbol"})

# After a failure that may pass, a task tries again after each of these pauses. Then it waits for the owner.
RETRY_PAUSES_SECONDS = (2, 15, 60, 300, 900)
PASSING_CAUSES: frozenset[e.FailureCause] = frozenset(
    {"unreachable", "timeout", "cut", "garbled", "overloaded", "rate_limit", "empty", "proxy", "crashed", "unwritable"}
)


class TaskProgress(NamedTuple):
    """This is how far a task has come, as the entries of its visit tell."""

    steps: int = 0
    tokens: int = 0
    cost: float = 0  # This stays 0 for a model with no price.
    last_request: int = 0
    last_estimate: int = 0  # This stands in for the last request's tokens, if its provider reports none.
    audience: e.Audience = "owner"  # This is the narrowest of all that the task has seen.


def progress_after(progress: TaskProgress, entry: e.Entry) -> TaskProgress:
    """Return the progress after one more entry of the task's visit."""
    progress = progress._replace(audience=audiences.narrowest(progress.audience, [entry.audience]))
    body = entry.body
    if entry.kind == "remark":  # One that has been erased still counts.
        return progress._replace(steps=progress.steps + 1)
    if isinstance(body, e.ModelRequest):
        return progress._replace(last_request=entry.seq, last_estimate=body.estimate)
    if isinstance(body, e.Usage):
        tokens = _counted_tokens(body, progress.last_estimate)
        return progress._replace(tokens=progress.tokens + tokens, cost=progress.cost + (body.cost or 0))
    return progress


def is_at_limit(progress: TaskProgress, max_tokens: int, max_cost: float) -> bool:
    """Return whether the step that has just been recorded is the last, after which the task must sum up."""
    return progress.steps >= MAX_STEPS or progress.tokens >= max_tokens or progress.cost >= max_cost


def pause_after(cause: e.FailureCause, failures_in_a_row: int) -> float | None:
    """Return the seconds after which a task tries again, or None if it must wait for the owner."""
    if cause not in PASSING_CAUSES or failures_in_a_row > len(RETRY_PAUSES_SECONDS):
        return None
    return RETRY_PAUSES_SECONDS[failures_in_a_row - 1]


def is_stopped_by(reason: e.CloseReason, contract: e.Contract) -> bool:
    """Return whether the close of the visit that asked for a task stops it. A visit that only renews has not ended."""
    return not (reason in visits.LAPSE_REASONS and contracts.keeps_bench(contract))


def _counted_tokens(usage: e.Usage, estimate: int) -> int:
    used = usage.tokens
    if not used or not used.input:
        return 0 if usage.cause else estimate
    cached = min(used.cached, used.input)
    return used.input - cached + cached // CACHED_TOKENS_PER_TOKEN + used.output
