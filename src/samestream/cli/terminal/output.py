"""Plain output: data to stdout, notices to stderr."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable
from typing import TypeVar

import click
import msgspec

from samestream.i18n import tell

CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """Text from a model or a file must not steer the terminal."""
    return CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def paint(text: str, colour: str | None = None, *, to_stderr: bool = False) -> str:
    if os.environ.get("NO_COLOR") or not (sys.stderr if to_stderr else sys.stdout).isatty():
        return inert(text)
    return click.style(inert(text), fg=colour, dim=colour is None)


def note(text: str, colour: str | None = None) -> None:
    if sys.stderr.isatty() and text.isascii() and "\n" not in text:
        text = textwrap.fill(text, shutil.get_terminal_size().columns, break_long_words=False, break_on_hyphens=False)
    print(paint(text, colour, to_stderr=True), file=sys.stderr)


def print_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def speaker(actor: str) -> str:
    return tell(f"terminal.{actor}") if actor in ("owner", "agent", "resident", "tool") else actor


def print_diff(diff: str) -> None:
    for line in diff.splitlines():
        print(paint(line, "green" if line.startswith("+") else "red"))


T = TypeVar("T")


def _show(items: Iterable[T], plain: Callable[[T], None], as_json: bool, if_none: str = "") -> None:
    listed = list(items)
    for item in listed:
        (print_json if as_json else plain)(item)
    if if_none and not listed and not as_json:
        note(tell(if_none))
