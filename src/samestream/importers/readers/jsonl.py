"""This module reads history in Samestream's own form: JSON Lines of objects with `id`, `at`, `speaker` and `text`.

The owner can mend such a file, so a bad line is not skipped. It ends the import with an error that says what is wrong.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import TextIO

import msgspec
from dateutil import parser

from samestream.core.api.imports import ImportMessage
from samestream.core.imports.size_limits import find_import_problem
from samestream.core.text import JsonObject
from samestream.core.turn import limits
from samestream.errors import SamestreamError
from samestream.i18n import Phrase
from samestream.importers.parsed_values import from_unix_time

FIELD_TYPES: dict[str, tuple[type, ...]] = {
    "id": (str, int),
    "at": (str, int, float),
    "speaker": (str,),
    "text": (str,),
}
# A byte of text takes six characters if it is written like \u0001. The rest is room for the other fields.
MAX_LINE_CHARS = limits.MAX_MESSAGE_BYTES * 6 + 4096
MAX_TIME_CHARS = 100
# The parser fills in what a time leaves out from a default. These two differ in year, month and day, so a time that
# lacks any of them gets two readings.
DEFAULT_DATES = (datetime(2000, 1, 1), datetime(2004, 3, 3))


class _BadLineError(Exception):
    """A line cannot be imported. `read` adds the file's name and the line's number to the reason."""

    def __init__(self, reason: Phrase) -> None:
        super().__init__(reason)
        self.reason = reason


def read(file: TextIO, name: str) -> Iterator[ImportMessage]:
    """Yield the file's messages. Open it with `errors="surrogateescape"`, so that a line of bad bytes can be named."""
    number = 0
    while line := file.readline(MAX_LINE_CHARS):
        number += 1
        # Where several files were joined, each one's byte order mark is at the start of a line.
        line = line.strip().removeprefix("\ufeff")
        if not line:
            continue
        try:
            yield _parse_message(line)
        except _BadLineError as error:
            raise SamestreamError("import.line", path=name, line=number, why=error.reason) from None


def _parse_message(line: str) -> ImportMessage:
    """Parse one line, and check it as the resident will."""
    fields = _parse_object(line)
    for name, types in FIELD_TYPES.items():
        if type(fields.get(name)) not in types:  # `isinstance` would take a boolean for a number.
            raise _BadLineError(Phrase("import.field", name=name))
    at = _parse_time(str(fields["at"]).strip())
    message = ImportMessage(str(fields["id"]), at, fields["speaker"].strip(), fields["text"])
    flaw = find_import_problem(message.id, message.at, message.speaker, message.text)
    if flaw:
        raise _BadLineError(Phrase(f"import.{flaw}"))
    return message


def _parse_object(line: str) -> JsonObject:
    """Parse a JSON object, and put its keys in lower case without spaces around them."""
    if len(line) >= MAX_LINE_CHARS - 1:
        raise _BadLineError(Phrase("import.too_large"))
    try:
        fields = msgspec.json.decode(line, type=JsonObject)
    except UnicodeError:
        raise _BadLineError(Phrase("import.encoding")) from None
    except (msgspec.DecodeError, RecursionError) as error:
        if "\0" in line:  # This is what UTF-16 looks like when it is read as UTF-8.
            raise _BadLineError(Phrase("import.encoding")) from None
        raise _BadLineError(Phrase("import.json", why=error)) from None
    return {name.strip().lower(): value for name, value in fields.items()}


def _parse_time(text: str) -> datetime:
    """Parse a time in any spelling that can mean only one moment."""
    # 202401051230 could be a date with a time, or Unix milliseconds in the 1970s.
    if re.fullmatch(r"(19|20)[0-9]{10}", text):
        raise _BadLineError(Phrase("import.ambiguous", given=text))
    if re.fullmatch(r"[0-9]{9,13}(\.[0-9]+)?", text):
        return from_unix_time(float(text))
    with suppress(ValueError):  # What is not ISO 8601 gets the slower parser below.
        return datetime.fromisoformat(text)
    return _parse_free_form_time(text[:MAX_TIME_CHARS])


def _parse_free_form_time(text: str) -> datetime:
    """Parse a time in every way that it could be meant, and accept it only if all the readings agree."""
    latin_text = re.sub("[年月]", "-", text).replace("日", " ")
    starts_with_year = re.match(r"\d{4}", latin_text)
    day_first_options = [False] if starts_with_year else [False, True]
    readings = []
    try:
        # The parser only warns of a zone's name that it does not know, and would then ignore the zone.
        with warnings.catch_warnings(action="error"):
            for day_first in day_first_options:
                for default in DEFAULT_DATES:
                    readings.append(parser.parse(latin_text, default=default, dayfirst=day_first))
        distinct_readings = {reading.isoformat() for reading in readings}
    except (ValueError, OverflowError, ArithmeticError, Warning):
        raise _BadLineError(Phrase("import.time", given=text)) from None
    if len(distinct_readings) > 1:
        raise _BadLineError(Phrase("import.ambiguous", given=text))
    return readings[0]
