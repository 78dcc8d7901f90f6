"""Token counts without a tokenizer: a guess from the characters, corrected by what the provider last reported."""

from collections.abc import Iterable
from typing import assert_never

from msgspec import Struct

from samestream.core import entries as e
from samestream.core.bench.transcript import (
    SUMMARY,
    TRIMMED,
    ModelStep,
    Transcript,
    UserStep,
    glossed,
    quoted,
    row_body,
    shown,
    told,
)
from samestream.core.entries import Size
from samestream.core.fold import Row

SMALLEST_WINDOW = 1000  # a count below this was not cut to fit any window
PICTURE = 6000  # counted as this many ASCII characters
FRAME = 16  # what wraps each message or call, counted as this many ASCII characters


class TokenRates(Struct, frozen=True):
    """Tokens for each character."""

    narrow: float = 0.25
    wide: float = 1.0
    vision: bool = False  # pictures count too

    def tokens(self, size: Size) -> int:
        return round(size.narrow * self.narrow + size.wide * self.wide)

    def of_text(self, text: str) -> int:
        return self.tokens(measure([text]))

    def of_rows(self, rows: Iterable[Row]) -> int:
        return sum(self.tokens(size_of_entry(row.entry, self.vision)) for row in rows)


def measure(texts: Iterable[str], pictures: int = 0) -> Size:
    parts = list(texts)
    whole = "".join(parts)
    narrow = len(whole.encode("ascii", "ignore"))
    return Size(narrow + FRAME * len(parts) + PICTURE * pictures, len(whole) - narrow)


def size_of(transcript: Transcript) -> Size:
    texts = [transcript.system, *(tool.description + tool.schema for tool in transcript.tools)]
    for step in transcript.steps:
        texts.append(step.text)
        if type(step) is ModelStep and step.calls:
            texts += [text for call in step.calls for text in (call.call.arguments, call.result.text)]
    return measure(texts, pictures_in(transcript))


def pictures_in(transcript: Transcript) -> int:
    return sum([len(step.pictures) for step in transcript.steps if type(step) is UserStep and step.pictures])


def size_of_entry(entry: e.Entry, vision: bool = False) -> Size:
    body = row_body(entry)
    match body:
        case e.Turn() | None:
            return Size()
        case e.Message():
            texts = [
                body.clock + (told(entry) if body.source else body.text),
                *map(quoted, body.quotes),
                *map(shown, body.files),
            ]
            return measure(texts, sum(bool(each.picture) for each in body.files) if vision else 0)
        case e.Reply() | e.Remark() | e.ToolResult() | e.Recall() | e.Opinion() | e.Bulletin():
            return measure([body.text])
        case e.Gloss():
            return measure([glossed(body)])
        case e.Sleep():
            return measure([SUMMARY.format(body.text)])
        case e.Trim():
            return measure([TRIMMED])
        case e.ToolCall():
            return measure([body.arguments])
        case e.MemoryCommit():
            return measure([body.delta])
        case e.Drop() | e.Failure() | e.Errand():
            return Size()  # The first two leave a short mark at most, and an errand does not stay on the bench.
        case _:
            assert_never(body)


def calibrate(size: Size, reported: int) -> TokenRates:
    """Rates that give `reported` for `size`.

    The error is shared out by how unsure each guess is: tokenizers differ by about a tenth on ASCII, and by a factor
    of two or three on Chinese.
    """
    usual = TokenRates()
    narrow, wide = size.narrow * usual.narrow, size.wide * usual.wide
    share = (0.7 * wide) ** 2 / max((0.7 * wide) ** 2 + (0.1 * narrow) ** 2, 1)
    wide_rate = _within(usual.wide + share * (reported - narrow - wide) / max(size.wide, 1), 0.5, 3)
    scale = _within(reported / max(narrow + size.wide * wide_rate, 1), 0.5, 4)
    return TokenRates(usual.narrow * scale, wide_rate * scale)


def failed_to_grow(before: Size, reported_before: int, size: Size, reported: int) -> bool:
    return TokenRates().tokens(size) > TokenRates().tokens(before) and SMALLEST_WINDOW < reported <= reported_before


def far_too_few(size: Size, reported: int) -> bool:
    return SMALLEST_WINDOW < reported < TokenRates().tokens(size) * 0.4


def cost(tokens: e.Tokens, fresh: float, cached: float, written: float, output: float) -> float:
    """From prices for a million tokens."""
    plain = tokens.input - tokens.cached - tokens.written
    return (plain * fresh + tokens.cached * cached + tokens.written * written + tokens.output * output) / 1e6


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
