"""The text of a note: its front matter, its statements, and the dates at the ends of its lines."""

import re
from datetime import date

from samestream.core.recall.terms import split_sentences

MAX_NOTE_BYTES = 1_000_000


# A line may end in "(2026-05-04)", "(changed 2026-05-04)" or "(2026-05-04, until 2026-05-11)".
_DATE_SUFFIX = re.compile(r" \((?:changed )?(?P<day>\d{4}-\d\d-\d\d)(?:, until (?P<until>\d{4}-\d\d-\d\d))?\)$")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n---\s*(\n|\Z)", re.DOTALL)
_BULLET = re.compile(r"\s*[-*+] ")
_ORIGIN_MARK = re.compile(r" ?\[(?:source|after reading): [^\[\]]*\]")
_HEADING = re.compile(r"#+ ")


def front_matter_of(text: str) -> str:
    """Return the YAML between the two lines of "---" at the top of a text, or nothing if it has none."""
    match = _FRONT_MATTER.match(text)
    return match[1] if match else ""


def without_front_matter(text: str) -> str:
    return _FRONT_MATTER.sub("", text)


def split_statements(text: str) -> list[str]:
    """Split a note into the parts that a correction can replace: the items of its lists, and its other sentences."""
    parts = []
    for text_line in without_front_matter(text).splitlines():
        if is_heading(text_line):
            continue
        if is_list_item(text_line):
            parts.append(text_line.rstrip())
        else:
            parts += split_sentences(text_line)
    return parts


def is_heading(text_line: str) -> bool:
    return bool(_HEADING.match(text_line))


def is_list_item(text_line: str) -> bool:
    return bool(_BULLET.match(text_line))


def line_key(text_line: str) -> str:
    """Return a line as it is known again in another place: without its indent and its bullet."""
    bullet = _BULLET.match(text_line)
    return text_line[bullet.end() if bullet else 0 :].strip()


def line_keys(text: str | None) -> list[str]:
    """Return the keys of a text's lines that are not empty, in order and each once."""
    keys = map(line_key, (text or "").splitlines())
    return list(dict.fromkeys(filter(None, keys)))


def claim_lines(text: str) -> list[str]:
    """Return the keys of the lines that can claim something, as front matter, a heading or a rule cannot."""
    keys = line_keys(without_front_matter(text))
    return [key for key in keys if not _HEADING.match(key) and any(map(str.isalnum, key))]


def fenced_lines(text: str) -> set[int]:
    """Return the numbers of the lines that are in blocks of code, with their fences. They are counted from 0."""
    numbers = set()
    is_inside = False
    for number, text_line in enumerate(text.splitlines()):
        is_fence = text_line.lstrip().startswith(("```", "~~~"))
        if is_inside or is_fence:
            numbers.add(number)
        if is_fence:
            is_inside = not is_inside
    return numbers


def without_origin(text_line: str) -> str:
    """Return a line without the marks that say which page, file or guest it comes from."""
    return _ORIGIN_MARK.sub("", text_line)


def without_date(statement: str) -> str:
    return _DATE_SUFFIX.sub("", statement)


def make_dated_line(fact: str, day: date) -> str:
    """Return a fact as an item of a list, with its date."""
    fact_on_one_line = " ".join(fact.split())
    return f"- {fact_on_one_line} ({day})"


def with_last_day(text_line: str, day: date, until: date) -> str:
    """Return a line that ends in its date and the last day on which it is kept."""
    return f"{without_date(text_line.rstrip())} ({day}, until {until})"


def last_day_of(statement: str) -> str | None:
    """Return the last day of a statement that expires, as it is written, or None if it is kept for good."""
    match = _DATE_SUFFIX.search(without_origin(statement))
    return match["until"] if match else None
