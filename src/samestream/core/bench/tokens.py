"""Token counts without a tokenizer: a guess from the characters, corrected by what the provider last reported."""

from collections.abc import Iterable
from typing import assert_never

from msgspec import Struct

from samestream.core import entries as e
from samestream.core.bench import marks
from samestream.core.bench.row_text import file_text, gloss_text, message_text_of, quote_text
from samestream.core.bench.steps import ModelStep, UserStep, row_body
from samestream.core.bench.transcript import Transcript
from samestream.core.entries import Size
from samestream.core.fold import Row
from samestream.core.media.picture_parts import PICTURE_TOKENS

PICTURE_CHARS = 4 * PICTURE_TOKENS  # A picture is counted as this many ASCII characters.
FRAME_CHARS = 16  # So is the markup that a provider puts around each message or call.

# These are the shares by which the usual rates may be wrong. Tokenizers differ by about a tenth on ASCII, and by a
# factor of two or three on Chinese.
NARROW_UNCERTAINTY = 0.1
WIDE_UNCERTAINTY = 0.7

SMALLEST_WINDOW_TOKENS = 1000  # No window is smaller, so a prompt of this size was not cut to fit one.
LEAST_PLAUSIBLE_SHARE = 0.4  # No tokenizer counts less than this share of the usual guess.


class TokenRates(Struct, frozen=True):
    """How many tokens a model makes of each character. The defaults are the usual guess for an unknown model."""

    narrow: float = 0.25  # This is for an ASCII character.
    wide: float = 1.0  # This is for any other.
    vision: bool = False  # The model gets pictures, so they count too.

    def tokens(self, size: Size) -> int:
        return round(size.narrow * self.narrow + size.wide * self.wide)

    def of_text(self, text: str) -> int:
        return self.tokens(measure([text]))

    def of_rows(self, rows: Iterable[Row]) -> int:
        return sum(self.tokens(size_of_entry(row.entry, self.vision)) for row in rows)


def measure(texts: Iterable[str], pictures: int = 0) -> Size:
    """Return the size of some texts, each as a message of its own, and of that many pictures."""
    parts = list(texts)
    whole = "".join(parts)
    ascii_chars = len(whole.encode("ascii", "ignore"))
    overhead_chars = FRAME_CHARS * len(parts) + PICTURE_CHARS * pictures
    return Size(narrow=ascii_chars + overhead_chars, wide=len(whole) - ascii_chars)


def size_of_transcript(transcript: Transcript) -> Size:
    """Return the size of a whole request: its system text, its tools and its steps."""
    texts = [transcript.system]
    texts += [tool.description + tool.schema for tool in transcript.tools]
    for step in transcript.steps:
        texts.append(step.text)
        if type(step) is ModelStep and step.calls:
            for answered in step.calls:
                texts.append(answered.call.arguments)
                texts.append(answered.result.text)
    return measure(texts, count_pictures(transcript))


def count_pictures(transcript: Transcript) -> int:
    return sum([len(step.pictures) for step in transcript.steps if type(step) is UserStep and step.pictures])


def size_of_entry(entry: e.Entry, vision: bool = False) -> Size:
    """Return about how much an entry adds to a request when it is a row of the bench."""
    body = row_body(entry)
    match body:
        case e.Turn() | None:
            return Size()
        case e.Message():
            return _size_of_message(entry, body, vision)
        case e.ToolResult():
            return measure([body.text], len(body.pictures) if vision else 0)
        case e.Reply() | e.Remark() | e.Recall() | e.Opinion() | e.Bulletin():
            return measure([body.text])
        case e.Gloss():
            return measure([gloss_text(body)])
        case e.Sleep():
            return measure([marks.SUMMARY.format(body.text)])
        case e.Trim():
            return measure([marks.TRIMMED])
        case e.ToolCall():
            return measure([body.arguments])
        case e.MemoryCommit():
            return measure([body.delta])
        case e.Drop() | e.Failure() | e.Errand():
            return Size()  # The first two leave a short mark at most, and an errand does not stay on the bench.
        case _:
            assert_never(body)


def calibrate(size: Size, reported: int) -> TokenRates:
    """Return the rates that give the `reported` count of tokens for a request of that size.

    One count has to correct two rates, so the error is shared out between them by how uncertain each guess is. Both
    corrections are bounded, so that one odd report cannot make the rates absurd.
    """
    usual = TokenRates()
    narrow_tokens = size.narrow * usual.narrow
    wide_tokens = size.wide * usual.wide
    error = reported - narrow_tokens - wide_tokens

    narrow_variance = (NARROW_UNCERTAINTY * narrow_tokens) ** 2
    wide_variance = (WIDE_UNCERTAINTY * wide_tokens) ** 2
    wide_share = wide_variance / max(wide_variance + narrow_variance, 1)
    wide_rate = _clamp(usual.wide + wide_share * error / max(size.wide, 1), low=0.5, high=3)

    # What is left of the error scales both rates alike.
    corrected_tokens = narrow_tokens + size.wide * wide_rate
    scale = _clamp(reported / max(corrected_tokens, 1), low=0.5, high=4)
    return TokenRates(narrow=usual.narrow * scale, wide=wide_rate * scale)


def has_failed_to_grow(size_before: Size, reported_before: int, size: Size, reported: int) -> bool:
    """Return whether a request grew and its reported count did not, which suggests that the provider cut it."""
    usual = TokenRates()
    has_grown = usual.tokens(size) > usual.tokens(size_before)
    return has_grown and SMALLEST_WINDOW_TOKENS < reported <= reported_before


def is_far_too_few(size: Size, reported: int) -> bool:
    """Return whether the reported count is so far below the guess that the provider must have cut the request."""
    least_plausible = TokenRates().tokens(size) * LEAST_PLAUSIBLE_SHARE
    return SMALLEST_WINDOW_TOKENS < reported < least_plausible


def _size_of_message(entry: e.Entry, message: e.Message, vision: bool) -> Size:
    text = message_text_of(entry) if message.source else message.text
    texts = [message.clock + text]
    texts += map(quote_text, message.quotes)
    texts += map(file_text, message.files)
    if not vision:
        return measure(texts)
    return measure(texts, sum(len(file.pictures) for file in message.files))


def _clamp(value: float, *, low: float, high: float) -> float:
    return min(max(value, low), high)
