"""This module decides which models are offered every tool, and how long a tool's result may be."""

ROOMY_WINDOW_TOKENS = 8000  # A model with a smaller window is offered only the basic tools.
MAX_TOOL_RESULT_CHARS = 20_000  # The room for one tool's result, such as a page of a file, is never more than this.


def has_room_for_all_tools(window: int) -> bool:
    """Return whether a model with this window is offered more than the basic tools."""
    return window >= ROOMY_WINDOW_TOKENS


def room_for_result(window: int, token_allowance: int, calls_in_round: int) -> int:
    """Return the characters that one result of a round of calls may have. They fit even at two tokens each."""
    for_round = min(window // 6, token_allowance)
    return min(for_round // calls_in_round + 1, MAX_TOOL_RESULT_CHARS)
