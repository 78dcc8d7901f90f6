"""This module reads times, spans and cron lines as people and models write them, in English or Chinese.

Whatever could be read in two ways is refused, because a reminder at the wrong time is worse than a question.
"""

import re
import unicodedata
from datetime import datetime, tzinfo
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from dateutil import tz

from samestream.core.entries import Schedule
from samestream.core.timestamps import to_datetime, to_milliseconds
from samestream.errors import RequestError, error_for
from samestream.home.config import Config
from samestream.i18n import tell
from samestream.work.time_text import describe_schedule, format_time
from samestream.work.times import chinese, english, spans
from samestream.work.times.moments import moments_of
from samestream.work.times.parts import And, Every, Parts, Rule, Span, UnclearTime, Weekday, Zone, split_into_parts
from samestream.work.times.repeats import UnfitRepeat, schedules_of

MAX_TEXT_CHARS = 100
MAX_CRON_CHARS = 200
# No span is longer than ten years, and no time is further ahead.
MAX_SPAN_SECONDS = 3660 * 86_400
# A time beyond this many milliseconds, in about the year 4200, is quoted in an error rather than formatted.
MAX_SHOWN_TIME = 2**46
MAX_CHOICES = 4
CRON_FIELDS = 5
# A cron line is refused unless it has this many runs ahead of it.
MIN_CRON_RUNS = 8

_PLAIN_PUNCTUATION = str.maketrans("\u2013\u2014\u2019", "--'")


class CronLine(NamedTuple):
    """This holds a valid cron line, and the least time between two of its runs if it ran every day."""

    expression: str
    shortest_gap_seconds: float


def zone_of(config: Config) -> tzinfo:
    """Return the owner's time zone, which is the machine's unless the config names one."""
    return config.zone or tz.gettz() or tz.tzlocal()


def parse_span(text: str) -> int:
    """Return the seconds in a span such as "90m", "1h 30m", "an hour" or "两天"."""
    try:
        normalised = _normalise(text)
        if not re.fullmatch(spans.SPAN, normalised):
            raise UnclearTime
        span = spans.read_span(normalised)
        if span.months or not 0 < span.seconds <= MAX_SPAN_SECONDS:
            raise UnclearTime
    except UnclearTime as error:
        raise RequestError("request.bad_span", text=text[:MAX_TEXT_CHARS]) from error
    return span.seconds


def parse_schedule(text: str, now: int, zone: tzinfo, *, repeats: bool = False) -> Schedule:
    """Return the schedule that a text such as "in an hour", "明天上午9点" or "weekdays 8am" means.

    With `repeats`, the text is read as if it began with "every".
    """
    quoted = text[:MAX_TEXT_CHARS]
    try:
        schedules = _readings(_normalise(text), to_datetime(now, zone), repeats)
    except UnfitRepeat as error:
        raise error_for(error.code, text=quoted) from error
    except (ValueError, OverflowError, OSError) as error:
        # Besides `UnclearTime`, these come from numbers that no calendar has.
        raise RequestError("request.bad_repeat" if repeats else "request.bad_time", text=quoted) from error

    for schedule in schedules:
        _require_to_come(schedule, quoted, now, zone)
    if len(schedules) > 1:
        choices = [tell("when.choice", text=_spell(schedule, zone)) for schedule in schedules[:MAX_CHOICES]]
        raise RequestError("request.two_times", text=quoted, choices=" / ".join(choices))
    return schedules[0]


def parse_cron(text: str, zone: tzinfo, now: int) -> CronLine:
    """Read a cron line of five fields. Refuse one that is malformed, or that never runs."""
    fields = text[:MAX_CRON_CHARS].upper().split()
    expression = " ".join(fields)
    try:
        # The library would also take a sixth field, for seconds.
        if len(fields) != CRON_FIELDS:
            raise CronSimError
        runs = CronSim(expression, to_datetime(now, zone))
        for _ in range(MIN_CRON_RUNS):
            next(runs)
    except (CronSimError, StopIteration, ValueError) as error:
        raise RequestError("request.bad_cron", text=text[:MAX_TEXT_CHARS]) from error
    seconds_of_day = sorted(hour * 3600 + minute * 60 for hour in runs.hours for minute in runs.minutes)
    # The line may also run on the next day.
    seconds_of_day.append(seconds_of_day[0] + 86_400)
    gaps = [later - earlier for earlier, later in pairwise(seconds_of_day)]
    return CronLine(expression, min(gaps))


def _normalise(text: str) -> str:
    """Return the text in lower case and simplified characters, with plain digits, punctuation and spaces."""
    if len(text) > MAX_TEXT_CHARS:
        raise UnclearTime
    plain = unicodedata.normalize("NFKC", text).lower().translate(chinese.TO_SIMPLIFIED | _PLAIN_PUNCTUATION)
    return " ".join(plain.split())


def _readings(text: str, now: datetime, repeats: bool) -> list[Schedule]:
    """Return the schedules that the text can mean."""
    parts = split_into_parts(text, (_own_zone_rule(now), *english.RULES, *chinese.RULES))
    if repeats or parts.all(Every):
        schedules = schedules_of(parts)
        interval = schedules[0].every
        if "每隔" in text and interval and interval % spans.DAY_SECONDS == 0:
            # "每隔一天" is every day to some speakers, and every other day to others.
            unit = spans.DAY_SECONDS if text.endswith("天") else spans.WEEK_SECONDS
            schedules.append(Schedule(every=interval + unit))
        return schedules

    span = parts.one(Span)
    if span and not span.months and parts.has_only(Span):
        return [Schedule(at=to_milliseconds(now) + span.seconds * 1000), Schedule(every=span.seconds)]
    if len(parts.all(Weekday)) > 1:
        # "Monday and Wednesday" may be meant for this week or for every week.
        return [*schedules_of(parts), *_once(_with_first_weekday(parts), now)]
    return _once(parts, now)


def _once(parts: Parts, now: datetime) -> list[Schedule]:
    return [Schedule(at=to_milliseconds(moment)) for moment in moments_of(parts, now)]


def _with_first_weekday(parts: Parts) -> Parts:
    others = [part for part in parts.in_order if not isinstance(part, Weekday | And)]
    return Parts([parts.all(Weekday)[0], *others])


def _own_zone_rule(now: datetime) -> Rule:
    """Return the rule for the names of the owner's zone. No other zone's count, as most stand for several."""
    # January and July between them give the names of both winter and summer time.
    names = {now.replace(month=month, day=1).tzname() or "" for month in (1, 7)}
    if isinstance(now.tzinfo, ZoneInfo):
        names.add(now.tzinfo.key)
    # In London "GMT" still means UTC in summer.
    own_names = [re.escape(name.lower()) for name in names if name[:1].isalpha() and name != "GMT"]
    if now.utcoffset() == chinese.BEIJING_OFFSET and not now.dst():
        own_names.append("北京时间")
    return "|".join(sorted(own_names, key=len, reverse=True)) or "(?!)", lambda _: [Zone(None)]


def _require_to_come(schedule: Schedule, text: str, now: int, zone: tzinfo) -> None:
    """Refuse a schedule that is past, too far ahead, or never due."""
    at = schedule.at
    if at is not None and not now < at < now + MAX_SPAN_SECONDS * 1000:
        shown = format_time(at, zone) if 0 < at < MAX_SHOWN_TIME else text
        raise RequestError("request.past_time", at=shown, now=format_time(now, zone))
    if schedule.every is not None and not 0 < schedule.every <= MAX_SPAN_SECONDS:
        raise RequestError("request.bad_span", text=text)
    if schedule.cron:
        try:
            parse_cron(schedule.cron, zone, now)
        except RequestError as error:
            raise RequestError("request.bad_repeat", text=text) from error


def _spell(schedule: Schedule, zone: tzinfo) -> str:
    """Return a text that can only be read as this schedule."""
    if schedule.at:
        return f"{to_datetime(schedule.at, zone):%Y-%m-%d %H:%M}"
    return describe_schedule(schedule, zone)
