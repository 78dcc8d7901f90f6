"""This module prints plain output. Data goes to stdout and notices go to stderr, so that scripts can pipe the data."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Sequence
from typing import TypeVar

import click
import msgspec

from samestream.i18n import tell

Item = TypeVar("Item")

# This matches every control character but tab and newline, and the marks that change the direction of text.
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
REPLACEMENT_CHARACTER = "\ufffd"


def sanitize(text: str) -> str:
    """Replace control characters, so that text from a model or a file cannot send commands to the terminal."""
    return CONTROL_CHARACTER.sub(REPLACEMENT_CHARACTER, text.replace("\r\n", "\n"))


def paint(text: str, colour: str | None = None, *, to_stderr: bool = False) -> str:
    """Return the text sanitized and in this colour, or dimmed if none is given.

    It gets no style if NO_COLOR is set, or if the stream that it is meant for is not a terminal.
    """
    stream = sys.stderr if to_stderr else sys.stdout
    if os.environ.get("NO_COLOR") or not stream.isatty():
        return sanitize(text)
    return click.style(sanitize(text), fg=colour, dim=colour is None)


def print_notice(text: str, colour: str | None = None) -> None:
    """Print a message for the owner on stderr. On a terminal, break it between words."""
    # `textwrap` counts a wide character as one column and drops line breaks, so such text is left to the terminal.
    if sys.stderr.isatty() and text.isascii() and "\n" not in text:
        width = shutil.get_terminal_size().columns
        text = textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
    print(paint(text, colour, to_stderr=True), file=sys.stderr)


def print_json(value: object) -> None:
    """Print the value as one line of JSON, in UTF-8 whatever the locale."""
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def print_item(item: Item, print_plain: Callable[[Item], None], *, as_json: bool) -> None:
    """Print the item as JSON if the command was given --json, and otherwise with `print_plain`."""
    if as_json:
        print_json(item)
    else:
        print_plain(item)


def print_items(
    items: Sequence[Item], print_plain: Callable[[Item], None], *, as_json: bool, if_empty: str | None = None
) -> None:
    """Print each item as `print_item` does. `if_empty` is the code of the phrase that explains an empty list."""
    for item in items:
        print_item(item, print_plain, as_json=as_json)
    if if_empty and not items and not as_json:
        print_notice(tell(if_empty))


def print_diff(diff: str) -> None:
    """Print a diff that holds only added and removed lines."""
    for line in diff.splitlines():
        colour = "green" if line.startswith("+") else "red"
        print(paint(line, colour))


def join_facts(*facts: str | None) -> str:
    """Join the facts that are not empty into one line, with dots between them."""
    return " · ".join(fact for fact in facts if fact)


def speaker_name(actor: str) -> str:
    """Return what to call an entry's actor in the owner's language, such as "you" for the owner."""
    if actor in ("owner", "agent", "resident", "tool"):
        return tell(f"terminal.{actor}")
    return actor
