"""Shared symbols in a visit: telling the model of them, and taking its reports."""

from collections.abc import Iterable, Sequence

from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.settings import Settings
from samestream.core.entries import Audience, Entry, EntryDraft, Message, Sign
from samestream.core.symbols import prompt_lines, reports
from samestream.core.symbols.lifecycle import IN_USE, STALE_AFTER_MS, SymbolState
from samestream.core.trust import contracts
from samestream.core.trust.recall_allowance import gloss_fits
from samestream.home.clock import now
from samestream.ledger.symbols import SymbolStore


class VisitSymbols:
    """This gives one visit as much of the shared symbols as its contract allows."""

    def __init__(
        self, live_visit: LiveVisit, settings: Settings, symbol_store: SymbolStore, selector: ModelSelector
    ) -> None:
        self._live_visit = live_visit
        self._settings = settings
        self._symbol_store = symbol_store
        self._selector = selector

    def may_change(self, audience: Audience = "owner") -> bool:
        """Return whether a symbol may change. All the owner's benches share them, so nothing narrower may go in."""
        return (
            self._live_visit.contract.permissions.change_persona
            and self._may_know()
            and audience == self._live_visit.view.audience == "owner"
        )

    def get(self, key: str) -> SymbolState | None:
        return self._symbol_store.known.get(key)

    def sources_of(self, keys: Iterable[str]) -> tuple[int, ...]:
        """Return the entries that a text about those symbols must cite."""
        return prompt_lines.source_signs(self._symbol_store.known, keys)

    def lines_for_head(self) -> dict[str, str]:
        """Return the head's lines on symbols. Only the main bench has any; others get one when its form appears."""
        if self._live_visit.view.bench:
            return {}
        return prompt_lines.head_lines(self._symbol_store.known, now(), self._selector.target.window)

    def on_messages(self, messages: Sequence[Entry]) -> None:
        """Explain the symbols in messages that a turn has just taken, and record that they were mentioned."""
        if not self._symbol_store.known or not self._may_know():
            return
        texts = {message.seq: message.body.text for message in messages if isinstance(message.body, Message)}
        self._explain("\n".join(texts.values()))
        if self.may_change():
            for message in messages:
                self._record_mentions(message, texts[message.seq])

    def record_report(self, report: reports.SymbolReport, from_small_model: bool = False) -> Sign | None:
        """Check a model's report against the talk on the bench. Return the sign that was recorded, if any was."""
        store = self._symbol_store
        talk = reports.talk_with_owner(self._live_visit.bench.rows)
        context = reports.ReportContext(
            talk, store.known, store.last_erase_seq, now(), self._settings.zone, from_small_model
        )
        entries = self._live_visit.append(*reports.signs_for_report(report, context))
        if entries and isinstance(entries[-1].body, Sign):
            return entries[-1].body
        return None

    def _explain(self, text: str) -> None:
        """Add a gloss of the symbols that the bench does not yet explain, if the contract has room for it."""
        contract = self._live_visit.contract
        can_report = self._selector.target.tools and self.may_change()
        known = self._symbol_store.known
        gloss = prompt_lines.next_gloss(self._live_visit.bench, known, self.lines_for_head(), text, now(), can_report)
        if not gloss:
            return
        if not contracts.is_bounded(contract) or gloss_fits(self._selector.rates, gloss, contract):
            self._live_visit.stage(gloss)

    def _record_mentions(self, message: Entry, text: str) -> None:
        """Record a use of each symbol in the text, unless one was noted lately or the symbol has gone stale."""
        for key in prompt_lines.keys_in_text(self._symbol_store.known, text):
            symbol = self._symbol_store.known[key]
            if symbol.status not in IN_USE:
                continue
            unused_ms = message.at - symbol.last_used_at
            if prompt_lines.MENTION_INTERVAL_MS < unused_ms <= STALE_AFTER_MS:
                mention = Sign(symbol.form, "mention", message.at, reports.day_of(message.at, self._settings.zone))
                self._live_visit.stage(EntryDraft(mention, cites=(message.seq,)))

    def _may_know(self) -> bool:
        return contracts.sees_past(self._live_visit.contract) and not self._live_visit.state.is_public
