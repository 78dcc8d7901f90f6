"""What the owner has yet to be told of changes to the bench and to memory. It comes from the entries themselves."""

import shlex
from collections import deque
from collections.abc import Collection, Iterator

from samestream.core import entries as e
from samestream.core.fold import replaced
from samestream.core.memory import notes, versions
from samestream.core.symbols import forms, lifecycle
from samestream.core.text import clipped
from samestream.core.trust import audiences, visits
from samestream.i18n import Phrase
from samestream.ledger.store import Ledger
from samestream.ledger.symbols import SymbolStore
from samestream.memory.working_tree import diff_of

KINDS = ("sleep", "drop", "trim", "setback", "memory_commit", "candidate", "closed", "sign")
MOST_PENDING = 100
LONGEST_DIFF = 1000


def farewell_of(closed: e.Closed, snapshot: str) -> Phrase:
    kept = "closed.snapshot" if snapshot else "closed.erased" if closed.scope == "instant" else None
    return Phrase(f"closed.{closed.why}", scope=closed.scope, kept=Phrase(kept, path=snapshot) if kept else "")


class PendingNotices:
    def __init__(self, ledger: Ledger, symbol_store: SymbolStore) -> None:
        """What happened after the last turn may not have been told before the resident stopped."""
        self._ledger, told = ledger, ledger.latest_seq([e.Reply, e.Failure])
        self._symbol_store = symbol_store
        self._untold: deque[e.Entry | Phrase] = deque(maxlen=MOST_PENDING)
        for entry in ledger.after(max(told, ledger.head.seq - MOST_PENDING)):
            if not isinstance(entry.body, e.Closed) or entry.body.why in visits.LAPSES:  # others were told at once
                self.on_entry(entry)

    def __bool__(self) -> bool:
        return bool(self._untold)

    def on_entry(self, entry: e.Entry) -> None:
        if entry.kind in KINDS and entry.actor != "owner":
            self._untold.append(entry)

    def add(self, words: Phrase) -> None:
        self._untold.append(words)

    def discard(self, seqs: Collection[int]) -> None:
        """These have been told in another way, or are gone."""
        self._untold = deque(
            (x for x in self._untold if isinstance(x, Phrase) or x.seq not in seqs), maxlen=MOST_PENDING
        )

    def take(self) -> list[Phrase]:
        items, self._untold = self._untold, deque(maxlen=MOST_PENDING)
        bodies = [item.body for item in items if isinstance(item, e.Entry)]
        counts = {
            "notice.trimmed": sum(isinstance(body, e.Trim) for body in bodies),
            "notice.waiting": sum(isinstance(body, e.Candidate) and body.verdict == "wait" for body in bodies),
        }
        told = [words for item in items for words in ([item] if isinstance(item, Phrase) else self._tell(item))]
        return told + [Phrase(code, count=count) for code, count in counts.items() if count]

    def _tell(self, entry: e.Entry) -> Iterator[Phrase]:
        match body := entry.body:
            case e.Closed(unattended=False) if not audiences.is_room(entry.audience):
                yield farewell_of(body, versions.path_of(self._ledger.get(entry.cites[0]) if entry.cites else None))
            case e.Drop(why="closed" | "apart" | "quiet"):
                pass
            case e.Sleep() | e.Drop():
                kinds = [each.kind for each in self._ledger.some(replaced(entry))]
                count, results = sum(kind in ("message", "reply") for kind in kinds), kinds.count("tool_call")
                code = "slept" if isinstance(body, e.Sleep) else body.why
                if count or code != "set_aside":
                    yield Phrase(f"notice.{code}", count=count, results=results)
            case e.Sign() if life := self._symbol_store.known.get(forms.key(body.form)):
                if change := "waits" if body.weakness == "small_model" else lifecycle.change_by(life, entry.seq):
                    yield Phrase(f"symbol.{change}", form=life.form, meaning=life.meaning, name=shlex.quote(life.form))
            case e.Setback() if body.purpose != "distill":  # whoever asked for that is told at once
                yield Phrase(f"notice.no_{body.purpose}", why=Phrase(f"cause.{body.cause}"))
            case e.MemoryCommit() if entry.actor == "agent" and not notes.is_snapshot(body.path):
                diff = diff_of(self._ledger, entry)
                brief = clipped(diff, LONGEST_DIFF)
                yield Phrase("notice.noted", path=body.path, diff=brief, seq=entry.seq)
