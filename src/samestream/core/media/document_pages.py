"""The headings that divide a document's text into pages, slides, sheets or files, and how a place is found by them."""

import re
from typing import Literal, TypeAlias

PageSort: TypeAlias = Literal["Page", "Slide", "Sheet", "File"]

_HEADING = re.compile(r"^\[(Page|Slide|Sheet|File) (\d{1,9})(?:: .*)?\]$", re.MULTILINE)
_FIRST_HEADING = re.compile(r"^\[(Page|Slide|Sheet|File) 1(?:: .*)?\]$", re.MULTILINE)


def heading(sort: PageSort, number: int, name: str = "") -> str:
    """Return the line with which a page begins."""
    one_line_name = " ".join(name.split())
    return f"[{sort} {number}: {one_line_name}]" if one_line_name else f"[{sort} {number}]"


def page_starts(text: str) -> list[int]:
    """Return the offset of each page's heading. An archive's pages are its files, whatever pages those have."""
    first = _FIRST_HEADING.search(text)
    if not first:
        return []
    starts: list[int] = []
    for match in _HEADING.finditer(text, first.start()):
        if match[1] == first[1] and int(match[2]) == len(starts) + 1:
            starts.append(match.start())
    return starts


def place_of(text: str, offset: int) -> str:
    """Return the heading under which an offset lies, or nothing. In an archive the file's heading comes before it."""
    file = _last_heading(text, "File", 0, offset)
    start = file.end() if file else 0
    pages = [_last_heading(text, sort, start, offset) for sort in ("Page", "Slide", "Sheet")]
    return " ".join(match[0] for match in (file, *pages) if match)


def _last_heading(text: str, sort: str, start: int, offset: int) -> re.Match[str] | None:
    """Return the last heading of that sort which begins at or before the offset. It searches backwards, for speed."""
    opening = f"[{sort} "
    position = text.rfind(opening, start, offset + len(opening))
    while position >= 0:
        match = _HEADING.match(text, position)
        if match:
            return match
        position = text.rfind(opening, start, position)
    return None
