"""This module asks a provider which models it has and tries one out, for set-up and for `doctor`.

None of these requests carries anything from the ledger.
"""

from typing import NamedTuple

import msgspec

from samestream.core.bench.steps import UserStep
from samestream.core.bench.transcript import Transcript
from samestream.core.entries import ToolSpec
from samestream.core.text import JsonObject
from samestream.models.answer import Answer
from samestream.models.model import Model, Reporter, render_request
from samestream.models.model_error import ModelError

# Providers give a model's window under one of these names.
WINDOW_FIELDS = ("context_length", "max_input_tokens", "max_model_len", "n_ctx")
SAMPLE_TOOL = ToolSpec("wait", "Do nothing.", '{"type":"object","properties":{"why":{"type":"string"}}}')


class OllamaDetails(NamedTuple):
    """This holds what Ollama says about one of its models."""

    max_window: int | None
    capabilities: list[str]  # One of them may be "tools", for example.


async def list_models(model: Model) -> dict[str, int | None]:
    """Return the names of the provider's models, each with its window if the provider gives that."""
    listing = await model.endpoint.fetch(model.endpoint.wire.list_path, model.key)
    windows: dict[str, int | None] = {}
    try:
        for item in listing.get("data") or listing.get("models") or []:
            name = str(item.get("id") or item["name"])
            windows[name.removeprefix("models/")] = _window_of(item)  # Gemini puts this prefix on its names.
    except (TypeError, KeyError, AttributeError) as error:
        raise ModelError("garbled", model.endpoint.url) from error
    return windows


async def describe_ollama_model(model: Model) -> OllamaDetails:
    """Ask Ollama for the longest window that the model has, and for what it can do."""
    body = msgspec.json.encode({"model": model.target.model})
    description = await model.endpoint.fetch("/api/show", model.key, body)
    model_info = description.get("model_info") or {}
    # The field is named after the model's architecture, as in "llama.context_length".
    windows = [value for name, value in model_info.items() if name.endswith(".context_length")]
    return OllamaDetails(windows[0] if windows else None, description.get("capabilities") or [])


async def send_trial_request(model: Model, report: Reporter) -> str:
    """Send one small request and return what the model said. It offers a tool if real requests will have tools."""
    await model.prepare(report)
    transcript = Transcript(
        system="You are a helpful assistant.",
        tools=(SAMPLE_TOOL,) if model.target.tools else (),
        steps=[UserStep("Say hello in a few words.")],
        rewritten=0,
    )
    answer = Answer()
    await model.ask(render_request(transcript, model.target), answer)
    if not answer.text and not answer.calls:
        raise ModelError("empty")
    return answer.text


def _window_of(item: JsonObject) -> int | None:
    fields = item | (item.get("meta") or {})  # llama.cpp gives the window under "meta".
    for name in WINDOW_FIELDS:
        window = fields.get(name)
        if isinstance(window, int):
            return window
    return None
