"""What a sleep replaces, the form of the model's answer, and reading that answer."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import Struct

from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import Drop, EvidenceType, Purpose, Reply, Target
from samestream.core.fold import Row
from samestream.core.memory import evidence
from samestream.core.memory.review import FAITHFUL, ProposedFact
from samestream.core.recall.terms import is_question, sentences
from samestream.core.symbols import reports as symbols_reports
from samestream.core.symbols.reports import SymbolReport

T = TypeVar("T")

SHARE = 0.8  # of the usable window; the rest is for the next turn and the sleep's own question
KEPT_TURNS = 4
FAILURES = 3  # in a row, after which the oldest turns are dropped instead
NOTHING_KEPT = "(None was kept.)"
RUT = 3  # replies in a row that open with the same three words
MOST_FACTS, MOST_CHOICES, MOST_ITEMS = 24, 40, 12
LISTS = ("topics", "decisions", "open_threads")


class SleepAnswer(Struct, frozen=True):
    summary: str
    facts: list[ProposedFact]
    topics: Sequence[str] = ()  # these three are a snapshot's
    decisions: Sequence[str] = ()
    open_threads: Sequence[str] = ()
    symbols: Sequence[SymbolReport] = ()


def target_of(configured: int, model: Target) -> int:
    return min(configured, round((model.window - model.reserve) * SHARE))


def older(turns: Sequence[list[Row]], rates: TokenRates, target: int) -> Sequence[list[Row]]:
    """All but the latest turns, which stay: a few, no more than half, within a fifth of the target."""
    spoken = sum(len(turn) > 1 for turn in turns)  # of one that was erased or forgotten, only its beginning is left
    latest = turns[::-1][: min(KEPT_TURNS, spoken // 2)]
    return turns[: len(turns) - len(fitting(latest, rates, target / 5))]


def fitting(turns: Sequence[list[Row]], rates: TokenRates, room: float) -> Sequence[list[Row]]:
    return turns[: sum(total <= room for total in accumulate(map(rates.of_rows, turns)))]


def is_simple(model: Target) -> bool:
    """A local model that cannot call tools cannot reword a fact either. It only picks among the owner's sentences."""
    return model.local and not model.tools


def in_a_rut(model: Target, rows: Sequence[Row]) -> bool:
    """The smallest models copy their own last replies, and once they have, go on doing so whatever is asked."""
    if model.api != "embedded" or model.tools:
        return False
    openings = [body.text.split()[:3] for row in rows if isinstance(body := row.entry.body, Reply)][-RUT:]
    return len(openings) == RUT and openings.count(openings[0]) == RUT


def is_private_mark(row: Row) -> bool:
    return isinstance(row.entry.body, Drop) and row.entry.body.why == "private"


def is_worth_asking(purpose: Purpose, model: Target, rows: Sequence[Row]) -> bool:
    if is_simple(model):
        return bool(choices(purpose, rows) or symbols_reports.offered(rows))
    return any(row.entry.kind in (*evidence.SAID, "sleep") for row in rows)


def choices(purpose: Purpose, rows: Sequence[Row]) -> list[str]:
    """The owner's sentences that can stand as notes; for a snapshot, any that state something."""
    said = [evidence.first_hand(row.entry) or "" for row in rows if row.entry.kind in evidence.SAID]
    stated = dict.fromkeys(each for text in said for each in map(evidence.asserted, sentences(text)))
    if purpose == "snapshot":
        return [each for each in stated if len(each) <= 300 and len(evidence.substance(each)) > 1][-MOST_CHOICES:]
    naming = symbols_reports.offered(rows)
    return [each for each in stated if evidence.is_telling(each) and each not in naming][-MOST_CHOICES:]


def schema(purpose: Purpose, model: Target, offered: Sequence[str], naming: Sequence[str] | None = None) -> str:
    """Bounds keep a small model from rambling, but cloud providers refuse them. With `naming`, it asks for symbols."""

    def text(longest: int) -> dict[str, Any]:
        return {"type": "string", "maxLength": longest} if model.local else {"type": "string"}

    def record(**fields: dict[str, Any]) -> dict[str, Any]:
        return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}

    kind = {"type": "string", "enum": get_args(EvidenceType)}
    if is_simple(model):
        picks = {"type": "array", "items": {"enum": offered}, "maxItems": min(len(offered), 10)}
        fields = {"notes": picks} if offered else {}
        if naming:
            fields["symbols"] = {
                "type": "array",
                "items": record(quote={"enum": naming}, type=kind),
                "maxItems": len(naming),
            }
        fields |= {"summary": text(400)} if purpose == "sleep" else {}
    else:
        fact = record(quote=text(400), fact=text(400), note=text(80), replaces=text(400), passing={"type": "boolean"})
        fields = {"summary": {"type": "string"}, "open": {"type": "string"}} if purpose == "sleep" else {}
        items: dict[str, Any] = {"type": "array", "items": text(300)} | (
            {"maxItems": MOST_ITEMS} if model.local else {}
        )
        fields |= dict.fromkeys(LISTS, items) if purpose == "snapshot" else {}
        fields["notes"] = {"type": "array", "items": fact} | ({"maxItems": MOST_FACTS} if model.local else {})
        if naming is not None:
            sides = {
                name: text(300) if each is str else {"type": "boolean"}
                for name, each in SymbolReport.__annotations__.items()
            }
            bound = {"maxItems": symbols_reports.MOST_REPORTS} if model.local else {}
            fields["symbols"] = {"type": "array", "items": record(**sides | {"type": kind}), **bound}
    return msgspec.json.encode(record(**fields)).decode()


class _Answer(Struct):
    summary: str | list[str] | None = None
    open: str | list[str] | None = None
    notes: list[Any] | None = None
    symbols: list[Any] | None = None
    topics: str | list[str] | None = None
    decisions: str | list[str] | None = None
    open_threads: str | list[str] | None = None


def read(text: str, scrub: Callable[[str], str]) -> SleepAnswer | None:
    """None if it is not the JSON that was asked for. A fence or a sentence around it does no harm, nor one bad note."""
    text = text.rpartition("</think>")[2]
    try:
        answer = msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=_Answer)
    except (msgspec.DecodeError, RecursionError):
        return None

    def clean(text: str) -> str:
        return scrub(text).replace("\0", "").strip()

    def each_of(listed: list[Any] | None, kind: type[T], most: int) -> list[T]:
        found = []
        for item in listed or []:
            with suppress(msgspec.ValidationError):
                given = {k: v for k, v in item.items() if v is not None} if isinstance(item, dict) else {"quote": item}
                given = {k: clean(v) if isinstance(v, str) else v for k, v in given.items()}
                found.append(msgspec.convert(given, kind, strict=False))
        return list(dict.fromkeys(found))[:most]

    done, left = (clean("\n".join(x) if isinstance(x, list) else x or "") for x in (answer.summary, answer.open))
    summary, lists = f"{done}\nStill open: {left}" if done and left else done, (getattr(answer, name) for name in LISTS)
    items = (list(filter(None, map(clean, [x] if isinstance(x, str) else x or [])))[:MOST_ITEMS] for x in lists)
    topics, decisions, threads = items
    reports = each_of(answer.symbols, SymbolReport, symbols_reports.MOST_REPORTS)
    return SleepAnswer(summary, each_of(answer.notes, ProposedFact, MOST_FACTS), topics, decisions, threads, reports)


def checked(dream: SleepAnswer, rows: Sequence[Row]) -> SleepAnswer:
    """Of a simple model's answer, only what keeps to the owner's words: it takes its own inventions for facts."""
    said = [each for row in rows for each in sentences(evidence.first_hand(row.entry) or "") if not is_question(each)]

    def holds(sentence: str) -> bool:
        return any(evidence.support(sentence, each) >= FAITHFUL and evidence.agrees(sentence, each) for each in said)

    kept = [
        each for each in dict.fromkeys(sentences(dream.summary)) if len(evidence.substance(each)) > 1 and holds(each)
    ]
    facts = [ProposedFact(fact.quote) for fact in dream.facts if evidence.is_telling(fact.quote)]
    topics = [fact.quote for fact in dream.facts if evidence.source_of(fact.quote, rows)]
    return SleepAnswer(
        " ".join(kept) or (dream.summary and NOTHING_KEPT),
        facts,
        topics,
        symbols=list(map(symbols_reports.picked, dream.symbols)),
    )
