"""How long the side turn of a sleep or a settle may go on, and what it may use."""

from samestream.core.entries import FailureCause

MAX_STEPS = 10
TOOL_NAMES = ("read", "write", "move", "recall", "symbol")
# With less room than this left in the window, another round of calls might not fit.
MIN_TOKENS_FOR_A_ROUND = 400
CROWDED_FOLDER_NOTES = 15  # The agent is asked to sort a folder that has more of its notes than this.


def room_for_rounds(window: int) -> int:
    """Return the tokens that are kept free for the calls and their results."""
    return window // 10


def limit_reached(steps_taken: int, *, spent: int, budget: int, size: int, window: int) -> FailureCause | None:
    """Return the limit that allows only one more request, if any does. That request will have about `size` tokens."""
    if spent + 2 * size > budget:
        return "sleep_budget"
    if steps_taken + 1 >= MAX_STEPS or window - size < MIN_TOKENS_FOR_A_ROUND:
        return "step_limit"
    return None
