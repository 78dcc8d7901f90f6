"""This module puts times, spans and schedules into plain words, in the owner's language."""

import re
from datetime import tzinfo

from cronsim import CronSim

from samestream.core.entries import Schedule
from samestream.core.timestamps import to_datetime
from samestream.home import clock
from samestream.i18n import current_language, tell

# A cron line that runs at more times of day than this is not shown as a list of them.
MAX_LISTED_HOURS = 4


def format_time(at: int, zone: tzinfo) -> str:
    """Format a time with its weekday and its zone, so that the owner can see that it was understood."""
    when = to_datetime(at, zone)
    weekday = _weekday_names()[when.weekday()]
    return f"{weekday} {when:%Y-%m-%d %H:%M %Z}"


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
        return format_time(schedule.at, zone)
    return tell("when.undated")


def _describe_cron(expression: str, zone: tzinfo) -> str:
    """Say when a cron line runs. Only a few times of day, on certain weekdays or on all, have phrases of our own."""
    runs = CronSim(expression, to_datetime(clock.now(), zone))
    _, _, day_of_month, month, _ = expression.split()
    has_few_times = len(runs.minutes) == 1 and len(runs.hours) <= MAX_LISTED_HOURS
    # "#" and "L" pick one weekday of a month, such as its last Friday.
    repeats_each_week = day_of_month == "*" and month == "*" and not re.search("[#L]", expression)
    if not has_few_times or not repeats_each_week:
        # The library can explain any line, but only in English.
        return runs.explain() if current_language.get() == "en" else f"cron {expression}"
    (minute,) = runs.minutes
    times_of_day = ", ".join(f"{hour:02}:{minute:02}" for hour in sorted(runs.hours))
    # In cron Monday is 1, and Sunday is either 7 or 0.
    days = [name for number, name in enumerate(_weekday_names(), start=1) if {number, number % 7} & runs.weekdays]
    return tell("when.daily" if len(days) == 7 else "when.weekly", days=", ".join(days), times=times_of_day)


def _weekday_names() -> list[str]:
    """Return the names of the days in the owner's language, from Monday on."""
    return tell("when.days").split(",")
