"""How `read` gives a long text: in parts from an offset, by the page, or as the places that hold some words."""

import re
from typing import NamedTuple

from samestream.core.media.document_pages import page_starts, place_of
from samestream.core.recall.terms import is_cjk
from samestream.core.turn.tool_limits import MAX_TOOL_RESULT_CHARS

# These are the most that a character is likely to cost. Tables of numbers cost far more than prose of the same length.
LETTER_TOKENS = 0.28
OTHER_TOKENS = 1.0
MEASURED_CHARS = 500  # A part is measured in pieces of this length.

CONTEXT_CHARS = 200  # A place that was found is shown with this much on each side.
MAX_FIND_CHARS = 200
MAX_PLACES_COUNTED = 1000
TAKE_NOTES = " Earlier parts will be trimmed from your view, so before each read say what matters in the last part."

_NOT_LETTER = re.compile(r"[^A-Za-z ]")


class Room(NamedTuple):
    """How much one result may hold."""

    chars: int
    # A model that reads on through a text gets this much at a time, if that is more.
    tokens_to_read_on: int = 0


def part_from(text: str, offset: int, room: Room) -> str:
    """Return the part that begins at the offset. The first is short, since often no more is needed."""
    length = max(room.chars, _chars_within(text, offset, room.tokens_to_read_on)) if offset else room.chars
    end = offset + length
    part = text[offset:end]
    if not part.strip() and end >= len(text):
        return ""
    place = place_of(text, offset) if offset else ""
    if place and not part.startswith(place):
        part = f"{place} continued:\n{part}"
    if end >= len(text):
        return part
    return f"{part}\n{_advice(text, end, room)}[{len(text) - end} more characters: read on with offset {end}]"


def start_of_output(output: str, path: str, room: Room) -> str:
    """Return as much of an action's output as one result may hold, and say how the rest is read at the path."""
    length = max(room.chars, min(_chars_within(output, 0, room.tokens_to_read_on), MAX_TOOL_RESULT_CHARS))
    if len(output) <= length:
        return output
    more = f"{len(output) - length} more characters: read the path {path} with offset {length}, or with `find`"
    return f"{output[:length]}\n[{more}]"


def page_of(text: str, number: int, room: Room) -> str:
    """Return one of the text's pages, slides, sheets or files."""
    starts = page_starts(text)
    start = starts[number - 1]
    page_end = starts[number] if number < len(starts) else len(text)
    end = min(page_end, start + room.chars)
    page = text[start:end].rstrip()
    if end == len(text):
        return page
    extent = "That is" if end == page_end else "That begins"
    return f"{page}\n[{extent} page {number} of {len(starts)}. For much more at once, read on with offset {end}]"


def places_with(text: str, words: str, offset: int, room: Room) -> str:
    """List the places from the offset on that have the words as a phrase or, failing that, near one another."""
    wanted = words[:MAX_FIND_CHARS].split()
    positions = _positions_of_phrase(text, wanted, offset) or _positions_of_all(text, wanted, offset)
    if not positions:
        return (
            "[Those words are not in it together. `find` takes them letter for letter, so try fewer or shorter ones.]"
        )

    count = f"{len(positions)} or more" if len(positions) == MAX_PLACES_COUNTED else len(positions)
    blocks = [f"[Places found: {count}]"]
    chars_left = room.chars
    for position in positions:
        start = max(position - CONTEXT_CHARS, 0)
        label = f"{place_of(text, position)} At offset {start}:".lstrip()
        block = f"{label}\n{text[start : position + len(words) + CONTEXT_CHARS]}"
        chars_left -= len(block)
        if chars_left < 0 and len(blocks) > 1:
            blocks.append(f"[For the other places, find again with offset {position}]")
            break
        blocks.append(block[: room.chars])
    return "\n\n".join(blocks)


def _chars_within(text: str, offset: int, tokens: float) -> int:
    """Return how many characters from the offset on cost no more than that many tokens."""
    end = offset
    while end < len(text):
        piece = text[end : end + MEASURED_CHARS]
        others = len(_NOT_LETTER.findall(piece))
        tokens -= (len(piece) - others) * LETTER_TOKENS + others * OTHER_TOKENS
        if tokens < 0:
            break
        end += len(piece)
    return end - offset


def _advice(text: str, end: int, room: Room) -> str:
    """Tell a model how to get through a text of which more than two further parts are left."""
    part_chars = _chars_within(text, end, room.tokens_to_read_on)
    if not part_chars or len(text) - end <= 2 * part_chars:
        return ""
    page_count = len(page_starts(text))
    ways = f"`find` searches all {page_count} pages, and `page` gives one." if page_count else "`find` searches it all."
    return f"[{ways} Reading on gives about {part_chars} characters at a time.{TAKE_NOTES}]\n"


def _pattern_of(word: str) -> str:
    """Match a word. A line can end between any two Chinese characters."""
    return "".join(re.escape(letter) + (r"\s*" if is_cjk(letter) else "") for letter in word).removesuffix(r"\s*")


def _positions_of_phrase(text: str, words: list[str], offset: int) -> list[int]:
    """Return where the words stand in that order. A match that is shown with the one before it is left out."""
    phrase = re.compile(r"\s+".join(map(_pattern_of, words)), re.IGNORECASE)
    positions: list[int] = []
    while len(positions) < MAX_PLACES_COUNTED and (match := phrase.search(text, offset)):
        positions.append(match.start())
        offset = match.start() + CONTEXT_CHARS
    return positions


def _positions_of_all(text: str, words: list[str], offset: int) -> list[int]:
    """Return where the longest of the words stands with all the others near it."""
    longest, *others = (re.compile(_pattern_of(word), re.IGNORECASE) for word in sorted(words, key=len, reverse=True))
    positions: list[int] = []
    while len(positions) < MAX_PLACES_COUNTED and (match := longest.search(text, offset)):
        start = max(match.start() - CONTEXT_CHARS, 0)
        offset = match.end()
        if all(other.search(text, start, match.end() + CONTEXT_CHARS) for other in others):
            positions.append(match.start())
            offset = match.start() + CONTEXT_CHARS
    return positions
