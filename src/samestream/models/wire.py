"""This module defines `Wire`, which is what the module of each model API must supply."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from samestream.core.bench.transcript import Transcript
from samestream.core.entries import Target
from samestream.core.text import JsonObject
from samestream.models.answer import Answer


@dataclass(frozen=True)
class Wire:
    """This describes one model API: where it is, how to write its requests and how to read its answers."""

    # This address is used where the config gives none.
    base_url: str
    # Requests for an answer go to this path.
    path: str
    # This path lists the provider's models.
    list_path: str
    # An answer is streamed as server-sent events, or as one JSON object a line.
    framing: Literal["sse", "lines"]
    # This makes a request's headers from the API key, if there is one.
    headers: Callable[[str | None], dict[str, str]]
    # This makes a request's body. The ledger holds a digest of each body and old requests are rendered again to
    # check it, so any change to the result, even to the order of its keys, needs a new `transcript.RENDERER`.
    render: Callable[[Transcript, Target], JsonObject]
    # This adds one event of the stream to the answer.
    read_event: Callable[[Answer, JsonObject], None]
    # This says when the reasoning of a turn's final reply must be stored, because the API wants it back.
    reply_reasoning: Literal["always", "after_tools", "never"]


def bearer_headers(key: str | None) -> dict[str, str]:
    """Return the header that presents the key as a bearer token, or no header without a key."""
    return {"Authorization": f"Bearer {key}"} if key else {}
