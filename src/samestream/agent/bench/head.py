"""Keeping the head of a bench current: the instructions, the tools, the persona files and the index of notes."""

from contextlib import suppress
from functools import lru_cache

from msgspec.structs import replace

from samestream.agent import prompts
from samestream.agent.live_visit import LiveVisit
from samestream.agent.memory.memory_files import MemoryFiles
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.settings import Settings
from samestream.agent.symbols.visit_symbols import VisitSymbols
from samestream.agent.tools import registry
from samestream.agent.tools.tool import ToolOffer
from samestream.core import fold
from samestream.core.entries import Entry, EntryDraft, Instructions, MemoryCommit
from samestream.core.memory import notes, versions
from samestream.core.trust import audiences, contracts
from samestream.errors import SamestreamError
from samestream.i18n import Phrase
from samestream.ledger.store import Ledger
from samestream.work import catalogue

MOST_DELTAS = 20  # of the owner's. More, as when a folder is copied in, make a new head instead
LONGEST_INDEX = 1500  # characters; fewer in a small window


@lru_cache(32)
def instructions(
    models: tuple[str, ...] = (), bounds: str = "", with_symbols: bool = True, actions: str = ""
) -> Instructions:
    """`bounds` names the prompt that tells a narrower visit where it is."""
    text = " ".join(map(prompts.fill, filter(None, ["instructions", bounds])))
    return Instructions(text, prompts.fill("tools"), registry.specs(ToolOffer(models, with_symbols, actions)))


class Head:
    def __init__(
        self,
        live_visit: LiveVisit,
        ledger: Ledger,
        settings: Settings,
        selector: ModelSelector,
        symbols: VisitSymbols,
        memory_files: MemoryFiles,
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self._selector = selector
        self._symbols = symbols
        self._memory_files = memory_files

    def refresh(self) -> list[Phrase]:
        """Put hand edits and changed instructions on the ledger. Return what was wrong with the files."""
        problems = self._memory_files.commit_hand_edits()
        with suppress(SamestreamError):  # If the note cannot be written, it is tried again at the next request.
            self._memory_files.remove_expired_lines()
        if self.is_stale():
            self.rewrite()
        return problems

    def rewrite(self) -> None:
        """Append a new head, with the deltas folded into it. It costs the provider's cache."""
        self._live_visit.append(self.draft())

    def draft(self) -> EntryDraft:
        symbol_lines = self._symbols.lines_for_head()
        cites = [version.seq for version in self._persona_files().values()]
        cites += self._symbols.sources_of(symbol_lines)
        body = replace(self._fixed_part(), index=self._index(), symbols=symbol_lines)
        return EntryDraft(body, cites=tuple(sorted(cites)))

    def is_stale(self) -> bool:
        bench = self._live_visit.bench
        if not bench.instructions or not isinstance(bench.instructions.body, Instructions):
            return True
        given = bench.instructions.body
        if replace(given, index="", symbols={}) != self._fixed_part():
            return True
        if not bench.view.bench:
            owners_deltas = [delta for delta in fold.versions(bench)[len(bench.files) :] if delta.actor == "owner"]
            return len(owners_deltas) > MOST_DELTAS
        if not given.index or self._ledger.latest_seq([MemoryCommit]) <= bench.instructions.seq:
            return False
        return not set(given.index.splitlines()) <= set(self._index().splitlines())

    def _fixed_part(self) -> Instructions:
        """Return the head without its index and its symbols."""
        view = self._live_visit.view
        contract = self._live_visit.contract
        is_roomy = self._selector.is_roomy
        may_act = is_roomy and (self._live_visit.state.is_trusted or not view.bench)
        actions = catalogue.brief(self._settings.config, contract, self._settings.home) if may_act else ""
        if not view.bench:
            return instructions(self._selector.roles, "", is_roomy, actions)
        if audiences.is_room(view.audience):
            given = instructions((), "in_room", False)
        else:
            bounds = "in_visit" if contracts.sees_past(contract) else "without_past"
            given = instructions(self._selector.roles, bounds, self._symbols.may_change() and is_roomy, actions)
        texts = {name: text for name, version in self._persona_files().items() if (text := versions.text_of(version))}
        return replace(given, files=texts)

    def _persona_files(self) -> dict[str, Entry]:
        recalls_past = self._live_visit.contract.permissions.recall_past_projects
        listener = self._live_visit.view.audience if recalls_past else "shared"
        current = self._memory_files.persona_versions()
        return {name: version for name, version in current.items() if audiences.hears(listener, version.audience)}

    def _index(self) -> str:
        view = self._live_visit.view
        contract = self._live_visit.contract
        if not contracts.sees_past(contract):
            return ""
        listed = [path for path in self._ledger.files(heard_by=view.audience) if notes.is_note(path)]
        share = contract.max_tokens // 4 if view.bench else LONGEST_INDEX
        return notes.index(listed, min(LONGEST_INDEX, self._selector.target.window // 10, share))
