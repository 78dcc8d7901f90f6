"""A model's answer to a sleep, a settle or a snapshot, and how it is read from the model's text."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from samestream.core.symbols import reports
from samestream.core.symbols.reports import SymbolReport

T = TypeVar("T")

MAX_PICKS = 24
MAX_SNAPSHOT_ITEMS = 12  # This is for each of a snapshot's lists.


class SleepAnswer(Struct, frozen=True):
    """What the model made of the turns that it was shown."""

    summary: str
    picks: Sequence[str] = ()  # A model without tools would have these sentences of the owner's noted.
    # These three are a snapshot's lists.
    topics: Sequence[str] = ()
    decisions: Sequence[str] = ()
    open_threads: Sequence[str] = ()
    symbols: Sequence[SymbolReport] = ()


class _RawAnswer(Struct):
    """The answer's JSON, read leniently, since models give a list for a text and a text for a list."""

    summary: str | list[str] | None = None
    open: str | list[str] | None = None
    notes: list[Any] | None = None
    symbols: list[Any] | None = None
    topics: str | list[str] | None = None
    decisions: str | list[str] | None = None
    open_threads: str | list[str] | None = None


def parse_answer(text: str, redact: Callable[[str], str]) -> SleepAnswer | None:
    """Parse a model's answer, and take secrets out of it with `redact`. None means that it is not the JSON asked for.

    Reasoning, a code fence or a sentence around the JSON does no harm, and a malformed note loses only itself.
    """
    after_reasoning = text.rpartition("</think>")[2]
    json_text = after_reasoning[after_reasoning.find("{") : after_reasoning.rfind("}") + 1]
    try:
        raw = msgspec.json.decode(json_text, type=_RawAnswer)
    except (msgspec.DecodeError, RecursionError):
        # Models do answer with broken JSON, and the caller treats None as a failed attempt.
        return None

    def clean(part: str) -> str:
        return redact(part).replace("\0", "").strip()

    summary = clean(_as_text(raw.summary))
    still_open = clean(_as_text(raw.open))
    if summary and still_open:
        summary += f"\nStill open: {still_open}"
    return SleepAnswer(
        summary=summary,
        picks=[clean(pick) for pick in raw.notes or [] if isinstance(pick, str)][:MAX_PICKS],
        topics=_read_items(raw.topics, clean),
        decisions=_read_items(raw.decisions, clean),
        open_threads=_read_items(raw.open_threads, clean),
        symbols=_read_records(raw.symbols, SymbolReport, clean)[: reports.MAX_REPORTS_PER_ANSWER],
    )


def _as_text(value: str | list[str] | None) -> str:
    if isinstance(value, list):
        return "\n".join(value)
    return value or ""


def _read_items(value: str | list[str] | None, clean: Callable[[str], str]) -> list[str]:
    """Return one of a snapshot's lists, without its empty items."""
    if value is None:
        return []
    items = [value] if isinstance(value, str) else value
    return list(filter(None, map(clean, items)))[:MAX_SNAPSHOT_ITEMS]


def _read_records(items: list[Any] | None, record_type: type[T], clean: Callable[[str], str]) -> list[T]:
    """Convert the items of a list to records, each only once."""
    records = []
    for item in items or []:
        if not isinstance(item, dict):
            continue
        fields = {name: value for name, value in item.items() if value is not None}
        fields = {name: clean(value) if isinstance(value, str) else value for name, value in fields.items()}
        try:
            records.append(msgspec.convert(fields, record_type, strict=False))
        except msgspec.ValidationError:
            continue  # One malformed item must not cost the summary and the other items.
    return list(dict.fromkeys(records))
