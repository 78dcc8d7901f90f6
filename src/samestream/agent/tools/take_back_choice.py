"""What a call of `take_back` is about. A visit can name only what it may see, and a refusal tells of nothing else."""

import re
from collections.abc import Collection, Sequence

from samestream.agent.tools.file_access import may_read
from samestream.agent.tools.tool import ToolRefusal
from samestream.core import kinds
from samestream.core.entries import Entry, Forget
from samestream.core.fold import Bench
from samestream.core.memory import note_paths, versions
from samestream.core.recall.searchable_entries import TALK_KINDS
from samestream.core.trust.audiences import Reach
from samestream.ledger import benches
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger

MAX_EXCHANGES = 50
MESSAGES_SEARCHED = 200  # The last exchanges are looked for among this many of the owner's newest messages.
MAX_ECHOED_ID_CHARS = 80


class Chooser:
    """This finds what the model names, for the turn that answers `messages`."""

    def __init__(self, ledger: Ledger, bench: Bench, reach: Reach, messages: Collection[int]) -> None:
        self._ledger = ledger
        self._bench = bench
        self._reach = reach
        self._first_message = min(messages)

    def last_exchanges(self, count: int) -> list[int]:
        """Return the owner's messages of so many exchanges before this one, also if they have left the bench."""
        newest_first = self._ledger.where(
            entries.c.kind == "message",
            entries.c.actor == "owner",
            entries.c.bench == self._bench.view.bench,
            entries.c.seq.between(self._bench.view.bench, self._first_message - 1),
            newest=MESSAGES_SEARCHED,
        )
        seqs = []
        endings: set[int] = set()
        for message in newest_first:
            ending = self._ledger.outcome(message.seq)
            # The resident's own reply is the farewell to a closing phrase.
            is_exchange = ending and not (ending.kind == "reply" and ending.actor == "resident")
            if not ending or not is_exchange or not self._is_known(message):
                continue
            endings.add(ending.seq)
            if len(endings) > count:
                break
            seqs.append(message.seq)
        return sorted(seqs)

    def just_forgotten(self) -> list[int]:
        """Return what a forget has taken from this bench, if that came after the last exchange that is in view."""
        forget = self._ledger.latest(Forget)
        if not forget or forget.actor != "owner" or forget.seq < max([self._bench.view.bench, *self.last_exchanges(1)]):
            return []
        taken = self._ledger.get_many(self._ledger.forgotten_among(forget.cites))
        talk = [entry for entry in taken if entry.kind in TALK_KINDS and entry.body]
        return [entry.seq for entry in talk if entry.bench == self._bench.view.bench]

    def named(self, ids: Sequence[str]) -> tuple[list[int], list[str]]:
        """Return the seqs of the entries, and the paths of the notes."""
        seqs = []
        paths = []
        for name in ids:
            entry = self._entry_numbered(name)
            if entry and kinds.of(entry).read and self._is_known(entry):
                seqs.append(entry.seq)
            elif self._is_note(name):
                paths.append(name)
            else:
                shown_name = name[:MAX_ECHOED_ID_CHARS]
                raise ToolRefusal(f"Nothing was done: {shown_name} is no message or note in your reach. Use `recall`.")
        return seqs, paths

    def _entry_numbered(self, name: str) -> Entry | None:
        if not re.fullmatch(r"#?[0-9]{1,15}", name):
            return None
        return self._ledger.get(int(name.removeprefix("#")))

    def _is_known(self, entry: Entry) -> bool:
        if not entry.body:
            return False
        is_on_bench = any(row.entry.seq == entry.seq for row in self._bench.rows)
        return is_on_bench or benches.entry_in_reach(self._ledger, self._reach, entry.seq) is not None

    def _is_note(self, path: str) -> bool:
        if not note_paths.is_note(path) or not may_read(self._ledger, self._reach, path):
            return False
        return versions.text_of(self._ledger.version(path)) is not None
