"""This module holds how many files a message or a reply can have, and how large they can be."""

from collections.abc import Sequence

MAX_MESSAGE_FILES = 10  # This many files can go with one message or reply.
MAX_MESSAGE_FILES_BYTES = 20_000_000  # This is for all the files of one message together.
MAX_REPLY_FILE_BYTES = 10_000_000  # This is for each file of a reply. Every chat app takes a file of that size.
MAX_FILE_TEXT_CHARS = 5_000_000  # This is for the text that is read from one file that is not plain text.


def exceed_file_limits(sizes: Sequence[int]) -> bool:
    """Return whether files of these sizes in bytes are too many, or too large, for one message."""
    return len(sizes) > MAX_MESSAGE_FILES or sum(sizes) > MAX_MESSAGE_FILES_BYTES
