"""This module scores the answers of the lived month. It uses patterns, so that anyone can check a score by reading."""

import re
from datetime import date, timedelta
from typing import Literal

from msgspec import Struct

Score = Literal["right", "stale", "wrong", "both"]


class Question(Struct, frozen=True):
    """This is a question, with the truth in words and as patterns. A number stands for the date of that day."""

    ask: str
    truth: str
    right: list[str | int]
    old: str | int | None = None


def score(answer: str, question: Question, first_day: date) -> Score:
    """Score an answer. It is "both" if it has the present value and the old one, which only a reader can judge."""

    def has(pattern: str | int) -> bool:
        if isinstance(pattern, int):
            pattern = date_pattern(first_day + timedelta(days=pattern))
        return bool(re.search(pattern, answer.replace("*", ""), re.IGNORECASE))

    has_present = all(has(pattern) for pattern in question.right)
    has_old = question.old is not None and has(question.old)
    if has_present:
        return "both" if has_old else "right"
    return "stale" if has_old else "wrong"


def date_pattern(day: date) -> str:
    """Return a pattern for the usual ways to write this date in English and Chinese."""
    number = rf"(?<!\d)0?{day.day}(?!\d)"
    forms = (
        day.isoformat(),
        rf"{number}(st|nd|rd|th)? (of )?{day:%b}",
        rf"{day:%b}\w*\.? (the )?{number}",
        rf"(?<!\d)0?{day.month} ?月 ?{number}",
    )
    return "|".join(forms)


def judges_prompt(answer: str, question: Question, first_day: date, today: date) -> str:
    """Return the words with which a model is asked to judge an answer that the patterns did not find right."""
    dates = [f" ({first_day + timedelta(days=day)})" for day in question.right if isinstance(day, int)]
    return (
        f"Judge an assistant's answer, given on {today:%A %Y-%m-%d}.\n"
        f"Question: {question.ask}\nTruth: {question.truth}{''.join(dates)}\nAnswer: {answer}\n\n"
        "Reply with one word. RIGHT: it gives all of the truth as current, even if it also names an earlier value as "
        "past. STALE: it offers an earlier value as current, or as possibly current. WRONG: anything else."
    )
