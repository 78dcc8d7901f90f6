"""This module holds the rules for Chinese words."""

import re
from datetime import timedelta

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
    Rule,
    Span,
    Weekday,
    Zone,
    seconds_past,
    weekdays_between,
)
from samestream.work.times.spans import CHINESE_NUMBER, DAY_SECONDS, SPAN, read_number, read_span

# The rules are written in simplified characters, so a text is first translated with this table.
TO_SIMPLIFIED = str.maketrans("週點後時鐘個號兩禮這間頭過裡與", "周点后时钟个号两礼这间头过里与")
BEIJING_OFFSET = timedelta(hours=8)

_DAY_PARTS: dict[str, DayPartName] = {
    "凌晨": "dawn",
    "清晨": "morning", "早晨": "morning", "早上": "morning", "上午": "morning", "早": "morning",
    "中午": "noon",
    "下午": "afternoon",
    "傍晚": "evening", "晚上": "evening", "晚间": "evening", "晚": "evening",
    "夜里": "midnight", "深夜": "midnight", "半夜": "midnight", "午夜": "midnight",
}  # fmt: skip
_DAYS_AHEAD = {"今": 0, "明": 1, "后": 2, "大后": 3}
_PERIODS_AHEAD = {"这": 0, "本": 0, "下": 1, "下下": 2}
_MINUTES_BY_WORD = {"半": 30, "一刻": 15, "三刻": 45}

_NUMBER = f"(?:[0-9]{{1,2}}|{CHINESE_NUMBER})"
_DAY_PART = f"(?P<part>{'|'.join(_DAY_PARTS)})"
_PERIOD = "(下下|下|这|本)个?"
_WEEK = "个?(?:周|星期|礼拜)"
_DAY_NAME = "(?:[一二三四五六日天]|[1-7](?![0-9:点时]))"
# "周一三五" names three days, but the last character of "周一三点" is the hour. "周一二十点" can be split in two ways,
# and "每周三天" is three days a week.
_DAY_NAMES = rf"{_DAY_NAME}(?:(?:[、,和]{_DAY_NAME}|(?!二十)[一二三四五六日])(?![点时]))*(?!二十|天)"


def _weekday_number(name: str) -> int:
    return 6 if name in "日天" else read_number(name) - 1


def _weekdays(names: str) -> list[Part]:
    return [Weekday(_weekday_number(name)) for name in names if name not in "、,和"]


def _nth_weekday(match: re.Match[str]) -> list[Part]:
    return [NthWeekday(read_number(match[1]) if match[1] else LAST, _weekday_number(match[2]))]


def _date(match: re.Match[str]) -> list[Part]:
    return [Date(read_number(match[2]), read_number(match[3]), int(match[1]) if match[1] else None)]


def _clock(match: re.Match[str]) -> list[Part]:
    minute = match["minute"] or "0"
    minutes = _MINUTES_BY_WORD.get(minute) or read_number(minute)
    day_part = _DAY_PARTS[match["part"]] if match["part"] else None
    is_24_hour = match["hour"].startswith("0")
    return [Clock(read_number(match["hour"]), seconds_past(minutes), day_part, is_24_hour)]


RULES: tuple[Rule, ...] = (
    ("[、。的在]", lambda _: []),
    ("[和与及]", lambda _: [And()]),
    # Spans
    (rf"(?:再?过 ?)?({SPAN}) ?[之以]?后", lambda match: [Delay(read_span(match[1]))]),
    (rf"再?过 ?({SPAN})", lambda match: [Delay(read_span(match[1]))]),
    # Repeats
    ("每[逢隔]?", lambda _: [Every()]),
    ("每日|天天", lambda _: [Every(), Span(DAY_SECONDS)]),
    # Weekdays
    (rf"{_WEEK}({_DAY_NAMES})", lambda match: _weekdays(match[1])),
    (
        rf"{_PERIOD}{_WEEK}({_DAY_NAMES})",
        lambda match: [Ahead("week", _PERIODS_AHEAD[match[1]]), *_weekdays(match[2])],
    ),
    (
        rf"{_WEEK}({_DAY_NAME}) ?[到至~-] ?(?:{_WEEK})?({_DAY_NAME})",
        lambda match: [Every(), *weekdays_between(_weekday_number(match[1]), _weekday_number(match[2]))],
    ),
    ("个?工作日", lambda _: [Every(), *weekdays_between(0, 4)]),
    ("个?周末", lambda _: weekdays_between(5, 6)),
    (rf"(?:第([一二三四1-4])|最后一){_WEEK}({_DAY_NAME})", _nth_weekday),
    # Days
    ("(今|明|后|大后)[天日]", lambda match: [Ahead("day", _DAYS_AHEAD[match[1]])]),
    ("(今|明)年", lambda match: [Ahead("year", _DAYS_AHEAD[match[1]])]),
    (rf"{_PERIOD}月", lambda match: [Ahead("month", _PERIODS_AHEAD[match[1]])]),
    (rf"({_NUMBER}) ?[日号]", lambda match: [DayOfMonth(read_number(match[1]))]),
    ("月[底末]|(?<=月)[底末]|最后一天", lambda _: [DayOfMonth(LAST)]),
    ("(?<=每)个?月[底末]", lambda _: [Span(months=1), DayOfMonth(LAST)]),
    (rf"(?:([0-9]{{4}}) ?年 ?)?({_NUMBER}) ?月 ?({_NUMBER})(?: ?[日号]|(?= |$))", _date),
    # Times of day
    (_DAY_PART, lambda match: [DayPart(_DAY_PARTS[match["part"]])]),
    ("(今|明)早上?", lambda match: [Ahead("day", _DAYS_AHEAD[match[1]]), DayPart("morning")]),
    ("(今|明)(?:晚上?|夜)", lambda match: [Ahead("day", _DAYS_AHEAD[match[1]]), DayPart("evening")]),
    (
        rf"(?:{_DAY_PART} ?)?(?P<hour>{_NUMBER}) ?[点时]"
        rf"(?:[钟整]|(?: (?={_NUMBER} ?分))?(?P<minute>半|一刻|三刻|{_NUMBER})(?: ?分)?)?",
        _clock,
    ),
    (rf"{_DAY_PART} ?(?P<hour>[0-9]{{1,2}}):(?P<minute>[0-9]{{2}})", _clock),
    ("北京时间", lambda _: [Zone(BEIJING_OFFSET.seconds)]),
)
