"""This module works out which moments the parts of a time that does not repeat can mean."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone

from dateutil.relativedelta import relativedelta

from samestream.work.times import times_of_day
from samestream.work.times.parts import (
    LAST,
    Ahead,
    Clock,
    Date,
    DayOfMonth,
    DayPart,
    Delay,
    Parts,
    Pointer,
    Span,
    UnclearTime,
    Weekday,
    Zone,
)
from samestream.work.times.spans import DAY_SECONDS

SUNDAY = 6
YEARS_TO_NEXT_LEAP_DAY = 8
# Before this hour, "tonight" can also be the night that has begun.
END_OF_NIGHT_HOUR = 5
_TIME_KINDS = (Clock, DayPart, Zone)


def moments_of(parts: Parts, now: datetime) -> list[datetime]:
    """Return every moment that the parts can mean, earliest first. If none is to come, return one that is past."""
    delay = parts.one(Delay)
    if delay and parts.has_only(Delay):
        # The seconds are added in UTC, so that an hour is an hour when the clocks change.
        start = now + relativedelta(months=delay.span.months) if delay.span.months else now
        return [start.astimezone(UTC) + timedelta(seconds=delay.span.seconds)]

    clock = parts.one(Clock)
    zone = parts.one(Zone)
    if not parts.in_order or (zone and not clock):
        raise UnclearTime
    named_zone = now.tzinfo
    if zone and zone.offset_seconds is not None:
        named_zone = timezone(timedelta(seconds=zone.offset_seconds))
    readings = times_of_day.readings_of(clock, parts.one(DayPart))

    found = []
    for days in _day_readings(parts, now):
        midnights = [datetime.combine(day, time(), named_zone) for day in days]
        moments = [
            _first_to_come([each + timedelta(seconds=reading) for each in midnights], now) for reading in readings
        ]
        if times_of_day.leans_to_morning(parts) and now < moments[0] <= moments[-1]:
            moments = moments[:1]
        found += moments
    if parts.one(Ahead) == Ahead("day", 0) and now.hour < END_OF_NIGHT_HOUR and readings[-1] >= DAY_SECONDS:
        found.append(found[-1] - timedelta(days=1))

    weekday = parts.one(Weekday)
    if weekday and (parts.one(Date) or parts.one(DayOfMonth)):
        into_next_day = timedelta(days=readings[0] // DAY_SECONDS)
        found = [moment for moment in found if (moment - into_next_day).weekday() == weekday.number]
    if not found:
        raise UnclearTime
    return sorted({moment for moment in found if moment > now}) or [max(found)]


def _first_to_come(moments: list[datetime], now: datetime) -> datetime:
    return next((moment for moment in moments if moment > now), moments[-1])


def _day_readings(parts: Parts, now: datetime) -> list[list[date]]:
    """Return each reading of the day. A reading lists days, of which the first that is not over is meant."""
    today = now.date()
    delay = parts.one(Delay)
    date_part = parts.one(Date)
    day_of_month = parts.one(DayOfMonth)
    weekday = parts.one(Weekday)
    ahead = parts.one(Ahead)

    if delay:
        parts.require_only(Delay, *_TIME_KINDS)
        return [[_day_after(delay.span, today)]]
    if date_part:
        parts.require_only(Date, Weekday, Ahead, *_TIME_KINDS)
        return _date_readings(date_part, ahead, today)
    if day_of_month:
        parts.require_only(DayOfMonth, Weekday, Ahead, *_TIME_KINDS)
        return [_days_of_month(day_of_month.day, ahead, today)]
    if ahead and ahead.unit == "day":
        parts.require_only(Ahead, Weekday, *_TIME_KINDS)
        day = today + timedelta(days=ahead.count)
        if weekday and weekday.number != day.weekday():
            raise UnclearTime
        return [[day]]
    if weekday:
        parts.require_only(Weekday, Ahead, Pointer, *_TIME_KINDS)
        return _weekday_readings(weekday.number, ahead, parts.one(Pointer), today)
    parts.require_only(*_TIME_KINDS)
    # The night of yesterday may not be over, and another zone may have begun tomorrow.
    return [[today + timedelta(days=count) for count in (-1, 0, 1, 2)]]


def _day_after(span: Span, today: date) -> date:
    days, rest = divmod(span.seconds, DAY_SECONDS)
    if rest:
        raise UnclearTime
    return today + relativedelta(months=span.months, days=days)


def _date_readings(named: Date, ahead: Ahead | None, today: date) -> list[list[date]]:
    """Return the readings of a date. One that has no year is the next such."""
    years = [named.year] if named.year else list(range(today.year, today.year + YEARS_TO_NEXT_LEAP_DAY + 1))
    if ahead:
        if ahead.unit != "year" or named.year:
            raise UnclearTime
        years = [today.year + ahead.count]
    orders = [(named.month, named.day)]
    if named.may_be_swapped:
        orders.append((named.day, named.month))
    readings = [_existing_days((year, month, day) for year in years) for month, day in orders]
    return [days for days in readings if days]


def _days_of_month(day: int, ahead: Ahead | None, today: date) -> list[date]:
    """Return that day of the month that was named, or else of this month and the next ones."""
    if ahead and ahead.unit != "month":
        raise UnclearTime
    counts = [ahead.count] if ahead else [0, 1, 2]
    last_days = [today + relativedelta(months=count, day=31) for count in counts]
    days = last_days if day == LAST else _existing_days((last.year, last.month, day) for last in last_days)
    if not days:
        raise UnclearTime
    return days


def _existing_days(candidates: Iterable[tuple[int, int, int]]) -> list[date]:
    days = []
    for year, month, day in candidates:
        with suppress(ValueError):  # Not every month has a 31st, nor every year a 29 February.
            days.append(date(year, month, day))
    return days


def _weekday_readings(number: int, ahead: Ahead | None, pointer: Pointer | None, today: date) -> list[list[date]]:
    """Return the readings of a weekday. A week begins on Monday."""
    week = timedelta(weeks=1)
    in_this_week = today + timedelta(days=number - today.weekday())
    coming = today + timedelta(days=(number - today.weekday()) % 7)
    if ahead:
        if ahead.unit != "week" or pointer:
            raise UnclearTime
        return [[in_this_week + ahead.count * week]]
    if not pointer:
        # The night of the last such day may not be over.
        return [[coming - week, coming, coming + week]]
    if pointer.word == "this":
        return [[coming]]
    if coming == today:
        return [[today + week]]
    # "Next Friday" is the coming one to some, and that of next week to others. For many, a week begins on Sunday.
    in_next_week = coming + week if today.weekday() == SUNDAY else in_this_week + week
    return [[coming], [in_next_week]]
