"""Times as stored and as shown."""

from datetime import UTC, datetime, timedelta, timezone

import pytest

from samestream.core.timestamps import DAY_MS, MINUTE_MS, to_datetime, to_iso_time, to_milliseconds

BEIJING = timezone(timedelta(hours=8))


@pytest.mark.parametrize(
    ("at", "shown"),
    [
        (0, "1970-01-01T00:00:00.000+00:00"),
        (7, "1970-01-01T00:00:00.007+00:00"),
        (MINUTE_MS, "1970-01-01T00:01:00.000+00:00"),
        (DAY_MS, "1970-01-02T00:00:00.000+00:00"),
        (-DAY_MS, "1969-12-31T00:00:00.000+00:00"),
        (1_777_896_000_999, "2026-05-04T12:00:00.999+00:00"),
    ],
)
def test_a_moment_is_shown_in_utc_to_the_millisecond(at, shown):
    assert to_iso_time(at) == shown


def test_a_time_is_dated_in_the_zone_that_is_given():
    assert to_datetime(17 * 60 * MINUTE_MS, BEIJING).isoformat() == "1970-01-02T01:00:00+08:00"


def test_a_time_dated_in_the_machines_zone_is_the_same_instant():
    assert to_milliseconds(to_datetime(1_777_896_000_123, None)) == 1_777_896_000_123


@pytest.mark.parametrize(
    ("time", "at"),
    [
        pytest.param(datetime(1970, 1, 2, tzinfo=UTC), 86_400_000, id="utc"),
        pytest.param(datetime(1970, 1, 1, 8, tzinfo=BEIJING), 0, id="another zone"),
        pytest.param(datetime(1970, 1, 1, microsecond=1400, tzinfo=UTC), 1, id="rounded down"),
        pytest.param(datetime(1970, 1, 1, microsecond=1600, tzinfo=UTC), 2, id="rounded up"),
    ],
)
def test_a_time_is_stored_as_whole_milliseconds_since_1970(time, at):
    assert to_milliseconds(time) == at
