"""The list of notes that stands in a bench's head."""

from collections import Counter
from collections.abc import Iterable, Sequence

MAX_INDEX_CHARS = 1500  # A small window or a bounded contract allows fewer.


def make_note_index(paths: Sequence[str], size: int) -> str:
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


def index_chars(window: int, contract_tokens: int | None) -> int:
    """Return how long the list may be. `contract_tokens` is the contract's bound, or None on the main bench."""
    chars = min(MAX_INDEX_CHARS, window // 10)
    if contract_tokens is None:
        return chars
    return min(chars, contract_tokens // 4)
