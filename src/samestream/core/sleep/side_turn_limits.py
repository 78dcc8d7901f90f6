"""How long the side turn of a sleep or a settle may go on, and what it may use."""

from samestream.core.entries import FailureCause, Target

MAX_STEPS = 10
MIN_WINDOW_TOKENS = 6000  # In a smaller window the tools and the question would leave no room for the talk.
TOOL_NAMES = ("read", "write", "move", "recall", "symbol")
# With less room than this left in the window, another round of calls might not fit.
MIN_TOKENS_FOR_A_ROUND = 400
CROWDED_FOLDER_NOTES = 15  # The agent is asked to sort a folder that has more of its notes than this.


def takes_side_turn(model: Target) -> bool:
    """Return whether a model keeps its notes with tools. Any other gets one request, and picks sentences."""
    return model.tools and model.window >= MIN_WINDOW_TOKENS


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
