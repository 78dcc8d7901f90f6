"""This module puts times, spans and schedules into plain words, in the owner's language."""

import re
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

from cronsim import CronSim

from samestream.core.entries import Schedule
from samestream.core.timestamps import to_datetime
from samestream.home import clock
from samestream.i18n import current_language, tell

# A cron line that runs at more times of day than this is not shown as a list of them.
MAX_LISTED_TIMES = 4


def format_time(at: int, zone: tzinfo) -> str:
    """Format a time with its weekday and its zone, so that the owner can see that it was understood."""
    when = to_datetime(at, zone)
    weekday = _weekday_names()[when.weekday()]
    return f"{weekday} {when:%Y-%m-%d %H:%M %Z}"


def time_in_words(at: int, zone: tzinfo) -> str:
    """Say a time in full, as in "Friday 8 May 2026 at 09:00 (Europe/Berlin)", to confirm when a job will run."""
    when = to_datetime(at, zone)
    return tell(
        "when.in_words",
        weekday=tell("when.full_days").split(",")[when.weekday()],
        date=_date_in_words(when.month, when.day),
        year=when.year,
        time=f"{when:%H:%M}",
        zone=zone_name(when),
    )


def zone_name(when: datetime) -> str:
    """Return the name of a time's zone. The machine's own has none, and its abbreviation may stand for several."""
    if isinstance(when.tzinfo, ZoneInfo):
        return when.tzinfo.key
    offset = f"{when:%z}"
    return f"UTC{offset[:3]}:{offset[3:5]}" if when.utcoffset() else "UTC"


def format_span(total_seconds: int) -> str:
    """Format a span in days, hours, minutes and seconds, leaving out those of which it has none."""
    parts = []
    remainder = total_seconds
    for unit, unit_seconds in (("days", 86_400), ("hours", 3600), ("minutes", 60), ("seconds", 1)):
        amount, remainder = divmod(remainder, unit_seconds)
        if amount:
            parts.append(tell(f"trust.{unit}", n=amount))
    return " ".join(parts)


def describe_schedule(schedule: Schedule, zone: tzinfo) -> str:
    """Say when a job runs."""
    if schedule.every:
        return tell("when.every", span=format_span(schedule.every))
    if schedule.cron:
        return _describe_cron(schedule.cron, zone)
    if schedule.at:
        return time_in_words(schedule.at, zone)
    return tell("when.undated")


def _describe_cron(expression: str, zone: tzinfo) -> str:
    """Say when a cron line runs. The lines that can be set in words have phrases of our own."""
    runs = CronSim(expression, to_datetime(clock.now(), zone))
    times = [f"{hour:02}:{minute:02}" for hour in sorted(runs.hours) for minute in sorted(runs.minutes)]
    days = _describe_days(expression, runs)
    if not days or len(times) > MAX_LISTED_TIMES:
        # The library can explain any line, but only in English.
        return runs.explain() if current_language.get() == "en" else f"cron {expression}"
    return tell("when.days_at", days=days, times=", ".join(times))


def _describe_days(expression: str, runs: CronSim) -> str:
    """Say on which days a cron line runs, or nothing if there is no phrase for that."""
    _, _, day, month, weekday = expression.split()
    names = _weekday_names()
    # "#" and "L" pick one weekday of a month, such as its last Friday.
    if day == month == "*" and not re.search("[#L]", weekday):
        # In cron Monday is 1, and Sunday is either 7 or 0.
        days = [name for number, name in enumerate(names, start=1) if {number, number % 7} & runs.weekdays]
        return tell("when.daily" if len(days) == 7 else "when.weekly", days=", ".join(days))
    nth_weekday = re.fullmatch("([0-7])(?:#([1-4])|L)", weekday)
    if day == month == "*" and nth_weekday:
        nth = tell("when.nth").split(",")[int(nth_weekday[2] or 0)]
        return tell("when.monthly_nth", nth=nth, weekday=names[int(nth_weekday[1]) - 1])
    if month == weekday == "*" and day == "L":
        return tell("when.monthly_last")
    if month == weekday == "*" and re.fullmatch("[0-9,]+", day):
        return tell("when.monthly", days=", ".join(_ordinal(int(number)) for number in day.split(",")))
    if weekday == "*" and day.isdigit() and month.isdigit():
        return tell("when.yearly", date=_date_in_words(int(month), int(day)))
    return ""


def _date_in_words(month: int, day: int) -> str:
    return tell("when.date", month=tell("when.months").split(",")[month - 1], day=day)


def _ordinal(day: int) -> str:
    """Return a day of the month as it is said, such as "2nd"."""
    form = {1: "first", 2: "second", 3: "third", 21: "first", 22: "second", 23: "third", 31: "first"}.get(day, "other")
    return tell(f"when.ordinal_{form}", day=day)


def _weekday_names() -> list[str]:
    """Return the names of the days in the owner's language, from Monday on."""
    return tell("when.days").split(",")
