"""Moods and lapses: where the agent notes them, and how long they are kept."""

from datetime import date, timedelta

from samestream.core.memory.note_format import claim_lines, last_day_of, line_key, with_last_day
from samestream.core.trust import audiences

PASSING_DAYS = 7  # A mood or a lapse is kept for this long.
PASSING_NOTE = "silt/passing.md"  # Moods and lapses go into this note, where they expire.
# Each audience has its own.
EXPIRING_NOTES = {
    audiences.narrowed_path(PASSING_NOTE, audience) for audience in ("owner", *audiences.NARROW_AUDIENCES)
}


def with_last_days(text: str, old_text: str, today: date) -> str:
    """Return a note in which each line that is new since `old_text` says when it expires."""
    new_claims = set(claim_lines(text)) - set(claim_lines(old_text))
    lines = []
    for text_line in text.splitlines():
        if line_key(text_line) in new_claims and not last_day_of(text_line):
            text_line = with_last_day(text_line, today, today + timedelta(days=PASSING_DAYS))
        lines.append(text_line)
    return "\n".join(lines)


def without_expired_lines(text: str, today: date) -> str:
    """Return a note without the lines whose last day has passed."""
    kept_lines = []
    for text_line in text.splitlines():
        last_day = last_day_of(text_line)
        if last_day is None or last_day >= str(today):
            kept_lines.append(text_line)
    return "\n".join(kept_lines)
