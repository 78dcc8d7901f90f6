"""This module reads times, spans and cron lines as people and models write them, in English or Chinese.

Whatever could be read in two ways is refused, because a reminder at the wrong time is worse than a question.
"""

import re
from datetime import datetime, timedelta, tzinfo
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from cronsim import CronSim, CronSimError
from dateutil import parser, tz

from samestream.core.timestamps import to_datetime, to_milliseconds
from samestream.errors import RequestError
from samestream.home.config import Config
from samestream.work.time_text import format_time

MAX_TEXT_CHARS = 100
MAX_CRON_CHARS = 200
# No span is longer than ten years, and no time is further ahead.
MAX_SPAN_SECONDS = 3660 * 86_400
# A time beyond this many milliseconds, in about the year 4200, is quoted in an error rather than formatted.
MAX_SHOWN_TIME = 2**46
# A date with no time of day means this hour.
DEFAULT_HOUR = 9
CRON_FIELDS = 5
# A cron line is refused unless it has this many runs ahead of it.
MIN_CRON_RUNS = 8

UNIT_SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
UNIT_SPELLINGS = {
    "weeks": "w|weeks?|周|星期",
    "days": "d|days?|天",
    "hours": "h|hrs?|hours?|小时",
    "minutes": "m|mins?|minutes?|分钟?",
    "seconds": "s|secs?|seconds?|秒",
}
_ANY_UNIT = "|".join(f"(?P<{unit}>{spellings})" for unit, spellings in UNIT_SPELLINGS.items())
# This matches one part of a span, such as "1.5h". The last group that it matches has the name of the unit.
_SPAN_PART = re.compile(r"(?P<amount>\d{1,9}(?:\.\d{1,3})?) ?(?:" + _ANY_UNIT + ")(?![a-z]) ?")

_MONTH_NAME = "jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec"
_YEAR_FIRST_DATE = r"\d{4}[./-]\d+[./-]\d"
# This matches "9am", "9:30 pm", "18:00" or "18:00+08:00".
_TIME_OF_DAY = r"[\d:.]+ ?[ap]m\b|\d+:\d[\d:.]*(?:z| ?[+-][\d:]+)?"
# This matches "9:00-10:00" or "9-10am". After a "T" or after seconds, as in ISO 8601, a minus sign begins an offset.
_TIME_RANGE = r"(?<![\d:./-])(?<!\dt)\d\d?(?:[:.]\d\d)? ?(?:[ap]m)? ?- ?\d\d?(?!\d)"
# This matches "8.30" or "8.5", but no part of a date or of a fraction of a second.
_DECIMAL_NUMBER = r"(?<![\d:.])\d\d?\.\d"


class CronLine(NamedTuple):
    """This holds a valid cron line, and the least time between two of its runs if it ran every day."""

    expression: str
    shortest_gap_seconds: float


def zone_of(config: Config) -> tzinfo:
    """Return the owner's time zone, which is the machine's unless the config names one."""
    return config.zone or tz.gettz() or tz.tzlocal()


def parse_span(text: str) -> int:
    """Return the seconds in a span such as "90m", "1h 30m" or "2 days"."""
    text = text[:MAX_TEXT_CHARS]
    normalised = " ".join(text.lower().split())
    parts = [float(part["amount"]) * UNIT_SECONDS[part.lastgroup or ""] for part in _SPAN_PART.finditer(normalised)]
    total = round(sum(parts))
    unread = _SPAN_PART.sub("", normalised)
    if unread or not 0 < total <= MAX_SPAN_SECONDS:
        raise RequestError("request.bad_span", text=text)
    return total


def parse_time(text: str, now: int, zone: tzinfo) -> int:
    """Return the future time, in milliseconds, that a text such as "fri 9am", "2027-01-31" or "in 20m" means.

    A date must have its year first or its month in letters. A weekday or a time of day means the next such.
    """
    text = text[:MAX_TEXT_CHARS]
    today = to_datetime(now, zone).replace(hour=0, minute=0, second=0, microsecond=0)
    normalised = _with_western_separators(text.strip().lower())
    delay = re.fullmatch(r"(?:in |\+)(.+)", normalised)
    if delay:
        return now + parse_span(delay[1]) * 1000
    try:
        if re.search(_TIME_RANGE, normalised):
            raise ValueError(text)
        at = _parse_date_and_time(_rewrite_for_parser(normalised, today), today, now)
    except (ValueError, OverflowError, OSError) as error:
        raise RequestError("request.bad_time", text=text) from error
    if not now < at < now + MAX_SPAN_SECONDS * 1000:
        shown = format_time(at, zone) if 0 < at < MAX_SHOWN_TIME else text
        raise RequestError("request.past_time", at=shown, now=format_time(now, zone))
    return at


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


def _with_western_separators(text: str) -> str:
    """Turn a Chinese date such as "2027年1月31日9：00" into "2027-1-31 9:00"."""
    return re.sub("[年月]", "-", text).replace("日", " ").replace("：", ":")


def _rewrite_for_parser(text: str, today: datetime) -> str:
    """Replace what dateutil does not know or would misread."""
    tomorrow = today.date() + timedelta(days=1)
    text = re.sub("today|今天", f" {today.date()} ", text)
    text = re.sub("tomorrow|明天", f" {tomorrow} ", text)
    # It would drop the minutes of "8.30pm".
    text = re.sub(r"(?<![\d:.])(\d\d?)\.(\d\d ?[ap]m)", r"\1:\2", text)
    # It would turn the sign of "UTC+8" round, as POSIX does, but reads a bare "+8" as people mean it.
    return re.sub(r"\b(?:utc|gmt) ?(?=[+-])", "", text)


def _parse_date_and_time(text: str, today: datetime, now: int) -> int:
    """Return the time that the text means, filling in what it leaves out. Raise `ValueError` if it is unclear."""
    date_part = re.sub(_TIME_OF_DAY, "", text)
    is_clear_date = re.search(_YEAR_FIRST_DATE, date_part) or re.search(_MONTH_NAME, date_part)
    if re.search(r"\d", date_part) and not is_clear_date:
        # Each of "fri 9", "2h" and "03/04" could be read in two ways.
        raise ValueError(text)
    times_without_sign = re.findall(rf"(?<![\d:+-])(?:{_TIME_OF_DAY})", text)
    if len(times_without_sign) > 1 or re.search(_DECIMAL_NUMBER, text):
        # dateutil would keep only the last time, and only the whole part of the number.
        raise ValueError(text)
    default = today if re.search(_TIME_OF_DAY, text) else today.replace(hour=DEFAULT_HOUR)
    later_default = _later_default(default, text)
    find_zone = partial(_find_zone, today)
    earliest = parser.parse(text.upper(), default=default, tzinfos=find_zone)
    later = parser.parse(text.upper(), default=later_default, tzinfos=find_zone)
    when = earliest if earliest.timestamp() * 1000 > now else later
    _require_weekday(text, when)
    return to_milliseconds(when)


def _require_weekday(text: str, when: datetime) -> None:
    """Raise `ValueError` if the text names another weekday. dateutil ignores a weekday that stands beside a date."""
    names = parser.parserinfo()
    for word in re.findall("[a-z]+", text):
        if names.weekday(word) not in (None, when.weekday()):
            raise ValueError(text)


def _later_default(default: datetime, text: str) -> datetime:
    """Return the date that completes a text which would lie in the past if today's date completed it.

    That is next year if the text names a month, and otherwise tomorrow.
    """
    if re.search(_MONTH_NAME, text):
        return default.replace(year=default.year + 1, day=1)
    tomorrow = datetime.fromordinal(default.toordinal() + 1)
    return tomorrow.replace(hour=default.hour, tzinfo=default.tzinfo)


def _find_zone(today: datetime, abbreviation: str | None, offset: int | None) -> tzinfo | None:
    """Return the zone that a text names. Only the owner's own abbreviations count, as most stand for several zones."""
    if offset is not None:
        return tz.tzoffset(abbreviation, offset)
    if abbreviation:
        # January and July between them give the names of both winter and summer time.
        own_abbreviations = {today.replace(month=month, day=1).tzname() for month in (1, 7)}
        if abbreviation not in own_abbreviations:
            raise ValueError(abbreviation)
    return today.tzinfo
