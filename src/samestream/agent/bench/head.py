"""The head of a bench: the instructions, the tools, the persona files and the index of notes."""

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
from samestream.agent.trust.narrower import Narrower
from samestream.core.bench.lost_lines import offers_lost_lines
from samestream.core.entries import Entry, EntryDraft, Erase, Forget, Instructions, MemoryCommit, Seclusion, Target
from samestream.core.memory import versions
from samestream.core.memory.edit_deltas import MAX_NAMED_AT_ONCE, MAX_OWNER_DELTAS, owners_deltas
from samestream.core.memory.note_index import MIN_LISTED_NOTE_CHARS, index_chars, lists_note, make_note_index
from samestream.core.trust import audiences, contracts
from samestream.errors import SamestreamError
from samestream.i18n import Phrase
from samestream.ledger import file_queries
from samestream.ledger.retractions import has_owners_removal_after
from samestream.ledger.store import Ledger
from samestream.work.action_guide import name_folders, summarise_actions


@lru_cache(32)
def instructions(
    models: tuple[str, ...] = (),
    bounds: str = "",
    with_symbols: bool = True,
    actions: str = "",
    is_brief: bool = False,
    folders: str = "",
) -> Instructions:
    """Build the instructions and the tools. `bounds` names the prompt that tells a narrower visit where it is."""
    text = prompts.fill("instructions")
    if bounds:
        text += f" {prompts.fill(bounds)}"
    offer = ToolOffer(models, with_symbols, actions, is_brief)
    tool_text = prompts.fill("tools_brief" if is_brief else "tools")
    if folders:
        tool_text += f"\n{prompts.fill('folders', paths=folders)}"
    return Instructions(text, tool_text, registry.specs(offer))


class BenchHead:
    """This keeps one visit's head current.

    A new head costs the provider's cache, so a changed file normally joins the bench as a delta instead. That will
    not do once the head or a delta has a line that its file has lost.
    """

    def __init__(
        self,
        live_visit: LiveVisit,
        ledger: Ledger,
        settings: Settings,
        selector: ModelSelector,
        symbols: VisitSymbols,
        memory_files: MemoryFiles,
        narrower: Narrower,
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self._selector = selector
        self._symbols = symbols
        self._memory_files = memory_files
        self._narrower = narrower
        self._checked_upto = 0  # The versions up to this one have not made the index stale.
        self._removals_checked_upto = 0
        self._too_long_for: Target | None = None  # This model could not take the full head, whatever its config says.

    def refresh(self) -> list[Phrase]:
        """Put hand edits and changed instructions on the ledger. Return what was wrong with the files."""
        problems = self._memory_files.commit_hand_edits()
        with suppress(SamestreamError):  # If the note cannot be written, it is tried again at the next request.
            self._memory_files.remove_expired_lines()
        if not self._live_visit.task:  # A task runs beside the inbox, whose own request may be under way.
            self._narrower.catch_up()
        if self.is_stale():
            self.rewrite()
        return problems

    def rewrite(self) -> None:
        """Append a new head, with the deltas folded into it."""
        self._live_visit.append(self.draft())

    def shorten(self) -> bool:
        """Give the selected model the brief head from now on. Return False if it has that already."""
        if self._is_brief:
            return False
        self._too_long_for = self._selector.target
        self.rewrite()
        return True

    def restore(self) -> None:
        """Take back `shorten`. The next request gets the full head again."""
        self._too_long_for = None

    def draft(self) -> EntryDraft:
        """Build the head as it should be now. It cites what it copies, so that an erase finds it."""
        symbol_lines = self._symbols.lines_for_head()
        cites = [version.seq for version in self._persona_files().values()]
        cites += self._symbols.sources_of(symbol_lines)
        body = replace(self._fixed_part(), index=self._index(), symbols=symbol_lines)
        return EntryDraft(body, cites=tuple(sorted(cites)))

    def is_stale(self) -> bool:
        """Return whether the bench needs a new head before the next request."""
        bench = self._live_visit.bench
        if not bench.instructions or not isinstance(bench.instructions.body, Instructions):
            return True
        if self._predates_removal(bench.instructions):
            return True
        current = bench.instructions.body
        if replace(current, index="", symbols={}) != self._fixed_part():
            return True

        if not bench.view.bench:  # The main bench learns of changed files through deltas.
            if offers_lost_lines(bench):
                return True
            return len(owners_deltas(bench)) > MAX_OWNER_DELTAS or self._misses_many_notes(bench.instructions)
        return bool(current.index) and self._lists_gone_note(bench.instructions, current.index)

    def _predates_removal(self, head: Entry) -> bool:
        """Return whether the owner has since taken something back, which may have left the bench or changed a file."""
        last_removal = self._ledger.latest_seq([Erase, Forget, Seclusion])
        if last_removal <= max(head.seq, self._removals_checked_upto):
            return False
        if has_owners_removal_after(self._ledger, head.seq):
            return True
        self._removals_checked_upto = last_removal
        return False

    def _misses_many_notes(self, head: Entry) -> bool:
        """Return whether more notes have changed without a delta than can be told. Any indexing must end first."""
        last_commit_seq = self._ledger.latest_seq([MemoryCommit])
        if last_commit_seq <= max(head.seq, self._checked_upto) or self._memory_files.backlog:
            return False
        if len(file_queries.untold_since(self._ledger, head.seq, MAX_NAMED_AT_ONCE + 1)) > MAX_NAMED_AT_ONCE:
            return True
        self._checked_upto = last_commit_seq
        return False

    def _lists_gone_note(self, head: Entry, index: str) -> bool:
        """Return whether the index names a note that has since been deleted, or that this visit may no longer hear."""
        last_commit_seq = self._ledger.latest_seq([MemoryCommit])
        checked_upto = max(head.seq, self._checked_upto)
        if last_commit_seq <= checked_upto:
            return False
        gone_paths = file_queries.gone_since(self._ledger, checked_upto, self._live_visit.view.audience)
        if any(lists_note(index, path) for path in gone_paths):
            return True
        self._checked_upto = last_commit_seq
        return False

    @property
    def _is_brief(self) -> bool:
        return self._selector.needs_brief_head or self._too_long_for == self._selector.target

    def _fixed_part(self) -> Instructions:
        """Return the head without its index and its symbols."""
        view = self._live_visit.view
        contract = self._live_visit.contract
        is_brief = self._is_brief
        is_roomy = self._selector.is_roomy and not is_brief
        may_act = is_roomy and (self._live_visit.state.is_trusted or not view.bench)
        actions = summarise_actions(self._settings.config, contract, self._settings.home) if may_act else ""
        folders = name_folders(self._settings.config, contract, self._settings.home) if may_act else ""
        if not view.bench:
            return instructions(self._selector.roles, "", is_roomy, actions, is_brief, folders)
        if audiences.is_room(view.audience):
            base = instructions(bounds="in_room", with_symbols=False, is_brief=is_brief)
        else:
            bounds = "in_visit" if contracts.sees_past(contract) else "without_past"
            with_symbols = self._symbols.may_change() and is_roomy
            base = instructions(self._selector.roles, bounds, with_symbols, actions, is_brief, folders)

        texts = {}
        for name, version in self._persona_files().items():
            text = versions.text_of(version)
            if text:
                texts[name] = text
        return replace(base, files=texts)

    def _persona_files(self) -> dict[str, Entry]:
        """Return the current versions of the persona files that this visit may hear."""
        recalls_past = self._live_visit.contract.permissions.recall_past_projects
        listener = self._live_visit.view.audience if recalls_past else "shared"
        current = self._memory_files.persona_versions()
        return {name: version for name, version in current.items() if audiences.hears(listener, version.audience)}

    def _index(self) -> str:
        """Return the list of notes that this visit may hear, cut to fit its window and its contract."""
        view = self._live_visit.view
        contract = self._live_visit.contract
        if not contracts.sees_past(contract):
            return ""
        size = index_chars(self._selector.target.window, contract.max_tokens if view.bench else None)
        most_listed = size // MIN_LISTED_NOTE_CHARS + 1
        newest = file_queries.newest_notes(self._ledger, view.audience, most_listed)
        if not newest:
            return ""
        kept = file_queries.agents_notes(self._ledger, view.audience, most_listed)
        counts = file_queries.file_counts(self._ledger, file_queries.SILT, view.audience)
        return make_note_index(list(kept), list(newest), counts, size)
