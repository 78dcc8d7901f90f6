"""Estimates of a bench's size in tokens, calibrated by what each model last reported."""

from typing import NamedTuple

from msgspec.structs import replace

from samestream.core.bench import tokens
from samestream.core.bench.steps import ModelStep
from samestream.core.bench.transcript import Transcript
from samestream.core.entries import Entry, ModelRequest, Size, Target, Tokens, Usage, View
from samestream.ledger.store import Ledger

USAGES_READ_AT_START = 10


class Measurement(NamedTuple):
    """This pairs a request with the count of input tokens that its provider reported."""

    request: ModelRequest
    input_tokens: int
    target: Target
    view: View


class TokenGauge:
    """This learns each model's rate of tokens to characters from its last request, so no tokenizer is needed."""

    def __init__(self, ledger: Ledger) -> None:
        self._last_by_maker: dict[str, Measurement] = {}
        for entry in ledger.last(USAGES_READ_AT_START, ["usage"]):
            if isinstance(entry.body, Usage):
                request = ledger.get(entry.cites[0])
                if request:
                    self.learn(request, ledger.target_of(request), entry.body)

    def learn(self, request: Entry, target: Target | None, usage: Usage) -> None:
        """Remember the count that a request reported, unless the provider had truncated the request."""
        reported = usage.tokens.input if usage.tokens and not usage.truncated else 0
        if isinstance(request.body, ModelRequest) and target and reported:
            self._last_by_maker[target.maker] = Measurement(request.body, reported, target, request.view)

    def rates(self, target: Target) -> tokens.TokenRates:
        """Return the model's calibrated rates, or the default ones if it has reported nothing yet."""
        last = self._last_by_maker.get(target.maker)
        rates = tokens.calibrate(last.request.size, last.input_tokens) if last else tokens.TokenRates()
        return replace(rates, vision=target.vision)

    def estimate(self, transcript: Transcript, target: Target) -> int:
        return self.rates(target).tokens(tokens.size_of_transcript(transcript))

    def seems_truncated(
        self, view: View, transcript: Transcript, target: Target, size: Size, used: Tokens | None
    ) -> bool:
        """Return whether a local server seems to have cut the request short.

        Ollama's /v1 silently drops the oldest messages. Only the count that it reports gives it away.
        """
        if not used or target.api != "openai" or not target.local:
            return False
        if target.vision and tokens.count_pictures(transcript):
            return False

        last = self._last_by_maker.get(target.maker)
        if (
            last
            and _extends(last, view, transcript, target)
            and tokens.has_failed_to_grow(last.request.size, last.input_tokens, size, used.input)
        ):
            # Old reasoning may rightly leave the count, so a bench with any is not judged by its growth.
            return not any(isinstance(step, ModelStep) and step.calls and step.native for step in transcript.steps)
        return tokens.is_far_too_few(size, used.input)


def _extends(last: Measurement, view: View, transcript: Transcript, target: Target) -> bool:
    """Return whether the transcript only adds to the measured request, so that its count must be higher."""
    if last.target != target or last.view != view:
        return False
    if last.request.errand or last.request.drop:
        return False
    return last.request.upto >= transcript.rewritten
