"""The plan of a forget or an erase: the entries that the owner chose, their copies, and whatever rests on them.

An entry cites only earlier ones, and a copy cites what it copies. So one pass in the order of the ledger finds it all,
except two kinds of order, which come earlier and take another pass: that of an outcome which quotes an attachment, and
that which holds the words of a task's brief or steering.
"""

import hashlib
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

from samestream.core import entries as e
from samestream.core import kinds
from samestream.core.entries import Entry
from samestream.core.erasure.followed_lines import FollowedLines
from samestream.core.erasure.note_lines import StruckLines
from samestream.core.erasure.searched_fields import texts_of
from samestream.core.erasure.side_turns import SideTurns
from samestream.core.erasure.summaries import WithheldSentences
from samestream.core.erasure.text_matches import (
    ERASABLE_KINDS,
    ErasedWords,
    SoughtText,
    distinctive_terms,
    terms_of_entries,
    words_of,
)
from samestream.core.memory.batches import base_seq_of, batch_of
from samestream.core.memory.lineage import is_line_source, stored_traces
from samestream.core.memory.note_index import lists_note
from samestream.core.memory.voices import SPOKEN_KINDS
from samestream.core.work import task_rules

# These kinds are written during a turn, between its messages and its end, and they go with it.
TURN_TRAFFIC_KINDS = kinds.names_where(lambda kind: kind.erase in ("turn", "round"))
PROPOSAL_KINDS = ("tool_call", "candidate", "correction")
MIN_REMEMBERED_CHARS = 500
MARK_KINDS = ("forget", "restoration", "seclusion")  # These decide which replaced lines may come back.


@dataclass
class _TurnSoFar:
    """This is what the pass knows of a turn that it has not yet seen end."""

    entries: list[Entry] = field(default_factory=list)
    # A change is proposed before its version shows which lines go. These calls, candidates and corrections are of
    # the latest turn or side turn, and are looked at again then.
    proposals: list[Entry] = field(default_factory=list)
    messages: list[int] = field(default_factory=list)
    goes: bool = False  # It answers a message that goes.
    has_recalled_gone: bool = False  # It has looked up something that goes.
    is_about_gone_file: bool = False  # A file goes, and its message has not yet been answered.
    is_set_aside: bool = False  # Something that goes was set aside, so no later turn will answer it.
    next_result_goes: bool = False  # The agent dropped something that goes, and its call holds a conclusion of it.


class ErasurePlan:
    """This works out what goes.

    Call `add` with the entries in order, and then `close`. Whole turns may be left out, if nothing in them is chosen,
    holds `text` or cites what goes. `chosen` tells whether the owner chose an entry, and `get_many` fetches earlier
    ones by their seqs. `form` is the key of a symbol that goes, and `followed` has the lines of the chosen notes.
    `gone_orders` go too, though their words were not chosen: an earlier pass has found them as `quoting_orders`.
    """

    def __init__(
        self,
        chosen: Callable[[Entry], bool],
        get_many: Callable[[Iterable[int]], Sequence[Entry]],
        text: SoughtText | None = None,
        form: str = "",
        followed: FollowedLines | None = None,
        gone_orders: Collection[int] = (),
    ) -> None:
        self.gone: dict[int, str] = {}  # This has the kind of each entry that goes, by its seq.
        self.words = ErasedWords(text or SoughtText(), form)
        self.lines = StruckLines(self.words, self._get, FollowedLines() if followed is None else followed)
        self.summaries = WithheldSentences(self.words, get_many)
        self.quoting_orders: set[int] = set()  # These orders hold words of a later entry that goes.
        # These summaries are still on a bench. A later reply may have brought them the words, and that cites nothing.
        self.present_summaries: Collection[int] = ()
        self._gone_orders = gone_orders
        self._is_chosen = chosen
        self._get_many = get_many
        self._answers: dict[bytes, bool] = {}
        # Under each bench, these entries go and no summary or drop has replaced them yet.
        self._gone_in_view: dict[int, set[int]] = {}
        # These imports were chosen whole. One that goes only for a word in the name of a file keeps its messages.
        self._chosen_imports: set[int] = set()
        self._side_turns = SideTurns()
        self._side_turn_saw_gone = False  # The latest has been shown something that goes, other than a summary.
        # A background task's entries lie among those of other turns, so each task has a turn of its own, under its
        # visit. All other turns come one after another, under 0.
        self._turns = {0: _TurnSoFar()}
        self._turn = self._turns[0]  # The entry that the pass has reached belongs to this one.

    @property
    def struck(self) -> dict[int, set[str]]:
        """The keys of the lines that must go from each version of a file that has any, by the version's seq."""
        return self.lines.struck

    def add(self, entry: Entry) -> None:
        """Decide whether the next entry goes."""
        body = entry.body
        cites_gone = not self.gone.keys().isdisjoint(entry.cites)
        self._turn = self._turn_of(entry)
        if self._turn is self._turns[0] and self._side_turns.add(entry):
            self._add_side_step(entry, cites_gone)
            return

        if entry.kind == "turn":
            self._turn.messages += entry.cites
            if cites_gone:
                self._turn.goes = True
        elif isinstance(body, e.Drop | e.Trim) and cites_gone:
            self._gone_in_view.get(entry.bench, set()).difference_update(entry.cites)
            if isinstance(body, e.Drop):
                self._add_drop(body)
        elif entry.kind == "sleep":
            self._add_summary(entry)
        elif isinstance(body, e.Forget | e.Restoration | e.Seclusion):
            self.lines.replaced.add_mark(entry)
        elif kinds.of(entry).erase == "lines":
            self._add_version(entry)
        elif entry.kind in ERASABLE_KINDS and body:
            self._add_content(entry, cites_gone)

        is_consultation = isinstance(body, e.Errand) and body.purpose == "consult"
        if entry.kind in TURN_TRAFFIC_KINDS or is_consultation:
            self._turn.entries.append(entry)
        elif entry.kind in ("reply", "failure"):
            self._end_turn(entry)
        if entry.kind == "candidate":
            self.lines.add_candidate(entry)
        if entry.kind == "errand" and not is_consultation:
            self._side_turn_saw_gone = any(self.gone.get(seq, "sleep") != "sleep" for seq in entry.cites)
            self._turn.proposals = []
        elif entry.kind in PROPOSAL_KINDS and body:
            self._turn.proposals.append(entry)

    @property
    def is_between_turns(self) -> bool:
        """Whether the next entries may be left out, as no turn is under way that has anything to do with the plan."""
        for turn in self._turns.values():
            if turn.goes or any(entry.seq in self.gone for entry in turn.entries):
                return False
        return not self._turns[0].entries

    @property
    def kinds_to_glance_at(self) -> tuple[str, ...]:
        """The kinds of which, from here on, an entry may matter though it cites nothing that goes."""
        if not self.lines.may_reach_any_version:
            return ()
        heads = ("instructions",) if self.lines.emptied_notes else ()
        summaries = ("sleep",) if self.lines.terms_in_head else ()
        return ("memory_commit", "candidate", "correction", *heads, *summaries, *MARK_KINDS)

    def may_take(self, entry: Entry) -> bool:
        """Return whether the turn of an entry of one of those kinds must be added."""
        if entry.kind == "memory_commit":
            return self.lines.may_take(entry)
        if isinstance(entry.body, e.Sleep):
            return not self.lines.terms_in_head.isdisjoint(distinctive_terms(entry.body.text))
        if isinstance(entry.body, e.Instructions):
            return any(lists_note(entry.body.index, path) for path in self.lines.emptied_notes)
        return self._repeats_gone_words(entry)

    def has_part_of_task(self, visit: int) -> bool:
        """Return whether the further steps of the background task with that visit may have to go."""
        turn = self._turns.get(visit)
        return turn is not None and (turn.goes or bool(self._gone_in_view.get(visit)))

    def close(self) -> None:
        """Finish the plan."""
        for turn in self._turns.values():
            self._turn = turn
            self._close_turn()
        self.gone |= self._side_turns.gone_steps()

    def holds(self, text: str) -> bool:
        """Return whether a text has a copy of something that goes. Ask this once the plan is closed.

        The answers for long texts are kept, so that a thread can work them out before they are needed.
        """
        if len(text) < MIN_REMEMBERED_CHARS:
            return self.words.is_copied_in(text)
        digest = hashlib.sha256(text.encode(errors="replace")).digest()
        if digest not in self._answers:
            self._answers[digest] = self.words.is_copied_in(text)
        return self._answers[digest]

    def _get(self, seq: int) -> Entry | None:
        return next(iter(self._get_many([seq])), None)

    def _turn_of(self, entry: Entry) -> _TurnSoFar:
        """Return the turn that an entry belongs to. A task's visit may have opened before the pass began."""
        if not entry.bench or entry.bench != entry.visit:
            return self._turns[0]
        if entry.visit not in self._turns:
            opening = self._get(entry.visit)
            is_task = opening is not None and isinstance(opening.body, e.Visit) and opening.body.task != 0
            self._turns[entry.visit] = _TurnSoFar() if is_task else self._turns[0]
        return self._turns[entry.visit]

    def _add_summary(self, summary: Entry) -> None:
        """Decide on a summary. Its writer also saw the turns that it left on the bench."""
        in_view = self._gone_in_view.get(summary.bench, set())
        seen_terms: set[str] = set()
        if summary.actor == "agent":
            may_have_seen = in_view or self._side_turn_saw_gone or summary.seq in self.present_summaries
            seen_terms = self.words.terms if may_have_seen else self.lines.terms_in_head
        in_view.difference_update(summary.cites)
        is_chosen = summary.body is not None and self._is_chosen(summary)
        if self.summaries.add(summary, self.gone, seen_terms, is_chosen=is_chosen):
            self.gone[summary.seq] = summary.kind

    def _add_version(self, version: Entry) -> None:
        """Decide on a version of a file. If it brings a line that goes, so does whatever proposed that line."""
        if not self.lines.add(version, self.gone, is_chosen=self._is_chosen(version)):
            return
        self.gone[version.seq] = version.kind
        self._side_turns.take(batch_of(version))
        if self.struck.get(version.seq, set()) - self.struck.get(base_seq_of(version), set()):
            self.gone |= {entry.seq: entry.kind for entry in self._turn.proposals if self._repeats_gone_words(entry)}
        if stored_traces(version) is not None:
            self._take_quoting_proposals(version)

    def _take_quoting_proposals(self, version: Entry) -> None:
        """Take a version's candidates that repeat older lines, and the call that made them.

        Only the version shows what those lines rest on, so without it a later erase could not find them there.
        """
        cited = [entry for entry in self._turn.proposals if entry.seq in version.cites]
        quoting = [entry for entry in cited if isinstance(entry.body, e.Candidate) and _repeats_older_lines(entry)]
        calls = [entry for entry in self._turn.proposals if entry.kind == "tool_call"]
        if quoting:
            self.gone |= {entry.seq: entry.kind for entry in (*quoting, *calls[-1:])}

    def _add_side_step(self, step: Entry, cites_gone: bool) -> None:
        """Decide on a step of a side turn. It is no part of the turn that the pass has reached.

        A result that goes only with its side turn takes no lines, as they rest on a file or a page that stays.
        """
        if self._is_chosen(step) or self.words.is_text_in_entry(step):
            self.lines.gone_sources.add(step.seq)
        elif not (cites_gone or self._repeats_gone_words(step)):
            return
        self._side_turn_saw_gone = True
        if step.body:
            self.gone[step.seq] = step.kind
            self._side_turns.take(step.bench)

    def _repeats_gone_words(self, entry: Entry) -> bool:
        """Return whether an entry has a copy of a sentence that goes, or proposes or corrects a line that does."""
        body = entry.body
        if isinstance(body, e.Candidate) and any(map(self.lines.is_struck_in, (body.old, body.text))):
            return True
        if isinstance(body, e.Correction) and any(map(self.lines.is_struck_in, (body.old, body.new))):
            return True
        return bool(self.words.openings) and self.words.is_copied_in(words_of(entry.body))

    def _add_drop(self, drop: e.Drop) -> None:
        """Take note that something which goes has left the bench."""
        self._turn.is_set_aside = drop.why == "set_aside"
        self._turn.next_result_goes = drop.why == "digested"
        if drop.why == "private":
            self._turn.goes = False  # A private turn leaves the bench even if it failed, so no later one answers it.

    def _add_content(self, entry: Entry, cites_gone: bool) -> None:
        """Decide on an entry that goes whole or not at all."""
        is_chosen = self._is_chosen(entry)
        holds_text = self.words.is_text_in_entry(entry)
        if is_chosen or (holds_text and entry.kind in SPOKEN_KINDS):
            self.words.learn_entry(entry)
        if not (is_chosen or holds_text or self._derives_from_gone(entry, cites_gone)):
            return

        self.gone[entry.seq] = entry.kind
        if entry.kind in ("message", "reply", "tool_result", "recall"):
            self._gone_in_view.setdefault(entry.bench, set()).add(entry.seq)
        if not self.gone.keys().isdisjoint(_looked_up_by(entry)):
            self._turn.has_recalled_gone = True
        # A candidate that goes only for a line that it repeats is no reason for its own lines to go.
        if is_line_source(entry) and (entry.kind != "candidate" or is_chosen):
            self.lines.gone_sources.add(entry.seq)
        if entry.kind == "errand":
            self._side_turns.take(entry.seq)
        if entry.kind == "outcome" and self._cites_gone_kind(entry, "file"):
            self.quoting_orders.add(entry.cites[0])
        if isinstance(entry.body, e.Message) and entry.body.source and entry.body.source.origin.task:
            self.quoting_orders.add(entry.cites[-1])
        if entry.kind == "order" and entry.cites:
            self._take_call(entry.cites[0])
        if is_chosen and entry.kind == "import":
            self._chosen_imports.add(entry.seq)
        if entry.kind == "file" and not cites_gone:
            self._take_carrier(entry)
        if entry.kind == "file" and entry.actor != "agent":
            self._turn.is_about_gone_file = True
        if self._turn.is_about_gone_file and entry.kind in ("file", "reply"):
            self.words.learn_entry(entry)  # A picture has no words but those of the reply that describes it.

    def _take_call(self, seq: int) -> None:
        """Take the call that raised an order. It has the same words, and a task would raise the order again from it."""
        call = self._get(seq)
        if call and isinstance(call.body, e.ToolCall):
            self.gone[seq] = call.kind

    def _take_carrier(self, file: Entry) -> None:
        """Take the message or reply that a file came with, as it holds a part of the file, and so its other files."""
        carrier = self._get(file.cites[0])
        if not carrier or not isinstance(carrier.body, e.Message | e.Reply):
            return
        self.gone[carrier.seq] = carrier.kind
        self.words.learn_entry(carrier)
        file_seqs = [attached.seq for attached in carrier.body.files if attached.seq]
        self.lines.gone_sources.update([carrier.seq, *file_seqs])
        for seq in file_seqs:
            self.gone[seq] = "file"
            stored_file = self._get(seq)
            if stored_file:
                self.words.learn_entry(stored_file)

    def _close_turn(self) -> None:
        """Finish the turn that the pass has reached, by taking the whole of each round of which a part goes.

        A call cannot stay on a bench without its result, and its remark and the other calls may hold a copy.
        """
        round_by_seq: dict[int, int] = {}  # A round is known by the seq of the entry that opens it.
        for entry in self._turn.entries:
            if kinds.of(entry).erase == "turn":
                round_by_seq[entry.seq] = entry.seq
            else:
                round_by_seq[entry.seq] = round_by_seq.get(entry.cites[0], entry.cites[0])

        gone_rounds = {round_seq for seq, round_seq in round_by_seq.items() if seq in self.gone}
        for entry in self._turn.entries:
            if entry.body and round_by_seq[entry.seq] in gone_rounds:
                self.gone[entry.seq] = entry.kind
        self._turn.entries = []
        self._turn.proposals = []
        self._turn.messages = []
        self._turn.is_set_aside = False
        self._turn.has_recalled_gone = False

    def _end_turn(self, ending: Entry) -> None:
        """Close the turn. If it failed, its message is still on the bench, so the next turn answers it and goes too."""
        next_turn_goes = ending.kind == "failure" and self._turn.goes and not self._turn.is_set_aside
        self._close_turn()
        if self._turn.goes and not next_turn_goes:
            self._turn.is_about_gone_file = False
        self._turn.goes = next_turn_goes

    def _derives_from_gone(self, entry: Entry, cites_gone: bool) -> bool:
        """Return whether an entry that was not itself chosen is a copy of something that goes, or rests on it."""
        body = entry.body
        match body:
            case e.Message(source=e.Source()) | e.File():
                return cites_gone
            case e.Message():
                return False  # What a person said stays unless it is chosen, whatever it repeats.
            case e.Order() if entry.seq in self._gone_orders:
                return True
            case e.Order(action=task_rules.START | task_rules.STEER) if entry.actor == "owner":
                return cites_gone  # A person said this too.
            case e.Imported():
                return not self._chosen_imports.isdisjoint(entry.cites)
            case e.Job() if self._cites_gone_kind(entry, "import"):
                return False  # An imported job may be in use by now.
            case e.ToolResult() if self._turn.next_result_goes:
                self._turn.next_result_goes = False
                return True
            case e.Reply() | e.Remark() if self._turn.has_recalled_gone and self._draws_on_recalled(body.text):
                return True  # A search also finds what has no part in the answer, so its result alone is no reason.
            case e.Reply() | e.Failure() | e.Remark() | e.ToolResult(outside=True):
                return cites_gone or self._turn.goes
            case e.Candidate() | e.Correction():
                return self._proposal_rests_on_gone(entry) or self._repeats_gone_words(entry)
            case e.Sign(weakness=str()) if self._turn.goes or self.words.is_drawn_on_by(" ".join(texts_of(body))):
                return True  # A weak sign may cite nothing either.
            case e.Instructions():
                lists_emptied_note = any(lists_note(body.index, path) for path in self.lines.emptied_notes)
                copies_gone_file = cites_gone and bool(body.files)
                return lists_emptied_note or copies_gone_file or self._cites_gone_kind(entry, "sign")

        if cites_gone or (self._turn.goes and entry.kind in TURN_TRAFFIC_KINDS):
            return True
        return self._repeats_gone_words(entry)

    def _proposal_rests_on_gone(self, entry: Entry) -> bool:
        """Return whether a candidate or a correction rests on what goes. A version may go for another of its lines."""
        body = entry.body
        if self.lines.rests_on_gone(entry.cites):
            return True
        # A rejected proposal cites nothing, so only its words can give it away. Nothing is lost with it.
        is_sourceless = isinstance(body, e.Candidate) and body.verdict == "reject" and not entry.cites
        return is_sourceless and self.words.is_drawn_on_by(words_of(body))

    def _draws_on_recalled(self, text: str) -> bool:
        """Return whether a text has a word of what goes that neither its turn's messages nor the other hits have."""
        looked_up = [seq for entry in self._turn.entries for seq in _looked_up_by(entry)]
        others = self._get_many(seq for seq in (*self._turn.messages, *looked_up) if seq not in self.gone)
        return self.words.is_drawn_on_by(text, terms_of_entries(others))

    def _cites_gone_kind(self, entry: Entry, kind: str) -> bool:
        return any(self.gone.get(seq) == kind for seq in entry.cites)


def _looked_up_by(entry: Entry) -> tuple[int, ...]:
    """Return the entries that a recall or a tool's result has shown to the model. A result first cites its call."""
    if entry.kind == "tool_result":
        return entry.cites[1:]
    return entry.cites if entry.kind == "recall" else ()


def _repeats_older_lines(candidate: Entry) -> bool:
    """Return whether a candidate holds the lines that it replaces, or only carries lines from one note to another."""
    assert isinstance(candidate.body, e.Candidate)
    return bool(candidate.body.old or (candidate.body.text and not candidate.cites))
