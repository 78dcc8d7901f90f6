"""How a model that cannot be trusted to reword takes part in a sleep: it picks among the owner's sentences."""

import re
from collections.abc import Sequence

from samestream.core.entries import Purpose, Target
from samestream.core.fold import Row
from samestream.core.memory import evidence
from samestream.core.memory.evidence import FAITHFUL_SHARE
from samestream.core.recall.terms import is_question, split_sentences
from samestream.core.sleep.answers import ProposedFact, SleepAnswer
from samestream.core.symbols import evidence_check, forms
from samestream.core.symbols.record import MAX_SIDE_CHARS
from samestream.core.symbols.reports import MAX_REPORTS_PER_ANSWER, SymbolReport, talk_with_owner

MAX_OFFERED_SENTENCES = 40
MAX_PICKED_SENTENCES = 10  # A simple model may pick this many of the sentences that it is offered.
NOTHING_KEPT = "(None was kept.)"  # This stands for a summary of which no sentence was the owner's.

NAMING_WORDS = re.compile(
    r"\b(means?|stands? for|call|code ?word|signal|nickname|when(ever)? i (say|send|write|type))\b"
    r"|意思|代表|表示|暗号|叫|就是"
)


def is_simple_model(model: Target) -> bool:
    """Return whether a model is local and cannot call tools. Such a model cannot reword a fact either."""
    return model.local and not model.tools


def sentences_to_offer(purpose: Purpose, rows: Sequence[Row]) -> list[str]:
    """Return the owner's latest sentences, for a simple model to pick from.

    For a snapshot these are any that state something. Otherwise they are those that can stand as notes, but for any
    that is offered as naming a symbol.
    """
    stated: list[str] = []
    for row in rows:
        if row.entry.kind in evidence.SPOKEN_KINDS:
            text = evidence.first_hand_text(row.entry) or ""
            stated += map(evidence.without_questions, split_sentences(text))
    distinct = dict.fromkeys(stated)

    if purpose == "snapshot":
        short = [sentence for sentence in distinct if len(sentence) <= evidence.MAX_SENTENCE_CHARS]
        offered = [sentence for sentence in short if _states_something(sentence)]
    else:
        symbol_sentences = naming_sentences(rows)
        note_worthy = filter(evidence.can_stand_as_note, distinct)
        offered = [sentence for sentence in note_worthy if sentence not in symbol_sentences]
    return offered[-MAX_OFFERED_SENTENCES:]


def keep_only_owners_words(answer: SleepAnswer, rows: Sequence[Row]) -> SleepAnswer:
    """Cut a simple model's answer down to what keeps to the owner's words, since it takes its inventions for facts."""
    said = []
    for row in rows:
        text = evidence.first_hand_text(row.entry) or ""
        said += [sentence for sentence in split_sentences(text) if not is_question(sentence)]

    claims = filter(_states_something, dict.fromkeys(split_sentences(answer.summary)))
    summary = " ".join(claim for claim in claims if _keeps_to_any(claim, said))
    if answer.summary and not summary:
        summary = NOTHING_KEPT  # An empty summary would make the sleep fail.

    quotes = [fact.quote for fact in answer.facts]
    return SleepAnswer(
        summary=summary,
        facts=[ProposedFact(quote) for quote in quotes if evidence.can_stand_as_note(quote)],
        topics=[quote for quote in quotes if evidence.find_quote(quote, rows)],
        symbols=[complete_pick(report) for report in answer.symbols],
    )


def naming_sentences(rows: Sequence[Row]) -> list[str]:
    """Return the owner's latest sentences that may give something a meaning, for a model that can only pick."""
    candidates: list[str] = []
    for entry in talk_with_owner(rows):
        if entry.kind == "message":
            candidates.extend(filter(_may_name_symbol, split_sentences(evidence_check.text_of(entry))))
    distinct = list(dict.fromkeys(candidates))
    return distinct[-MAX_REPORTS_PER_ANSWER:]


def complete_pick(report: SymbolReport) -> SymbolReport:
    """Complete the report of a model that only picked a sentence. The form and the meaning are taken from that."""
    form = forms.first_likely_form(report.quote) or ""
    return SymbolReport(form=form, type=report.type, quote=report.quote, propositional=report.quote)


def _states_something(sentence: str) -> bool:
    return len(evidence.substantive_terms(sentence)) > 1


def _keeps_to_any(claim: str, said: Sequence[str]) -> bool:
    return any(
        evidence.supported_share(claim, sentence) >= FAITHFUL_SHARE and evidence.agrees_on_denial(claim, sentence)
        for sentence in said
    )


def _may_name_symbol(sentence: str) -> bool:
    if len(sentence) > MAX_SIDE_CHARS:
        return False
    return evidence.has_pattern(NAMING_WORDS, sentence) and bool(forms.first_likely_form(sentence))
