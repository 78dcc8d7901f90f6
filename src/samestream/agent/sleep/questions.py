"""The question that a sleep or a settle puts to the model."""

from collections.abc import Sequence
from typing import NamedTuple

from samestream.agent import prompts
from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.settings import Settings
from samestream.agent.symbols.visit_symbols import VisitSymbols
from samestream.agent.tools.registry import RECALLING_TOOL_NAMES
from samestream.core.bench.corrected_rows import where_corrected
from samestream.core.entries import Audience, Entry, Imported, Message, Purpose, Target
from samestream.core.erasure.text_matches import ERASABLE_KINDS
from samestream.core.fold import Row
from samestream.core.memory import versions
from samestream.core.memory.edit_deltas import agents_part_of
from samestream.core.memory.lineage import traces_of
from samestream.core.memory.note_format import line_keys
from samestream.core.recall.excerpts import best_excerpt
from samestream.core.recall.search_limits import MAX_QUERY_CHARS
from samestream.core.recall.terms import split_keywords
from samestream.core.sleep import side_turn_limits
from samestream.core.sleep.answer_schema import make_answer_schema
from samestream.core.sleep.sentence_picks import is_simple_model, naming_sentences, sentences_to_offer
from samestream.core.sleep.side_turn_limits import takes_side_turn
from samestream.core.symbols import reports
from samestream.core.timestamps import to_datetime
from samestream.core.trust import audiences, contracts
from samestream.core.trust.recall_allowance import cautious_rates, tokens_left
from samestream.ledger.note_folders import agents_notes_by_folder
from samestream.ledger.store import Ledger
from samestream.memory import recall
from samestream.memory.correction_index import CorrectionIndex

PROMPT_TOKENS = 300  # This is about the size of a question's fixed wording.
SIDE_TURN_PROMPT_TOKENS = 450
SYMBOL_TOKENS = 180  # Asking about symbols adds about this much.
MAX_MESSAGES_LOOKED_UP = 60  # Related notes are looked up for this many of the newest messages.
NOTES_PER_MESSAGE = 2
MAX_NOTE_CHARS = 1200
MAX_NOTES_TOKENS = 3000
MAX_QUOTED_MESSAGE_CHARS = 2000
OPENING_WORDS_CHARS = 60  # This much of a message is quoted to show where the unsettled talk begins.


class SleepSubject(NamedTuple):
    """This says which rows a question is about, and how the model gets to see them."""

    purpose: Purpose
    rows: Sequence[Row]  # The model is shown these.
    new: Sequence[Row]  # These are the shown rows that are not yet settled.
    first: int = 0  # The request starts at this place. With 0 it shares the whole bench's prefix.
    words: int = 0  # A summary may have this many words.
    apart: bool = False  # The rows are not on the bench, so the question quotes them.
    kept: Sequence[Row] = ()  # These are the shown rows that stay on the bench after a sleep.


class Question(NamedTuple):
    """A question comes with the JSON schema of its answer, and cites the notes and messages that it quotes."""

    text: str
    schema: str
    cites: tuple[int, ...]


class _NoteMatch(NamedTuple):
    """A note that resembles a message has a rank among that message's matches. The best has 0."""

    rank: int
    note: Entry
    message_text: str


class SleepQuestions:
    """This words a question to suit the selected model and the visit's contract."""

    def __init__(
        self,
        live_visit: LiveVisit,
        ledger: Ledger,
        settings: Settings,
        selector: ModelSelector,
        symbols: VisitSymbols,
        corrections: CorrectionIndex,
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self._selector = selector
        self._symbols = symbols
        self._corrections = corrections

    def compose(self, subject: SleepSubject, audience: Audience) -> Question:
        """Build the question. It quotes no note that `audience` may not hear."""
        target = self._selector.target
        may_report = subject.purpose != "distill" and self._symbols.may_change(audience)
        asks_symbols = may_report and reports.has_room_for_reports(target.window)
        forms = naming_sentences(subject.new) if asks_symbols else None
        if takes_side_turn(target):
            question = self._for_side_turn(subject, audience, asks_symbols)
        elif is_simple_model(target):
            question = self._for_small_model(subject, forms)
        else:
            question = self._for_large_model(subject, forms)
        if not subject.apart:
            return question
        quotes = "\n\n".join(map(self._dated_quote if takes_side_turn(target) else quoted_text, subject.rows))
        prompt = "elsewhere" if subject.purpose == "distill" else "apart"
        text = prompts.fill(prompt, said=quotes, question=question.text)
        quoted_seqs = [row.entry.seq for row in subject.rows]
        return Question(text, question.schema, tuple(sorted({*question.cites, *quoted_seqs})))

    def _for_side_turn(self, subject: SleepSubject, audience: Audience, asks_symbols: bool) -> Question:
        """Build the question that opens a side turn. It cites all that it shows, as its rounds may repeat any of it."""
        related_notes: dict[int, str] = {}
        notes = "Call no tool."
        if self._live_visit.contract.permissions.emit_snapshots and not self._live_visit.state.is_public:
            if contracts.sees_past(self._live_visit.contract):
                related_notes = self._related_notes(_texts_of(subject.new), audience)
            notes = self._ask_to_keep_notes(subject, audience, asks_symbols)
        if related_notes:
            notes += "\nThese notes may bear on it:" + "".join(related_notes.values())

        kept_texts = _texts_of(subject.kept)
        kept = f', but for the turns from "{_opening_words(kept_texts[0])}" on' if kept_texts else ""
        text = prompts.fill(f"tools_{subject.purpose}", notes=notes, words=subject.words, kept=kept)
        shown = [row.entry.seq for row in subject.rows if row.entry.kind in ERASABLE_KINDS]
        return Question(text, schema="", cites=tuple(sorted({*related_notes, *shown})))

    def _ask_to_keep_notes(self, subject: SleepSubject, audience: Audience, asks_symbols: bool) -> str:
        new_texts = _texts_of(subject.new)
        talk = "that talk"
        if len(subject.new) < len(subject.rows):
            talk = f'the talk from "{_opening_words(new_texts[0])}" on' if new_texts else "anything not yet noted"

        more = ""
        if audience != self._live_visit.view.audience or audiences.is_local(audience):
            more += f"\n- Write only under {audiences.narrowed_path('silt/', audience)}."
        crowded = self._crowded_folders(audience) if contracts.sees_past(self._live_visit.contract) else []
        if crowded and subject.purpose != "snapshot":
            more += "\n" + prompts.fill("keep_folders", folders=", ".join(crowded))
        if asks_symbols:
            more += "\n" + prompts.fill("keep_symbols")
        today = f"{recall.today(self._settings.zone):%A %Y-%m-%d}"
        return prompts.fill("keep_notes", talk=talk, today=today, steps=side_turn_limits.MAX_STEPS - 1, more=more)

    def _crowded_folders(self, audience: Audience) -> list[str]:
        """Name the folders of this audience in which the agent keeps many notes, each with their number."""
        counts = agents_notes_by_folder(self._ledger)
        return [
            f"{folder}/ ({count} notes)"
            for folder, count in counts.items()
            if count > side_turn_limits.CROWDED_FOLDER_NOTES and audiences.of_path(folder) == audience
        ]

    def _dated_quote(self, row: Row) -> str:
        body = row.entry.body
        said_at = body.at if isinstance(body, Imported) else row.entry.at
        return f"{quoted_text(row)}\n(sent {to_datetime(said_at, self._settings.zone):%a %Y-%m-%d})"

    def _for_small_model(self, subject: SleepSubject, forms: Sequence[str] | None) -> Question:
        """Build a question whose schema lets a small model only choose among what was said."""
        # A summary is made of the picks, so a sleep offers the settled sentences too.
        choices = sentences_to_offer(subject.rows if subject.purpose == "sleep" else subject.new)
        extra_tasks = ""
        if choices:
            extra_tasks += f"\n{prompts.fill('simple_notes')}"
        if forms:
            extra_tasks += f"\n{prompts.fill('simple_symbols')}"
        text = prompts.fill(f"simple_{subject.purpose}", notes=extra_tasks)
        schema = make_answer_schema(subject.purpose, self._selector.target, choices, forms)
        return Question(text, schema, cites=())

    def _for_large_model(self, subject: SleepSubject, forms: Sequence[str] | None) -> Question:
        """Build a question for a model that has no tools, but can sum up in its own words."""
        may_note = self._live_visit.contract.permissions.emit_snapshots
        extra_tasks = prompts.fill("simple_notes") if may_note else '"notes": [].'
        if forms is not None:
            extra_tasks = f"{prompts.fill('symbols')}\n{extra_tasks}"
        text = prompts.fill(subject.purpose, words=subject.words, notes=extra_tasks)
        return Question(text, make_answer_schema(subject.purpose, self._selector.target, (), forms), cites=())

    def _related_notes(self, texts: Sequence[str], audience: Audience) -> dict[int, str]:
        """Return excerpts of the notes that bear on these messages, by each note's seq, as many as fit.

        The model has not asked for them, so what the owner typed there is left for it to read.
        """
        matches = self._match_notes(texts, audience)
        contract = self._live_visit.contract
        rates = cautious_rates(self._selector.rates)
        room = _room_for_notes(self._selector.target)
        if contracts.is_bounded(contract):
            bench = self._live_visit.bench
            room = min(room, tokens_left(bench, rates, contract.max_tokens, RECALLING_TOOL_NAMES))

        blocks: dict[int, str] = {}
        for match in matches:
            if match.note.seq in blocks:
                continue
            path = versions.path_of(match.note)
            query = split_keywords(match.message_text[:MAX_QUERY_CHARS])
            max_chars = max(min(MAX_NOTE_CHARS, room), 1)
            text = versions.text_of(match.note) or ""
            agents_part = agents_part_of(text, traces_of(match.note, self._ledger.get))
            passage = best_excerpt(agents_part, query, max_chars)
            corrections = self._corrections.outdating(match.note, passage, audience)
            mark = f"\n[Some of that was since corrected: {where_corrected(corrections)}.]" if corrections else ""
            if line_keys(agents_part) != line_keys(text):
                passage = f"{passage}\n[Your owner's own lines are left out. Read it if you need them.]".lstrip()
            block = f"\n<{path}>\n{passage}\n</{path}>{mark}"
            size = rates.of_text(block)
            if size <= room:
                blocks[match.note.seq] = block
                room -= size
        return blocks

    def _match_notes(self, texts: Sequence[str], audience: Audience) -> list[_NoteMatch]:
        """Find notes like the newest messages. Each message's best note comes before any message's second best."""
        matches = []
        newest_first = dict.fromkeys(reversed(texts[-MAX_MESSAGES_LOOKED_UP:]))
        for text in newest_first:
            if split_keywords(text[:MAX_QUERY_CHARS]):
                similar_notes = recall.notes_like(self._ledger, text, audience, NOTES_PER_MESSAGE)
                matches += [_NoteMatch(rank, note, text) for rank, note in enumerate(similar_notes)]
        return sorted(matches, key=lambda match: match.rank)


def quoted_text(row: Row) -> str:
    """Return as much of a message as a question quotes. Any other row gives nothing."""
    body = row.entry.body
    return body.text[:MAX_QUOTED_MESSAGE_CHARS] if isinstance(body, Message | Imported) else ""


def room_for_question(target: Target) -> int:
    """Return the tokens that a question may take."""
    if is_simple_model(target):
        return PROMPT_TOKENS // 3
    if takes_side_turn(target):
        return SIDE_TURN_PROMPT_TOKENS + _room_for_notes(target) + side_turn_limits.room_for_rounds(target.window)
    symbol_tokens = SYMBOL_TOKENS if reports.has_room_for_reports(target.window) else 0
    return PROMPT_TOKENS + symbol_tokens


def room_for_rows(selector: ModelSelector) -> int:
    """Return the tokens that are left for the talk beside the head, the question and the answer."""
    return selector.room_for_rows() - room_for_question(selector.target)


def _texts_of(rows: Sequence[Row]) -> list[str]:
    return [row.entry.body.text for row in rows if isinstance(row.entry.body, Message | Imported)]


def _opening_words(text: str) -> str:
    return " ".join(text.split())[:OPENING_WORDS_CHARS]


def _room_for_notes(target: Target) -> int:
    return min(target.window // 16, MAX_NOTES_TOKENS)
