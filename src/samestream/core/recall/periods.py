"""Days and months that a question names, in English or Chinese."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from typing import TypeAlias

from samestream.core.times import milliseconds

Span: TypeAlias = tuple[int, int]  # milliseconds since 1970: from, and up to but not including
Days: TypeAlias = tuple[date, date]

YEARS_BACK = 20  # that a date without a year is looked for in
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY, _YEAR = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b", r"(?:,? ?(?P<year>\d{4})\b)"
DATES = [
    re.compile(pattern)
    for pattern in (
        r"(?<!\d)(?P<year>\d{4})[-/.](?P<month>\d{1,2})[-/.](?P<day>\d{1,2})(?!\d)",
        r"(?:(?P<year>\d{4}) ?年 ?)?(?P<month>\d{1,2}) ?月(?: ?(?P<day>\d{1,2}) ?[日号])?",
        rf"\b{_DAY} (?:of )?{_MONTH}{_YEAR}?",
        rf"\b{_MONTH}\.? {_DAY}{_YEAR}?",
        rf"\b{_MONTH}{_YEAR}",
        rf"\b(?:in|during|of|last|early|late) {_MONTH}",
    )
]
DAYS_BACK = {  # the first and the last day, counted back from today
    r"day before yesterday|前天": (2, 2),
    r"\byesterday\b|\blast night\b|昨天|昨晚": (1, 1),
    r"\btoday\b|\bthis morning\b|今天|今早": (0, 0),
    r"\blast week\b|上周|上个?星期": (14, 1),
    r"\blast month\b|上个月": (62, 1),
}


def named(query: str, today: date) -> tuple[list[Days], str]:
    """The days that a folded query names, and the rest of it."""
    found: list[Days] = []
    for pattern in DATES:
        for match in list(pattern.finditer(query))[:4]:
            if days := list(_days(match.groupdict(), today)):
                found, query = found + days, query.replace(match[0], " ")
    for words, (first, last) in DAYS_BACK.items():
        query, count = re.subn(words, " ", query)
        if count:
            found.append((today - timedelta(first), today - timedelta(last - 1)))
    return found, query


def bound(text: str, today: date) -> Days | None:
    """The one day, month or year that a folded text gives. Without a year it is the latest that has begun."""
    if re.fullmatch(r"(19|2\d)\d\d", text):
        return date(int(text), 1, 1), date(int(text) + 1, 1, 1)
    days, rest = named(re.sub(r"^(\d{4})[-/.](\d{1,2})$", r"\1年\2月", text), today)
    return None if rest.strip() else next((each for each in days if len(days) == 1 or each[0] <= today), None)


def span(days: Days, zone: tzinfo | None) -> Span:
    start, end = (milliseconds(datetime.combine(day, time(), zone)) for day in days)
    return start, end


def _days(parts: dict[str, str | None], today: date) -> Iterator[Days]:
    name, day, year = parts.get("name"), parts.get("day"), parts.get("year")
    month = MONTHS.index(name[:3]) + 1 if name else int(parts["month"] or 0)
    for each in [int(year)] if year else range(today.year, today.year - YEARS_BACK, -1):
        with suppress(ValueError):
            if 1900 <= each < 3000:
                first = date(each, month, int(day or 1))
                yield first, first + timedelta(1) if day else (first + timedelta(31)).replace(day=1)
