"""This module reads values out of other programs' parsed files, whose shape cannot be relied on."""

from datetime import UTC, datetime
from typing import Any

# A larger Unix time is in milliseconds. In seconds it would be after the year 5000.
MAX_UNIX_SECONDS = 1e11
# A time outside these years is a placeholder, such as zero, or a mistake.
PLAUSIBLE_YEARS = range(1971, 3000)


def dig(data: Any, *keys: str) -> Any:
    """Follow the keys through nested tables. Where there is nothing, return an empty table, which callers can use."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return {} if data is None else data


def text_of(content: object) -> str:
    """Return the text of a message's content, without its pictures, reasoning and tool calls."""
    match content:
        case str():
            return content
        case {"type": "text", "text": str(text)} | {"content_type": "audio_transcription", "text": str(text)}:
            return text
        case list():
            texts = map(text_of, content)
            return "\n".join(filter(None, texts))
    return ""


def from_unix_time(number: float) -> datetime:
    """Convert a Unix time that may be in seconds or in milliseconds."""
    seconds = number / 1000 if number > MAX_UNIX_SECONDS else number
    return datetime.fromtimestamp(seconds, UTC)


def parse_time(value: object) -> datetime | None:
    """Parse ISO 8601 text or a Unix time. Return None for anything else, and for a time that is not plausible."""
    try:
        time = datetime.fromisoformat(value) if isinstance(value, str) else from_unix_time(float(str(value)))
    except (ValueError, OverflowError, OSError):
        # Other programs' files may hold anything here, and the caller decides what no time means.
        return None
    return time if time.year in PLAUSIBLE_YEARS else None
