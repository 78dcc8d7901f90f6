"""This module works out which schedules the parts of a time that repeats can mean."""

from dataclasses import replace
from itertools import groupby, product

from samestream.core.entries import Schedule
from samestream.work.times import times_of_day
from samestream.work.times.parts import (
    LAST,
    And,
    Clock,
    Date,
    DayOfMonth,
    DayPart,
    Every,
    NthWeekday,
    Parts,
    Span,
    UnclearTime,
    Weekday,
    Zone,
)
from samestream.work.times.spans import DAY_SECONDS, HOUR_SECONDS, WEEK_SECONDS

DAYS_IN_EVERY_MONTH = 28
MAX_TIMES_OF_DAY = 6
_COMMON_KINDS = (Every, And, Span, Clock, DayPart, Zone)


class UnfitRepeat(UnclearTime):
    """The words are clear, but no one job can repeat in that way. `code` names the phrase that says what would do."""

    def __init__(self, code: str = "request.unfit_repeat") -> None:
        self.code = code


def schedules_of(parts: Parts) -> list[Schedule]:
    """Return every schedule that the parts can mean."""
    span = parts.one(Span)
    if span and parts.has_only(Every, Span):
        if span.months:
            raise UnfitRepeat
        return [Schedule(every=span.seconds)]
    if parts.has_only(Every, And, Zone):
        raise UnclearTime
    if any(zone.offset_seconds is not None for zone in parts.all(Zone)):
        raise UnfitRepeat("request.repeat_in_zone")
    _require_same_times_each_day(parts)

    lines = [_cron_line(parts, span, times) for times in _time_readings(parts)]
    return [Schedule(cron=line) for line in dict.fromkeys(lines)]


def _require_same_times_each_day(parts: Parts) -> None:
    """Refuse "Monday at 9 and Friday at 5", which a cron line would run at both times on both days."""
    day_kinds = (Weekday, DayOfMonth, NthWeekday, Date)
    subjects = [part for part in parts.in_order if isinstance(part, (*day_kinds, Clock, DayPart))]
    runs = list(groupby(isinstance(part, day_kinds) for part in subjects))
    has_several_days = len([part for part in subjects if isinstance(part, day_kinds)]) > 1
    if len(runs) > 2 and (has_several_days or len(parts.all(Clock)) > 1):
        raise UnfitRepeat

    # An "and" between two kinds, as in "every day and on Monday", adds to the schedule rather than narrowing it.
    kinds = [type(part) for part in parts.in_order if not isinstance(part, Every)]
    for before, kind, after in zip([None, *kinds], kinds, [*kinds[1:], None], strict=False):
        if kind is And and (before is not after or before is None):
            raise UnfitRepeat


def _time_readings(parts: Parts) -> list[tuple[int, ...]]:
    """Return each reading of the times of day."""
    clocks = parts.all(Clock)
    day_part = parts.one(DayPart)
    if len(clocks) > MAX_TIMES_OF_DAY or (day_part and len(clocks) > 1):
        raise UnclearTime
    if not clocks:
        return [tuple(times_of_day.readings_of(None, day_part))]
    if not times_of_day.is_bare(parts):
        # Whoever says "晚上7:30和9:30" is not reading a 24-hour clock.
        clocks = [replace(clock, is_24_hour=False) for clock in clocks]
    readings = [times_of_day.readings_of(clock, day_part) for clock in clocks]
    if times_of_day.leans_to_morning(parts):
        return [tuple(each[0] for each in readings)]
    return list(product(*readings))


def _cron_line(parts: Parts, span: Span | None, times: tuple[int, ...]) -> str:
    """Return the line that runs at just those times of day, on the days that the parts name."""
    minutes = {time % HOUR_SECONDS // 60 for time in times}
    hours = {time % DAY_SECONDS // HOUR_SECONDS for time in times}
    # A line runs at each of its minutes in each of its hours.
    if len(minutes) * len(hours) != len({time % DAY_SECONDS for time in times}) or any(time % 60 for time in times):
        raise UnfitRepeat
    days_later = {time // DAY_SECONDS for time in times}
    return f"{_join(minutes)} {_join(hours)} {_day_fields(parts, span, days_later)}"


def _day_fields(parts: Parts, span: Span | None, days_later: set[int]) -> str:
    """Return a line's last three fields. `days_later` has 1 for a time in the night after the day that was named."""
    if parts.has_only(*_COMMON_KINDS) and span in (None, Span(DAY_SECONDS)):
        return "* * *"
    weekdays = parts.all(Weekday)
    if weekdays and span in (None, Span(DAY_SECONDS), Span(WEEK_SECONDS)) and len(days_later) == 1:
        parts.require_only(Weekday, *_COMMON_KINDS)
        # In cron Monday is 1.
        return f"* * {_join({(day.number + min(days_later)) % 7 + 1 for day in weekdays})}"
    if days_later != {0}:
        raise UnfitRepeat

    date = parts.one(Date)
    if date and not date.year and not date.may_be_swapped and span in (None, Span(months=12)):
        parts.require_only(Date, *_COMMON_KINDS)
        return f"{date.day} {date.month} *"
    nth = parts.one(NthWeekday)
    # Without the month, "every second Monday" could also mean every other one.
    if nth and span == Span(months=1):
        parts.require_only(NthWeekday, *_COMMON_KINDS)
        return f"* * {nth.number + 1}{'L' if nth.nth == LAST else f'#{nth.nth}'}"
    days = {part.day for part in parts.all(DayOfMonth)}
    if days and span in (None, Span(months=1)):
        parts.require_only(DayOfMonth, *_COMMON_KINDS)
        if max(days) > DAYS_IN_EVERY_MONTH:
            raise UnfitRepeat("request.short_months")
        if LAST in days and len(days) > 1:
            raise UnfitRepeat
        return f"{'L' if LAST in days else _join(days)} * *"
    raise UnfitRepeat


def _join(numbers: set[int]) -> str:
    return ",".join(map(str, sorted(numbers)))
