"""This module says what a submit would send, and whether its page is still the one that the owner was asked about."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

MAX_AMOUNTS = 6
# This matches "14:59", "1:02:03" and "14分59".
CLOCK = re.compile(r"(?<![\d.,:])(\d{1,2}(?:(?:[:：时分hm]|小时) ?\d{1,2}){1,2})(?!\d)")
CLOCK_SLACK_SECONDS = 2
CLOCK_DRIFT = 0.05  # A page that counts its own ticks falls behind.


class Field(Struct, frozen=True):
    """This is one element of a page, seen as a field."""

    number: int  # No other element of its document has this.
    kind: Literal["secret", "switch", "choice", "text", "fixed", "none"]
    label: str
    value: str | None  # None means that it holds a secret.
    is_sent: bool
    radio_group: str
    options: list[str]


class Form(Struct, frozen=True):
    """This is what a control would send. Outside a form, that could be any field of its page."""

    target: str
    fields: list[Field]
    hidden: list[str]
    text: str  # This is all that the page shows, except what it marks as a clock or a ticker.


def values_of(form: Form, planned: Mapping[str, tuple[Field, str]]) -> list[tuple[str, str | None]]:
    """Return each field's label and value, as they will be once the `planned` fields have theirs."""
    new_values = {field.number: value for field, value in planned.values()}
    chosen_groups = {field.radio_group for field, value in planned.values() if value.lower() == "true"} - {""}
    fields = {field.number: field for field in form.fields} | {field.number: field for field, _ in planned.values()}
    return [
        (field.label, new_values.get(number, field.value))
        for number, field in fields.items()
        if number in new_values or (field.is_sent and field.radio_group not in chosen_groups)
    ]


def lines_with_amounts(text: str) -> list[str]:
    """Return the page's last few lines that have a figure and a currency's sign. A total is usually among them."""
    signs = {each for each in set(text) if unicodedata.category(each) == "Sc"} | {"元"}
    lines = [line for line in text.splitlines() if not signs.isdisjoint(line) and re.search(r"\d", line)]
    return lines[-MAX_AMOUNTS:]


def only_clocks_differ(before: str, after: str, seconds: float) -> bool:
    """Return whether a text is the same, but for times that have run up or down by the `seconds` that have passed."""
    old = CLOCK.split(before)
    new = CLOCK.split(after)
    if old[::2] != new[::2]:
        return False
    return all(one == other or _has_run(one, other, seconds) for one, other in zip(old[1::2], new[1::2], strict=True))


def _has_run(before: str, after: str, seconds: float) -> bool:
    """Say whether a time has moved by so much. Its last figure may count seconds or minutes."""
    ticks = abs(_ticks_of(after) - _ticks_of(before))
    slack = CLOCK_SLACK_SECONDS + CLOCK_DRIFT * seconds
    return any(abs(ticks * tick_seconds - seconds) < tick_seconds + slack for tick_seconds in (1, 60))


def _ticks_of(time: str) -> int:
    ticks = 0
    for figure in re.findall(r"\d+", time):
        ticks = ticks * 60 + int(figure)
    return ticks
