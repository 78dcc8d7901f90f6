"""How earlier talk is quoted to a model: to complete a summary from, or because a forget has been undone."""

from collections.abc import Callable, Sequence

from samestream.core.bench.row_text import json_quoted
from samestream.core.entries import Entry, Message, Reply, Sleep
from samestream.core.text import clip_text

MAX_QUOTED_CHARS = 2000


def quotes_that_fit(talk: Sequence[Entry], room: float, size_of: Callable[[str], float]) -> dict[int, str]:
    """Return a line for each entry by its seq, in order. If not all fit, summaries and the newest talk come first."""
    quotes = {}
    for entry in sorted(talk, key=lambda entry: (entry.kind != "sleep", -entry.seq)):
        quote = _quote(entry)
        if quote and size_of(quote) <= room:
            quotes[entry.seq] = quote
            room -= size_of(quote)
    return dict(sorted(quotes.items()))


def _quote(entry: Entry) -> str:
    match entry.body:
        case Sleep(text=text):
            return f"An earlier summary: {json_quoted(text)}"
        case Reply(text=text):
            speaker = "You"
        case Message(text=text):
            speaker = "Your owner" if entry.actor == "owner" else "Someone who is not your owner"
        case _:
            return ""
    return f"#{entry.seq} {speaker}: {json_quoted(clip_text(text, MAX_QUOTED_CHARS))}"
