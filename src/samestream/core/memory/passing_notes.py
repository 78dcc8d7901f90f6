"""Moods and lapses: how they are recognised, where they are noted, and how long they are kept."""

import re
from datetime import date, timedelta

from samestream.core.memory.evidence import has_pattern
from samestream.core.memory.note_format import last_day_of

PASSING_DAYS = 7  # A mood or a lapse is kept for this long.
PASSING_NOTE = "silt/passing.md"  # Moods and lapses go into this note, where they expire.

# It tells of a mood or a lapse, which will pass.
MOOD = re.compile(
    r"(\b(i|user|owner)\W|^\W*)(am|m|is|feels?|feeling) (\w+ ){0,2}"
    r"(tired(?! of)|exhausted|sad|angry|upset|stressed|grumpy|bored|furious)\b"
    r"|\boverslept\b|(很|好|太|有点|真)(累|难过|生气|郁闷|烦)|心情"
)

# It asks for something to be remembered.
WISH_TO_KEEP = re.compile(
    r"\b(remember|note|save|jot|record) (this|that|it|these|those)\b|\b(write|note|jot) (\w+ )?down\b"
    r"|\b(a|my|your) notes?\b|记住|记下|记一下|笔记|保存"
)


def will_pass(claim: str, said: str, *, is_marked_passing: bool) -> bool:
    """Return whether a claim is kept only for a while: it is a mood or a lapse, and `said` has no wish to keep it."""
    is_mood_or_lapse = is_marked_passing or has_pattern(MOOD, claim)
    return is_mood_or_lapse and not has_pattern(WISH_TO_KEEP, said)


def last_day_to_keep(day_said: date) -> date:
    """Return the last day on which a mood or a lapse is kept."""
    return day_said + timedelta(days=PASSING_DAYS)


def without_expired_lines(text: str, today: date) -> str:
    """Return a note without the lines whose last day has passed."""
    kept_lines = []
    for text_line in text.splitlines():
        last_day = last_day_of(text_line)
        if last_day is None or last_day >= str(today):
            kept_lines.append(text_line)
    return "\n".join(kept_lines)
