"""How long a sleep's summary should be, and how long it may be."""

MIN_SUMMARY_WORDS = 15
MAX_SUMMARY_WORDS = 600

# However small the target, a summary below this size is not too long for it.
SHORT_SUMMARY_TOKENS = 200


def summary_words(replaced_tokens: int, target: int) -> int:
    """Return how many words the model is asked for."""
    words = min(replaced_tokens // 4, target // 12, MAX_SUMMARY_WORDS)
    return max(words, MIN_SUMMARY_WORDS)


def is_summary_too_long(tokens: int, replaced_tokens: int, target: int) -> bool:
    """Return whether a summary is as long as what it replaces, or as half the target. The sleep then fails."""
    return tokens >= min(replaced_tokens, max(target // 2, SHORT_SUMMARY_TOKENS))
