"""The question that a sleep or a settle puts to the model."""

from collections.abc import Sequence
from typing import NamedTuple

from samestream.agent import prompts
from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.symbols.visit_symbols import VisitSymbols
from samestream.core.entries import Audience, Entry, Imported, Message, Purpose, Target
from samestream.core.fold import Row
from samestream.core.memory import evidence, versions
from samestream.core.recall import ranks
from samestream.core.sleep import answers
from samestream.core.symbols import reports
from samestream.core.trust import carry_over, contracts
from samestream.ledger.store import Ledger
from samestream.memory import recall

PROMPT_TOKENS = 300
SYMBOL_TOKENS = 180
LOOKED_UP = 60  # the newest messages, for each of which the notes that it touches are shown
LONGEST_NOTE = 1200  # characters of one
LONGEST_QUOTED = 2000  # characters of one message that is quoted in a question


class SleepSubject(NamedTuple):
    purpose: Purpose
    rows: Sequence[Row]  # those that the model is shown
    new: Sequence[Row]  # those of them that are not yet settled
    first: int = 0  # the place that it starts from, if it does not share the stream's prefix
    words: int = 0  # that a summary may have
    apart: bool = False  # The rows are not on the bench, and are quoted in the question.


class Question(NamedTuple):
    text: str
    schema: str  # of its answer
    cites: tuple[int, ...]  # the notes and messages that it quotes


class SleepQuestions:
    def __init__(self, live_visit: LiveVisit, ledger: Ledger, selector: ModelSelector, symbols: VisitSymbols) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._selector = selector
        self._symbols = symbols

    def compose(self, subject: SleepSubject, audience: Audience) -> Question:
        target = self._selector.target
        asks_symbols = subject.purpose != "distill" and self._symbols.may_change(audience) and _asks_symbols(target)
        forms = reports.offered(subject.new) if asks_symbols else None
        if answers.is_simple(target):
            question = self._for_small_model(subject, forms)
        else:
            question = self._for_large_model(subject, forms, audience)
        if not subject.apart:
            return question
        said = "\n\n".join(map(quoted_text, subject.rows))
        text = prompts.fill("elsewhere" if subject.purpose == "distill" else "apart", said=said, question=question.text)
        return Question(text, question.schema, (*question.cites, *(row.entry.seq for row in subject.rows)))

    def _for_small_model(self, subject: SleepSubject, forms: Sequence[str] | None) -> Question:
        may_note = self._live_visit.contract.permissions.emit_snapshots
        offered = answers.choices(subject.purpose, subject.new) if may_note else []
        asked = ""
        if offered:
            asked += f"\n{prompts.fill('simple_notes')}"
        if forms:
            asked += f"\n{prompts.fill('simple_symbols')}"
        text = prompts.fill(f"simple_{subject.purpose}", notes=asked)
        return Question(text, answers.schema(subject.purpose, self._selector.target, offered, forms), ())

    def _for_large_model(self, subject: SleepSubject, forms: Sequence[str] | None, audience: Audience) -> Question:
        contract = self._live_visit.contract
        may_note = contract.permissions.emit_snapshots
        said = [row.entry.body.text for row in subject.new if isinstance(row.entry.body, Message | Imported)]
        known = self._notes_touched_by(said, audience) if may_note and contracts.sees_past(contract) else {}
        asked = '"notes": [].'
        if may_note:
            is_partly_settled = said and len(subject.new) < len(subject.rows)
            since = f' from "{" ".join(said[0].split())[:60]}" on,' if is_partly_settled else ""
            noted = "\nAlready noted:" + "".join(known.values()) if known else ""
            asked = prompts.fill("notes", since=since, known=noted)
        if forms is not None:
            asked = f"{prompts.fill('symbols')}\n{asked}"
        text = prompts.fill(subject.purpose, words=subject.words, notes=asked)
        return Question(text, answers.schema(subject.purpose, self._selector.target, (), forms), tuple(sorted(known)))

    def _notes_touched_by(self, said: Sequence[str], audience: Audience) -> dict[int, str]:
        """Each message's best note comes before any message's second best."""
        found: list[tuple[int, Entry, str]] = []
        for text in dict.fromkeys(reversed(said[-LOOKED_UP:])):
            if evidence.substance(text[: recall.LONGEST_QUERY]):
                alike = recall.notes_like(self._ledger, text, audience, 2)
                found += [(rank, note, text) for rank, note in enumerate(alike)]
        contract = self._live_visit.contract
        rates = carry_over.cautious(self._selector.rates)
        room = _room_for_notes(self._selector.target)
        if contracts.is_bounded(contract):
            room = min(room, carry_over.left(self._live_visit.bench, rates, contract.max_tokens))
        shown: dict[int, str] = {}
        for _, note, text in sorted(found, key=lambda each: each[0]):
            if note.seq in shown:
                continue
            path = versions.path_of(note)
            query = ranks.wanted(text[: recall.LONGEST_QUERY])
            passage = ranks.excerpt(versions.text_of(note) or "", query, max(min(LONGEST_NOTE, room), 1))
            block = f"\n<{path}>\n{passage}\n</{path}>"
            size = rates.of_text(block)
            if size <= room:
                shown[note.seq] = block
                room -= size
        return shown


def quoted_text(row: Row) -> str:
    return row.entry.body.text[:LONGEST_QUOTED] if isinstance(row.entry.body, Message | Imported) else ""


def room_for_question(target: Target) -> int:
    """Return the tokens that a question may take."""
    if answers.is_simple(target):
        return PROMPT_TOKENS // 3
    symbol_tokens = SYMBOL_TOKENS if _asks_symbols(target) else 0
    return PROMPT_TOKENS + symbol_tokens + _room_for_notes(target)


def room_for_rows(selector: ModelSelector) -> int:
    """Return the tokens that are left for the talk beside the head, the question and the answer."""
    return selector.room_for_rows() - room_for_question(selector.target)


def _room_for_notes(target: Target) -> int:
    return min(target.window // 16, 3000)


def _asks_symbols(target: Target) -> bool:
    return target.window >= 4000
