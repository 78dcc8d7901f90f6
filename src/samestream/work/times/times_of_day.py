"""This module works out what a time of day can mean. A reading is in seconds from the start of the day that was named.

The night belongs to the day before it, so "Friday night at 1" is 25 hours into Friday.
"""

from collections.abc import Container

from samestream.work.times.english import FIRST_WAKING_HOUR
from samestream.work.times.parts import Clock, DayPart, DayPartName, Parts, UnclearTime
from samestream.work.times.spans import DAY_SECONDS, HOUR_SECONDS

# A day with no time means this hour.
DEFAULT_HOUR = 9
NOON = 12

_HOURS_OF: dict[DayPartName, Container[int]] = {
    "am": range(12),
    "pm": range(12, 24),
    "dawn": {*range(7), 24},
    "morning": range(1, 12),
    "noon": range(11, 15),
    "afternoon": range(12, 20),
    "evening": range(17, 28),
    "midnight": {*range(5), *range(20, 29)},
}
# A part of the day that has no hour means this one. The others are too vague.
_USUAL_HOUR_OF: dict[DayPartName, int] = {"morning": DEFAULT_HOUR, "noon": NOON, "afternoon": 15, "evening": 20}


def readings_of(clock: Clock | None, day_part: DayPart | None) -> list[int]:
    """Return all that the time of day can mean, earliest first."""
    if not clock:
        hour = _USUAL_HOUR_OF.get(day_part.name) if day_part else DEFAULT_HOUR
        if hour is None:
            raise UnclearTime
        return [hour * HOUR_SECONDS]

    readings = [hour * HOUR_SECONDS + clock.seconds for hour in _hours_of(clock, clock.day_part)]
    if day_part:
        in_day_part = [hour * HOUR_SECONDS + clock.seconds for hour in _hours_of(clock, day_part.name)]
        # In "tonight at 1am" the two must agree on the hour, and the first says which day it is.
        agreed = {reading % DAY_SECONDS for reading in (readings if clock.day_part else in_day_part)}
        readings = [reading for reading in in_day_part if reading % DAY_SECONDS in agreed]
    if not readings:
        raise UnclearTime
    return readings


def is_bare(parts: Parts) -> bool:
    """Say whether no word, such as "pm" or "evening", names a part of the day."""
    return not parts.all(DayPart) and not any(clock.day_part for clock in parts.all(Clock))


def leans_to_morning(parts: Parts) -> bool:
    """Say whether each time is one such as "at 9", which means the morning unless something speaks against that."""
    return is_bare(parts) and all(
        clock.is_24_hour or not 0 < clock.hour < FIRST_WAKING_HOUR for clock in parts.all(Clock)
    )


def _hours_of(clock: Clock, day_part: DayPartName | None) -> list[int]:
    """Return the hours that the clock's hour can be, within that part of the day."""
    hour = clock.hour
    if hour > 24:
        return []
    if not day_part:
        is_open = 0 < hour <= NOON and not clock.is_24_hour
        return [hour, hour + NOON] if is_open else [hour]
    if hour > NOON:
        return [hour] if hour in _HOURS_OF[day_part] else []
    if hour == 0:
        return [each for each in (0, 24) if each in _HOURS_OF[day_part]][:1]
    return [each for each in range(hour % NOON, 36, NOON) if each in _HOURS_OF[day_part]]
