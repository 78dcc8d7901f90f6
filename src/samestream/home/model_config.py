"""This module declares `[models.NAME]` of config.toml, and what is assumed of a model where its table is silent.

Each API has its own defaults, such as the window and whether the model counts as local. Set-up and the importers read
them too. The requests and answers themselves are in `models`, which has a module for each API.
"""

import re
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from samestream.core.entries import Api
from samestream.core.models.spend import Amount
from samestream.home.hosts_and_ports import is_loopback_url
from samestream.home.key_and_type_checks import Variable

# Nobody can run these on their own hardware. Behind a loopback address they are reached through a gateway or a tunnel,
# or through Ollama, which passes a model whose tag ends in "cloud" on to its own servers.
CLOUD_ONLY_MODELS = r"(?i)(^|[/.])(claude-|gemini-|gpt-[3-9]|chatgpt-|o[134](-|$)|grok-[3-9])|:(.*-)?cloud$"

OLLAMA_PORT = 11434
# This is Ollama's own default, which a request to its /v1 cannot change.
OLLAMA_V1_WINDOW = 4096
# A cloud model with no price must not pass for free, so it counts as costing this much.
UNKNOWN_PRICE = 1e9


class ApiTraits(Struct, frozen=True, kw_only=True):
    """This holds the facts about one API that matter outside its requests and answers."""

    # Set-up offers the API under this title for "any other URL". With None, it has a choice of its own there.
    title: str | None
    # With no address in the config, the model runs on this machine.
    is_local: bool
    # This window is assumed where the config gives none.
    window: int
    # Its paths start at the server's root, so a "/v1" at the end of an address is dropped.
    drops_v1: bool
    # A token that is written to the cache costs this many times the price of input.
    cache_write_factor: float
    # Other programs' configs call the API by these names.
    import_names: tuple[str, ...]


APIS: dict[Api, ApiTraits] = {
    "openai": ApiTraits(
        title="OpenAI chat completions",
        is_local=False,
        window=32_768,
        drops_v1=False,
        cache_write_factor=1,
        import_names=("openai-completions", "chat_completions"),
    ),
    "responses": ApiTraits(
        title="OpenAI Responses",
        is_local=False,
        window=32_768,
        drops_v1=False,
        cache_write_factor=1,
        import_names=("openai-responses", "responses", "codex_responses"),
    ),
    "anthropic": ApiTraits(
        title="Anthropic Messages",
        is_local=False,
        window=32_768,
        drops_v1=True,
        cache_write_factor=1.25,
        import_names=("anthropic-messages", "anthropic_messages"),
    ),
    "ollama": ApiTraits(
        title=None,
        is_local=True,
        window=8192,
        drops_v1=True,
        cache_write_factor=1,
        import_names=("ollama",),
    ),
    "embedded": ApiTraits(
        title=None,
        is_local=True,
        window=4096,
        drops_v1=False,
        cache_write_factor=1,
        import_names=(),
    ),
}


class Price(Struct, frozen=True):
    """This holds what a million tokens of each kind cost."""

    input: Amount
    output: Amount
    cached: Amount | None = None


class ModelConfig(Struct, frozen=True):
    """This holds `[models.NAME]`. A key that is None is worked out from the others, or left to the provider."""

    api: Api | None = None
    base_url: str | None = None
    model: str | None = None
    api_key_env: Variable | None = None
    window: Annotated[int, Meta(ge=512, le=100_000_000)] | None = None
    tools: bool | None = None
    vision: bool | None = None
    local: bool | None = None
    price: Price | None = None
    max_output: Annotated[int, Meta(ge=1)] | None = None
    reasoning: str | None = None  # This is the provider's own word for the effort, such as "low".
    timeout: Annotated[float, Meta(gt=0)] = 600  # One whole request may take this many seconds.
    quality: Annotated[float, Meta(ge=0, le=1e6)] = 0  # The router prefers a model with a higher number.

    @property
    def kind(self) -> Api:
        """Return the API to ask the model in. An address or a key alone means OpenAI's, which most servers speak."""
        if self.api:
            return self.api
        if self.base_url or self.api_key_env:
            return "openai"
        return "embedded"

    @property
    def is_local(self) -> bool:
        """Say whether the model runs on the owner's own hardware, and so may see what is local only."""
        if self.local is not None:
            return self.local
        is_served_here = is_loopback_url(self.base_url) if self.base_url else APIS[self.kind].is_local
        may_be_gateway = self.kind != "embedded"
        return is_served_here and not (may_be_gateway and re.search(CLOUD_ONLY_MODELS, self.model or ""))

    @property
    def is_ollama_v1(self) -> bool:
        """Say whether this is Ollama behind its OpenAI-compatible API, where it cuts long prompts silently."""
        return self.kind == "openai" and urlsplit(self.base_url or "").port == OLLAMA_PORT

    @property
    def assumed_window(self) -> int:
        """Return the window in tokens, as far as the config alone can tell."""
        if self.window:
            return self.window
        if self.is_ollama_v1:
            return OLLAMA_V1_WINDOW
        return APIS[self.kind].window

    @property
    def relative_cost(self) -> float:
        """Return one number by which the router compares what models cost."""
        if self.price:
            return self.price.input + self.price.output
        return 0 if self.is_local else UNKNOWN_PRICE
