"""Asking a provider what it has, and proving a choice. None of this carries anything from the ledger."""

import msgspec

from samestream.core.bench.transcript import Transcript, UserStep
from samestream.core.entries import ToolSpec
from samestream.models.model import Model, Report, render
from samestream.models.wire import Answer, ModelError

WINDOW_FIELDS = ("context_length", "max_input_tokens", "max_model_len", "n_ctx")
SAMPLE_TOOL = ToolSpec("wait", "Do nothing.", '{"type":"object","properties":{"why":{"type":"string"}}}')


async def listed(model: Model) -> dict[str, int | None]:
    """The provider's models, each with its window where that is given."""
    found = await model.endpoint.fetch(model.endpoint.wire.listing, model.key)
    windows: dict[str, int | None] = {}
    try:
        for item in found.get("data") or found.get("models") or []:
            facts = item | (item.get("meta") or {})
            window = next((facts[name] for name in WINDOW_FIELDS if isinstance(facts.get(name), int)), None)
            windows[str(item.get("id") or item["name"]).removeprefix("models/")] = window
    except (TypeError, KeyError, AttributeError) as error:
        raise ModelError("garbled", model.endpoint.url) from error
    return windows


async def ollama_facts(model: Model) -> tuple[int | None, list[str]]:
    """The longest window that the model has, and what it can do."""
    shown = await model.endpoint.fetch("/api/show", model.key, msgspec.json.encode({"model": model.target.model}))
    lengths = [value for name, value in (shown.get("model_info") or {}).items() if name.endswith(".context_length")]
    return next(iter(lengths), None), shown.get("capabilities") or []


async def prove(model: Model, report: Report) -> str:
    """One small request, with a tool if real ones will have tools. Gives what the model said."""
    await model.prepare(report)
    tools = (SAMPLE_TOOL,) if model.target.tools else ()
    transcript = Transcript("You are a helpful assistant.", tools, [UserStep("Say hello in a few words.")], 0)
    await model.ask(render(transcript, model.target), answer := Answer())
    if not answer.text and not answer.calls:
        raise ModelError("empty")
    return answer.text
