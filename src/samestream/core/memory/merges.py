"""How sources follow a line that one turn or sleep takes out of one note, and puts in other words into another."""

from collections import defaultdict
from typing import NamedTuple

from samestream.core.memory.lineage import MAX_COMPARED_LINES, LineTrace, is_rewording, likeness
from samestream.core.memory.note_format import claim_lines, without_origin
from samestream.core.memory.rewrites import Rewrite


class Intent(NamedTuple):
    """What a model has said about one of its writes."""

    is_tidying: bool = False
    is_quoted: bool = True


class _LostLine(NamedTuple):
    path: str
    trace: LineTrace
    is_replaced: bool  # The write that took it out has put other claims into the same file.
    is_tidied: bool


class _FreshLine(NamedTuple):
    path: str
    intent: Intent
    is_replacement: bool  # Its write has taken other lines out of the same file.


class Merges:
    """This remembers the lines that a batch has lost and gained. The two halves of a merge may come in either order."""

    def __init__(self) -> None:
        self._lost: dict[str, _LostLine] = {}
        self._fresh: dict[str, _FreshLine] = {}  # Its keys are without their marks of origin, which may yet change.
        self._copied: set[str] = set()

    @property
    def lost_lines(self) -> dict[str, LineTrace]:
        return {key: line.trace for key, line in self._lost.items()}

    def add(self, path: str, change: Rewrite, intent: Intent) -> None:
        """Take note of a write."""
        fresh_claims = [key for key in claim_lines(change.file.text or "") if key in change.fresh]
        fresh_line = _FreshLine(path, intent, is_replacement=bool(change.lost))
        self._fresh.update((without_origin(key), fresh_line) for key in fresh_claims)
        self._copied.update(key for key in change.added if key not in change.fresh)
        for key, trace in change.lost.items():
            self._lost[key] = _LostLine(path, trace, is_replaced=bool(fresh_claims), is_tidied=intent.is_tidying)

    def move(self, path: str, to: str) -> None:
        self._fresh = {key: line._replace(path=to) if line.path == path else line for key, line in self._fresh.items()}

    def forebears_by_path(self) -> dict[str, dict[str, list[LineTrace]]]:
        """Return, for the fresh lines of each file, the traces of the lines of other files that they succeed."""
        forebears: dict[str, dict[str, list[LineTrace]]] = defaultdict(lambda: defaultdict(list))
        for key, lost in list(self._lost.items())[-MAX_COMPARED_LINES:]:
            for heir in self._heirs_of(key, lost):
                forebears[self._fresh[heir].path][heir].append(lost.trace)
        return forebears

    def _heirs_of(self, key: str, lost: _LostLine) -> list[str]:
        """Return the fresh lines that reword a lost one.

        A translation or a free wording has little in common with it. But tidying neither brings nor drops a fact, so
        then it has gone to the likeliest of the lines that no quote accounts for.
        """
        elsewhere = {heir: line for heir, line in self._fresh.items() if line.path != lost.path}
        rewordings = [heir for heir in elsewhere if is_rewording(key, heir)]
        if rewordings or lost.is_replaced or key in self._copied or not claim_lines(key):
            return rewordings

        def may_succeed(heir: str, line: _FreshLine) -> bool:
            if line.intent.is_quoted or not (line.intent.is_tidying or lost.is_tidied):
                return False
            # A replacement is accounted for by its own file, unless it has taken over some words of the lost line.
            return not line.is_replacement or likeness(key, heir) > 0

        possible = [heir for heir, line in elsewhere.items() if may_succeed(heir, line)]
        best = max((likeness(key, heir) for heir in possible), default=0)
        return [heir for heir in possible if likeness(key, heir) == best]
