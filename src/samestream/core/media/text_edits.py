"""How a passage of a text file is replaced, so that every other byte of the file stays as it was.

A model reads every line ending as a line feed. So its passage matches whichever ending the file has at that place.
"""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

_LINE_ENDING = r"(?:\r\n|\r(?!\n)|(?<!\r)\n)"
MAX_LINES_COMPARED = 2000  # Comparing more would be slow, so the lines of a longer passage all get one ending.


class Span(NamedTuple):
    """Where a passage stands in a text."""

    start: int
    end: int


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def find_passage(text: str, passage: str) -> list[Span]:
    """Return each place where the passage stands, whatever the line endings."""
    pattern = _LINE_ENDING.join(map(re.escape, with_line_feeds(passage).split("\n")))
    return [Span(*match.span()) for match in re.finditer(pattern, text)]


def replace_passage(data: bytes, encoding: str, span: Span, new: str) -> bytes:
    """Return a file's bytes with the new text in the place of the span, which counts the file's characters.

    Raise `UnicodeEncodeError` if the file's encoding lacks one of the new characters.
    """
    text = data.decode(encoding)
    old = text[span.start : span.end]
    replacement = _with_endings_of(old, with_line_feeds(new), _ending_near(text, span.start))
    # The bytes around the passage are copied, since some encodings have two ways to write one character.
    start = len(text[: span.start].encode(encoding))
    end = start + len(old.encode(encoding))
    return data[:start] + replacement.encode(encoding) + data[end:]


def _ending_near(text: str, position: int) -> str:
    """Return the ending of the line at that position or, if it is the last and has none, of the file's first line."""
    pattern = re.compile(_LINE_ENDING)
    match = pattern.search(text, position) or pattern.search(text)
    return match[0] if match else "\n"


def _with_endings_of(old: str, new: str, usual_ending: str) -> str:
    """Give each new line the ending of the old line that it repeats or replaces, and any other the usual ending."""
    old_endings = re.findall(_LINE_ENDING, old)
    *old_lines, _ = with_line_feeds(old).split("\n")
    *new_lines, unended = new.split("\n")
    endings = [usual_ending] * len(new_lines)
    if len(set(old_endings)) > 1 and len(old_lines) <= MAX_LINES_COMPARED:
        for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old_lines, new_lines).get_opcodes():
            kept = old_endings[old_start:old_end][: new_end - new_start]
            endings[new_start : new_start + len(kept)] = kept
    return "".join(line + ending for line, ending in zip(new_lines, endings, strict=True)) + unended
