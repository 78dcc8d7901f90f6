"""Times and spans as people and models write them, and schedules in plain words."""

import re
from datetime import datetime, timedelta, tzinfo
from functools import partial

from cronsim import CronSim, CronSimError
from dateutil import parser, tz

from samestream.core.entries import Schedule
from samestream.core.times import dated, milliseconds
from samestream.errors import RequestError
from samestream.home import clock
from samestream.home.config import Config
from samestream.i18n import language, tell

UNITS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
SPELLINGS = {
    "w": "w|weeks?|周|星期", "d": "d|days?|天", "h": "h|hrs?|hours?|小时", "m": "m|mins?|minutes?|分钟?",
    "s": "s|secs?|seconds?|秒",
}  # fmt: skip
MONTHS = "jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec"
_PART = re.compile(
    r"(\d{1,9}(?:\.\d{1,3})?) ?(?:"
    + "|".join(f"(?P<{unit}>{words})" for unit, words in SPELLINGS.items())
    + ")(?![a-z]) ?"
)


def zone_of(config: Config) -> tzinfo:
    return config.zone or tz.gettz() or tz.tzlocal()


def seconds(text: str) -> int:
    """Of "90m", "1h 30m" or "2 days"."""
    given = " ".join(text[:100].lower().split())
    total = round(sum(float(part[1]) * UNITS[part.lastgroup or ""] for part in _PART.finditer(given)))
    if _PART.sub("", given) or not 0 < total <= 3660 * UNITS["d"]:
        raise RequestError("request.bad_span", text=text[:100])
    return total


def instant(text: str, now: int, zone: tzinfo) -> int:
    """A date with its year first or its month in letters, a weekday or a time of day: the next such. Or "in 20m"."""
    today = dated(now, zone).replace(hour=0, minute=0, second=0, microsecond=0)
    given = re.sub("[年月]", "-", text[:100].strip().lower()).replace("日", " ").replace("：", ":")
    if after := re.fullmatch(r"(?:in |\+)(.+)", given):
        return now + seconds(after[1]) * 1000
    for days, words in enumerate(("today|今天", "tomorrow|明天")):
        given = re.sub(words, f" {today.date() + timedelta(days)} ", given)
    given = re.sub(r"\b(?:utc|gmt) ?(?=[+-])", "", given)  # or its sign would be turned round, as in POSIX
    clock = r"[\d:.]+ ?[ap]m\b|\d+:\d[\d:.]*(?:z| ?[+-][\d:]+)?"
    timed, date = re.search(clock, given), re.sub(clock, "", given)
    try:
        if re.search(r"\d", date) and not (re.search(r"\d{4}[./-]\d+[./-]\d", date) or re.search(MONTHS, date)):
            raise ValueError(given)  # as "fri 9", "2h" and "03/04", which could each be read in two ways
        times = [
            parser.parse(given.upper(), default=day, tzinfos=partial(_named_zone, today))
            for day in _defaults(today if timed else today.replace(hour=9), given)
        ]
        found = next(milliseconds(at) for at in times if at.timestamp() * 1000 > now or at is times[-1])
    except (ValueError, OverflowError, OSError) as error:
        raise RequestError("request.bad_time", text=text[:100]) from error
    if not now < found < now + 3660 * UNITS["d"] * 1000:
        raise RequestError(
            "request.past_time", at=local(found, zone) if 0 < found < 2**46 else text[:100], now=local(now, zone)
        )
    return found


def cron(text: str, zone: tzinfo, now: int) -> tuple[str, float]:
    """With the shortest gap between its next runs, in seconds."""
    try:
        if len(fields := text[:200].upper().split()) != 5:
            raise CronSimError
        runs = CronSim(expression := " ".join(fields), dated(now, zone))
        times = [next(runs).timestamp() for _ in range(8)]
    except (CronSimError, StopIteration, ValueError) as error:
        raise RequestError("request.bad_cron", text=text[:100]) from error
    return expression, min(map(float.__sub__, times[1:], times))


def local(at: int, zone: tzinfo) -> str:
    when = dated(at, zone)
    return f"{tell('when.days').split(',')[when.weekday()]} {when:%Y-%m-%d %H:%M %Z}"


def span(total: int) -> str:
    parts, names = [], {"d": "days", "h": "hours", "m": "minutes", "s": "seconds"}
    for unit, name in names.items():
        count, total = divmod(total, UNITS[unit])
        parts += [tell(f"trust.{name}", n=count)] * bool(count)
    return " ".join(parts)


def in_words(schedule: Schedule, zone: tzinfo) -> str:
    if schedule.every:
        return tell("when.every", span=span(schedule.every))
    if not schedule.cron:
        return local(schedule.at, zone) if schedule.at else tell("when.undated")
    runs, (_, _, day, month, _) = CronSim(schedule.cron, dated(clock.now(), zone)), schedule.cron.split()
    if len(runs.minutes) != 1 or len(runs.hours) > 4 or (day, month) != ("*", "*") or re.search("[#L]", schedule.cron):
        return runs.explain() if language.get() == "en" else f"cron {schedule.cron}"
    times = ", ".join(f"{hour:02}:{min(runs.minutes):02}" for hour in sorted(runs.hours))
    days = [name for n, name in enumerate(tell("when.days").split(","), 1) if {n, n % 7} & runs.weekdays]
    return tell("when.daily" if len(days) == 7 else "when.weekly", days=", ".join(days), times=times)


def _named_zone(today: datetime, name: str | None, offset: int | None) -> tzinfo | None:
    """Of the abbreviations only the owner's own are known, since most stand for several zones."""
    if offset is not None:
        return tz.tzoffset(name, offset)
    if name and name not in {today.replace(month=month, day=1).tzname() for month in (1, 7)}:
        raise ValueError(name)
    return today.tzinfo


def _defaults(today: datetime, given: str) -> list[datetime]:
    """What fills in the rest: today, or failing that tomorrow, or for a date with no year the next year."""
    later = today.replace(year=today.year + 1, day=1) if re.search(MONTHS, given) else None
    return [today, later or datetime.fromordinal(today.toordinal() + 1).replace(hour=today.hour, tzinfo=today.tzinfo)]
