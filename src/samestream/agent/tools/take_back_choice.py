"""What a call of `take_back` is about. A visit can name only what it may see, and a refusal tells of nothing else."""

import re
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

from samestream.agent.tools.file_access import may_read
from samestream.agent.tools.tool import ToolRefusal
from samestream.core import kinds
from samestream.core.entries import Audience, Entry
from samestream.core.fold import Bench
from samestream.core.memory import note_paths, versions
from samestream.core.memory.batches import batch_of
from samestream.core.recall.searchable_entries import TALK_KINDS
from samestream.core.trust import audiences
from samestream.core.trust.audiences import Reach
from samestream.ledger import benches
from samestream.ledger.retractions import as_heard, marks_since
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger

MAX_EXCHANGES = 50
MESSAGES_SEARCHED = 200  # The last exchanges are looked for among this many of the owner's newest messages.
MAX_ECHOED_ID_CHARS = 80
MAX_QUOTED_MESSAGES = 6
# An entry of one of these kinds shows that something was done, which "undo that" could be about.
DEED_KINDS = ("tool_call", "memory_commit", "outcome", "job", "grant", "forget", "restoration", "erase")


class _Exchange(NamedTuple):
    """These entries are, or are a part of, what counts as one exchange."""

    place: int  # The exchanges are in the order of these seqs.
    seqs: list[int]


class Chooser:
    """This finds what the model names, for the turn that answers `messages`."""

    def __init__(self, ledger: Ledger, bench: Bench, reach: Reach, messages: Collection[int]) -> None:
        self._ledger = ledger
        self._bench = bench
        self._reach = reach
        self._first_message = min(messages)

    def last_exchanges(self, count: int, *, from_any_bench: bool = False) -> list[int]:
        """Return the entries of so many exchanges before this one, also if they have left the bench.

        A forget, a seclusion or an erase counts as one exchange, and stands for the talk that it took.
        """
        messages = self._earlier_messages(MESSAGES_SEARCHED) if count else []
        if not messages:
            return []
        exchanges = []
        taken_seqs: set[int] = set()
        for mark in reversed(marks_since(self._ledger, messages[-1].seq)):
            own_seqs = {message.seq for message in messages}.intersection(mark.cites) - taken_seqs
            if own_seqs:
                taken_seqs |= own_seqs
                exchanges.append(self._exchange_for(mark, max(own_seqs), from_any_bench))

        for message in messages:
            ending = self._ledger.outcome(message.seq)
            # The resident's own reply is the farewell to a closing phrase.
            is_exchange = ending and not (ending.kind == "reply" and ending.actor == "resident")
            if ending and is_exchange and message.seq not in taken_seqs and self._is_known(message):
                exchanges.append(_Exchange(ending.seq, [message.seq]))
        places = sorted({exchange.place for exchange in exchanges})[-count:]
        return sorted({seq for exchange in exchanges if exchange.place in places for seq in exchange.seqs})

    def is_last_thing_done(self, version: Entry) -> bool:
        """Return whether the owner's previous turn made this version, and nothing else has been done since."""
        previous = self._earlier_messages(1)
        ending = self._ledger.outcome(previous[0].seq) if previous else None
        if not ending or batch_of(version) not in ending.cites:
            return False
        is_since = entries.c.seq.between(version.seq + 1, self._first_message)
        return not self._ledger.where(entries.c.kind.in_(DEED_KINDS), is_since, oldest=1)

    def quotable(self, seqs: Collection[int], listener: Audience) -> list[Entry]:
        """Return those of the owner's messages whose words the turn may be told without becoming any narrower."""
        messages = [entry for entry in self._ledger.get_many(seqs) if entry.kind == "message"]
        own_messages = [message for message in as_heard(self._ledger, messages) if message.actor == "owner"]
        heard = [message for message in own_messages if audiences.hears(listener, message.audience)]
        return list(islice(filter(self._is_known, reversed(heard)), MAX_QUOTED_MESSAGES))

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

    def _earlier_messages(self, count: int) -> list[Entry]:
        """Return the owner's last messages on this bench before the turn, newest first."""
        return self._ledger.where(
            entries.c.kind == "message",
            entries.c.actor == "owner",
            entries.c.bench == self._bench.view.bench,
            entries.c.seq.between(self._bench.view.bench, self._first_message - 1),
            newest=count,
        )

    def _exchange_for(self, mark: Entry, last_message: int, from_any_bench: bool) -> _Exchange:
        """Return the exchange that a forget, a seclusion or an erase counts as."""
        taken = self._ledger.get_many(mark.cites)
        talk = [entry for entry in taken if entry.kind in TALK_KINDS and entry.body]
        seqs = [entry.seq for entry in talk if from_any_bench or entry.bench == self._bench.view.bench]
        # A command leaves no word in the talk, so what it took counts where that stood.
        was_asked_in_talk = any(entry.kind in ("retraction", "order") for entry in taken)
        return _Exchange(mark.seq if was_asked_in_talk else last_message, seqs)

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
