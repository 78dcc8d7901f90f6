"""This module finds private keys, which are blocks of several lines. Either end of one may have been cut off.

Only encoded lines and what separates them are taken, so that no code can be hidden between two lines of armour.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

MAX_BLOCK_CHARS = 30_000
MAX_GAP_CHARS = 200

# This is a line of armour, as PEM, OpenSSH and PGP make it, or the start of the private part of a PuTTY file.
_ARMOUR = r"-----(?P<edge>BEGIN|END)[ A-Z0-9]{0,40}PRIVATE KEY(?: BLOCK)?-----|Private-Lines: \d+"
# A block's lines may be indented, quoted, commented out, or part of a string with escaped line breaks.
_BREAK = r"(?:\\++[nr]|[ \t\r\n>#])*+"
_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [A-Za-z0-9 ,.:/@-]{1,80}(?=\\|[\r\n])"
_LINES = rf"(?:{_BREAK}{_HEADER})*+(?:{_BREAK}[A-Za-z0-9+/=]{{16,}}+)++"
# The last line is short, and PGP adds a checksum.
_WHOLE_BODY = rf"{_LINES}(?:{_BREAK}[A-Za-z0-9+/=]++){{0,2}}+{_BREAK}"
_ENCODED_LINE = r"(?<!\\)(?![0-9a-f]{32})[A-Za-z0-9+/=]{32,}+"


def find_blocks(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each private key starts and ends, or else each of its lines."""
    if "PRIVATE KEY" not in text and "Private-Lines" not in text:
        return
    taken_upto = 0
    for armour, next_armour in pairwise([*re.finditer(_ARMOUR, text), None]):
        assert armour
        if armour.start() < taken_upto:
            continue
        if armour["edge"] == "END":
            yield from _lines_before(text, armour.start(), taken_upto)
            taken_upto = armour.end()
            continue
        limit = next_armour.start() if next_armour else len(text)
        is_closed = next_armour and next_armour["edge"] == "END"
        if next_armour and is_closed and re.compile(_WHOLE_BODY).fullmatch(text, armour.end(), limit):
            yield armour.start(), next_armour.end()
        else:
            yield from _lines_after(text, armour.end(), limit)
        taken_upto = next_armour.end() if next_armour and is_closed else limit


def _lines_after(text: str, position: int, limit: int) -> Iterator[tuple[int, int]]:
    """Yield the encoded lines that follow. Other things may stand between them, such as the numbers of lines."""
    for line in re.compile(_ENCODED_LINE).finditer(text, position, limit):
        if line.start() - position > MAX_GAP_CHARS:
            return
        yield line.span()
        position = line.end()


def _lines_before(text: str, position: int, limit: int) -> Iterator[tuple[int, int]]:
    """Yield the encoded lines before an end that has no beginning."""
    lines = list(re.compile(_ENCODED_LINE).finditer(text, max(limit, position - MAX_BLOCK_CHARS), position))
    for line in reversed(lines):
        if position - line.end() > MAX_GAP_CHARS:
            return
        yield line.span()
        position = line.start()
