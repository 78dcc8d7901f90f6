"""This module holds the rules for English words, and for the dates and times in digits that both languages use."""

import re

from samestream.work.times import spans
from samestream.work.times.parts import (
    LAST,
    Ahead,
    And,
    Clock,
    Date,
    DayOfMonth,
    DayPart,
    DayPartName,
    Delay,
    Every,
    NthWeekday,
    Part,
    Pointer,
    Rule,
    Span,
    UnclearTime,
    Weekday,
    Zone,
    seconds_past,
    weekdays_between,
)
from samestream.work.times.spans import DAY_SECONDS, ENGLISH_NUMBER, SPAN, read_number, read_span, read_unit

MAX_OFFSET_HOURS = 14
# Without am or pm, an hour below this is as likely to be in the afternoon.
FIRST_WAKING_HOUR = 7

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NTH = {"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4, "last": LAST}
_DAY_PARTS: dict[str, DayPartName] = {
    "morning": "morning", "afternoon": "afternoon", "evening": "evening", "night": "evening",
}  # fmt: skip
_UNIT_BY_ADVERB = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month", "yearly": "year"}

_FULL_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_WEEKDAY = rf"({_FULL_WEEKDAY}|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)\.?"
_MONTH = (
    r"(?P<month>january|february|march|april|june|july|august|september|october|november|december"
    rf"|sept|{'|'.join(_MONTHS)})\.?"
)
# In "May 9 pm" or "May 9:30", the number is no day.
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?(?![:.][0-9]| ?[ap]\.?m\b)"
_YEAR = r"(?:,? (?P<year>[0-9]{4}))?"
_DATE_IN_DIGITS = r"([0-9]{4})([./-])([0-9]{1,2})\2([0-9]{1,2})"
_DAY_PART = f"({'|'.join(_DAY_PARTS)})"
_HOUR = rf"(?P<hour>[0-9]{{1,2}}|{ENGLISH_NUMBER})"
_HALF_OF_DAY = r" ?(?P<half>[ap])\.?m\.?"
_OFFSET = r"[0-9]{1,2}(?::?[0-9]{2})?"


def _weekday_number(name: str) -> int:
    return _WEEKDAYS.index(name[:3])


def _named_date(match: re.Match[str]) -> list[Part]:
    year = int(match["year"]) if match["year"] else None
    return [Date(_MONTHS.index(match["month"][:3]) + 1, int(match["day"]), year)]


def _slashed_date(match: re.Match[str]) -> list[Part]:
    return [Date(int(match[1]), int(match[2]), int(match[3]) if match[3] else None, may_be_swapped=True)]


def _date_in_digits(match: re.Match[str]) -> list[Part]:
    return [Date(int(match[3]), int(match[4]), year=int(match[1]))]


def _timestamp(match: re.Match[str]) -> list[Part]:
    """Read a form such as "2027-03-05 3:00", which comes from a 24-hour clock even without a leading zero."""
    clock = Clock(int(match["hour"]), seconds_past(int(match["minute"])), is_24_hour=True)
    return [*_date_in_digits(match), clock]


def _zone(offset: str) -> Zone:
    """Read an offset such as "+8", "-0400" or "+05:30"."""
    match = re.fullmatch(r"([+-])([0-9]{1,2}?):?([0-9]{2})?", offset)
    if not match or int(match[2]) > MAX_OFFSET_HOURS:
        raise UnclearTime
    seconds = int(match[2]) * 3600 + seconds_past(int(match[3] or 0))
    return Zone(-seconds if match[1] == "-" else seconds)


def _clock(match: re.Match[str]) -> list[Part]:
    """Read any of the forms of a time of day. Each has only some of the groups."""
    groups = {name: value for name, value in match.groupdict().items() if value}
    hour = read_number(groups["hour"])
    seconds = seconds_past(int(groups.get("minute", 0)), int(groups.get("second", 0)))
    if "fraction" in groups:
        seconds = {"half past": 1800, "quarter past": 900, "quarter to": -900}[groups["fraction"]]
    if "half" in groups:
        return [Clock(hour, seconds, "am" if groups["half"] == "a" else "pm")]

    # People write "9:30" from a 24-hour clock, but say "at 9:30" in the evening too.
    is_written = "minute" in groups and "at" not in groups and hour >= FIRST_WAKING_HOUR
    clock = Clock(hour, seconds, is_24_hour=is_written or "second" in groups or groups["hour"].startswith("0"))
    return [clock, _zone(groups["offset"])] if "offset" in groups else [clock]


RULES: tuple[Rule, ...] = (
    (r"[ ,()]|at|on|the|of|@", lambda _: []),
    (r"and|&", lambda _: [And()]),
    # Spans
    (rf"(?:in |after |\+)({SPAN})(?: from now|'? time)?", lambda match: [Delay(read_span(match[1]))]),
    (rf"({SPAN}) (?:from now|later)", lambda match: [Delay(read_span(match[1]))]),
    (SPAN, lambda match: [read_span(match[0])]),
    (spans.BARE_UNIT, lambda match: [read_unit(match[0])]),
    # Repeats
    (r"every|each", lambda _: [Every()]),
    (r"everyday", lambda _: [Every(), Span(DAY_SECONDS)]),
    (r"every other (hour|day|week)", lambda match: [Every(), Span(2 * read_unit(match[1]).seconds)]),
    ("|".join(_UNIT_BY_ADVERB), lambda match: [Every(), read_unit(_UNIT_BY_ADVERB[match[0]])]),
    # Weekdays
    (_WEEKDAY, lambda match: [Weekday(_weekday_number(match[1]))]),
    (rf"({_FULL_WEEKDAY})s", lambda match: [Every(), Weekday(_weekday_number(match[1]))]),
    (rf"(?<=[a-z])/{_WEEKDAY}", lambda match: [Weekday(_weekday_number(match[1]))]),
    (
        rf"(?:from )?{_WEEKDAY}(?: ?[-~] ?| (?:to|through|thru) ){_WEEKDAY}",
        lambda match: [Every(), *weekdays_between(_weekday_number(match[1]), _weekday_number(match[2]))],
    ),
    (r"(?:week|work)day", lambda _: weekdays_between(0, 4)),
    (r"(?:week|work)days", lambda _: [Every(), *weekdays_between(0, 4)]),
    (r"weekend", lambda _: weekdays_between(5, 6)),
    (r"weekends", lambda _: [Every(), *weekdays_between(5, 6)]),
    (rf"(this|next) {_WEEKDAY}", lambda match: [Pointer(match[1]), Weekday(_weekday_number(match[2]))]),
    (rf"({'|'.join(_NTH)}) {_WEEKDAY}", lambda match: [NthWeekday(_NTH[match[1]], _weekday_number(match[2]))]),
    # Days
    (r"today", lambda _: [Ahead("day", 0)]),
    (r"tomorrow", lambda _: [Ahead("day", 1)]),
    (r"day after tomorrow", lambda _: [Ahead("day", 2)]),
    (r"(this|next) week", lambda match: [Ahead("week", 0 if match[1] == "this" else 1)]),
    (r"(this|next) month", lambda match: [Ahead("month", 0 if match[1] == "this" else 1)]),
    (r"(this|next) year", lambda match: [Ahead("year", 0 if match[1] == "this" else 1)]),
    # In "every 3rd month", the number is no day.
    (r"([0-9]{1,2})(?:st|nd|rd|th)(?! month\b)", lambda match: [DayOfMonth(int(match[1]))]),
    (r"first(?: day)?(?= of)", lambda _: [DayOfMonth(1)]),
    (r"(?:last day|end)(?= of)", lambda _: [DayOfMonth(LAST)]),
    (r"(?:last day|end) of the month", lambda _: [DayOfMonth(LAST)]),
    (rf"{_MONTH} (?:the )?{_DAY}{_YEAR}", _named_date),
    (rf"{_DAY} (?:of )?{_MONTH}{_YEAR}", _named_date),
    (_DATE_IN_DIGITS, _date_in_digits),
    (rf"{_DATE_IN_DIGITS} (?P<hour>[0-9]):(?P<minute>[0-9]{{2}})(?!:| ?[ap]\.?m\b)", _timestamp),
    (r"([0-9]{1,2})/([0-9]{1,2})(?:/([0-9]{4}))?", _slashed_date),
    # Times of day
    (rf"(?:in the )?{_DAY_PART}", lambda match: [DayPart(_DAY_PARTS[match[1]])]),
    (rf"this {_DAY_PART}", lambda match: [Ahead("day", 0), DayPart(_DAY_PARTS[match[1]])]),
    (r"tonight", lambda _: [Ahead("day", 0), DayPart("evening")]),
    (r"(?:at )?(?:12 )?(?:noon|midday)", lambda _: [Clock(12, day_part="pm")]),
    (r"(?:at )?(?:12 )?midnight", lambda _: [Clock(12, day_part="midnight")]),
    (rf"(?:at )?{_HOUR}(?:[:.](?P<minute>[0-9]{{2}})(?::(?P<second>[0-9]{{2}}))?)?{_HALF_OF_DAY}", _clock),
    (rf"(?:at )?(?:a )?(?P<fraction>half past|quarter past|quarter to) {_HOUR}(?:{_HALF_OF_DAY})?", _clock),
    (rf"(?:at )?{_HOUR} ?o'?clock", _clock),
    (rf"at {_HOUR}", _clock),
    (rf"{_HOUR}(?= (?:tonight|(?:in the|this|tomorrow|at) {_DAY_PART}))", _clock),
    (r"(?P<at>at )?(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})", _clock),
    # Only after a "T" or after seconds does a minus sign begin an offset. Elsewhere it may make a range.
    (rf"(?<=[0-9])t(?P<hour>[0-9]{{2}}):(?P<minute>[0-9]{{2}})(?P<offset>-{_OFFSET})?", _clock),
    (
        r"(?:at |(?<=[0-9])t)?(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2}):(?P<second>[0-9]{2})(?:\.[0-9]+)?"
        rf"(?: ?(?P<offset>-{_OFFSET}))?",
        _clock,
    ),
    # Zones
    (r"z|utc|gmt", lambda _: [Zone(0)]),
    (rf"(?:utc|gmt) ?([+-]{_OFFSET})", lambda match: [_zone(match[1])]),
    (rf"\+{_OFFSET}|(?<= )-[0-9]{{4}}", lambda match: [_zone(match[0])]),
)
