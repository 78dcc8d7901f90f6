"""Finding the talk that must follow a note into a narrower audience."""

from collections.abc import Iterable

from samestream.core.entries import Audience, Entry
from samestream.core.memory import note_paths, versions
from samestream.core.memory.batches import moved_to
from samestream.core.memory.lineage import traces_of
from samestream.core.trust import audiences
from samestream.ledger import derived_entries, tasks
from samestream.ledger.retractions import as_heard
from samestream.ledger.store import Ledger
from samestream.memory.version_chain import previous_version, walk_versions


class NarrowedTalk:
    """This collects, for one change to a note, the entries that are to have `audience` from here on.

    What belongs to a turn or a task that is still under way cannot leave its bench yet. It is left out, and
    `is_complete` is then false.
    """

    def __init__(self, ledger: Ledger, audience: Audience, running_tasks: Iterable[int]) -> None:
        self._ledger = ledger
        self._running_tasks = set(running_tasks)  # These are the visits of the tasks.
        self.audience = audience
        self.entries: dict[int, Entry] = {}
        self.is_complete = True

    def add_dictation(self, messages: Iterable[Entry]) -> None:
        """Add the messages that a note was written from, their turns, and the work that they began."""
        for message in messages:
            self._add_exchange(message)
        # A turn's work can begin further turns, which can begin further work.
        count = 0
        while count < len(self.entries):
            count = len(self.entries)
            for entry in derived_entries.work_from(self._ledger, list(self.entries)):
                if entry.kind == "message":
                    self._add_exchange(entry)
                else:
                    self._add([entry])

    def add_move(self, last_version: Entry) -> None:
        """Add what a note's lines came from, and the answers that were made after reading it, in its old place."""
        traces = traces_of(last_version, self._ledger.get)
        for message in messages_among(self._ledger, {seq for trace in traces.values() for seq in trace.sources}):
            self._add_exchange(message)
        for lookup in self._wider_lookups_of(last_version):
            if self._is_in_task(lookup):
                self._add_task(lookup.visit)
            elif self._is_in_side_turn(lookup):
                self._add([lookup])
            else:
                self._add_answer(derived_entries.ending_of_turn(self._ledger, lookup))

    def add_unsharing(self, last_version: Entry) -> None:
        """Add each room's talk from the turn in which it first looked a note up, since any of that may repeat it."""
        first_by_room: dict[Audience, Entry] = {}
        for lookup in self._wider_lookups_of(last_version):
            if audiences.is_room(lookup.audience):
                first_by_room.setdefault(lookup.audience, lookup)
        for lookup in first_by_room.values():
            self._add_room_from(lookup)

    def _add_room_from(self, lookup: Entry) -> None:
        opening = self._ledger.get(lookup.visit)
        if not opening:
            return
        # The question comes before the lookup, and must not stay behind without its answer.
        ending = None if self._is_in_side_turn(lookup) else derived_entries.ending_of_turn(self._ledger, lookup)
        questions = derived_entries.messages_answered_by(self._ledger, ending) if ending else []
        answer = derived_entries.answer_ended_by(self._ledger, ending) if ending else []
        talk = derived_entries.talk_on_bench(self._ledger, opening.bench, ending.seq if ending else lookup.seq)

        steps = [entry for entry in talk if entry.kind in derived_entries.TRAFFIC_KINDS]
        if steps and not derived_entries.ending_of_turn(self._ledger, steps[-1]):
            self.is_complete = False
            return
        waiting = self._ledger.unanswered_messages()
        finished = [entry for entry in talk if entry.seq not in waiting and waiting.keys().isdisjoint(entry.cites)]
        self._add([lookup, *questions, *answer, *finished])

    def _add_exchange(self, message: Entry) -> None:
        """Add a message with its turn. A task's brief goes with the task, and with the turn that asked for that."""
        if message.seq in self.entries or audiences.is_room(message.audience):
            return
        if self._is_in_task(message):
            self._add_task(message.visit)
            for order in self._ledger.get_many(message.cites):
                for question in messages_among(self._ledger, order.cites):
                    self._add_exchange(question)
            return
        ending = derived_entries.ending_of_turn(self._ledger, message)
        self._add_answer(ending)
        if ending:
            self._add(derived_entries.messages_answered_by(self._ledger, ending))

    def _add_answer(self, ending: Entry | None) -> None:
        if ending:
            self._add(derived_entries.answer_ended_by(self._ledger, ending))
        else:
            self.is_complete = False

    def _add_task(self, visit: int) -> None:
        """Add all of a background task, and the orders that hold its brief and its steering."""
        if visit in self._running_tasks:
            self.is_complete = False
            return
        talk = tasks.entries_of_task(self._ledger, visit, derived_entries.TALK_KINDS)
        order_seqs = {seq for entry in talk if entry.kind == "message" for seq in entry.cites}
        self._add([*talk, *self._ledger.get_many(order_seqs)])

    def _add(self, found: list[Entry]) -> None:
        self.entries |= {entry.seq: entry for entry in (*found, *derived_entries.files_of(self._ledger, found))}

    def _wider_lookups_of(self, last_version: Entry) -> list[Entry]:
        seqs = [version.seq for version in walk_versions(self._ledger, last_version)]
        return wider_among(self._ledger, derived_entries.lookups_of(self._ledger, seqs), self.audience)

    def _is_in_task(self, entry: Entry) -> bool:
        opening = self._ledger.get(entry.visit) if entry.visit else None
        return opening is not None and bool(opening.cites)

    def _is_in_side_turn(self, entry: Entry) -> bool:
        opening = self._ledger.get(entry.bench) if entry.bench else None
        return opening is not None and opening.kind == "errand"


def talk_to_narrow(
    ledger: Ledger, change: Entry, running_tasks: Iterable[int], is_first_look: bool
) -> NarrowedTalk | None:
    """Return the talk that follows a version or a candidate into its audience, or None if it narrows nothing."""
    path = getattr(change.body, "path", "")
    if not note_paths.is_note(path):
        return None
    base = previous_version(ledger, change) if change.kind == "memory_commit" else None
    audience = _audience_after(ledger, change)

    if base and moved_to(change) and not audiences.hears(audiences.narrowest("owner", [base.audience]), audience):
        talk = NarrowedTalk(ledger, audience, running_tasks)
        talk.add_move(base)
        if base.audience == "shared":
            talk.add_unsharing(base)
        return talk
    if base and base.audience == "shared" != audience:
        talk = NarrowedTalk(ledger, "owner", running_tasks)
        talk.add_unsharing(base)
        return talk

    if change.actor != "agent" or change.audience not in audiences.NARROW_AUDIENCES:
        return None
    messages = messages_among(ledger, change.cites)
    # At a later look the messages may be done already, while the work that they began is not.
    if not (wider_among(ledger, messages, change.audience) or (messages and not is_first_look)):
        return None
    talk = NarrowedTalk(ledger, change.audience, running_tasks)
    talk.add_dictation(messages)
    return talk


def messages_among(ledger: Ledger, seqs: Iterable[int]) -> list[Entry]:
    """Return the messages among these entries. A file stands for the message that it came with."""
    found = ledger.get_many(seqs)
    found += ledger.get_many(entry.cites[0] for entry in found if entry.kind == "file")
    return [entry for entry in found if entry.kind == "message"]


def wider_among(ledger: Ledger, found: Iterable[Entry], audience: Audience) -> list[Entry]:
    """Return the entries that still have their words, and can by now be heard more widely than that audience."""
    heard = as_heard(ledger, [entry for entry in found if entry.body])
    return [entry for entry in heard if audiences.narrowed_to(entry.audience, audience) != entry.audience]


def _audience_after(ledger: Ledger, change: Entry) -> Audience:
    """Return who may hear a note's lines after a change. Those of a deleted note are shared no more."""
    if change.kind != "memory_commit" or versions.text_of(change) is not None:
        return change.audience
    if not moved_to(change):
        return "owner"
    return versions.audience_of(moved_to(change), ledger.version(moved_to(change)))
