"""This module defines the parts that a time in words is made of, and splits a text into them."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypeVar

DayPartName: TypeAlias = Literal["am", "pm", "dawn", "morning", "noon", "afternoon", "evening", "midnight"]

LAST = -1  # This stands for the last day of a month, or for its last Friday.
# A match may not end within a word or a number.
_BOUNDARY = r"(?!(?<=[a-z])[a-z])(?!(?<=[0-9])[0-9])"


class UnclearTime(ValueError):
    """The text has a word that is not known, or parts that do not fit together."""


class Part:
    """This is the base class of the parts."""


@dataclass(frozen=True)
class Span(Part):
    """This is a length of time. Months are counted apart, since they differ in length."""

    seconds: int = 0
    months: int = 0


@dataclass(frozen=True)
class Delay(Part):
    """This is a span from now, as in "in an hour"."""

    span: Span


@dataclass(frozen=True)
class Every(Part):
    """This says that the time repeats."""


@dataclass(frozen=True)
class And(Part):
    """This joins two parts of one kind."""


@dataclass(frozen=True)
class Clock(Part):
    """This is a time of day as it was said, which may leave open whether it is before or after noon."""

    hour: int
    seconds: int = 0  # These come after the hour. They are negative in "quarter to nine".
    day_part: DayPartName | None = None
    is_24_hour: bool = False


@dataclass(frozen=True)
class DayPart(Part):
    """This is a word such as "evening" that stands apart from the time of day."""

    name: DayPartName


@dataclass(frozen=True)
class Zone(Part):
    """This is an offset from UTC, or None for the owner's own zone."""

    offset_seconds: int | None


@dataclass(frozen=True)
class Weekday(Part):
    """This is a day of the week. Monday is 0."""

    number: int


@dataclass(frozen=True)
class NthWeekday(Part):
    """This is a day such as a month's second Tuesday."""

    nth: int
    number: int


@dataclass(frozen=True)
class DayOfMonth(Part):
    """This is a day such as "the 15th", whose month is not named."""

    day: int


@dataclass(frozen=True)
class Date(Part):
    """This is a day of a named month. In a form such as "03/04", the two numbers may be the other way round."""

    month: int
    day: int
    year: int | None = None
    may_be_swapped: bool = False


@dataclass(frozen=True)
class Ahead(Part):
    """This counts on the calendar from today, so "tomorrow" is one day and "next week" is one week ahead."""

    unit: Literal["day", "week", "month", "year"]
    count: int


@dataclass(frozen=True)
class Pointer(Part):
    """This is the English "this" or "next" before a weekday. Speakers differ on which week the second one means."""

    word: str


# A rule is a pattern, and what to make of its match.
Rule: TypeAlias = tuple[str, Callable[[re.Match[str]], Sequence[Part]]]
PartT = TypeVar("PartT", bound=Part)


class Parts:
    """This holds the parts of one text, in their order."""

    def __init__(self, parts: Iterable[Part]) -> None:
        self.in_order = list(parts)

    def all(self, kind: type[PartT]) -> list[PartT]:
        return [part for part in self.in_order if isinstance(part, kind)]

    def one(self, kind: type[PartT]) -> PartT | None:
        """Return the part of this kind, if there is one. Refuse two, since one of them would have to be dropped."""
        found = self.all(kind)
        if len(found) > 1:
            raise UnclearTime
        return found[0] if found else None

    def has_only(self, *kinds: type[Part]) -> bool:
        return all(isinstance(part, kinds) for part in self.in_order)

    def require_only(self, *kinds: type[Part]) -> None:
        if not self.has_only(*kinds):
            raise UnclearTime


def split_into_parts(text: str, rules: Sequence[Rule]) -> Parts:
    """Read all of a text, taking the longest match at each place. Refuse it if no rule matches somewhere."""
    patterns = [(re.compile(f"(?:{pattern}){_BOUNDARY}"), make_parts) for pattern, make_parts in rules]
    parts: list[Part] = []
    position = 0
    while position < len(text):
        matches = [(match, make_parts) for pattern, make_parts in patterns if (match := pattern.match(text, position))]
        if not matches:
            raise UnclearTime
        longest, make_parts = max(matches, key=lambda pair: pair[0].end())
        parts += make_parts(longest)
        position = longest.end()
    return Parts(parts)


def weekdays_between(first: int, last: int) -> list[Part]:
    """Return the days of a range such as Monday to Friday, which may run over a weekend."""
    count = (last - first) % 7 + 1
    return [Weekday((first + step) % 7) for step in range(count)]


def seconds_past(minutes: int, seconds: int = 0) -> int:
    """Return how far past the hour a time of day is."""
    if minutes > 59 or seconds > 59:
        raise UnclearTime
    return minutes * 60 + seconds
