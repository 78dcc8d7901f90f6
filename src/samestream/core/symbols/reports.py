"""This module turns a model's reports on symbols, and the owner's commands, into `sign` entries.

A model only classifies evidence and quotes it. It gives no score and makes no decision, and each report is checked
against what was really said.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import tzinfo
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from samestream.core.entries import Entry, EntryDraft, EvidenceType, Meaning, Message, Reply, Sign
from samestream.core.fold import Row
from samestream.core.recall.terms import split_sentences
from samestream.core.symbols import evidence_check, forms, lifecycle
from samestream.core.symbols.evidence_check import QuoteSource
from samestream.core.symbols.lifecycle import SymbolState
from samestream.core.symbols.record import MAX_SIDE_CHARS, SymbolAction
from samestream.core.timestamps import to_datetime

MAX_REPORTS_PER_ANSWER = 12
# At most this many symbols are kept that the owner has done nothing with.
MAX_UNUSED_SYMBOLS = 100
MIN_WINDOW_FOR_REPORTS = 4000  # A model with a smaller window is not asked about symbols.

# A command is stored as the evidence that it amounts to. Retiring a symbol amounts to none.
EVIDENCE_BY_COMMAND: dict[SymbolAction, EvidenceType | None] = {
    "add": "explicit_request",
    "confirm": "user_confirmation",
    "revise": "user_correction",
    "contest": "user_objection",
    "retire": None,
}
# A message counts once for a symbol. But one that counted as a reuse may be reported again as an objection, and one
# that counted as an objection may be reported again as a correction.
REPLACEABLE_EVIDENCE = {"user_objection": "user_reuse", "user_correction": "user_objection"}


class SymbolReport(Struct, frozen=True):
    """A model fills this in to say what was done with a symbol. A settle's schema is made from these fields."""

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
    """A report is checked against these facts."""

    talk: Sequence[Entry]  # These are the messages and replies that the model saw, in order.
    known: Mapping[str, SymbolState]
    # This erase last took a sign. A deleted symbol must not grow back from what was said before it.
    last_erase_seq: int
    now: int
    zone: tzinfo | None
    is_small_model: bool  # The model is too small to classify evidence, so its reports wait for the owner.


def has_room_for_reports(window: int) -> bool:
    """Return whether a model with this window is asked about symbols in a sleep or a settle."""
    return window >= MIN_WINDOW_FOR_REPORTS


def talk_with_owner(rows: Sequence[Row]) -> list[Entry]:
    """Return the messages and replies that passed between the owner and the agent alone."""
    entries = (row.entry for row in rows if isinstance(row.entry.body, Message | Reply))
    return [entry for entry in entries if entry.audience == "owner" and entry.actor in ("owner", "agent")]


def signs_for_report(report: SymbolReport, context: ReportContext) -> list[EntryDraft]:
    """Return the signs that a report comes to. There are none if it names no form or adds nothing.

    A report whose quote fails the check can still give a sign. That sign has a weakness, and moves nothing.
    """
    form = " ".join(report.form.split())
    form_key = forms.key_of(form)
    symbol = context.known.get(form_key)
    if not forms.is_form(form):
        return []
    if symbol and symbol.status == "retired":
        return []

    was_admitted = bool(symbol and symbol.admitted_by)
    source = evidence_check.find_source(report.quote, report.type, form_key, context.talk, was_admitted)
    cutoff_seq = symbol.last_command_seq if symbol else context.last_erase_seq
    if _is_from_before(source, form_key, cutoff_seq):
        return []

    if symbol and symbol.status == "contested" and report.type == "explicit_request" and report.propositional:
        # To ask for a meaning of a contested symbol is to correct it, and only a correction repairs one.
        report = replace(report, type="user_correction")

    sign = _sign_of(report, form, source, context)
    if not _adds_anything(sign, source.entry, symbol, context.known.values()):
        return []
    if symbol and not _changes_meaning(sign, symbol):
        sign = replace(sign, meaning=None)

    cited = [source.entry, *source.answered] if source.entry else []
    draft = EntryDraft(sign, "agent", cites=tuple(entry.seq for entry in cited))
    if _answers_unreported_proposal(sign, source, symbol, context.last_erase_seq):
        return [_proposal_in(source.answered[0], form, context.zone), draft]
    return [draft]


def sign_for_command(
    act: SymbolAction, form: str, meaning: Meaning | None, now: int, zone: tzinfo | None
) -> EntryDraft:
    """Return the sign that records a command of the owner's."""
    sign_type = EVIDENCE_BY_COMMAND[act]
    sign = Sign(form, sign_type or "retirement", at=now, day=day_of(now, zone), meaning=meaning, designated=True)
    return EntryDraft(sign, "owner")


def meaning_of(sides: Sequence[str]) -> Meaning | None:
    """Return the meaning that has these sides, in the order of its fields, or None if they are all blank."""
    if not "".join(sides).strip():
        return None
    return Meaning(*map(_one_short_line, sides))


def day_of(at: int, zone: tzinfo | None) -> str:
    return str(to_datetime(at, zone).date())


def _is_from_before(source: QuoteSource, form_key: str, cutoff_seq: int) -> bool:
    """Return whether the evidence rests on anything that was said before that entry."""
    if not source.entry:
        return False
    grounds = [source.entry]
    if source.answered and not evidence_check.entry_holds(source.entry, form_key):
        # An answer that lacks the form is evidence only together with what it answers.
        grounds.extend(source.answered)
    return any(entry.seq < cutoff_seq for entry in grounds)


def _sign_of(report: SymbolReport, form: str, source: QuoteSource, context: ReportContext) -> Sign:
    """Return the sign for a report. A quote that nobody said is not stored."""
    at = source.entry.at if source.entry else context.now
    weakness = source.weakness
    if context.is_small_model and not weakness:
        weakness = "small_model"
    return Sign(
        form=form,
        type=report.type,
        at=at,
        day=day_of(at, context.zone),
        meaning=meaning_of((report.propositional, report.affective, report.pragmatic, report.relational)),
        quote=_one_short_line(report.quote) if source.entry else "",
        positive_affect=report.positive_affect,
        designated=report.user_designated_symbol,
        weakness=weakness,
    )


def _adds_anything(
    sign: Sign, quoted: Entry | None, symbol: SymbolState | None, known: Collection[SymbolState]
) -> bool:
    """Return whether the sign is worth storing.

    One entry counts once, and so does one day's reuse. Signs that the owner has no part in must not pile up.
    """
    is_owners = not sign.weakness and sign.type != "assistant_proposal"
    if not symbol:
        if is_owners:
            return True
        unused = [other for other in known if not other.last_used_at]
        return len(unused) < MAX_UNUSED_SYMBOLS

    earlier_events = []
    if quoted:
        earlier_events = [event for event in symbol.events if event.cites[0] == quoted.seq]

    if sign.weakness:
        is_new_pick = sign.weakness == "small_model" and quoted is not None and not earlier_events
        return is_new_pick or not symbol.signs

    counted_as = {event.evidence for event in earlier_events if not event.weakness}
    if counted_as and counted_as != {REPLACEABLE_EVIDENCE.get(sign.type, "")}:
        return False
    if sign.type == "user_reuse" and symbol.status in lifecycle.IN_USE:
        return sign.day not in symbol.reuse_days
    if is_owners:
        return True
    # The agent's proposal is stored once, and only while the symbol is no more than proposed.
    return symbol.status == "proposed" and symbol.proposer != "agent"


def _changes_meaning(sign: Sign, symbol: SymbolState) -> bool:
    """Return whether the sign's meaning would take effect, and is new or makes an unchecked meaning a checked one."""
    if not sign.meaning or not lifecycle.may_set_meaning(symbol, sign):
        return False
    return not symbol.is_meaning_checked or astuple(sign.meaning) != astuple(symbol.meaning)


def _answers_unreported_proposal(sign: Sign, source: QuoteSource, symbol: SymbolState | None, cutoff_seq: int) -> bool:
    """Return whether the agent said the form first, in the reply that the owner answers, and did not report that."""
    if sign.weakness or not source.answered:
        return False
    if symbol and symbol.origin:
        return False
    first_with_form = source.answered[0]
    return first_with_form.kind == "reply" and first_with_form.seq > cutoff_seq


def _proposal_in(reply: Entry, form: str, zone: tzinfo | None) -> EntryDraft:
    """Return the sign for the agent's proposal in that reply, quoting the first sentence that holds the form."""
    form_key = forms.key_of(form)
    quote = form
    for sentence in split_sentences(evidence_check.text_of(reply)):
        if forms.contains_form(forms.key_of(sentence), form_key):
            quote = sentence
            break
    sign = Sign(form, "assistant_proposal", at=reply.at, day=day_of(reply.at, zone), quote=_one_short_line(quote))
    return EntryDraft(sign, "agent", cites=(reply.seq,))


def _one_short_line(text: str) -> str:
    return " ".join(text.replace("\0", "").split())[:MAX_SIDE_CHARS]
