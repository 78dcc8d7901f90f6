"""The notices that tell the owner of changes to the bench and to memory. They are made from the entries."""

import shlex
from collections import deque
from collections.abc import Collection, Iterator

from samestream.core import entries as e
from samestream.core.fold import seqs_replaced_by
from samestream.core.memory import note_paths, versions
from samestream.core.symbols import forms
from samestream.core.symbols.owner_views import symbol_change_by
from samestream.core.text import clip_text
from samestream.core.trust import audiences, visits
from samestream.i18n import Phrase
from samestream.ledger.store import Ledger
from samestream.ledger.symbols import SymbolStore
from samestream.memory.version_chain import diff_from_previous

NOTICED_KINDS = ("sleep", "drop", "trim", "setback", "memory_commit", "candidate", "closed", "sign")
MAX_PENDING_NOTICES = 100
MAX_DIFF_CHARS = 1000


def farewell_of(closed: e.Closed, snapshot: str) -> Phrase:
    """Return the line that says why a visit closed and what was kept. `snapshot` is a path, or empty."""
    kept: Phrase | str = ""
    if snapshot:
        kept = Phrase("closed.snapshot", path=snapshot)
    elif closed.scope == "instant":
        kept = Phrase("closed.erased", path=snapshot)
    return Phrase(f"closed.{closed.why}", scope=closed.scope, kept=kept)


class PendingNotices:
    """This collects what the owner has not yet been told. It is true while it holds anything."""

    def __init__(self, ledger: Ledger, symbol_store: SymbolStore) -> None:
        self._ledger = ledger
        self._symbol_store = symbol_store
        self._pending: deque[e.Entry | Phrase] = deque(maxlen=MAX_PENDING_NOTICES)

        # What happened after the last turn may not have been reported before the resident stopped.
        last_turn_end = ledger.latest_seq([e.Reply, e.Failure])
        for entry in ledger.after(max(last_turn_end, ledger.head.seq - MAX_PENDING_NOTICES)):
            # Any close but a lapse was reported when it happened.
            if not isinstance(entry.body, e.Closed) or entry.body.why in visits.LAPSE_REASONS:
                self.on_entry(entry)

    def __bool__(self) -> bool:
        return bool(self._pending)

    def on_entry(self, entry: e.Entry) -> None:
        """Keep an entry that may deserve a notice. The owner needs none for what they did themselves."""
        if entry.kind in NOTICED_KINDS and entry.actor != "owner":
            self._pending.append(entry)

    def add(self, notice: Phrase) -> None:
        self._pending.append(notice)

    def discard(self, seqs: Collection[int]) -> None:
        """Give no notice of these entries, because they have been reported in another way or are gone."""
        kept = (item for item in self._pending if isinstance(item, Phrase) or item.seq not in seqs)
        self._pending = deque(kept, maxlen=MAX_PENDING_NOTICES)

    def take(self) -> list[Phrase]:
        """Return the pending notices and clear them. Trims and waiting candidates are only counted, at the end."""
        items = self._pending
        self._pending = deque(maxlen=MAX_PENDING_NOTICES)

        notices = []
        trim_count = 0
        waiting_count = 0
        for item in items:
            if isinstance(item, Phrase):
                notices.append(item)
            elif isinstance(item.body, e.Trim):
                trim_count += 1
            elif isinstance(item.body, e.Candidate) and item.body.verdict == "wait":
                waiting_count += 1
            else:
                notices.extend(self._notices_for(item))

        if trim_count:
            notices.append(Phrase("notice.trimmed", count=trim_count))
        if waiting_count:
            notices.append(Phrase("notice.waiting", count=waiting_count))
        return notices

    def _notices_for(self, entry: e.Entry) -> Iterator[Phrase]:
        """Yield the notice for one entry, if it deserves one."""
        body = entry.body
        match body:
            case e.Closed(unattended=False) if not audiences.is_room(entry.audience):
                snapshot = self._ledger.get(entry.cites[0]) if entry.cites else None
                yield farewell_of(body, versions.path_of(snapshot))
            case e.Drop(why="closed" | "apart" | "quiet"):
                pass  # These drops are routine, and take nothing that the owner expects the model to see.
            case e.Sleep():
                yield from self._removal_notice(entry, "slept")
            case e.Drop():
                yield from self._removal_notice(entry, body.why)
            case e.Sign():
                yield from self._symbol_notice(entry.seq, body)
            case e.Setback() if body.purpose != "distill":  # Whoever asked to distill has had the error already.
                yield Phrase(f"notice.no_{body.purpose}", why=Phrase(f"cause.{body.cause}"))
            case e.MemoryCommit() if entry.actor == "agent" and not note_paths.is_snapshot(body.path):
                diff = clip_text(diff_from_previous(self._ledger, entry), MAX_DIFF_CHARS)
                yield Phrase("notice.noted", path=body.path, diff=diff, seq=entry.seq)

    def _removal_notice(self, entry: e.Entry, code: str) -> Iterator[Phrase]:
        """Say how many messages and tool results a sleep or a drop took off the bench."""
        kinds = [removed.kind for removed in self._ledger.get_many(seqs_replaced_by(entry))]
        message_count = kinds.count("message") + kinds.count("reply")
        if message_count or code != "set_aside":
            yield Phrase(f"notice.{code}", count=message_count, results=kinds.count("tool_call"))

    def _symbol_notice(self, seq: int, sign: e.Sign) -> Iterator[Phrase]:
        """Say how a sign changed its symbol, if it did."""
        symbol = self._symbol_store.known.get(forms.key_of(sign.form))
        if not symbol:
            return
        change = "waits" if sign.weakness == "small_model" else symbol_change_by(symbol, seq)
        if change:
            yield Phrase(f"symbol.{change}", form=symbol.form, meaning=symbol.meaning, name=shlex.quote(symbol.form))
