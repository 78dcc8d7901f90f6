"""This module guesses what a model can do, such as seeing pictures, where the config does not say."""

import re
from urllib.parse import urlsplit

from samestream.core.entries import Target
from samestream.home.model_config import ModelConfig
from samestream.home.providers import dialect_of

# A model whose name has one of these in it is assumed to see pictures, unless the config says otherwise.
VISION_MODELS = r"claude|gemini|gpt-(4o|4\.|[5-9])|vision|llava|pixtral|vlm?\b"
# Over chat completions, these models of OpenAI's refuse tools unless their reasoning effort is "none".
NO_TOOLS_WITH_REASONING = r"gpt-(5\.[6-9]|[6-9])"


def target_for(config: ModelConfig, url: str) -> Target:
    """Describe the model for rendering. What the config leaves open is guessed from its name and host."""
    name = config.model or ""
    host = urlsplit(url).hostname or ""
    dialect = dialect_of(host, name.lower())

    reasoning = config.reasoning
    if config.kind == "openai" and dialect == "openai" and re.match(NO_TOOLS_WITH_REASONING, name):
        reasoning = reasoning or "none"

    vision = config.vision
    if vision is None:
        vision = bool(re.search(VISION_MODELS, name.lower()))

    return Target(
        api=config.kind,
        model=name,
        window=config.assumed_window,
        tools=config.tools is not False,
        local=config.is_local,
        max_output=config.max_output,
        dialect=dialect,
        reasoning=reasoning,
        vision=vision,
    )
