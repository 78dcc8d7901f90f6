"""This module holds `Model`, which is one configured model, and the table of the APIs in which a model is asked."""

import re
from collections.abc import Callable
from typing import TypeAlias

import msgspec

from samestream.core.api.events import ProgressEvent
from samestream.core.bench.transcript import Transcript
from samestream.core.entries import Api, Target, Tokens
from samestream.core.models.spend import cost_of, tokens_to_set_aside
from samestream.home.model_config import APIS, ModelConfig
from samestream.i18n import Phrase
from samestream.models import anthropic, ollama, openai_chat, openai_responses
from samestream.models.answer import Answer
from samestream.models.endpoint import Endpoint
from samestream.models.model_error import ModelError
from samestream.models.vision_and_reasoning import target_for
from samestream.models.wire import Wire

# A model calls this to tell the owner how a slow preparation, such as a download, is going.
Reporter: TypeAlias = Callable[[Phrase | ProgressEvent], None]


# This names the module that writes each API's requests and reads its answers. A test checks it against `Api`.
WIRES: dict[Api, Wire] = {
    "openai": openai_chat.WIRE,
    "responses": openai_responses.WIRE,
    "anthropic": anthropic.WIRE,
    "ollama": ollama.WIRE,
    "embedded": openai_chat.WIRE,
}


def render_request(transcript: Transcript, target: Target) -> bytes:
    """Return the exact body of the request. It depends on nothing else, so the ledger is enough to rebuild it."""
    body = WIRES[target.api].render(transcript, target)
    return msgspec.json.encode(body)


class Model:
    """This asks one configured model, and knows what it can take (`target`) and what it costs."""

    def __init__(self, config: ModelConfig, key: str | None) -> None:
        self.config = config
        self.key = key
        wire = WIRES[config.kind]
        url = _base_url(config, wire)
        self.endpoint = Endpoint(wire, url, config.timeout)
        self.target = target_for(config, url)

    async def prepare(self, report: Reporter) -> None:
        """Make the model ready to be asked, or raise `ModelError`. After this, `target` is final."""
        variable = self.config.api_key_env
        if variable and not self.key:
            raise ModelError("no_key", variable)
        if self.key and not re.fullmatch(r"[!-~]+", self.key):
            raise ModelError("auth", f"{variable}: not printable ASCII")

    async def ask(self, body: bytes, answer: Answer) -> None:
        """Send a rendered request, and fill in `answer` as it arrives. After a failure it keeps what had come."""
        await self.endpoint.stream(body, self.key, answer)

    async def close(self) -> None:
        await self.endpoint.close()

    def max_cost(self, body: bytes) -> float:
        """Return the most that this request could cost, so that a spending cap can be checked before it is sent."""
        all_cached, all_written = tokens_to_set_aside(len(body), self.target)
        return max(self.cost(all_cached) or 0, self.cost(all_written) or 0)

    def cost(self, used: Tokens | None) -> float | None:
        """Return what these tokens cost, or None if they were not counted or the model has no price."""
        price = self.config.price
        if not used or not price:
            return None
        cached_price = price.input if price.cached is None else price.cached
        written_price = price.input * APIS[self.target.api].cache_write_factor
        return cost_of(used, price.input, cached_price, written_price, price.output)


def _base_url(config: ModelConfig, wire: Wire) -> str:
    """Return the address to which the API's paths are added. The owner may have configured a request's whole URL."""
    url = config.base_url or wire.base_url
    url = url.rstrip("/").removesuffix(wire.path)
    if APIS[config.kind].drops_v1:
        return url.removesuffix("/v1")
    return url
