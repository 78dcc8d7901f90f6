"""The shared symbols as they stand. The signs are read when first needed, and folded again when they change."""

from samestream.core.entries import Entry, Sign
from samestream.core.symbols import lifecycle
from samestream.core.symbols.lifecycle import SymbolState
from samestream.ledger.schema import entries
from samestream.ledger.store import PAGE, Ledger


class SymbolStore:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._signs: list[Entry] | None = None
        self._forgotten: set[int] = set()
        self._known: dict[str, SymbolState] | None = None

    @property
    def signs(self) -> list[Entry]:
        if self._signs is None:
            self._signs = self._ledger.every(Sign) + [each for each in self._ledger.staged if each.kind == "sign"]
            seqs = [each.seq for each in self._signs]
            pages = (seqs[at : at + PAGE] for at in range(0, len(seqs), PAGE))
            self._forgotten = {seq for page in pages for seq in self._ledger.forgotten(page)}
        return self._signs

    @property
    def known(self) -> dict[str, SymbolState]:
        if self._known is None:
            signs = self.signs
            self._known = lifecycle.lives(signs, self._forgotten)
        return self._known

    @property
    def cleared(self) -> int:
        """The last erase that took a sign."""
        if not (gone := {each.seq for each in self.signs if not each.body}):
            return 0
        erases = self._ledger.where(entries.c.kind == "erase", entries.c.actor == "owner", entries.c.seq > min(gone))
        return max((each.seq for each in erases if not gone.isdisjoint(each.cites)), default=0)

    def hear(self, entry: Entry) -> None:
        if entry.kind == "sign" and self._signs is not None:
            self._signs, self._known = [*self._signs, entry], None
        elif entry.kind in ("erase", "forget"):
            self._signs = self._known = None
