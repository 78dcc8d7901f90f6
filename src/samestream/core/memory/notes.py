"""The paths of notes: which files are notes, and which file a name means."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import date, timedelta

from samestream.core.memory import evidence
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.recall.terms import folded, sentences, terms

SUFFIXES = (".md", ".markdown", ".txt")
PASSING = "silt/passing.md"  # Moods and lapses go into this note, where they expire.

# A name that a model chose is cut down to these.
MAX_PATH_PARTS = 4
MAX_PART_CHARS = 60

# These are unsafe in a file's name on some system, or in a link of Obsidian's.
_UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f\\:*?"<>|#^\[\]]')

PASSING_DAYS = 7  # A mood or a lapse is kept for this long.

# The agent ends each line that it adds with "(2026-05-04)", "(changed 2026-05-04)" or "(2026-05-04, until 2026-05-11)".
_DATE_SUFFIX = re.compile(r" \((?:changed )?(?P<day>\d{4}-\d\d-\d\d)(?:, until (?P<until>\d{4}-\d\d-\d\d))?\)$")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n---\s*(\n|\Z)", re.DOTALL)
_BULLET = re.compile(r"\s*[-*+] ")
_HEADING = re.compile(r"#+ ")


def is_ignored(name: str) -> bool:
    """Return whether a file or folder is a tool's own, such as .git, .obsidian or an editor's swap file."""
    return name.startswith((".", "~$"))


def is_note(path: str) -> bool:
    return path.startswith("silt/") and path.lower().endswith(SUFFIXES) and not any(map(is_ignored, path.split("/")))


def is_snapshot(path: str) -> bool:
    return path.startswith("snapshots/") and path.lower().endswith(".yaml")


def matching(name: str, paths: Collection[str]) -> list[str]:
    """Return the paths that a name may mean. It can leave out the folders and the suffix, and be in any case."""
    if name in paths:
        return [name]
    key = _name_key(name)
    whole_matches = [path for path in paths if _name_key(path) == key]
    if whole_matches:
        return whole_matches
    return [path for path in paths if _name_key(path).endswith(f"/{key}")]


def placed(name: str, fact: str, paths: Collection[str]) -> str | None:
    """Return the path for a fact, given the note's name that a model chose. None means that the name is of no use.

    One of the existing `paths` is used where the name can mean only that. If the name ends in the fact's subject, a
    note of that name in any folder will do, so that one subject does not get two notes.
    """
    name = _safe_name(name)
    key = _name_key(name)
    if f"{key}.md" in PERSONA_FILES:
        return f"{key}.md"
    if not terms(key):
        return None

    note_paths = [path for path in paths if path not in PERSONA_FILES]
    last_part = key.rpartition("/")[2]
    subject_terms = evidence.substance(fact)[:3]
    matches = matching(name, note_paths)
    if not matches and set(terms(last_part)).issubset(subject_terms):
        matches = matching(last_part, note_paths)
    if len(matches) == 1:
        return matches[0]
    return _new_path(name, note_paths)


def subject(sentence: str) -> str:
    """Return a name for a sentence's note, where the model gives none. It is the first word that says something."""
    without_pronouns = re.sub("我们?的?", " ", folded(sentence))
    # A word is three or more English letters, or two characters of any other script.
    for word in re.findall(r"[a-z]{3,}|[^\W\x00-\x7f]{2}", without_pronouns):
        if evidence.substance(word):
            return str(word)
    return "notes"


def _name_key(path: str) -> str:
    """Return the form in which names are compared: folded, with hyphens for spaces, and without "silt/" or a suffix."""
    hyphenated = re.sub(r"[ _]", "-", folded(path.strip()))
    return re.sub(r"^(\./)?silt/|\.(md|markdown|txt|yaml)$", "", hyphenated)


def _safe_name(name: str) -> str:
    """Make a model's name for a note into a relative path that cannot leave its folder or be hidden."""
    parts = []
    for raw_part in name.split("/"):
        part = _UNSAFE_IN_NAME.sub("", raw_part).strip(" .~")
        part = part[:MAX_PART_CHARS].strip()
        if part:
            parts.append(part)
    return "/".join(parts[-MAX_PATH_PARTS:])


def _new_path(name: str, note_paths: Iterable[str]) -> str:
    """Return the path of a new note. A folder that exists keeps its spelling, so that it gets no twin in other case."""
    folder, _, file_name = f"silt/{name.removeprefix('silt/')}".rpartition("/")
    for path in note_paths:
        existing_folder = path.rpartition("/")[0]
        if folded(existing_folder) == folded(folder):
            folder = existing_folder
            break
    if not file_name.lower().endswith(SUFFIXES):
        file_name += ".md"
    return f"{folder}/{file_name}"


def front_matter(text: str) -> str:
    """Return the YAML between the two lines of "---" at the top of a text, or nothing if it has none."""
    match = _FRONT_MATTER.match(text)
    return match[1] if match else ""


def body_of(text: str) -> str:
    return _FRONT_MATTER.sub("", text)


def statements(text: str) -> list[str]:
    """Split a note into the parts that a correction can replace: the items of its lists, and its other sentences."""
    parts = []
    for text_line in body_of(text).splitlines():
        if _HEADING.match(text_line):
            continue
        if is_item(text_line):
            parts.append(text_line.rstrip())
        else:
            parts += sentences(text_line)
    return parts


def is_item(text_line: str) -> bool:
    return bool(_BULLET.match(text_line))


def undated(statement: str) -> str:
    return _DATE_SUFFIX.sub("", statement)


def is_dated(statement: str) -> bool:
    """Return whether a statement is one line that ends in a date, as those do that the agent adds."""
    return bool(_DATE_SUFFIX.search(statement)) and "\n" not in statement


def is_dated_by(statement: str, day: date) -> bool:
    """Return whether a statement has a date, and that is no later than the day."""
    match = _DATE_SUFFIX.search(statement)
    return match is not None and match["day"] <= str(day)


def line(fact: str, day: date, old: str = "", passing: bool = False) -> str:
    """Return a fact as a line of a note, with its date. A `passing` one also says when it expires.

    It is an item of a list, unless it replaces an `old` statement. Then it takes that one's form.
    """
    if old:
        old_bullet = _BULLET.match(old)
        bullet = old_bullet[0] if old_bullet else ""
        dates = f"changed {day}"
    else:
        bullet = "- "
        dates = str(day)
    if passing:
        dates += f", until {day + timedelta(days=PASSING_DAYS)}"
    fact_on_one_line = " ".join(fact.split())
    return f"{bullet}{fact_on_one_line} ({dates})"


def unexpired(text: str, today: date) -> str:
    """Return a note without the lines whose last day has passed."""
    kept_lines = []
    for text_line in text.splitlines():
        match = _DATE_SUFFIX.search(text_line)
        last_day = match["until"] if match else None
        if last_day is None or last_day >= str(today):
            kept_lines.append(text_line)
    return "\n".join(kept_lines)


def index(paths: Sequence[str], size: int) -> str:
    """Return a list of the notes in at most `size` characters. `paths` has the newest first.

    If they do not all fit, the list gives their number and the largest folders, and then as many as there is room for.
    """
    whole_list = "\n".join(paths)
    if len(whole_list) <= size:
        return whole_list
    top_folders = [path.split("/")[1] for path in paths if path.count("/") > 1]
    folder_lines = (f"silt/{folder}/ ({count})" for folder, count in Counter(top_folders).most_common())
    lines = [
        f"{len(paths)} notes; find the rest with `recall`.",
        *_lines_that_fit(folder_lines, size // 3),
        "Newest:",
        *paths,
    ]
    return "\n".join(_lines_that_fit(lines, size))


def _lines_that_fit(lines: Iterable[str], room: int) -> list[str]:
    """Return the first lines that fit in `room` characters, each with its line ending."""
    kept_lines = []
    for text_line in lines:
        room -= len(text_line) + 1
        if room < 0:
            break
        kept_lines.append(text_line)
    return kept_lines
