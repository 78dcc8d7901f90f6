"""This module holds how many files a message or a reply can have, and how large they can be."""

from collections.abc import Sequence

MAX_MESSAGE_FILES = 10  # This many files can go with one message or reply.
MAX_MESSAGE_FILES_BYTES = 20_000_000  # This is for all the files of one message together.
MAX_REPLY_FILE_BYTES = 10_000_000  # This is for each file of a reply. Every chat app takes a file of that size.
MAX_FILE_TEXT_CHARS = 5_000_000  # This is for the text that is read from one file.
MAX_READ_FILE_BYTES = 50_000_000  # The agent can read or edit a file of this size.

MAX_WORD_CHARS = 1000
CUT_NOTICE = "[Only the start of this file is here, as it has over {limit:,} characters.]\n"


def cut_to_limit(text: str, limit: int = MAX_FILE_TEXT_CHARS) -> str:
    """Return at most `limit` characters. A text that is cut says so first, where every reader sees it."""
    if len(text) <= limit:
        return text
    kept = (CUT_NOTICE.format(limit=limit) + text.removeprefix("\ufeff"))[:limit]
    # The last word goes too, since half of a secret would not be recognised.
    return kept[: max(kept.rfind("\n"), kept.rfind(" "), limit - MAX_WORD_CHARS)]


def exceed_file_limits(sizes: Sequence[int]) -> bool:
    """Return whether files of these sizes in bytes are too many, or too large, for one message."""
    return len(sizes) > MAX_MESSAGE_FILES or sum(sizes) > MAX_MESSAGE_FILES_BYTES
