"""The paths of notes: which files are notes, and which file a name means."""

import re
from collections.abc import Collection

from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.recall.terms import fold_text, split_keywords, split_terms

NOTE_SUFFIXES = (".md", ".markdown", ".txt")

# A name that a model chose is cut down to these.
MAX_PATH_PARTS = 4
MAX_PART_CHARS = 60
# In a path that the owner gives, the name of each folder and of the file can be this long.
MAX_NAME_PART_BYTES = 200

# These are unsafe in a file's name on some system, or in a link of Obsidian's.
_UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f\\:*?"<>|#^\[\]]')


def is_ignored(name: str) -> bool:
    """Return whether a file or folder is a tool's own, such as .git, .obsidian or an editor's swap file."""
    return name.startswith((".", "~$"))


def is_note(path: str) -> bool:
    if not path.startswith("silt/") or not path.lower().endswith(NOTE_SUFFIXES):
        return False
    return not any(map(is_ignored, path.split("/")))


def is_snapshot(path: str) -> bool:
    return path.startswith("snapshots/") and path.lower().endswith(".yaml")


def folder_of(path: str) -> str:
    """Return the path up to and with its last slash."""
    return path[: path.rfind("/") + 1]


def file_name_key(name: str) -> str:
    """Return what a name has in common with every path that it may mean. The ledger keeps it, to find them by."""
    return _name_key(name).rpartition("/")[2]


def find_matching_paths(name: str, paths: Collection[str]) -> list[str]:
    """Return the paths that a name may mean. It can leave out the folders and the suffix, and be in any case."""
    if name in paths:
        return [name]
    key = _name_key(name)
    whole_matches = [path for path in paths if _name_key(path) == key]
    if name.startswith("silt/"):
        return [path for path in whole_matches if is_note(path)]  # This path is whole, and so not the end of another.
    if whole_matches:
        return whole_matches
    return [path for path in paths if _name_key(path).endswith(f"/{key}")]


def destination_of(old_path: str, to: str, is_folder: bool) -> str:
    """Return where a note goes if the owner moves it `to` a folder, a path in `silt/`, or a name alone.

    A name alone keeps the note in its folder, so that renaming a private note cannot widen its audience.
    """
    old_folder, _, old_name = old_path.rpartition("/")
    if is_folder:
        to = f"{to.rstrip('/')}/{old_name}"
    if not to.lower().endswith(NOTE_SUFFIXES):
        to += "." + old_name.rpartition(".")[2]
    if "/" not in to:
        return f"{old_folder}/{to}"
    return f"silt/{to.removeprefix('silt/')}"


def safe_note_path(name: str) -> str | None:
    """Return the path in `silt/` for a name that a coding tool chose, or None if the name is of no use."""
    name = _safe_name(name)
    key = _name_key(name)
    if f"{key}.md" in PERSONA_FILES or not split_terms(key):
        return None
    suffix = "" if name.lower().endswith(NOTE_SUFFIXES) else ".md"
    return f"silt/{name.removeprefix('silt/')}{suffix}"


def name_from_sentence(sentence: str) -> str:
    """Return a name for a sentence's note, where the model gives none. It is the first word that recall searches by."""
    # A word is three or more English letters, or two characters of any other script.
    for match in re.finditer(r"(?=(\b[a-z]{3,}|[^\W\x00-\x7f]{2}))", fold_text(sentence)):
        word = match[1]
        if split_keywords(word) == list(dict.fromkeys(split_terms(word))):
            return word
    return "notes"


def _name_key(path: str) -> str:
    """Return the form in which names are compared: folded, with hyphens for spaces, and without "silt/" or a suffix."""
    hyphenated = re.sub(r"[ _]", "-", fold_text(path.strip()))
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
