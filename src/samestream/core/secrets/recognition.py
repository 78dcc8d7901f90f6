"""This module finds the keys in a text by their formats. It never guesses from entropy, so hashes and ids stay.

Every text that is stored passes through here. Most have no long run of a key's characters, and cost a few
microseconds. The patterns are compiled only once one has.
"""

import hashlib
import re
import string
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple, TypeAlias

from samestream.core.secrets import formats
from samestream.core.secrets.key_blocks import find_blocks

MIN_KEY_CHARS = 16
# Runs that begin within this many characters are searched together, with this many before them for a setting's name.
REGION_CHARS = 128
LEAD_IN_CHARS = 32
# A pattern of the library is given no more than this, as some would scan far and then fail.
LIBRARY_CHARS = 256
TAG_DIGITS = 4
PART_OF_KEY = "private-key-line"

_KEY_BYTES = (string.ascii_letters + string.digits + "_-+/=.:~").encode()
_AS_RUNS = bytes(ord("k") if byte in _KEY_BYTES else ord(" ") for byte in range(256))
_WORD = r"\d{0,8}|[A-Z]{1,16}\d{0,4}|[a-z]{0,16}+(?:[A-Z][a-z]{2,16}+)*+\d{0,4}"

# This gives the patterns of one of the library's detectors, by its name in `formats`.
Library: TypeAlias = Callable[[str], Sequence[re.Pattern[str]]]


class FoundKey(NamedTuple):
    """This is a key and its place in a text."""

    start: int
    end: int
    kind: str
    value: str
    tag: str  # It tells two keys apart, and is too short to give one away.

    @property
    def placeholder(self) -> str:
        return f"[secret: {self.kind} {self.tag}]"


def find_keys(text: str, library: Library, *, by_context: bool = True) -> list[FoundKey]:
    """Return the keys in a text, in order and without overlaps.

    `by_context` adds the values that only their place gives away: a URL's password, and what follows `API_KEY=`.
    """
    found = list(_url_passwords(text)) if by_context and "://" in text and "@" in text else []
    regions = list(_regions_with_runs(text))
    if regions:
        for start, end in find_blocks(text):
            found.append(_key_at(text, start, end, "private-key" if text[start] == "-" else PART_OF_KEY))
    for start, end in regions:
        found += _prefixed_keys(text, start, end, library)
        found += _unprefixed_keys(text, start, end)
        if by_context:
            found += _labelled_keys(text, start, end)

    keys: list[FoundKey] = []
    for key in sorted(found, key=lambda key: (key.start, -key.end)):
        if not keys or key.start >= keys[-1].end:
            keys.append(key)
        elif key.end > keys[-1].end:
            keys[-1] = keys[-1]._replace(end=key.end, value=text[keys[-1].start : key.end])
    return keys


def _regions_with_runs(text: str) -> Iterator[tuple[int, int]]:
    """Yield the spans that may hold a key. None ends within a run."""
    runs = text.encode("latin-1", "replace").translate(_AS_RUNS)  # This has one byte for each character.
    end = 0
    while (start := runs.find(b"k" * MIN_KEY_CHARS, end)) >= 0:
        end = runs.find(b" ", start + REGION_CHARS)
        if end < 0:
            end = len(text)
        yield start, end


def _prefixed_keys(text: str, position: int, end: int, library: Library) -> Iterator[FoundKey]:
    while opening := _openings().search(text, position, end):
        start = opening.start()
        position = start + 1
        starts_word = _pattern(formats.WORD_START).match(text, start)
        longest = _longest_format_at(text, start, library) if starts_word else None
        if not longest:
            continue
        kind, position = longest
        if _is_made_of_words(text[start:position]):
            continue
        yield _key_at(text, start, position, kind)
        if kind == formats.AWS_KEY_ID:
            secret = _pattern(formats.AWS_SECRET).search(text[position : position + formats.AWS_SECRET_REACH])
            if secret:
                yield _key_at(text, position + secret.start(), position + secret.end(), "aws-secret-access-key")


def _longest_format_at(text: str, start: int, library: Library) -> tuple[str, int] | None:
    """Return the kind and the end of the key that starts here, if one does."""
    longest = None
    for key_format in _formats_by_opening()[text[start : start + 3]]:
        end = _end_of_match(text, start, key_format, library) if text.startswith(key_format.prefixes, start) else None
        if not end:
            continue
        if key_format.prefixes[0].isalnum() and key_format.kind != "jwt":
            # Any long stretch of Base64 holds such a prefix somewhere, so the key must stand alone.
            if text[start - 1 : start] in ("+", "/") or _pattern(r"[A-Za-z0-9+/]").match(text, end):
                continue
        else:
            # Services lengthen their keys, and no tail of one may be left.
            end = _end_of_run(r"[A-Za-z0-9]*", text, end)
        if not longest or end > longest[1]:
            longest = (key_format.kind, end)
    return longest


def _end_of_match(text: str, start: int, key_format: formats.Format, library: Library) -> int | None:
    if key_format.pattern:
        match = _pattern(key_format.pattern).match(text, start)
        return match.end() if match else None

    window = text[start : start + LIBRARY_CHARS]
    if _end_of_run(r"[\w.-]{0,32}", window, 0) < MIN_KEY_CHARS:
        return None  # The library is not loaded for a short word.
    matches = [pattern.match(window) for pattern in library(key_format.detector)]
    length = max((match.end() for match in matches if match), default=0)
    if length == LIBRARY_CHARS:
        return _end_of_run(r"[\w-]*", text, start + length)
    return start + length if length else None


def _end_of_run(run: str, text: str, start: int) -> int:
    match = _pattern(run).match(text, start)
    return match.end() if match else start


def _unprefixed_keys(text: str, start: int, end: int) -> Iterator[FoundKey]:
    if not _pattern(formats.UNPREFIXED_MARK).search(text, start, end):
        return
    for match in _pattern(formats.UNPREFIXED).finditer(text, start, end):
        group = match.lastgroup
        assert group
        if not _is_made_of_words(match[group]):
            yield _key_at(text, match.start(group), match.end(group), group.replace("_", "-"))


def _labelled_keys(text: str, start: int, end: int) -> Iterator[FoundKey]:
    position = max(start - LEAD_IN_CHARS, 0)
    while sign := _pattern(formats.SETTING_VALUE).search(text, position, end):
        position = sign.end()
        name_start = max(sign.start() - LEAD_IN_CHARS, 0)
        if sign[0] != "Bearer " and not _pattern(formats.SETTING_NAME).search(text, name_start, sign.start()):
            continue
        value = _pattern(formats.WHOLE_VALUE).match(text, position)
        assert value
        position = value.end()
        is_code = text.startswith(("(", "["), position)
        has_digit = _pattern(r"\d").search(value[0])
        if has_digit and not is_code and len(value[0]) >= MIN_KEY_CHARS and not _is_made_of_words(value[0]):
            yield _key_at(text, value.start(), value.end(), "api-key")


def _url_passwords(text: str) -> Iterator[FoundKey]:
    for match in _pattern(formats.URL_PASSWORD).finditer(text):
        password = match["password"]
        is_port = _pattern(r"\d{1,5}[?#]").match(password)
        if password == match["user"] or is_port or _pattern(formats.STAND_IN_PASSWORD).fullmatch(password):
            continue
        # A password may be weak enough to guess with the help of a tag, so its tag is made from the account.
        tag = _tag_of(f"{match['user']}@{match['host']}")
        yield FoundKey(match.start("password"), match.end("password"), "password", password, tag)


def _is_made_of_words(candidate: str) -> bool:
    """Return whether this is a name in code or in an address, such as `hf_download_model` or `sk-ant-your-key-here`."""
    return all(_pattern(_WORD).fullmatch(piece) for piece in _pattern(r"[_./=:~-]").split(candidate))


def _key_at(text: str, start: int, end: int, kind: str) -> FoundKey:
    value = text[start:end]
    return FoundKey(start, end, kind, value, _tag_of(value))


def _tag_of(value: str) -> str:
    """Return the start of a digest. White space does not count, as a file's line endings change when it is read."""
    return hashlib.sha256("".join(value.split()).encode(errors="replace")).hexdigest()[:TAG_DIGITS]


@cache
def _pattern(source: str) -> re.Pattern[str]:
    """Compile a pattern in which a Chinese character is no part of a word, so that a key can stand right beside one."""
    return re.compile(source, re.ASCII)


@cache
def _formats_by_opening() -> dict[str, list[formats.Format]]:
    """Return the formats by the first three characters of their prefixes."""
    by_opening: dict[str, list[formats.Format]] = {}
    for key_format in formats.PREFIXED:
        for opening in {prefix[:3] for prefix in key_format.prefixes}:
            by_opening.setdefault(opening, []).append(key_format)
    return by_opening


@cache
def _openings() -> re.Pattern[str]:
    """Return a pattern for all openings. It has one branch for each first character, which makes it quicker."""
    branches = []
    for first, openings in groupby(sorted(_formats_by_opening()), key=lambda opening: opening[0]):
        rests = "|".join(re.escape(opening[1:]) for opening in openings)
        branches.append(f"{first}(?:{rests})")
    return _pattern("|".join(branches))
