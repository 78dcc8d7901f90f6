"""This module decides which models are offered every tool, and how long a tool's result may be."""

ROOMY_WINDOW_TOKENS = 8000  # A model with a smaller window is offered only the basic tools.
MAX_TOOL_RESULT_CHARS = 20_000  # The usual room for one tool's result is never more than this.
LONG_RESULT_WINDOW_TOKENS = 30_000  # A model with this window or more can take a longer result.
MAX_LONG_RESULT_TOKENS = 50_000


def has_room_for_all_tools(window: int) -> bool:
    """Return whether a model with this window is offered more than the basic tools."""
    return window >= ROOMY_WINDOW_TOKENS


def room_for_result(window: int, token_allowance: int, calls_in_round: int) -> int:
    """Return the characters that one result of a round of calls may have. They fit even at two tokens each."""
    for_round = min(window // 6, token_allowance)
    return min(for_round // calls_in_round + 1, MAX_TOOL_RESULT_CHARS)


def tokens_for_long_result(window: int, token_allowance: int, calls_in_round: int) -> int:
    """Return the tokens that one result of a round may take if it has pictures, or goes on through a long text.

    Their cost is only estimated, so a small window gets no such room.
    """
    if window < LONG_RESULT_WINDOW_TOKENS:
        return 0
    # The allowance is in the dearest characters, and a text that is mostly letters has four characters to a token.
    return min(window // 4, MAX_LONG_RESULT_TOKENS, token_allowance // 4) // calls_in_round
