"""A configured model: what it can take, and asking it."""

import re
from collections.abc import Callable
from typing import TypeAlias
from urllib.parse import urlsplit

import msgspec

from samestream.core.api.events import ProgressEvent
from samestream.core.bench import tokens
from samestream.core.bench.transcript import Transcript
from samestream.core.entries import Api, Target, Tokens
from samestream.home.config import ModelConfig
from samestream.home.model_apis import APIS
from samestream.home.providers import dialect_of
from samestream.i18n import Phrase
from samestream.models import anthropic, ollama, openai_chat, openai_responses
from samestream.models.endpoint import Endpoint
from samestream.models.wire import Answer, ModelError, Wire

Report: TypeAlias = Callable[[Phrase | ProgressEvent], None]

SEEING = r"claude|gemini|gpt-(4o|4\.|[5-9])|vision|llava|pixtral|vlm?\b"  # by name, unless the config says

# This names the module that writes each API's requests and reads its answers. A test checks it against `Api`.
WIRES: dict[Api, Wire] = {
    "openai": openai_chat.WIRE,
    "responses": openai_responses.WIRE,
    "anthropic": anthropic.WIRE,
    "ollama": ollama.WIRE,
    "embedded": openai_chat.WIRE,
}


def render(transcript: Transcript, target: Target) -> bytes:
    return msgspec.json.encode(WIRES[target.api].render(transcript, target))


class Model:
    def __init__(self, config: ModelConfig, key: str | None) -> None:
        self.config, self.key = config, key
        wire = WIRES[config.kind]
        url = (config.base_url or wire.base_url).rstrip("/").removesuffix(wire.path)
        if APIS[config.kind].drops_v1:
            url = url.removesuffix("/v1")
        self.endpoint = Endpoint(wire, url, config.timeout)
        self.target = _target(config, url)

    async def prepare(self, report: Report) -> None:
        """After this, `target` is final and the model can be asked."""
        name = self.config.api_key_env
        if name and not self.key:
            raise ModelError("no_key", name)
        if self.key and not re.fullmatch(r"[!-~]+", self.key):
            raise ModelError("auth", f"{name}: not printable ASCII")

    async def ask(self, body: bytes, answer: Answer) -> None:
        await self.endpoint.stream(body, self.key, answer)

    async def close(self) -> None:
        await self.endpoint.close()

    def most_cost(self, body: bytes) -> float:
        """No tokenizer makes more tokens than there are bytes."""
        size, output = min(len(body), self.target.window), self.target.reserve
        return max(self.cost(Tokens(size, *cache, output)) or 0 for cache in ((size, 0), (0, size)))

    def cost(self, used: Tokens | None) -> float | None:
        if not (used and (price := self.config.price)):
            return None
        written = price.input * APIS[self.target.api].cache_write_factor
        return tokens.cost(
            used, price.input, price.input if price.cached is None else price.cached, written, price.output
        )


def _target(config: ModelConfig, url: str) -> Target:
    parts, name = urlsplit(url), config.model or ""
    dialect, reasoning = dialect_of(parts.hostname or "", name.lower()), config.reasoning
    if config.kind == "openai" and dialect == "openai" and re.match(r"gpt-(5\.[6-9]|[6-9])", name):
        reasoning = reasoning or "none"  # on this API they refuse tools otherwise
    tools = config.tools is not False
    vision = bool(re.search(SEEING, name.lower())) if config.vision is None else config.vision
    return Target(
        config.kind, name, config.assumed_window, tools, config.is_local, config.max_output, dialect, reasoning, vision
    )
