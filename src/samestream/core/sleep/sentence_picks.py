"""How a model without tools takes part in a sleep: it picks among the owner's sentences, and rewords none."""

from collections.abc import Sequence

from samestream.core.entries import Target
from samestream.core.fold import Row
from samestream.core.memory.voices import owners_text
from samestream.core.recall.terms import is_question, split_keywords, split_sentences
from samestream.core.sleep.answers import SleepAnswer
from samestream.core.symbols import evidence_check, forms
from samestream.core.symbols.record import MAX_SIDE_CHARS
from samestream.core.symbols.reports import MAX_REPORTS_PER_ANSWER, SymbolReport, talk_with_owner

MAX_SENTENCE_CHARS = 300  # A longer sentence is not kept as it stands.
MAX_OFFERED_SENTENCES = 40
MAX_PICKED_SENTENCES = 10  # A simple model may pick this many of the sentences that it is offered.
NOTHING_KEPT = "(None was kept.)"  # This stands for a summary for which no sentence was picked.


def is_simple_model(model: Target) -> bool:
    """Return whether a model is local and cannot call tools. Such a model cannot be trusted with a summary either."""
    return model.local and not model.tools


def statements_in(rows: Sequence[Row]) -> list[str]:
    """Return the owner's sentences that could be notes, each once. Of a question, its opening clauses could."""
    statements = []
    for row in rows:
        for sentence in split_sentences(owners_text(row.entry)):
            statement = _before_last_clause(sentence) if is_question(sentence) else sentence
            words = [term for term in split_keywords(statement) if len(term) > 1]
            if len(words) > 1 and len(statement) <= MAX_SENTENCE_CHARS:
                statements.append(statement)
    return list(dict.fromkeys(statements))


def sentences_to_offer(rows: Sequence[Row]) -> list[str]:
    """Return the owner's latest statements, for a simple model to pick from."""
    return statements_in(rows)[-MAX_OFFERED_SENTENCES:]


def keep_only_owners_words(answer: SleepAnswer, rows: Sequence[Row], kept: Sequence[Row]) -> SleepAnswer:
    """Make a simple model's answer of its picks alone, since it takes its inventions for facts.

    The summary is the picks, but for those in the `kept` rows, which stay on the bench.
    """
    picks = [statement for statement in statements_in(rows) if statement in answer.picks]
    still_in_view = statements_in(kept)
    summary = "\n".join(pick for pick in picks if pick not in still_in_view)
    return SleepAnswer(
        summary=summary or NOTHING_KEPT,
        picks=picks,
        topics=picks,
        symbols=[complete_pick(report) for report in answer.symbols],
    )


def naming_sentences(rows: Sequence[Row]) -> list[str]:
    """Return the owner's latest sentences that have an emoji or a quoted word, which they may give a meaning."""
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


def _before_last_clause(sentence: str) -> str:
    last_comma = max(sentence.rfind(comma) for comma in ",;，；")
    return sentence[: max(last_comma, 0)]


def _may_name_symbol(sentence: str) -> bool:
    """Return whether a sentence has a form within it. An emoji that only trails a sentence is not what it is about."""
    form = forms.first_likely_form(sentence)
    if not form or len(sentence) > MAX_SIDE_CHARS:
        return False
    rest = sentence.rpartition(form)[2]
    return any(map(str.isalnum, form + rest))
