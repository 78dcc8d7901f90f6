"""The lines that an erase follows by their text, because it takes them without taking what they rest on.

These are the lines of a chosen note or version, and those that hold the erased text.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from samestream.core.entries import Entry
from samestream.core.memory.batches import base_seq_of, batch_of, undone_by
from samestream.core.memory.lineage import MAX_COMPARED_LINES, LineTrace, is_rewording, traces_of
from samestream.core.memory.note_format import claim_lines
from samestream.core.memory.versions import text_of

PASTE_MS = 60 * 60 * 1000  # A line that the owner writes this soon before or after cutting the same line was pasted.


class _Departure(NamedTuple):
    """A line has left a chosen note."""

    key: str
    sources: frozenset[int]
    version: Entry  # This is the first version without it.
    first_seen_at: int


class FollowedLines:
    """This knows a line again in any file. The same words are the same line only if they have a source in common.

    So the lines that many notes have from one template do not go together.
    """

    def __init__(self) -> None:
        self.spared: set[str] = set()  # The lines with these keys go from the chosen notes, and stay in any other.
        self._sources: dict[str, frozenset[int]] = {}
        self._departures: dict[str, list[_Departure]] = {}
        self._departures_by_batch: dict[int, list[_Departure]] = {}

    def __bool__(self) -> bool:
        return bool(self._sources)

    def __contains__(self, key: str) -> bool:
        return key in self._sources

    def add(self, key: str, trace: LineTrace) -> None:
        if key not in self.spared:
            self._sources[key] = self._sources.get(key, frozenset()) | trace.sources

    def add_note(self, versions: Sequence[Entry], get: Callable[[int], Entry | None], copied: Collection[str]) -> None:
        """Follow all lines that these versions of a note have held. They are in order, and may be of merged notes too.

        `copied` has the lines that the note and another file both have now. Those were not moved, and are spared.
        """
        self.spared.update(copied)
        traces_by_seq: dict[int, dict[str, LineTrace]] = {}
        claims_by_seq: dict[int, set[str]] = {}
        first_seen_at: dict[str, int] = {}
        for version in versions:
            if not version.body:
                continue
            traces = traces_by_seq[version.seq] = traces_of(version, get, traces_by_seq)
            claims = claims_by_seq[version.seq] = set(claim_lines(text_of(version) or ""))
            for key in claims & traces.keys():
                self.add(key, traces[key])
                first_seen_at.setdefault(key, version.at)

            lost_keys = claims_by_seq.get(base_seq_of(version), set()) - claims
            if undone_by(version) and text_of(version) is not None:
                self._spare(lost_keys)  # An undo has sent them back to where they came from.
            for key in lost_keys & self._sources.keys():
                self._add_departure(_Departure(key, self._sources[key], version, first_seen_at[key]))

    def may_be_in(self, version: Entry, keys: Iterable[str]) -> bool:
        """Return whether a version is worth a closer look. This is cheap, because it needs no traces."""
        return batch_of(version) in self._departures_by_batch or any(key in self._sources for key in keys)

    def has_come_to(self, version: Entry, key: str, trace: LineTrace) -> bool:
        """Return whether a line that is new in a version is one of the followed lines."""
        if key in self.spared:
            return False
        if not self._sources.get(key, frozenset()).isdisjoint(trace.sources):
            return True
        if trace.by_hand:
            departures = self._departures.get(key, ())
            return any(_is_pasted(departure, version) for departure in departures)
        # The agent may reword a line as it moves it.
        departures = self._departures_by_batch.get(batch_of(version), [])[:MAX_COMPARED_LINES]
        return any(
            departure.sources and departure.sources <= trace.sources and is_rewording(departure.key, key)
            for departure in departures
        )

    def _add_departure(self, departure: _Departure) -> None:
        self._departures.setdefault(departure.key, []).append(departure)
        self._departures_by_batch.setdefault(batch_of(departure.version), []).append(departure)

    def _spare(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.spared.add(key)
            self._sources.pop(key, None)


def _is_pasted(departure: _Departure, version: Entry) -> bool:
    is_near = abs(version.at - departure.version.at) <= PASTE_MS
    return is_near and departure.version.actor == "owner" and version.at > departure.first_seen_at
