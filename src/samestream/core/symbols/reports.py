"""Checking what a model reports of a symbol against what was really said. The model gives no score and no decision."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import tzinfo
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from samestream.core.entries import Entry, EntryDraft, EvidenceType, Meaning, Message, Reply, Sign, SignWeakness
from samestream.core.fold import Row
from samestream.core.memory import evidence
from samestream.core.recall.terms import is_question, sentences
from samestream.core.symbols import forms, lifecycle
from samestream.core.symbols.lifecycle import SymbolState
from samestream.core.symbols.record import LONGEST, Act
from samestream.core.times import dated

MOST_REPORTS = 12  # in one answer
MOST_UNTAKEN = 100  # symbols that the owner has done nothing with
COMMANDS: dict[Act, EvidenceType | None] = {
    "add": "explicit_request", "confirm": "user_confirmation", "revise": "user_correction",
    "contest": "user_objection", "retire": None,
}  # fmt: skip
NAMING = re.compile(
    r"\b(means?|stands? for|call|code ?word|signal|nickname|when(ever)? i (say|send|write|type))\b"
    r"|意思|代表|表示|暗号|叫|就是"
)
ASSENT = re.compile(
    r"\b(y(es|eah|ep|up)|ok(ay)?|sure|deal|agreed?|done|fine|good|great|nice|cool|cute|perfect|right|exactly|absolutely"
    r"|definitely|totally|love|like|works|fits|suits|let.?s|why not|go for it|do (it|that)|use (it|that))\b"
    r"|好|行|可以|对|是的|嗯|没问题|没错|不错|同意|喜欢|成交|就这|定了|👍|👌"
)
DISSENT = re.compile(r"\b(nah|nope|wrong|hate|drop|enough|forget|rather|means?|meant)\b|算了|错|停|讨厌|意思")
ANSWERING = 86_400_000  # milliseconds within which a message can be a direct answer
REFINES = {"user_objection": "user_reuse", "user_correction": "user_objection"}  # one message may be read again so


class SymbolReport(Struct, frozen=True):
    form: str = ""
    type: EvidenceType = "assistant_proposal"
    quote: str = ""
    propositional: str = ""
    affective: str = ""
    pragmatic: str = ""
    relational: str = ""
    positive_affect: bool = False
    user_designated_symbol: bool = False


class ReportContext(NamedTuple):
    said: Sequence[Entry]  # the messages and replies that the model saw, in order
    known: Mapping[str, SymbolState]
    cleared: int  # the last erase that took a sign: a deleted symbol does not grow back from what was said before
    now: int
    zone: tzinfo | None
    small: bool  # the model is too small to classify


def talk(rows: Sequence[Row]) -> list[Entry]:
    """What was said between owner and agent alone."""
    entries = (row.entry for row in rows if isinstance(row.entry.body, Message | Reply))
    return [entry for entry in entries if entry.audience == "owner" and entry.actor in ("owner", "agent")]


def checked(report: SymbolReport, grounds: ReportContext) -> list[EntryDraft]:
    """The signs that a report comes to. None if it adds nothing, or names no form."""
    form = " ".join(report.form.split())
    life = grounds.known.get(key := forms.key(form))
    if not forms.is_form(form) or (life and life.status == "retired"):
        return []
    source, answered, weakness = _source(report, key, grounds.said, life)
    if source and min(each.seq for each in (source, *answered) if each is source or not _has(source, key)) < (
        life.commanded if life else grounds.cleared
    ):
        return []
    if life and life.status == "contested" and report.type == "explicit_request" and report.propositional:
        report = replace(report, type="user_correction")
    at = source.at if source else grounds.now
    sides = report.propositional, report.affective, report.pragmatic, report.relational
    sign = Sign(
        form, report.type, at, day_of(at, grounds.zone), meaning_of(sides), _cut(report.quote) if source else ""
    )
    sign = replace(sign, positive_affect=report.positive_affect, designated=report.user_designated_symbol)
    sign = replace(sign, weakness=weakness or ("small_model" if grounds.small else None))
    if not _adds(sign, source, life, grounds.known.values()):
        return []
    if (
        life
        and sign.meaning
        and (not lifecycle.may_mean(life, sign) or (life.sure and astuple(sign.meaning) == astuple(life.meaning)))
    ):
        sign = replace(sign, meaning=None)
    drafts = [EntryDraft(sign, "agent", tuple(entry.seq for entry in (source, *answered) if entry))]
    if (
        answered
        and not sign.weakness
        and not (life and life.origin)
        and answered[0].kind == "reply"
        and answered[0].seq > grounds.cleared
    ):
        return [_proposal(form, answered[0], grounds.zone), *drafts]
    return drafts


def commanded(act: Act, form: str, meaning: Meaning | None, now: int, zone: tzinfo | None) -> EntryDraft:
    return EntryDraft(
        Sign(form, COMMANDS[act] or "retirement", now, day_of(now, zone), meaning, designated=True), "owner"
    )


def meaning_of(sides: Sequence[str]) -> Meaning | None:
    return Meaning(*map(_cut, sides)) if "".join(sides).strip() else None


def day_of(at: int, zone: tzinfo | None) -> str:
    return str(dated(at, zone).date())


def offered(rows: Sequence[Row]) -> list[str]:
    """For a model that can only pick among sentences: those in which the owner may be giving something a meaning."""
    said = [each for entry in talk(rows) if entry.kind == "message" for each in sentences(_text(entry))]
    naming = [each for each in said if len(each) <= LONGEST and evidence.says(NAMING, each) and forms.marked(each)]
    return list(dict.fromkeys(naming))[-MOST_REPORTS:]


def picked(report: SymbolReport) -> SymbolReport:
    """Such a model gives no form and no meaning, so the sentence stands for both."""
    return SymbolReport(forms.marked(report.quote) or "", report.type, report.quote, report.quote)


def _source(
    report: SymbolReport, key: str, said: Sequence[Entry], life: SymbolState | None
) -> tuple[Entry | None, list[Entry], SignWeakness | None]:
    """The newest entry that passes, and those with the form that it answers; or else the newest with the quote."""
    quote, kind = forms.key(report.quote), "reply" if report.type == "assistant_proposal" else "message"
    holding = [n for n, entry in enumerate(said) if quote and forms.holds(forms.key(_text(entry)), quote)]
    for n in [n for n in reversed(holding) if said[n].kind == kind]:
        turn = _turn_before(said, n) if kind == "message" else []
        before = [each for each in turn if _has(each, key)]
        if _has(said[n], key) or (before and _answers(report.type, quote, _text(turn[-1]), life)):
            return said[n], before, None
    own = [n for n in holding if said[n].kind == kind]
    weakness: SignWeakness = "formless" if own else "not_owner" if holding and kind == "message" else "unquoted"
    return (said[(own or holding)[-1]] if weakness != "unquoted" else None), [], weakness


def _turn_before(said: Sequence[Entry], n: int) -> list[Entry]:
    """The reply that a message directly follows, after the messages that it answered."""
    if not n or (reply := said[n - 1]).kind != "reply" or reply.seq > said[n].seq or said[n].at - reply.at > ANSWERING:
        return []
    return [*(entry for entry in said[: n - 1] if entry.seq in reply.cites), reply]


def _answers(kind: EvidenceType, quote: str, reply: str, life: SymbolState | None) -> bool:
    """The model can put any form in its reply, so words without the form must themselves say yes or no."""
    if kind in ("user_objection", "user_correction"):
        return any(evidence.says(each, quote) for each in (evidence.NEGATION, evidence.CHANGE, DISSENT))
    asked = not (life and life.admitted) or any(map(is_question, sentences(reply)))
    return kind != "user_reuse" and asked and evidence.says(ASSENT, quote)


def _adds(sign: Sign, source: Entry | None, life: SymbolState | None, known: Collection[SymbolState]) -> bool:
    """One entry counts once, and one day's reuse. What the owner has no part in cannot pile up."""
    owners = not sign.weakness and sign.type != "assistant_proposal"
    if not life:
        return owners or sum(not each.used for each in known) < MOST_UNTAKEN
    if sign.weakness:
        new = source and sign.weakness == "small_model" and all(source.seq != each.cites[0] for each in life.events)
        return bool(new) or not life.signs
    counted = {each.evidence for each in life.events if source and each.cites[0] == source.seq and not each.weakness}
    if counted and counted != {REFINES.get(sign.type, "")}:
        return False
    if sign.type == "user_reuse" and life.status in lifecycle.IN_USE:
        return sign.day not in life.days
    return owners or (life.status == "proposed" and life.proposer != "agent")


def _proposal(form: str, reply: Entry, zone: tzinfo | None) -> EntryDraft:
    """The agent said it first, though it did not report that."""
    quote = next((each for each in sentences(_text(reply)) if forms.holds(forms.key(each), forms.key(form))), form)
    return EntryDraft(
        Sign(form, "assistant_proposal", reply.at, day_of(reply.at, zone), None, _cut(quote)), "agent", (reply.seq,)
    )


def _has(entry: Entry, key: str) -> bool:
    return forms.holds(forms.key(_text(entry)), key)


def _text(entry: Entry) -> str:
    return entry.body.text if isinstance(entry.body, Message | Reply) else ""


def _cut(text: str) -> str:
    return " ".join(text.replace("\0", "").split())[:LONGEST]
