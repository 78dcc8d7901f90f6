"""This module reads the shared symbols from the ledger's signs, and caches them."""

from samestream.core.entries import Entry, Sign
from samestream.core.symbols import lifecycle
from samestream.core.symbols.lifecycle import SymbolState
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger, seq_pages


class SymbolStore:
    """The store reads the signs when they are first needed, and folds them again after they change."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._signs: list[Entry] | None = None
        self._forgotten_signs: set[int] = set()
        self._states: dict[str, SymbolState] | None = None

    @property
    def signs(self) -> list[Entry]:
        """Return every sign in order, including those that are staged, forgotten or erased."""
        if self._signs is None:
            stored = self._ledger.all_of_kind(Sign)
            staged = [entry for entry in self._ledger.staged if entry.kind == "sign"]
            self._signs = stored + staged
            forgotten: set[int] = set()
            for page in seq_pages([sign.seq for sign in self._signs]):
                forgotten.update(self._ledger.forgotten_among(page))
            self._forgotten_signs = forgotten
        return self._signs

    @property
    def known(self) -> dict[str, SymbolState]:
        """Return the present state of each symbol."""
        if self._states is None:
            signs = self.signs  # Reading the signs also finds the forgotten ones, so it must come first.
            self._states = lifecycle.fold_signs(signs, self._forgotten_signs)
        return self._states

    @property
    def last_erase_seq(self) -> int:
        """Return the seq of the owner's last erase that removed a sign, or 0 if there is none."""
        erased_signs = {sign.seq for sign in self.signs if not sign.body}
        if not erased_signs:
            return 0
        erases = self._ledger.where(
            entries.c.kind == "erase", entries.c.actor == "owner", entries.c.seq > min(erased_signs)
        )
        return max((erase.seq for erase in erases if not erased_signs.isdisjoint(erase.cites)), default=0)

    def hear(self, entry: Entry) -> None:
        """Keep the cache in step with an entry that has just been added."""
        if entry.kind == "sign" and self._signs is not None:
            self._signs = [*self._signs, entry]  # A caller may still hold the old list, so it is not changed.
            self._states = None
        elif entry.kind in ("erase", "forget", "restoration"):
            self._signs = None
            self._states = None
