"""The notices that tell the owner of changes to the bench and to memory. They are made from the entries."""

import shlex
from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from samestream.agent.memory import change_notices
from samestream.agent.work.receipt_notices import RECEIPT_CODES
from samestream.core import entries as e
from samestream.core.fold import seqs_replaced_by
from samestream.core.memory import note_paths, versions
from samestream.core.memory.batches import batch_of
from samestream.core.symbols import forms
from samestream.core.symbols.owner_views import symbol_change_by
from samestream.core.trust import audiences, visits
from samestream.i18n import Phrase
from samestream.ledger.store import Ledger
from samestream.ledger.symbols import SymbolStore
from samestream.memory.change_batches import cause_of, describe_versions

NOTICED_KINDS = ("drop", "trim", "setback", "candidate", "closed", "sign")
MAX_PENDING_NOTICES = 100


def farewell_of(closed: e.Closed, snapshot: str) -> Phrase:
    """Return the line that says why a visit closed and what was kept. `snapshot` is a path, or empty."""
    kept: Phrase | str = ""
    if snapshot:
        kept = Phrase("closed.snapshot", path=snapshot)
    elif closed.scope == "instant":
        kept = Phrase("closed.erased", path=snapshot)
    return Phrase(f"closed.{closed.why}", scope=closed.scope, kept=kept)


@dataclass
class _Changes:
    """These are the agent's versions of one batch, and the summary if the batch is a sleep's."""

    number: int
    versions: list[e.Entry]
    sleep: e.Entry | None = None


_Item: TypeAlias = e.Entry | Phrase | _Changes


class PendingNotices:
    """This collects what the owner has not yet been told. It is true while it holds anything to tell."""

    def __init__(self, ledger: Ledger, symbol_store: SymbolStore, is_in_task: Callable[[e.Entry], bool]) -> None:
        self._is_in_task = is_in_task
        self._ledger = ledger
        self._symbol_store = symbol_store
        self._pending: deque[_Item] = deque(maxlen=MAX_PENDING_NOTICES)
        # The changes of a turn or a sleep that is under way are held back, so that they are told together.
        self._held: list[_Changes] = []
        self._turn_messages: set[int] = set()
        self._is_private_by_request = False  # The owner has asked for the last turn to be kept private.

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
        if self._is_in_task(entry) and entry.kind not in ("memory_commit", "candidate"):
            return  # A background task's bench is not the talk's.
        match entry.body:
            case e.Turn():
                self._turn_messages.update(entry.cites)
                self._is_private_by_request = False
            case e.Retraction(how="private"):
                self._is_private_by_request = True
            case e.Drop(why="private") if self._is_private_by_request:
                pass  # The retraction has its own notice.
            case e.Reply() | e.Failure():
                self._pending.extend(self._held)
                self._held = []
                self._turn_messages = set()
            case e.MemoryCommit(path=path) if entry.actor == "agent" and not note_paths.is_snapshot(path):
                self._add_version(entry)
            case e.MemoryCommit(undoes=undone_number) if undone_number:
                self._discard_undone(undone_number)
            case e.Sleep() if entry.actor == "agent":  # Any other summary is an earlier one, shortened or corrected.
                self._add_sleep(entry)
            case e.Candidate(verdict="commit" | "reject"):
                pass
            case _ if entry.kind in NOTICED_KINDS and entry.actor != "owner":
                self._pending.append(entry)

    def add(self, notice: Phrase) -> None:
        self._pending.append(notice)

    def discard(self, seqs: Collection[int]) -> None:
        """Give no notice of these entries, because they have been reported in another way or are gone."""
        for changes in self._untold_changes():
            changes.versions = [version for version in changes.versions if version.seq not in seqs]
            if changes.sleep and changes.sleep.seq in seqs:
                changes.sleep = None
        kept = (item for item in self._pending if not isinstance(item, e.Entry) or item.seq not in seqs)
        self._pending = deque(kept, maxlen=MAX_PENDING_NOTICES)
        self.discard_where(lambda notice: notice.code in RECEIPT_CODES and notice.facts["seq"] in seqs)

    def discard_where(self, is_stale: Callable[[Phrase], bool]) -> None:
        """Drop the notices that were added as phrases and pass this test."""
        kept = (item for item in self._pending if not (isinstance(item, Phrase) and is_stale(item)))
        self._pending = deque(kept, maxlen=MAX_PENDING_NOTICES)

    def take(self) -> list[Phrase]:
        """Return the pending notices and clear them. Trims and waiting candidates are only counted, at the end."""
        items = self._pending
        self._pending = deque(maxlen=MAX_PENDING_NOTICES)

        notices = []
        trim_count = 0
        new_candidates = set()
        for item in items:
            if isinstance(item, Phrase):
                notices.append(item)
            elif isinstance(item, _Changes):
                notices.extend(self._change_notice(item))
            elif isinstance(item.body, e.Trim):
                trim_count += 1
            elif isinstance(item.body, e.Candidate):
                new_candidates.add(item.seq)
            else:
                notices.extend(self._notices_for(item))

        if trim_count:
            notices.append(Phrase("notice.trimmed", count=trim_count))
        waiting = self._ledger.pending_candidates() if new_candidates else []
        if any(candidate.seq in new_candidates for candidate in waiting):
            notices.append(Phrase("notice.waiting", count=len(waiting)))
        return notices

    def _untold_changes(self) -> list[_Changes]:
        return [item for item in (*self._pending, *self._held) if isinstance(item, _Changes)]

    def _add_version(self, version: e.Entry) -> None:
        number = batch_of(version)
        for changes in self._untold_changes():
            if changes.number == number:
                changes.versions.append(version)
                return
        is_under_way = number in self._turn_messages or cause_of(self._ledger.get(number)) == "sleep"
        (self._held if is_under_way else self._pending).append(_Changes(number, [version]))

    def _discard_undone(self, number: int) -> None:
        """Give no notice of a version or a batch that has been taken back before the owner was told of it."""
        for changes in self._untold_changes():
            changes.versions = [version for version in changes.versions if number not in (version.seq, changes.number)]

    def _add_sleep(self, sleep: e.Entry) -> None:
        """Join a summary to the changes of its sleep, which are committed just before it."""
        own_changes = [changes for changes in self._held if changes.number not in self._turn_messages]
        self._held = [changes for changes in self._held if changes.number in self._turn_messages]
        if own_changes:
            own_changes[-1].sleep = sleep
        self._pending.extend(own_changes or [sleep])

    def _change_notice(self, changes: _Changes) -> Iterator[Phrase]:
        """Yield the one notice of a batch. A sleep that has changed nothing to be seen is told as any other."""
        notes = describe_versions(self._ledger, changes.versions)
        if not notes:
            yield from self._notices_for(changes.sleep) if changes.sleep else ()
        elif changes.sleep:
            message_count, _ = self._count_removed(changes.sleep)
            yield change_notices.of_sleep(changes.number, notes, message_count)
        else:
            yield change_notices.of_batch(changes.number, notes, cause_of(self._ledger.get(changes.number)))

    def _notices_for(self, entry: e.Entry) -> Iterator[Phrase]:
        """Yield the notice for one entry, if it deserves one."""
        body = entry.body
        match body:
            case e.Closed(unattended=False) if not audiences.is_room(entry.audience):
                snapshot = self._ledger.get(entry.cites[0]) if entry.cites else None
                yield farewell_of(body, versions.path_of(snapshot))
            case e.Drop(why="closed" | "apart" | "quiet" | "outdated"):
                pass  # These drops are routine, and take nothing that the owner expects the model to see.
            case e.Sleep():
                yield from self._removal_notice(entry, "slept")
            case e.Drop():
                yield from self._removal_notice(entry, body.why)
            case e.Sign():
                yield from self._symbol_notice(entry.seq, body)
            case e.Setback() if body.purpose != "distill":  # Whoever asked to distill has had the error already.
                yield Phrase(f"notice.no_{body.purpose}", why=Phrase(f"cause.{body.cause}"))

    def _removal_notice(self, entry: e.Entry, code: str) -> Iterator[Phrase]:
        message_count, result_count = self._count_removed(entry)
        if message_count or code != "set_aside":
            yield Phrase(f"notice.{code}", count=message_count, results=result_count)

    def _count_removed(self, entry: e.Entry) -> tuple[int, int]:
        """Return how many messages and how many tool results a sleep or a drop took off the bench."""
        kinds = [removed.kind for removed in self._ledger.get_many(seqs_replaced_by(entry))]
        return kinds.count("message") + kinds.count("reply"), kinds.count("tool_call")

    def _symbol_notice(self, seq: int, sign: e.Sign) -> Iterator[Phrase]:
        """Say how a sign changed its symbol, if it did."""
        symbol = self._symbol_store.known.get(forms.key_of(sign.form))
        if not symbol:
            return
        change = "waits" if sign.weakness == "small_model" else symbol_change_by(symbol, seq)
        if change:
            yield Phrase(f"symbol.{change}", form=symbol.form, meaning=symbol.meaning, name=shlex.quote(symbol.form))
