"""Times are milliseconds since 1970, except where they are shown."""

from datetime import UTC, datetime, tzinfo

MINUTE, DAY = 60_000, 86_400_000


def moment(at: int) -> str:
    return dated(at, UTC).isoformat(timespec="milliseconds")


def dated(at: int, zone: tzinfo | None) -> datetime:
    """With no zone, in the machine's."""
    return datetime.fromtimestamp(at / 1000, zone)


def milliseconds(time: datetime) -> int:
    return round(time.timestamp() * 1000)
