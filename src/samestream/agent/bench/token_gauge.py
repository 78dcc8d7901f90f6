"""How many tokens a bench comes to, going by what the model last reported."""

from msgspec.structs import replace

from samestream.core.bench import tokens
from samestream.core.bench.transcript import ModelStep, Transcript
from samestream.core.entries import Entry, ModelRequest, Size, Target, Tokens, Usage, View
from samestream.ledger.store import Ledger


class TokenGauge:
    def __init__(self, ledger: Ledger) -> None:
        self._last: dict[str, tuple[ModelRequest, int, Target, View]] = {}  # by maker
        for entry in ledger.last(10, ["usage"]):
            if isinstance(entry.body, Usage) and (request := ledger.get(entry.cites[0])):
                self.learn(request, ledger.target_of(request), entry.body)

    def learn(self, request: Entry, target: Target | None, usage: Usage) -> None:
        reported = usage.tokens.input if usage.tokens and not usage.truncated else 0
        if isinstance(request.body, ModelRequest) and target and reported:
            self._last[target.maker] = request.body, reported, target, request.view

    def rates(self, target: Target) -> tokens.TokenRates:
        last = self._last.get(target.maker)
        return replace(tokens.calibrate(last[0].size, last[1]) if last else tokens.TokenRates(), vision=target.vision)

    def estimate(self, transcript: Transcript, target: Target) -> int:
        return self.rates(target).tokens(tokens.size_of(transcript))

    def seems_truncated(
        self, view: View, transcript: Transcript, target: Target, size: Size, used: Tokens | None
    ) -> bool:
        """Ollama's /v1 drops the oldest messages without a word. Only the count that it reports gives it away.

        Old reasoning may rightly leave the count, so a bench with any is not judged by its growth.
        """
        if not used or target.api != "openai" or not target.local or (target.vision and tokens.pictures_in(transcript)):
            return False
        last = self._last.get(target.maker)
        same = last and last[2:] == (target, view) and not (last[0].errand or last[0].drop)
        extended = last and same and last[0].upto >= transcript.rewritten
        if last and extended and tokens.failed_to_grow(last[0].size, last[1], size, used.input):
            return not any(isinstance(step, ModelStep) and step.calls and step.native for step in transcript.steps)
        return tokens.far_too_few(size, used.input)
