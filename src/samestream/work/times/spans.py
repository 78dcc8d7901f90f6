"""This module reads numbers and lengths of time, such as "1h30m", "half an hour" and "一个半小时"."""

import re

from samestream.work.times.parts import Span, UnclearTime

HOUR_SECONDS = 3600
DAY_SECONDS = 86_400
WEEK_SECONDS = 7 * DAY_SECONDS

_SMALL_NUMBER_WORDS = """
    one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen
    nineteen"""
_SMALL_NUMBERS = {word: number for number, word in enumerate(_SMALL_NUMBER_WORDS.split(), start=1)}
_TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}
_ENGLISH_NUMBERS = _SMALL_NUMBERS | _TENS | {"a": 1, "an": 1}
_CHINESE_DIGITS = {digit: number for number, digit in enumerate("零一二三四五六七八九")} | {"两": 2}

_ONES = "|".join(list(_SMALL_NUMBERS)[:9])
ENGLISH_NUMBER = rf"(?:(?:{'|'.join(_TENS)})(?:[ -](?:{_ONES}))?|{'|'.join(_SMALL_NUMBERS)})\b"
CHINESE_NUMBER = "[二三四五六七八九]?十[一二三四五六七八九]?|零?[一二两三四五六七八九]|零"

# Each unit has the words that can stand alone, as in "every hour", and those that need a number.
_UNITS = (
    (Span(months=12), "year|年", "years|yrs?"),
    (Span(months=1), "month|个?月", "months"),
    (Span(WEEK_SECONDS), "week|个?(?:周|星期|礼拜)", "weeks|wks?|w"),
    (Span(DAY_SECONDS), "day|天", "days|d"),
    (Span(HOUR_SECONDS), "hour|个?(?:小时|钟头)", "hours|hrs?|h"),
    (Span(60), "minute|分钟", "minutes|mins?|m|分"),
    (Span(1), "second|秒钟?", "seconds|secs?|s"),
)
BARE_UNIT = "|".join(alone for _, alone, _ in _UNITS)
# Straight after a number, "月" names a month of the year and is no length.
_UNIT = rf"(?!月)(?:{'|'.join(f'{alone}|{counted}' for _, alone, counted in _UNITS)})(?![a-z])"
_AMOUNT = rf"[0-9]{{1,9}}(?:\.[0-9]{{1,3}})?|{ENGLISH_NUMBER}|an?\b|{CHINESE_NUMBER}"
_HALF_HOUR = r"(?:half an|(?:a )?half)[ -]hour|半个?(?:小时|钟头)"
_QUARTER_HOUR = r"(?:a )?quarter (?:of an )?hour|一刻钟"
_TERM = rf"{_HALF_HOUR}|{_QUARTER_HOUR}|(?:{_AMOUNT})(?: and a half|个半)? ?{_UNIT}(?: and a half)?"
SPAN = rf"(?:{_TERM})(?:(?:,? and |, | |零)?(?:{_TERM}))*"


def read_number(text: str) -> int:
    """Return a whole number that is written in digits, or in the words of either language."""
    if text.isascii() and text.isdigit():
        return int(text)
    if text.isascii():
        return sum(_ENGLISH_NUMBERS[word] for word in re.split("[ -]", text))
    tens, ten, ones = text.rpartition("十")
    number = _CHINESE_DIGITS[ones[-1]] if ones else 0
    if ten:
        number += 10 * _CHINESE_DIGITS.get(tens, 1)
    return number


def read_unit(text: str) -> Span:
    """Return the length of one such unit."""
    return next(span for span, alone, counted in _UNITS if re.fullmatch(f"{alone}|{counted}", text))


def read_span(text: str) -> Span:
    """Return the sum of the terms in a text that matches `SPAN`."""
    seconds = 0.0
    months = 0.0
    for term in re.findall(_TERM, text):
        amount, unit = _read_term(term)
        seconds += amount * unit.seconds
        months += amount * unit.months
    if not months.is_integer():
        raise UnclearTime
    return Span(round(seconds), int(months))


def _read_term(term: str) -> tuple[float, Span]:
    """Return the amount and the unit of a term such as "1.5h"."""
    if re.fullmatch(_HALF_HOUR, term):
        return 0.5, Span(HOUR_SECONDS)
    if re.fullmatch(_QUARTER_HOUR, term):
        return 0.25, Span(HOUR_SECONDS)
    whole_term, halves = re.subn(" and a half|(?<=个)半", "", term)
    match = re.fullmatch(rf"({_AMOUNT}) ?({_UNIT})", whole_term)
    if not match or halves > 1:
        raise UnclearTime
    amount = float(match[1]) if "." in match[1] else read_number(match[1])
    return amount + halves / 2, read_unit(match[2])
