"""This module declares what the config, set-up and the importers need to know about each model API.

The requests and answers themselves are in `models`, which has a module for each API.
"""

from msgspec import Struct

from samestream.core.entries import Api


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
