"""The days, months and years that a search names, in English or Chinese.

Every function here takes text that is already folded to lower case.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta, tzinfo
from typing import TypeAlias

from samestream.core.imports.size_limits import PLAUSIBLE_YEARS
from samestream.core.timestamps import to_milliseconds

# Each of these is a start and an end, and the end is not included.
Days: TypeAlias = tuple[date, date]
Span: TypeAlias = tuple[int, int]  # These are milliseconds since 1970.

YEARS_SEARCHED = 20  # A date without a year stands for that date in each of this many latest years.
MAX_DATES_PER_PATTERN = 4

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,? ?(?P<year>\d{4})\b)"

# These are tried in order, and each takes its dates out of the text, so the more exact ones come first.
DATE_PATTERNS = [
    re.compile(r"(?<!\d)(?P<year>\d{4})[-/.](?P<month>\d{1,2})[-/.](?P<day>\d{1,2})(?!\d)"),  # 2026-05-04
    re.compile(r"(?:(?P<year>\d{4}) ?年 ?)?(?P<month>\d{1,2}) ?月(?: ?(?P<day>\d{1,2}) ?[日号])?"),  # 2026年5月4日
    re.compile(rf"\b{_DAY} (?:of )?{_MONTH}{_YEAR}?"),  # 4th of may 2026
    re.compile(rf"\b{_MONTH}\.? {_DAY}{_YEAR}?"),  # may 4, 2026
    re.compile(rf"\b{_MONTH}{_YEAR}"),  # may 2026
    re.compile(rf"\b(?:in|during|of|last|early|late) {_MONTH}"),  # in may
]

# Each pattern has the first and the last day that it can mean, counted back from today.
RELATIVE_DAYS = {
    r"day before yesterday|前天": (2, 2),
    r"\byesterday\b|\blast night\b|昨天|昨晚": (1, 1),
    r"\btoday\b|\bthis morning\b|今天|今早": (0, 0),
    r"\blast week\b|上周|上个?星期": (14, 1),
    r"\blast month\b|上个月": (62, 1),
}


def extract_periods(query: str, today: date) -> tuple[list[Days], str]:
    """Return the periods that a query names, and the query without the words that name them."""
    periods: list[Days] = []
    rest = query
    for pattern in DATE_PATTERNS:
        dates, rest = _extract_dates(pattern, rest, today)
        periods += dates

    for words, (first_day_back, last_day_back) in RELATIVE_DAYS.items():
        rest, match_count = re.subn(words, " ", rest)
        if match_count:
            start = today - timedelta(days=first_day_back)
            end = today - timedelta(days=last_day_back - 1)
            periods.append((start, end))
    return periods, rest


def parse_period(text: str, today: date) -> Days | None:
    """Return the one day, month or year that a `since` or an `until` gives, or None if the text is anything else.

    Where it gives no year, it means the latest such day or month that has begun.
    """
    if re.fullmatch(r"(19|2\d)\d\d", text):
        year = int(text)
        return date(year, 1, 1), date(year + 1, 1, 1)

    # In a query, "2026-05" need not be a date. Here it must be, so it is put in the Chinese form, which has a pattern.
    text = re.sub(r"^(\d{4})[-/.](\d{1,2})$", r"\1年\2月", text)
    text = text.removeprefix("the ")  # No pattern takes the article of "the day before yesterday".
    periods, rest = extract_periods(text, today)
    if rest.strip():
        return None
    if len(periods) == 1:
        return periods[0]
    for start, end in periods:
        if start <= today:
            return start, end
    return None


def to_span(days: Days, zone: tzinfo | None) -> Span:
    """Return the times at which those days begin and end in the zone."""
    start, end = days
    return _midnight(start, zone), _midnight(end, zone)


def _midnight(day: date, zone: tzinfo | None) -> int:
    return to_milliseconds(datetime.combine(day, time(), zone))


def _extract_dates(pattern: re.Pattern[str], query: str, today: date) -> tuple[list[Days], str]:
    """Return the periods that a pattern's first few matches name, and the query without those dates."""
    periods: list[Days] = []
    date_texts = set()
    for match in list(pattern.finditer(query))[:MAX_DATES_PER_PATTERN]:
        meant_periods = list(_periods_of(match, today))
        if meant_periods:
            periods += meant_periods
            date_texts.add(match[0])

    # Only whole matches are taken out, since one date can be part of another's text, as "1 may" is of "21 may".
    rest = pattern.sub(lambda match: " " if match[0] in date_texts else match[0], query)
    return periods, rest


def _periods_of(match: re.Match[str], today: date) -> Iterator[Days]:
    """Yield each day or month that a match of a date pattern can mean, newest first."""
    parts = match.groupdict()
    day = parts.get("day")
    month = _month_number(parts)
    years: Iterable[int] = range(today.year, today.year - YEARS_SEARCHED, -1)
    if parts.get("year"):
        years = [int(parts["year"])]

    for year in years:
        if year not in PLAUSIBLE_YEARS:
            continue
        try:
            start = date(year, month, int(day or 1))
        except ValueError:
            continue  # That year has no such date, as most have no 29 February.
        if day:
            yield start, start + timedelta(days=1)
        else:
            in_next_month = start + timedelta(days=31)
            yield start, in_next_month.replace(day=1)


def _month_number(parts: dict[str, str]) -> int:
    if parts.get("name"):
        return MONTHS.index(parts["name"][:3]) + 1
    return int(parts["month"])
