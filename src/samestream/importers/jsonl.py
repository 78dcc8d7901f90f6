"""Reading history from JSON Lines of {id, at, speaker, text}."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, TextIO

import msgspec
from dateutil import parser

from samestream.core import limits
from samestream.core.api.imports import ImportMessage
from samestream.errors import SamestreamError
from samestream.i18n import Phrase
from samestream.importers.findings import from_unix

FIELDS = ("id", "at", "speaker", "text")
LONGEST_LINE = limits.MESSAGE_BYTES * 6 + 4096  # as \u0001, a byte takes six


class _BadLine(Exception):
    pass


def read(file: TextIO, name: str) -> Iterator[ImportMessage]:
    """`file` must hand on what it cannot decode as surrogates, so that the line can be named."""
    number = 0
    while line := file.readline(LONGEST_LINE):
        number += 1
        try:
            if line := line.strip().removeprefix("\ufeff"):  # files that were joined keep each one's mark
                yield _message(line)
        except _BadLine as bad:
            raise SamestreamError("import.line", path=name, line=number, why=bad.args[0]) from None


def _message(line: str) -> ImportMessage:
    if len(line) >= LONGEST_LINE - 1:
        raise _BadLine(Phrase("import.too_large"))
    try:
        given = msgspec.json.decode(line, type=dict[str, Any])
    except UnicodeError:
        raise _BadLine(Phrase("import.encoding")) from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise _BadLine(Phrase("import.encoding") if "\0" in line else Phrase("import.json", why=error)) from None
    given = {name.strip().lower(): value for name, value in given.items()}
    for name in FIELDS:
        if type(given.get(name)) not in {"id": (str, int), "at": (str, int, float)}.get(name, (str,)):
            raise _BadLine(Phrase("import.field", name=name))
    message = ImportMessage(str(given["id"]), _time(str(given["at"]).strip()), given["speaker"].strip(), given["text"])
    if flaw := limits.import_objection(message.id, message.at, message.speaker, message.text):
        raise _BadLine(Phrase(f"import.{flaw}"))
    return message


def _time(text: str) -> datetime:
    """Any spelling that can mean only one moment."""
    if re.fullmatch(r"(19|20)[0-9]{10}", text):  # 202401051230, or milliseconds in the 1970s
        raise _BadLine(Phrase("import.ambiguous", given=text))
    if re.fullmatch(r"[0-9]{9,13}(\.[0-9]+)?", text):
        return from_unix(float(text))
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    spelt = re.sub("[年月]", "-", text[:100]).replace("日", " ")
    orders = (False,) if re.match(r"\d{4}", spelt) else (False, True)
    try:
        with warnings.catch_warnings(action="error"):  # such as that of a zone's name that it does not know
            found = [
                parser.parse(spelt, default=default, dayfirst=order)
                for order in orders
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
            ]
        readings = {each.isoformat() for each in found}
    except (ValueError, OverflowError, ArithmeticError, Warning):
        raise _BadLine(Phrase("import.time", given=text[:100])) from None
    if len(readings) > 1:
        raise _BadLine(Phrase("import.ambiguous", given=text[:100]))
    return found[0]
