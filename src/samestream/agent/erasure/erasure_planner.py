"""Working out what a forget or an erase would take away. Nothing is changed here."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from samestream.agent.settings import Settings
from samestream.agent.symbols.symbol_commands import find_symbol
from samestream.agent.tools.files import WriteTool
from samestream.agent.tools.symbols import SymbolTool
from samestream.core import kinds
from samestream.core.api.erasure import ErasureRequest, ErasureResult
from samestream.core.entries import Candidate, Entry, Imported, MemoryCommit, Reply, Sign, Sleep, ToolCall
from samestream.core.erasure.plan import ErasurePlan, plain
from samestream.core.history import entry_text
from samestream.core.memory import notes, versions
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.recall.passages import TALK
from samestream.core.symbols import forms
from samestream.errors import RequestError, VagueSelectionError
from samestream.ledger import benches
from samestream.ledger.store import Ledger
from samestream.ledger.symbols import SymbolStore
from samestream.memory import erasure, files, provenance, recall
from samestream.memory.working_tree import WorkingTree
from samestream.models.wire import as_object

PREVIEWED = 10  # messages and replies


@dataclass
class PreparedErasure:
    plan: ErasurePlan
    texts: dict[str, str | None]  # the files that change, as they will be
    summaries: list[tuple[Entry, str]]  # those on the bench that go, with what is left of each


class ErasurePlanner:
    def __init__(self, ledger: Ledger, settings: Settings, tree: WorkingTree, symbol_store: SymbolStore) -> None:
        self._ledger = ledger
        self._settings = settings
        self._tree = tree
        self._symbol_store = symbol_store

    def prepare(self, asked: ErasureRequest) -> PreparedErasure:
        """This reads the ledger from the first entry that may be chosen, so for a text or a range all of it."""
        ledger = self._ledger
        is_chosen, after = self._chooser(asked)
        text = plain(self._settings.scrub(asked.text or ""))
        plan = ErasurePlan(is_chosen, ledger.get, text, forms.key(asked.symbol or ""))
        while page := ledger.after(after):
            for entry in page:
                plan.add(entry)
            after = page[-1].seq
        plan.close()
        texts = self._texts_after(plan)
        if ended := {path for path, text in texts.items() if text is None}:
            # No older version may pass for the current one.
            plan.gone |= {each.seq: each.kind for each in ledger.every(MemoryCommit) if versions.path_of(each) in ended}
        summaries = [
            (entry, plan.rest_of(entry.body.text))
            for entry in benches.summaries(ledger)
            if entry.seq in plan.gone and isinstance(entry.body, Sleep)
        ]
        return PreparedErasure(plan, texts, summaries)

    def describe(self, asked: ErasureRequest, prepared: PreparedErasure) -> ErasureResult:
        gone = prepared.plan.gone
        first = self._ledger.some(sorted(seq for seq, kind in gone.items() if kind in TALK)[:PREVIEWED])
        diffs = {
            path: versions.diff(versions.text_of(self._ledger.version(path)), text and self._settings.scrub(text))
            for path, text in prepared.texts.items()
        }
        return ErasureResult(
            done=asked.confirm,
            kinds=dict(Counter(gone.values())),
            preview=[entry_text.logged(entry, None) for entry in first],
            files={path: diff for path, diff in diffs.items() if diff},
            summary="\n".join(versions.diff(entry_text.describe(entry), rest) for entry, rest in prepared.summaries),
            left=self._files_left(prepared),
        )

    def _texts_after(self, plan: ErasurePlan) -> dict[str, str | None]:
        texts: dict[str, str | None] = {}
        for version in self._ledger.some(seq for seq in self._ledger.files(deleted=True).values() if seq in plan.gone):
            path = versions.path_of(version)
            struck = plan.struck.get(version.seq, set())
            whole = versions.text_of(version) if path in self._tree.unread else files.read(self._settings.home, path)
            lines = (whole or "").splitlines()
            kept = "\n".join(line for line in lines if self._settings.scrub(line).strip() not in struck)
            texts[path] = kept if kept.strip() or (lines and path in PERSONA_FILES) else None
        return texts

    def _files_left(self, prepared: PreparedErasure) -> list[str]:
        """List the files that stay as they are, though their text or their name may hold the words."""
        home = self._settings.home
        plan = prepared.plan
        bodies = [
            each.body for each in self._ledger.some(seq for seq, kind in plan.gone.items() if kind == "tool_call")
        ]
        writes = [body for body in bodies if isinstance(body, ToolCall) and body.name == WriteTool.facts.name]
        paths = [str(as_object(call.arguments).get("path")) for call in writes]
        written = [path for path in paths if "workspace/" in path and os.path.lexists(home.path / path)]
        kept = [
            path for path in self._ledger.files() if notes.is_note(path) and prepared.texts.get(path, "") is not None
        ]
        named = [path for path in kept if plan.text and plan.text in plain(path.removeprefix("silt/"))]
        return sorted({*written, *named, *self._tree.unread, *erasure.holding(home, plan.holds)})

    def _chooser(self, asked: ErasureRequest) -> tuple[Callable[[Entry], bool], int]:
        """Return the test for an entry, and a seq up to which none passes it."""
        ledger = self._ledger
        ways = [asked.seqs or None, asked.text, asked.note, asked.symbol, asked.since or asked.until or None]
        if len([way for way in ways if way is not None]) != 1:
            raise VagueSelectionError("request.choose")
        if asked.symbol is not None:
            return self._symbol_chooser(asked.symbol)
        if asked.text is not None:
            if len(plain(asked.text)) < (3 if plain(asked.text).isascii() else 2):
                raise VagueSelectionError("request.short_text")
            return lambda _: False, 0
        if span := recall.between(asked.since, asked.until, self._settings.zone):
            return lambda entry: entry.kind in TALK and span[0] <= _said_at(entry) < span[1], 0
        seqs = set(asked.seqs)
        if asked.note is not None:
            past = list(provenance.lineage(ledger, provenance.named(ledger, asked.note, deleted=True)))
            paths = {versions.path_of(version) for version in past}
            seqs = {version.seq for version in past}
            return lambda e: e.seq in seqs or (isinstance(e.body, Candidate) and e.body.path in paths), 0
        choosable = {entry.seq for entry in ledger.some(seqs) if kinds.of(entry).can_be_chosen}
        for seq in sorted(seqs):
            if seq not in choosable:
                raise RequestError("request.no_content", seq=seq)
        return lambda entry: entry.seq in seqs, self._end_of_turn_before(min(seqs))

    def _symbol_chooser(self, form: str) -> tuple[Callable[[Entry], bool], int]:
        """Choose the symbol's signs, and the agent's reports of it. The messages that they quote stay."""
        key = forms.key(find_symbol(self._symbol_store, form).form)

        def is_chosen(entry: Entry) -> bool:
            body = entry.body
            if isinstance(body, ToolCall) and body.name == SymbolTool.facts.name:
                return forms.key(str(as_object(body.arguments).get("form"))) == key
            return isinstance(body, Sign) and forms.key(body.form) == key

        first_sign = next(filter(is_chosen, self._symbol_store.signs))
        return is_chosen, self._end_of_turn_before(first_sign.seq)

    def _end_of_turn_before(self, seq: int) -> int:
        """A plan must see a turn from its start, because a round of tool calls goes whole."""
        reply = self._ledger.latest(Reply, before=seq)
        return reply.seq if reply else 0


def _said_at(entry: Entry) -> int:
    return entry.body.at if isinstance(entry.body, Imported) else entry.at
