"""What a test can script the stand-in to send."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Event


@dataclass(frozen=True)
class Answer:
    """A streamed answer, rendered in whichever format the request came in."""

    text: str = ""
    calls: Sequence[tuple[str, dict | str]] = ()  # (name, arguments); a string goes out as it is, valid JSON or not
    thinking: str | None = None
    cached: int = 0  # how many of the prompt's tokens came from the cache
    finish: str | None = None  # "length" or "refusal"
    cut: bool = False  # end the stream cleanly after the text, with no finish event
    error: dict | None = None  # send this after the text, under HTTP 200
    hold: Event | None = None  # wait for this after the text; with no text, before any content


@dataclass(frozen=True)
class Fault:
    """A plain HTTP error."""

    status: int
    body: dict | list | str
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Raw:
    """Exactly this text, under HTTP 200."""

    text: str
    content_type: str = "text/event-stream"
