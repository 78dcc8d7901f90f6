"""This module holds styled text, which is plain text with spans of style, and splits it into pieces that fit."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex


class Span(NamedTuple):
    """This gives one style to the characters from `start` up to `end`. Styles have the names that Telegram uses."""

    style: str
    start: int
    end: int
    detail: str = ""  # This is a link's address, or the language of a block of code.


class StyledText(NamedTuple):
    """This is text without any marks, and the spans that style it."""

    text: str
    spans: list[Span]

    def excerpt(self, start: int, end: int) -> "StyledText":
        """Return that slice of the text, with the parts of the spans that lie in it."""
        spans = []
        for span in self.spans:
            span_start = max(span.start, start)
            span_end = min(span.end, end)
            if span_start < span_end:
                spans.append(span._replace(start=span_start - start, end=span_end - start))
        return StyledText(self.text[start:end], spans)

    def runs(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Yield each stretch of text in which no style changes, with a map from its styles to their details."""
        edges = {0, len(self.text)}
        for span in self.spans:
            edges.update((span.start, span.end))
        for start, end in pairwise(sorted(edges)):
            styles = {span.style: span.detail for span in self.spans if span.start <= start < span.end}
            yield self.text[start:end], styles


class _Cut(NamedTuple):
    """This is one way to cut text: a pattern whose matches are the parts."""

    pattern: str
    keeps_code_whole: bool


# Text that is too long is cut in the first of these ways, and each part that is still too long in the next.
_CUTS = (
    _Cut(r"(?s).*?\n\n|.+", keeps_code_whole=True),  # Cut between blocks.
    _Cut(r"(?s).*?\n|.+", keeps_code_whole=True),  # Cut between lines.
    _Cut(r"(?s).*?[ 。！？]|.+", keeps_code_whole=False),  # Cut between words, or Chinese sentences.
    _Cut(r"\X", keeps_code_whole=False),  # Cut between graphemes, so that an emoji stays whole.
    _Cut(r"(?s).", keeps_code_whole=False),  # Cut anywhere.
)


def utf16_length(text: str) -> int:
    """Return the length of a text in UTF-16 code units, which is how the services count."""
    return len(text.encode("utf-16-le")) // 2


def split_to_fit(whole: StyledText, longest: int, most_spans: int) -> list[StyledText]:
    """Split the text into pieces of at most `longest` UTF-16 units and `most_spans` spans. None is blank.

    A block of code that fits in a piece is never cut, and one that does not fit is still code in each piece.
    """
    cutter = _Cutter(whole, longest, most_spans)

    # Parts are joined for as long as they fit together.
    starts = [0]
    previous_end = 0
    for part_end in cutter.part_ends(0, len(whole.text), level=0):
        if not cutter.fits(starts[-1], part_end):
            starts.append(previous_end)
        previous_end = part_end

    pieces = []
    for start, end in pairwise([*starts, previous_end]):
        text = whole.text[start:end].rstrip("\n")
        if text.strip():
            pieces.append(whole.excerpt(start, start + len(text)))
    return pieces


class _Cutter:
    """This finds the places at which one text may be cut."""

    def __init__(self, whole: StyledText, max_units: int, max_spans: int) -> None:
        self._text = whole.text
        self._spans = whole.spans
        self._code_blocks = [span for span in whole.spans if span.style == "pre"]
        self._max_units = max_units
        self._max_spans = max_spans

    def fits(self, start: int, end: int) -> bool:
        """Return whether that range can be one piece. The cheap tests come first, as this is asked for every part."""
        if end - start > self._max_units or utf16_length(self._text[start:end]) > self._max_units:
            return False
        if len(self._spans) <= self._max_spans:
            return True
        return len(_overlapping(self._spans, start, end)) <= self._max_spans

    def part_ends(self, start: int, end: int, level: int) -> Iterator[int]:
        """Yield the end of each part of that range, cutting no finer than is needed for the part to fit."""
        if level == len(_CUTS) or self.fits(start, end):
            yield end
            return
        cuts = self._cuts_within(start, end, _CUTS[level])
        for part_start, part_end in pairwise([start, *cuts, end]):
            yield from self.part_ends(part_start, part_end, level + 1)

    def _cuts_within(self, start: int, end: int, cut: _Cut) -> list[int]:
        """Return the places strictly inside that range at which it is cut in this way."""
        parts = regex.findall(cut.pattern, self._text[start:end])
        edges = list(accumulate(map(len, parts), initial=start))
        places = edges[1:-1]
        if not cut.keeps_code_whole:
            return places
        blocks = [block for block in _overlapping(self._code_blocks, start, end) if self.fits(block.start, block.end)]
        return [place for place in places if not any(block.start < place < block.end for block in blocks)]


def _overlapping(spans: list[Span], start: int, end: int) -> list[Span]:
    return [span for span in spans if span.start < end and span.end > start]
