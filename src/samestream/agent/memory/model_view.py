"""What a model had before it when it asked for a change to memory."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from samestream.core.bench.contents import entries_in_request
from samestream.core.entries import Entry, Errand, MemoryCommit, ToolCall, ToolResult
from samestream.core.fold import Bench
from samestream.core.memory import note_paths, versions
from samestream.core.memory.grounds import Talk
from samestream.core.memory.lineage import LineTrace, traces_of
from samestream.core.memory.note_format import without_date, without_origin
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.memory.voices import Words, words_in
from samestream.ledger.store import Ledger
from samestream.models.answer import parse_call_arguments

MAX_NOTES_READ = 20  # A line may be copied with its sources from this many of the notes that were read last.
LOOKUP_KINDS = ("tool_result", "recall")
HIDING_KINDS = ("drop", "trim")


class ModelView:
    """This reads a model's bench, and follows its citations into the ledger.

    `turns` has the entries of the turns at issue, and `request` is the seq of the request that the model answered.
    """

    def __init__(
        self, ledger: Ledger, bench: Bench, turns: Sequence[Sequence[Entry]], request: int, errand: int = 0
    ) -> None:
        self._ledger = ledger
        self._entries = entries_in_request(bench)
        self._turns = turns
        self._errand = errand  # This opened the side turn, if it is one.
        self.request = request

    def talk(self) -> Talk:
        """Sort all the words in view by how near they are to the change."""
        turns = [self._with_hidden(turn) for turn in self._turns]
        at_issue = [entry for turn in turns for entry in turn]
        side_rounds = [entry for entry in self._entries if self._errand and entry.bench == self._errand]
        recalled = [*side_rounds, *self._copied_by([*at_issue, *side_rounds]), *self._shown_by_errand]
        near_seqs = {entry.seq for entry in (*at_issue, *recalled)}
        earlier = [entry for entry in (*self._entries, *self._copied) if entry.seq not in near_seqs]
        return Talk(
            turns=[self._words_in(turn) for turn in turns],
            recalled=self._words_in(recalled),
            earlier=self._words_in(earlier),
            is_side_turn=bool(self._errand),
        )

    def has_shown(self, keys: Iterable[str]) -> bool:
        """Return whether the model has these lines in view, from a lookup or because it wrote them itself."""
        texts = []
        for entry in self._entries:
            body = entry.body
            if isinstance(body, ToolResult | Errand):
                texts.append(body.text)
            elif isinstance(body, MemoryCommit) and body.path not in PERSONA_FILES:
                texts.append(body.delta)
            elif isinstance(body, ToolCall) and entry.seq < self.request:
                texts.append(str(parse_call_arguments(body.arguments).get("text", "")))
        shown = "\n".join(texts)
        return all(without_date(without_origin(key)) in shown for key in keys)

    def lines_of_notes_read(self, but: str) -> dict[str, LineTrace]:
        """Return the lines that other notes have now, of those notes that the model has been shown."""
        shown = [*self._entries, *self._shown_by_errand, *self._copied]
        paths = dict.fromkeys(versions.path_of(entry) for entry in shown if entry.kind == "memory_commit")
        lines: dict[str, LineTrace] = {}
        for path in list(paths)[-MAX_NOTES_READ:]:
            # A snapshot sums up a whole visit, so its lines do not show what they rest on.
            if path != but and not note_paths.is_snapshot(path):
                lines.update(traces_of(self._ledger.version(path), self._ledger.get))
        return lines

    @cached_property
    def _shown_by_errand(self) -> list[Entry]:
        """The notes that a side turn's question quotes, and for a sleep all the talk that it covers."""
        errand = next((entry for entry in self._entries if entry.seq == self._errand), None)
        if not errand or not isinstance(errand.body, Errand):
            return []
        cited = self._fetch(set(errand.cites))
        return [entry for entry in cited if errand.body.purpose == "sleep" or entry.kind == "memory_commit"]

    @cached_property
    def _copied(self) -> list[Entry]:
        return self._copied_by(self._entries)

    def _copied_by(self, entries: Iterable[Entry]) -> list[Entry]:
        """Return the entries whose text these lookups repeat."""
        seqs = {seq for entry in entries if entry.kind in LOOKUP_KINDS for seq in entry.cites}
        return self._fetch(seqs)

    def _with_hidden(self, turn: Sequence[Entry]) -> list[Entry]:
        """Return a turn with the results that were trimmed or dropped in it. A planted text could ask for that.

        The mark of a trim or a drop can itself be dropped, as it is again and again in a long task.
        """
        first_seq = min((entry.seq for entry in turn), default=0)
        results: list[Entry] = []
        hidden = turn
        while hidden:
            cited = {seq for entry in hidden if entry.kind in HIDING_KINDS for seq in entry.cites if seq > first_seq}
            hidden = self._fetch(cited)
            results += [entry for entry in hidden if entry.kind == "tool_result"]
        return [*turn, *sorted(results, key=lambda entry: entry.seq)]

    def _fetch(self, seqs: set[int]) -> list[Entry]:
        return self._ledger.get_many(seqs - self._ledger.forgotten_among(seqs)) if seqs else []

    def _words_in(self, entries: Iterable[Entry]) -> list[Words]:
        return [words for entry in entries for words in words_in(entry, self._ledger.get)]
