"""Notes as text: their names, their dated lines, and the index that stands in the head."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import date, timedelta

from samestream.core.memory import evidence
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.recall.terms import folded, sentences, terms

SUFFIXES = (".md", ".markdown", ".txt")
PASSING = "silt/passing.md"  # moods and lapses
PASSING_DAYS = 7
_DATED = re.compile(r" \((?:changed )?(?P<day>\d{4}-\d\d-\d\d)(?:, until (?P<until>\d{4}-\d\d-\d\d))?\)$")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n---\s*(\n|\Z)", re.DOTALL)
_BULLET = re.compile(r"\s*[-*+] ")


def is_ignored(name: str) -> bool:
    """.git, .obsidian, .trash, and what editors keep beside an open file."""
    return name.startswith((".", "~$"))


def front_matter(text: str) -> str:
    return found[1] if (found := _FRONT_MATTER.match(text)) else ""


def is_note(path: str) -> bool:
    return path.startswith("silt/") and path.lower().endswith(SUFFIXES) and not any(map(is_ignored, path.split("/")))


def is_snapshot(path: str) -> bool:
    return path.startswith("snapshots/") and path.lower().endswith(".yaml")


def matching(name: str, paths: Collection[str]) -> list[str]:
    """The files that a name may mean: silt/, the folders, the suffix and letter case can be left out."""
    if name in paths:
        return [name]
    sought = _key(name)
    whole = [path for path in paths if _key(path) == sought]
    return whole or [path for path in paths if _key(path).endswith(f"/{sought}")]


def placed(name: str, fact: str, paths: Collection[str]) -> str | None:
    """The file for a name that a model chose. A note named after the fact's subject is used, in any folder."""
    words = [re.sub(r'[\x00-\x1f\\:*?"<>|#^\[\]]', "", part).strip(" .~")[:60].strip() for part in name.split("/")]
    name = "/".join([word for word in words if word][-4:])
    if (key := _key(name)) and f"{key}.md" in PERSONA_FILES:
        return f"{key}.md"
    if not terms(key):
        return None
    paths, leaf = [path for path in paths if path not in PERSONA_FILES], key.rpartition("/")[2]
    is_subject = set(terms(leaf)) <= set(evidence.substance(fact)[:3])
    if len(found := matching(name, paths) or (matching(leaf, paths) if is_subject else [])) == 1:
        return found[0]
    folder, _, leaf = f"silt/{name.removeprefix('silt/')}".rpartition("/")
    folder = next((there for path in paths if folded(there := path.rpartition("/")[0]) == folded(folder)), folder)
    return f"{folder}/{leaf}" + ("" if leaf.lower().endswith(SUFFIXES) else ".md")


def subject(sentence: str) -> str:
    """A name for the note of a sentence, where the model gives none: its first word that says something."""
    words = re.findall(r"[a-z]{3,}|[^\W\x00-\x7f]{2}", re.sub("我们?的?", " ", folded(sentence)))
    return next((word for word in words if evidence.substance(word)), "notes")


def body_of(text: str) -> str:
    return _FRONT_MATTER.sub("", text)


def statements(text: str) -> list[str]:
    """What a correction can replace: an item of a list, or a sentence of prose."""
    lines = [line for line in body_of(text).splitlines() if not re.match(r"#+ ", line)]
    return [each for line in lines for each in ([line.rstrip()] if _BULLET.match(line) else sentences(line))]


def is_item(line: str) -> bool:
    return bool(_BULLET.match(line))


def undated(statement: str) -> str:
    return _DATED.sub("", statement)


def is_dated(statement: str) -> bool:
    return bool(_DATED.search(statement)) and "\n" not in statement


def is_older(statement: str, day: date) -> bool:
    """Whether it is dated, and no later than that day."""
    return any(each["day"] <= str(day) for each in _DATED.finditer(statement))


def line(fact: str, day: date, old: str = "", passing: bool = False) -> str:
    """A fact with its date, in the form of the statement that it replaces."""
    bullet = match[0] if (match := _BULLET.match(old)) else "" if old else "- "
    until = f", until {day + timedelta(PASSING_DAYS)}" if passing else ""
    return f"{bullet}{' '.join(fact.split())} ({'changed ' if old else ''}{day}{until})"


def unexpired(text: str, today: date) -> str:
    ends = {each: end for each in text.splitlines() if (match := _DATED.search(each)) and (end := match["until"])}
    return "\n".join(each for each in text.splitlines() if ends.get(each, "9") >= str(today))


def index(paths: Sequence[str], size: int) -> str:
    """At most `size` characters: the notes, newest first, and where they do not all fit, the largest folders too."""
    if len(whole := "\n".join(paths)) <= size:
        return whole
    folders = Counter(f"silt/{path.split('/')[1]}/" for path in paths if path.count("/") > 1)
    largest = _fitting((f"{name} ({count})" for name, count in folders.most_common()), size // 3)
    opening = [f"{len(paths)} notes; find the rest with `recall`.", *largest, "Newest:"]
    return "\n".join(_fitting([*opening, *paths], size))


def _fitting(lines: Iterable[str], size: int) -> list[str]:
    kept = []
    for each in lines:
        if (size := size - len(each) - 1) < 0:
            break
        kept.append(each)
    return kept


def _key(path: str) -> str:
    return re.sub(r"^(\./)?silt/|\.(md|markdown|txt|yaml)$", "", re.sub(r"[ _]", "-", folded(path.strip())))
