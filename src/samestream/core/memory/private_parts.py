"""What goes to silt/private/ when some lines of a file are made private. `text_left` is what stays of the file."""

from collections.abc import Callable, Collection, Iterable
from itertools import count

from samestream.core.memory.note_format import (
    front_matter_of,
    is_heading,
    line_key,
    line_keys,
    without_front_matter,
)
from samestream.core.memory.versions import apply_change

MARKUP_CHARS = "-*_=`~|:> \t"  # A line of only these is a rule, a fence or a part of a table's frame.


def goes_whole(text_left: str | None) -> bool:
    """Return whether nothing stays of a note but rules and the fences of its code."""
    return not any(map(_has_words, line_keys(text_left)))


def free_path(path: str, is_taken: Callable[[str], bool]) -> str:
    """Return the path, or else the first that is free with a number after its name."""
    if not is_taken(path):
        return path
    stem, _, suffix = path.rpartition(".")
    numbered_paths = (f"{stem}-{number}.{suffix}" for number in count(2))
    return next(numbered for numbered in numbered_paths if not is_taken(numbered))


def with_same_changes(text_left: str, old_text: str, new_text: str) -> str:
    """Return what stays of a text whose lines have changed in their places, as they do when links are mended."""
    new_line_by_old = dict(zip(old_text.splitlines(), new_text.splitlines(), strict=False))
    return "\n".join(new_line_by_old.get(text_line, text_line) for text_line in text_left.splitlines())


def private_part(text: str, text_left: str) -> str:
    """Return the lines that go, as a note of their own. Each has its heading, or its key in the front matter."""
    kept_keys = set(line_keys(text_left))
    properties = _lines_that_go(front_matter_of(text).splitlines(), kept_keys, _is_property)
    body = _lines_that_go(without_front_matter(text).splitlines(), kept_keys, is_heading)
    front_matter = ["---", *properties, "---"] if properties else []
    return "\n".join([*front_matter, *body])


def with_part(private_text: str | None, part: str) -> str:
    """Return a private note with a part at its end. The heading that the note ends under is not repeated."""
    whole = (private_text or "").rstrip()
    headings = [text_line for text_line in whole.splitlines() if is_heading(text_line)]
    first_line, _, rest = part.partition("\n")
    if headings[-1:] == [first_line]:
        part = rest.lstrip("\n")
    if not part or f"\n{whole}".endswith(f"\n{part.rstrip()}"):
        return whole  # The part was added already, and a crash kept it from leaving its file.
    return apply_change(whole, "", part) or part


def _lines_that_go(lines: Iterable[str], kept_keys: Collection[str], is_title: Callable[[str], bool]) -> list[str]:
    """Return the lines that are not kept, in their paragraphs and under copies of their titles."""
    taken: list[str] = []
    waiting: list[str] = []  # This title and these empty lines are taken only if a line after them is.
    for text_line in lines:
        if is_title(text_line):
            waiting = [""] if "" in waiting[-1:] else []
        if not line_key(text_line):
            waiting += [] if "" in waiting[-1:] else [""]
        elif line_key(text_line) not in kept_keys:
            taken += [*waiting, text_line]
            waiting = []
        elif is_title(text_line):
            waiting.append(text_line)
    return "\n".join(taken).strip("\n").splitlines()


def _is_property(text_line: str) -> bool:
    """Return whether a line of front matter begins a property, rather than going on with one."""
    return bool(text_line) and not text_line.startswith((" ", "\t", "-"))


def _has_words(key: str) -> bool:
    return bool(key.strip(MARKUP_CHARS)) and not key.startswith("```")
