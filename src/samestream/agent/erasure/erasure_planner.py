"""Working out what a forget or an erase would take away. Nothing is changed here."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from samestream.agent.erasure.chosen_notes import ChosenNote
from samestream.agent.settings import Settings
from samestream.agent.symbols.symbol_commands import find_symbol
from samestream.agent.tools.files import WriteTool
from samestream.agent.tools.symbols import SymbolTool
from samestream.core import kinds
from samestream.core.api.erasure import ErasureRequest, ErasureResult
from samestream.core.entries import Entry, Imported, Sign, Sleep, ToolCall
from samestream.core.erasure.followed_lines import FollowedLines
from samestream.core.erasure.plan import ErasurePlan
from samestream.core.erasure.text_matches import is_too_short_to_erase, to_comparable
from samestream.core.history import entry_text
from samestream.core.memory import note_paths, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.recall.searchable_entries import TALK_KINDS
from samestream.core.symbols import forms
from samestream.errors import RequestError, VagueSelectionError
from samestream.ledger import benches
from samestream.ledger.file_queries import SILT
from samestream.ledger.schema import entries
from samestream.ledger.store import PAGE_ENTRIES, Ledger
from samestream.ledger.symbols import SymbolStore
from samestream.ledger.tasks import is_in_task
from samestream.memory import erase_leftovers, files, provenance, recall
from samestream.memory.working_tree import WorkingTree
from samestream.models.answer import parse_call_arguments

MAX_PREVIEWED_ENTRIES = 10


@dataclass
class PreparedErasure:
    """This is all that a forget or an erase would change."""

    plan: ErasurePlan
    texts: dict[str, str | None]  # These are the files that change, as they will be. None deletes one.
    summaries: list[tuple[Entry, str]]  # These are the summaries that go, each with what is left of it.
    vanishing: frozenset[str] = frozenset()  # Of the deleted files, these keep no version that holds their name.


class _Selection(NamedTuple):
    """This says which entries the owner has chosen. The plan adds those that follow from them."""

    is_chosen: Callable[[Entry], bool]
    after: int = 0  # No entry up to this seq is chosen.
    notes: tuple[ChosenNote, ...] = ()


class ErasurePlanner:
    """This turns the owner's request into a plan, which can be shown before it is carried out."""

    def __init__(self, ledger: Ledger, settings: Settings, tree: WorkingTree, symbol_store: SymbolStore) -> None:
        self._ledger = ledger
        self._settings = settings
        self._tree = tree
        self._symbol_store = symbol_store

    def prepare(self, request: ErasureRequest, *also: ErasureRequest, whole_words: bool = False) -> PreparedErasure:
        """Make the plan. This reads the ledger from the first entry that may be chosen, which can be all of it.

        The requests in `also` choose further entries or notes. With `whole_words`, a text is not found inside a word.
        """
        selection = _any_of([self._select(each) for each in (request, *also)])
        text = to_comparable(self._settings.redact(request.text or ""))
        form = forms.key_of(request.symbol or "")
        gone_orders: set[int] = set()
        plan = self._make_plan(selection, text, form, whole_words, gone_orders)
        while missed_orders := plan.quoting_orders - plan.gone.keys() - gone_orders:
            gone_orders |= missed_orders
            plan = self._make_plan(selection, text, form, whole_words, gone_orders)

        texts = self._texts_after(plan)
        # Notes on a disk that is unplugged would keep the words, and any of them may have gained the text since.
        self._tree.require_reachable([*texts, SILT] if text else texts)
        vanishing = self._vanishing_files(plan, {path for path, new_text in texts.items() if new_text is None})
        plan.gone |= {seq: "memory_commit" for seqs in vanishing.values() for seq in seqs}

        summaries = [
            (entry, plan.rest_of(entry.body.text))
            for entry in benches.summaries(self._ledger)
            if entry.seq in plan.gone and isinstance(entry.body, Sleep)
        ]
        return PreparedErasure(plan, texts, summaries, frozenset(vanishing))

    def describe(self, request: ErasureRequest, prepared: PreparedErasure) -> ErasureResult:
        """Report what goes, how the files and summaries change, and what the owner must look at themselves."""
        gone = prepared.plan.gone
        talk_seqs = sorted(seq for seq, kind in gone.items() if kind in TALK_KINDS)
        previewed = self._ledger.get_many(talk_seqs[:MAX_PREVIEWED_ENTRIES])

        file_diffs = {}
        for path, text in prepared.texts.items():
            old_text = versions.text_of(self._ledger.version(path))
            new_text = self._settings.redact(text) if text else text
            diff = versions.diff(old_text, new_text)
            if diff:
                file_diffs[path] = diff

        return ErasureResult(
            done=request.confirm,
            kinds=dict(Counter(gone.values())),
            preview=[entry_text.to_logged_entry(entry, None) for entry in previewed],
            files=file_diffs,
            summary="\n".join(versions.diff(entry_text.describe(entry), rest) for entry, rest in prepared.summaries),
            left=self._files_left(prepared),
        )

    def _make_plan(
        self, selection: _Selection, text: str, form: str, whole_words: bool, gone_orders: set[int]
    ) -> ErasurePlan:
        """Pass over the ledger once. An order that has waited can be older than the attachment that it opened."""
        followed = FollowedLines()
        for note in selection.notes:
            note.add_lines_to(followed)
        plan = ErasurePlan(
            selection.is_chosen,
            self._ledger.get,
            text,
            form,
            followed,
            whole_words=whole_words,
            gone_orders=gone_orders,
        )
        after = selection.after
        if gone_orders:
            after = min(after, self._end_of_turn_before(min(gone_orders)))
        while page := self._ledger.after(after):
            for entry in page:
                plan.add(entry)
            after = page[-1].seq
        plan.close()
        return plan

    def _texts_after(self, plan: ErasurePlan) -> dict[str, str | None]:
        """Return what is left of each file whose current version goes. An emptied note is deleted."""
        texts: dict[str, str | None] = {}
        current_seqs = self._ledger.files(deleted=True).values()
        for version in self._ledger.get_many(seq for seq in current_seqs if seq in plan.gone):
            path = versions.path_of(version)
            is_unreadable = path in self._tree.unreadable_paths
            whole = versions.text_of(version) if is_unreadable else files.read(self._settings.home, path)
            rest = plan.lines.rest_of(version, whole or "", self._settings.redact)
            texts[path] = "" if rest is None and whole and path in PERSONA_FILES else rest
        return texts

    def _vanishing_files(self, plan: ErasurePlan, deleted_paths: set[str]) -> dict[str, list[int]]:
        """Return the deleted files of which no text stays in any version, each with its deletions that are left.

        Any other had a past without what goes, such as an earlier note at its path, and that past stays.
        """
        deletions: dict[str, list[int]] = {path: [] for path in deleted_paths}
        is_version = entries.c.kind == "memory_commit"
        after = 0
        while deletions and (page := self._ledger.where(is_version, entries.c.seq > after, oldest=PAGE_ENTRIES)):
            after = page[-1].seq
            for version in page:
                path = versions.path_of(version)
                if path not in deletions or version.seq in plan.gone:
                    continue
                if versions.text_of(version) is None:
                    deletions[path].append(version.seq)
                else:
                    del deletions[path]
        return deletions

    def _files_left(self, prepared: PreparedErasure) -> list[str]:
        """List the files that stay as they are, though their text or their name may hold the words."""
        plan = prepared.plan
        paths = {
            *self._workspace_files_written(plan),
            *self._notes_named_by_text(prepared),
            *self._tree.unreadable_paths,
            *erase_leftovers.remaining_copies(self._settings.home, plan.holds),
        }
        return sorted(paths)

    def _workspace_files_written(self, plan: ErasurePlan) -> list[str]:
        """Return the files in workspace/ that still exist and were written by a call that goes."""
        paths = []
        for entry in self._ledger.get_many(seq for seq, kind in plan.gone.items() if kind == "tool_call"):
            if isinstance(entry.body, ToolCall) and entry.body.name == WriteTool.facts.name:
                path = str(parse_call_arguments(entry.body.arguments).get("path"))
                if "workspace/" in path and os.path.lexists(self._settings.home.path / path):
                    paths.append(path)
        return paths

    def _notes_named_by_text(self, prepared: PreparedErasure) -> list[str]:
        """Return the notes that stay and have the erased text in their names."""
        text = prepared.plan.text
        if not text:
            return []
        paths = []
        for path in self._ledger.files():
            stays = note_paths.is_note(path) and prepared.texts.get(path, "") is not None
            if stays and text in to_comparable(path.removeprefix("silt/")):
                paths.append(path)
        return paths

    def _select(self, request: ErasureRequest) -> _Selection:
        """Check that the request chooses in exactly one way, and return what it chooses."""
        period = request.since or request.until or None
        ways = [request.seqs or None, request.text, request.note, request.symbol, period]
        if len([way for way in ways if way is not None]) != 1:
            raise VagueSelectionError("request.choose")

        if request.symbol is not None:
            return self._select_symbol(request.symbol)
        if request.text is not None:
            if is_too_short_to_erase(request.text):
                raise VagueSelectionError("request.short_text")
            return _Selection(lambda _: False)  # The plan itself finds the entries that hold the text.
        span = recall.parse_span(request.since, request.until, self._settings.zone)
        if span:
            start, end = span
            return _Selection(lambda entry: entry.kind in TALK_KINDS and start <= _said_at(entry) < end)
        if request.note is not None:
            note = ChosenNote(self._ledger, provenance.find_version(self._ledger, request.note, deleted=True))
            return _Selection(note.has, notes=(note,))
        return self._select_entries(set(request.seqs))

    def _select_entries(self, seqs: set[int]) -> _Selection:
        """Choose entries by number. Each must be of a kind that the owner can choose."""
        choosable = {entry.seq for entry in self._ledger.get_many(seqs) if kinds.of(entry).can_be_chosen}
        for seq in sorted(seqs):
            if seq not in choosable:
                raise RequestError("request.no_content", seq=seq)
        return _Selection(lambda entry: entry.seq in seqs, after=self._end_of_turn_before(min(seqs)))

    def _select_symbol(self, form: str) -> _Selection:
        """Choose the symbol's signs, and the agent's reports of it. The messages that they quote stay."""
        key = forms.key_of(find_symbol(self._symbol_store, form).form)

        def is_chosen(entry: Entry) -> bool:
            """Match a sign of the symbol, or a call of the `symbol` tool that names it."""
            body = entry.body
            if isinstance(body, ToolCall) and body.name == SymbolTool.facts.name:
                return forms.key_of(str(parse_call_arguments(body.arguments).get("form"))) == key
            return isinstance(body, Sign) and forms.key_of(body.form) == key

        first_sign = next(filter(is_chosen, self._symbol_store.signs))
        return _Selection(is_chosen, after=self._end_of_turn_before(first_sign.seq))

    def _end_of_turn_before(self, seq: int) -> int:
        """Return the last reply before `seq`. A plan must see a turn from its start, as a round of calls goes whole.

        A background task's turn runs beside others, so its reply ends none of theirs, and theirs do not end it.
        """
        in_task = self._ledger.where(entries.c.seq == seq, is_in_task())
        start = in_task[0].visit if in_task else seq
        replies = self._ledger.where(entries.c.kind == "reply", entries.c.seq < start, ~is_in_task(), newest=1)
        return replies[0].seq if replies else 0


def _any_of(selections: list[_Selection]) -> _Selection:
    after = min(selection.after for selection in selections)
    notes = tuple(note for selection in selections for note in selection.notes)
    return _Selection(lambda entry: any(selection.is_chosen(entry) for selection in selections), after, notes)


def _said_at(entry: Entry) -> int:
    return entry.body.at if isinstance(entry.body, Imported) else entry.at
