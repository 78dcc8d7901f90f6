"""Times and daily schedules are read in the owner's zone."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from samestream import SamestreamError
from samestream.core.entries import Schedule
from samestream.core.work import job_rules
from samestream.work import time_parser

BERLIN = ZoneInfo("Europe/Berlin")


def ms(text):
    return round(datetime.fromisoformat(text).replace(tzinfo=BERLIN).timestamp() * 1000)


@pytest.mark.parametrize(("cron", "time"), [("0 9 * * *", "09:00"), ("30 2 * * *", None)])
def test_a_daily_job_runs_once_a_day_at_its_local_time_across_both_clock_changes(cron, time):
    runs = [ms("2026-12-31 12:00")]
    for _ in range(365):
        runs.append(job_rules.next_due(Schedule(cron=cron), runs[-1], BERLIN, runs[-1]))
    local = [datetime.fromtimestamp(at / 1000, BERLIN) for at in runs[1:]]
    assert len({at.date() for at in local}) == 365
    assert local[-1].year == 2027
    assert not time or {f"{at:%H:%M}" for at in local} == {time}


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("2027-01-31 09:00", "2027-01-31 09:00"), ("2027/1/31 9:00", "2027-01-31 09:00"),
        ("2027-07-01", "2027-07-01 09:00"),
        ("2027年1月31日 9：30", "2027-01-31 09:30"), ("2027-01-31T08:00Z", "2027-01-31 09:00"),
        ("FRI 9am", "2027-01-08 09:00"),
        ("mon 9:00", "2027-01-11 09:00"), ("8:00", "2027-01-05 08:00"), ("2 Jan", "2028-01-02 09:00"),
        ("9:30 pm", "2027-01-04 21:30"),
        ("In 1h 30 min", "2027-01-04 13:30"), ("03/04/2027", "unclear"), ("soon", "unclear"), ("9", "unclear"),
        ("9:00 PST", "unclear"), ("2026-01-01", "not within"), ("9999-01-01", "not within"), ("in 0m", "not within"),
        ("20m", "unclear"), ("fri 9", "unclear"), ("9:00 03/04", "unclear"), ("9am EST", "unclear"),
        ("2027-01-31 09:00 UTC+8", "2027-01-31 02:00"), ("Fri 2027-01-08 09:00 CET", "2027-01-08 09:00"),
        ("tomorrow 1pm", "2027-01-05 13:00"), ("明天13:00", "2027-01-05 13:00"),
    ],
)  # fmt: skip
def test_a_time_is_read_as_it_was_meant_or_refused(given, meant):
    try:
        assert time_parser.parse_schedule(given, ms("2027-01-04 12:00"), BERLIN).at == ms(meant)
    except SamestreamError as error:
        assert meant in str(error)
        assert not meant[0].isdigit()
