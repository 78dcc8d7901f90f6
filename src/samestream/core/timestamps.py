"""Conversions for the ledger's times, which are whole milliseconds since 1970."""

from datetime import UTC, datetime, tzinfo

MINUTE_MS = 60_000
DAY_MS = 86_400_000


def to_iso_time(at: int) -> str:
    """Return a time as ISO 8601 text in UTC, which is how the API gives times."""
    return to_datetime(at, UTC).isoformat(timespec="milliseconds")


def to_datetime(at: int, zone: tzinfo | None) -> datetime:
    """Return a time as a datetime in the zone, or in the machine's own zone if there is none."""
    return datetime.fromtimestamp(at / 1000, zone)


def to_milliseconds(time: datetime) -> int:
    """Return a datetime as a time of the ledger's."""
    return round(time.timestamp() * 1000)
