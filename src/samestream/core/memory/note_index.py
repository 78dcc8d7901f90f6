"""The list of notes that stands in a bench's head."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from samestream.core.memory.note_paths import folder_of

PLAIN_INDEX_CHARS = 1500  # A list of whole paths may be this long. A small window or a bounded contract allows fewer.
MAX_INDEX_CHARS = 6000  # A large window allows this many.
MIN_LISTED_NOTE_CHARS = 6  # No note takes fewer characters of the list than "a.md, ".


def make_note_index(kept: Sequence[str], newest: Sequence[str], counts: Mapping[str, int], size: int) -> str:
    """Return a list of the notes in at most `size` characters.

    `kept` has the notes that the agent keeps and `newest` the latest of all, each newest first. `counts` has the number
    of notes directly in each folder. A short list has whole paths, and a longer one a line for each folder. If not all
    notes fit, the agent's come first, and the list also gives the total and the largest folders.
    """
    total = sum(counts.values())
    if len(newest) == total:
        whole_paths = "\n".join(newest)
        if len(whole_paths) <= min(size, PLAIN_INDEX_CHARS):
            return whole_paths
        by_folder = _lines_by_folder(newest, counts)
        if _chars_of(by_folder) <= size:
            return "\n".join(by_folder)

    heading = f"{total} notes; find the rest with `recall`."
    if len(heading) > size:
        return ""
    lines = [heading, *_top_folders_line(kept, counts, min(size // 4, size - len(heading)))]
    room = size - _chars_of(lines) - 1
    listed = _paths_that_fit([], kept, counts, room)
    # The owner's own notes get what is left, but a large window is no reason to name more of them.
    others_room = min(room, _chars_of(_lines_by_folder(listed, counts)) + PLAIN_INDEX_CHARS // 2)
    listed = _paths_that_fit(listed, newest, counts, others_room)
    return "\n".join([*lines, *_lines_by_folder(listed, counts)])


def lists_note(index: str, path: str) -> bool:
    """Return whether an index may name a note. In doubt it does."""
    folder = folder_of(path)
    file_name = path.removeprefix(folder)
    return path in index or any(line.startswith(f"{folder}: ") and file_name in line for line in index.split("\n"))


def index_chars(window: int, contract_tokens: int | None) -> int:
    """Return how long the list may be. `contract_tokens` is the contract's bound, or None on the main bench."""
    chars = max(min(PLAIN_INDEX_CHARS, window // 10), min(MAX_INDEX_CHARS, window // 25))
    if contract_tokens is None:
        return chars
    return min(chars, PLAIN_INDEX_CHARS, contract_tokens // 4)


def _lines_by_folder(paths: Iterable[str], counts: Mapping[str, int]) -> list[str]:
    """Return lines such as "silt/people/: ada.md, bob.md (+3)". The number counts the notes that are not named."""
    names_by_folder: dict[str, list[str]] = {}
    for path in sorted(paths):
        folder = folder_of(path)
        names_by_folder.setdefault(folder, []).append(path.removeprefix(folder))
    return [
        f"{folder}: {', '.join(names)}{_rest_mark(counts[folder] - len(names))}"
        for folder, names in sorted(names_by_folder.items())
    ]


def _paths_that_fit(listed: Sequence[str], more: Iterable[str], counts: Mapping[str, int], room: int) -> list[str]:
    """Return the `listed` paths, and as many `more` as their lines have room for."""
    paths: dict[str, None] = {}
    folders = set()
    for path in dict.fromkeys([*listed, *more]):
        folder = folder_of(path)
        room -= len(path) - len(folder) + len(", ")
        if folder not in folders:
            folders.add(folder)
            room -= len(folder) + len(_rest_mark(counts[folder] - 1)) + len("\n")
        if room < 0 and len(paths) >= len(listed):
            break
        paths[path] = None
    return list(paths)


def _top_folders_line(kept: Sequence[str], counts: Mapping[str, int], room: int) -> list[str]:
    """Return a line of the folders directly in `silt/`, if any fits. The agent's come first, then the largest."""
    totals: Counter[str] = Counter()
    for folder, count in counts.items():
        totals[_top_folder_of(folder)] += count
    del totals["silt/"]
    agents_folders = {_top_folder_of(folder_of(path)) for path in kept}

    line = "Folders:"
    for folder in sorted(totals, key=lambda folder: (folder not in agents_folders, -totals[folder], folder)):
        longer_line = f"{line} {folder} ({totals[folder]})"
        if len(longer_line) >= room:
            break
        line = longer_line
    return [] if line == "Folders:" else [line]


def _top_folder_of(folder: str) -> str:
    return "/".join(folder.rstrip("/").split("/")[:2]) + "/"


def _rest_mark(count: int) -> str:
    return f" (+{count})" if count > 0 else ""


def _chars_of(lines: Sequence[str]) -> int:
    return len("\n".join(lines))
