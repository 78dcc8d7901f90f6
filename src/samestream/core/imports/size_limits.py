"""This module holds the limits on an import: on its archive, its files and its messages."""

from datetime import datetime
from typing import Literal

from samestream.core.turn import limits
from samestream.core.turn.limits import find_message_problem

MAX_PIECE_CHARS = limits.MAX_MESSAGE_BYTES // 4  # A character takes at most four bytes.
MAX_ARCHIVE_FILES = 500_000

# An archive or a compressed file may expand to this much.
MAX_EXPANDED_BYTES = 16 * 10**9

# This limits what is in memory at once: one conversation of an export, one line, or one file of settings.
MAX_RECORD_BYTES = 100 * 10**6
MAX_SKILL_BYTES = 20 * 10**6
MAX_TOTAL_BYTES = 500 * 10**6  # This is for all the files and skills of a source together.
IMPORT_BATCH_MESSAGES = 1000  # This many messages are imported in one request, and so in one transaction.
MAX_IMPORTED_NAME_CHARS = 200  # This is for an imported message's id, and for its speaker.
PLAUSIBLE_YEARS = range(1900, 3000)


def find_import_problem(
    id_: str, at: datetime, speaker: str, text: str
) -> Literal["name", "year", "too_large", "nul"] | None:
    """Return why a message cannot be imported, or None if it can. Its text may be empty, as a picture's is."""
    for name in (id_, speaker):
        if len(name) > MAX_IMPORTED_NAME_CHARS or find_message_problem(name):
            return "name"
    if at.year not in PLAUSIBLE_YEARS:
        return "year"
    text_problem = find_message_problem(text)
    if text_problem == "too_large" or text_problem == "nul":
        return text_problem
    return None
