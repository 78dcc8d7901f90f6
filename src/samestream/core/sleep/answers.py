"""A model's answer to a sleep, a settle or a snapshot, and how it is read from the model's text."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar, get_args

import msgspec
from msgspec import Struct

from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import Drop, EvidenceType, Purpose, Reply, Target
from samestream.core.fold import Row
from samestream.core.memory import evidence
from samestream.core.memory.review import FAITHFUL_SHARE, ProposedFact
from samestream.core.recall.terms import is_question, sentences
from samestream.core.symbols import reports
from samestream.core.symbols.reports import SymbolReport

T = TypeVar("T")

MAX_FACTS = 24
MAX_SNAPSHOT_ITEMS = 12  # This is for each of a snapshot's lists.


class SleepAnswer(Struct, frozen=True):
    """What the model made of the turns that it was shown."""

    summary: str
    facts: list[ProposedFact]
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


def read(text: str, scrub: Callable[[str], str]) -> SleepAnswer | None:
    """Parse a model's answer, and take secrets out of it with `scrub`. None means that it is not the JSON asked for.

    Reasoning, a code fence or a sentence around the JSON does no harm, and a malformed note loses only itself.
    """
    after_reasoning = text.rpartition("</think>")[2]
    json_text = after_reasoning[after_reasoning.find("{") : after_reasoning.rfind("}") + 1]
    try:
        raw = msgspec.json.decode(json_text, type=_RawAnswer)
    except (msgspec.DecodeError, RecursionError):
        return None

    def clean(part: str) -> str:
        return scrub(part).replace("\0", "").strip()

    summary = clean(_as_text(raw.summary))
    still_open = clean(_as_text(raw.open))
    if summary and still_open:
        summary += f"\nStill open: {still_open}"
    return SleepAnswer(
        summary=summary,
        facts=_read_records(raw.notes, ProposedFact, clean)[:MAX_FACTS],
        topics=_read_items(raw.topics, clean),
        decisions=_read_items(raw.decisions, clean),
        open_threads=_read_items(raw.open_threads, clean),
        symbols=_read_records(raw.symbols, SymbolReport, clean)[: reports.MOST_REPORTS],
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
    """Convert the items of a list to records, each only once. A simple model gives a bare quote for a record."""
    records = []
    for item in items or []:
        if isinstance(item, dict):
            fields = {name: value for name, value in item.items() if value is not None}
        else:
            fields = {"quote": item}
        fields = {name: clean(value) if isinstance(value, str) else value for name, value in fields.items()}
        try:
            records.append(msgspec.convert(fields, record_type, strict=False))
        except msgspec.ValidationError:
            continue  # One malformed item must not cost the summary and the other items.
    return list(dict.fromkeys(records))


MAX_OFFERED_SENTENCES = 40
NOTHING_KEPT = "(None was kept.)"  # This stands for a summary of which no sentence was the owner's.


def is_simple(model: Target) -> bool:
    """Return whether a model is local and cannot call tools. Such a model cannot reword a fact either."""
    return model.local and not model.tools


def choices(purpose: Purpose, rows: Sequence[Row]) -> list[str]:
    """Return the owner's latest sentences, for a simple model to pick from.

    For a snapshot these are any that state something. Otherwise they are those that can stand as notes, but for any
    that is offered as naming a symbol.
    """
    stated: list[str] = []
    for row in rows:
        if row.entry.kind in evidence.SPOKEN_KINDS:
            text = evidence.first_hand(row.entry) or ""
            stated += map(evidence.without_questions, sentences(text))
    distinct = dict.fromkeys(stated)

    if purpose == "snapshot":
        short = [sentence for sentence in distinct if len(sentence) <= evidence.MAX_SENTENCE_CHARS]
        offered = [sentence for sentence in short if _states_something(sentence)]
    else:
        symbol_sentences = reports.offered(rows)
        note_worthy = filter(evidence.can_stand_as_note, distinct)
        offered = [sentence for sentence in note_worthy if sentence not in symbol_sentences]
    return offered[-MAX_OFFERED_SENTENCES:]


def checked(answer: SleepAnswer, rows: Sequence[Row]) -> SleepAnswer:
    """Cut a simple model's answer down to what keeps to the owner's words, since it takes its inventions for facts."""
    said = []
    for row in rows:
        text = evidence.first_hand(row.entry) or ""
        said += [sentence for sentence in sentences(text) if not is_question(sentence)]

    claims = filter(_states_something, dict.fromkeys(sentences(answer.summary)))
    summary = " ".join(claim for claim in claims if _keeps_to_any(claim, said))
    if answer.summary and not summary:
        summary = NOTHING_KEPT  # An empty summary would make the sleep fail.

    quotes = [fact.quote for fact in answer.facts]
    return SleepAnswer(
        summary=summary,
        facts=[ProposedFact(quote) for quote in quotes if evidence.can_stand_as_note(quote)],
        topics=[quote for quote in quotes if evidence.find_quote(quote, rows)],
        symbols=[reports.picked(report) for report in answer.symbols],
    )


def _states_something(sentence: str) -> bool:
    return len(evidence.substance(sentence)) > 1


def _keeps_to_any(claim: str, said: Sequence[str]) -> bool:
    return any(
        evidence.supported_share(claim, sentence) >= FAITHFUL_SHARE and evidence.agrees_on_denial(claim, sentence)
        for sentence in said
    )


KEPT_TURNS = 4  # A sleep leaves at most this many of the latest turns on the bench.
FAILURES = 3  # After this many failed sleeps in a row, the oldest turns are dropped instead.

# The bench may fill this share of the usable window. The rest is for the next turn and the sleep's own question.
TARGET_SHARE = 0.8

# A model is in a rut when this many replies in a row open with this many of the same words.
RUT_REPLIES = 3
RUT_WORDS = 3


def target_of(configured: int, model: Target) -> int:
    """Return the tokens past which a bench is due to sleep: the config's target, or less in a small window."""
    usable_window = model.window - model.reserve
    return min(configured, round(usable_window * TARGET_SHARE))


def older(turns: Sequence[list[Row]], rates: TokenRates, target: int) -> Sequence[list[Row]]:
    """Return the turns that a sleep replaces.

    A few of the latest stay, but no more than half of the turns, and no more than fit in a fifth of the target.
    """
    # Of a turn that was erased or forgotten only the `Turn` row is left, and that does not count.
    whole_turns = [turn for turn in turns if len(turn) > 1]
    most_kept = min(KEPT_TURNS, len(whole_turns) // 2)
    newest_first = turns[::-1]
    kept = fitting(newest_first[:most_kept], rates, target / 5)
    return turns[: len(turns) - len(kept)]


def fitting(turns: Sequence[list[Row]], rates: TokenRates, room: float) -> Sequence[list[Row]]:
    """Return as many of the first turns as fit in `room` tokens."""
    total = 0
    for index, turn in enumerate(turns):
        total += rates.of_rows(turn)
        if total > room:
            return turns[:index]
    return turns[:]


def in_a_rut(model: Target, rows: Sequence[Row]) -> bool:
    """Return whether the model is copying its own replies. The smallest do, and then go on whatever is asked."""
    if model.api != "embedded" or model.tools:
        return False
    replies = [row.entry.body for row in rows if isinstance(row.entry.body, Reply)]
    if len(replies) < RUT_REPLIES:
        return False
    openings = {tuple(reply.text.split()[:RUT_WORDS]) for reply in replies[-RUT_REPLIES:]}
    return len(openings) == 1


def is_private_mark(row: Row) -> bool:
    """Return whether a row stands for a private turn, which has left the bench and is settled apart."""
    return isinstance(row.entry.body, Drop) and row.entry.body.why == "private"


def is_worth_asking(purpose: Purpose, model: Target, rows: Sequence[Row]) -> bool:
    """Return whether the rows hold anything that the model could make notes or a snapshot of."""
    if is_simple(model):
        return bool(choices(purpose, rows) or reports.offered(rows))
    return any(row.entry.kind in evidence.SPOKEN_KINDS or row.entry.kind == "sleep" for row in rows)


JsonSchema: TypeAlias = dict[str, Any]

MAX_PICKED_SENTENCES = 10  # A simple model may pick this many of the sentences that it is offered.


def schema(purpose: Purpose, model: Target, offered: Sequence[str], naming: Sequence[str] | None = None) -> str:
    """Return the schema of the answer, as JSON. A model writes the fields in the order in which they stand here.

    A simple model picks its notes from the `offered` sentences, and its symbols from those in `naming`. If `naming` is
    None, no model is asked for symbols.
    """
    if is_simple(model):
        fields = _fields_for_simple_model(purpose, offered, naming)
    else:
        # Bounds on length keep a small model from rambling, but cloud providers refuse a schema that has them.
        fields = _fields_for_capable_model(purpose, asks_for_symbols=naming is not None, is_bounded=model.local)
    return msgspec.json.encode(_object_schema(fields)).decode()


def _fields_for_simple_model(
    purpose: Purpose, offered: Sequence[str], naming: Sequence[str] | None
) -> dict[str, JsonSchema]:
    """Return fields whose quotes can only be the owner's own sentences."""
    fields = {}
    if offered:
        fields["notes"] = _array_schema({"enum": offered}, min(len(offered), MAX_PICKED_SENTENCES), is_bounded=True)
    if naming:
        report = _object_schema({"quote": {"enum": naming}, "type": _evidence_type_schema()})
        fields["symbols"] = _array_schema(report, len(naming), is_bounded=True)
    if purpose == "sleep":
        fields["summary"] = _string_schema(max_chars=400, is_bounded=True)
    return fields


def _fields_for_capable_model(purpose: Purpose, *, asks_for_symbols: bool, is_bounded: bool) -> dict[str, JsonSchema]:
    """Return the fields for a model that writes in its own words."""

    def string(max_chars: int) -> JsonSchema:
        return _string_schema(max_chars, is_bounded=is_bounded)

    fields: dict[str, JsonSchema] = {}
    if purpose == "sleep":
        fields["summary"] = {"type": "string"}
        fields["open"] = {"type": "string"}
    if purpose == "snapshot":
        for name in ("topics", "decisions", "open_threads"):
            fields[name] = _array_schema(string(max_chars=300), MAX_SNAPSHOT_ITEMS, is_bounded=is_bounded)

    fact: dict[str, JsonSchema] = {
        "quote": string(max_chars=400),
        "fact": string(max_chars=400),
        "note": string(max_chars=80),
        "replaces": string(max_chars=400),
        "passing": {"type": "boolean"},
    }
    fields["notes"] = _array_schema(_object_schema(fact), MAX_FACTS, is_bounded=is_bounded)

    if asks_for_symbols:
        report: dict[str, JsonSchema] = {}
        for name, field_type in SymbolReport.__annotations__.items():
            report[name] = string(max_chars=300) if field_type is str else {"type": "boolean"}
        report["type"] = _evidence_type_schema()
        fields["symbols"] = _array_schema(_object_schema(report), reports.MOST_REPORTS, is_bounded=is_bounded)
    return fields


def _object_schema(fields: dict[str, JsonSchema]) -> JsonSchema:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _array_schema(item: JsonSchema, max_items: int, *, is_bounded: bool) -> JsonSchema:
    if is_bounded:
        return {"type": "array", "items": item, "maxItems": max_items}
    return {"type": "array", "items": item}


def _string_schema(max_chars: int, *, is_bounded: bool) -> JsonSchema:
    if is_bounded:
        return {"type": "string", "maxLength": max_chars}
    return {"type": "string"}


def _evidence_type_schema() -> JsonSchema:
    return {"type": "string", "enum": get_args(EvidenceType)}
