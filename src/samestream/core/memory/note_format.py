"""The text of a note: its front matter, its statements, and the dates at the ends of its lines."""

import re
from datetime import date

from samestream.core.recall.terms import split_sentences

MAX_NOTE_BYTES = 1_000_000


# The agent ends each line that it adds with "(2026-05-04)", "(changed 2026-05-04)" or "(2026-05-04, until 2026-05-11)".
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


def aliases_of(text: str) -> list[str]:
    """Return the other names of a note's subject, which Obsidian keeps under `aliases` in the front matter."""
    front_matter = front_matter_of(text)
    if "alias" not in front_matter.lower():
        return []
    import yaml  # It is slow to import, and a start of the resident does not need it.

    try:
        # This loader makes every value a string, so that "No" and "2026" stay names.
        properties = yaml.load(front_matter, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return []  # Obsidian too ignores front matter that it cannot read.
    if not isinstance(properties, dict):
        return []

    aliases: list[object] = []
    for key, value in properties.items():
        if key.lower() in ("aliases", "alias"):
            aliases += value.split(",") if isinstance(value, str) else value
    return [alias.strip() for alias in aliases if isinstance(alias, str) and alias.strip()]


def split_statements(text: str) -> list[str]:
    """Split a note into the parts that a correction can replace: the items of its lists, and its other sentences."""
    parts = []
    for text_line in without_front_matter(text).splitlines():
        if _HEADING.match(text_line):
            continue
        if is_list_item(text_line):
            parts.append(text_line.rstrip())
        else:
            parts += split_sentences(text_line)
    return parts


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


def without_origin(text_line: str) -> str:
    """Return a line without the marks that say which page, file or guest it comes from."""
    return _ORIGIN_MARK.sub("", text_line)


def without_date(statement: str) -> str:
    return _DATE_SUFFIX.sub("", statement)


def is_dated(statement: str) -> bool:
    """Return whether a statement is one line that ends in a date, as those do that the agent adds."""
    return bool(_DATE_SUFFIX.search(statement)) and "\n" not in statement


def is_dated_by(statement: str, day: date) -> bool:
    """Return whether a statement has a date, and that is no later than the day."""
    match = _DATE_SUFFIX.search(statement)
    return match is not None and match["day"] <= str(day)


def make_dated_line(fact: str, day: date, old: str = "", until: date | None = None) -> str:
    """Return a fact as a line of a note, with its date. One that expires also has its last day, `until`.

    It is an item of a list, unless it replaces an `old` statement. Then it takes that one's form.
    """
    if old:
        old_bullet = _BULLET.match(old)
        bullet = old_bullet[0] if old_bullet else ""
        dates = f"changed {day}"
    else:
        bullet = "- "
        dates = str(day)
    if until:
        dates += f", until {until}"
    fact_on_one_line = " ".join(fact.split())
    return f"{bullet}{fact_on_one_line} ({dates})"


def last_day_of(statement: str) -> str | None:
    """Return the last day of a statement that expires, as it is written, or None if it is kept for good."""
    match = _DATE_SUFFIX.search(statement)
    return match["until"] if match else None
