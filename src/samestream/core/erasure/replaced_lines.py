"""The older lines that come back when an erase takes the lines which replaced them."""

from collections.abc import Callable, Collection, Mapping, Set
from typing import NamedTuple

from samestream.core.entries import Entry, Forget, Restoration, Seclusion
from samestream.core.memory.lineage import MAX_COMPARED_LINES, LineTrace, Traces, is_rewording, traces_of
from samestream.core.memory.note_format import line_key
from samestream.core.memory.versions import changed_blocks, text_of
from samestream.core.trust import audiences


class OldLine(NamedTuple):
    """This is a line as it stood before it was replaced."""

    text: str
    trace: LineTrace
    version: Entry  # This is the last version that had it.


class ReplacedLines:
    """This knows what each struck line has replaced. Nobody took that back, so it stands again once the change goes."""

    def __init__(self, get: Callable[[int], Entry | None]) -> None:
        self._get = get
        self._old_lines: dict[str, dict[str, OldLine]] = {}  # Both are by key: the struck line's, then the old one's.
        self._forgotten: set[int] = set()
        self._secluded: set[int] = set()

    def add_mark(self, mark: Entry) -> None:
        """Take note of what the owner has taken back before, since no line may come back out of that."""
        match mark.body:
            case Forget():
                self._forgotten.update(mark.cites)
            case Restoration():
                self._forgotten.difference_update(mark.cites)
            case Seclusion():
                self._secluded.update(mark.cites)

    def add_change(
        self, base: Entry, version: Entry, struck: Traces, struck_before: Collection[str], gone_sources: Set[int]
    ) -> None:
        """Record what the lines that are new in a version, and `struck`, have replaced in the version before."""
        old_traces = traces_of(base, self._get)
        for key, text_lines in _lines_replaced_by(struck, text_of(base) or "", text_of(version) or "").items():
            sources = struck[key].sources
            replaced = [OldLine(text_line, old_traces[line_key(text_line)], base) for text_line in text_lines]
            replaced = [old for old in replaced if old.trace.sources <= sources]

            standing: dict[str, OldLine] = {}
            for old in replaced:
                old_key = line_key(old.text)
                standing |= self._old_lines.get(old_key, {}) if old_key in struck_before else {old_key: old}

            # A change that rests only on what stays has made the older lines untrue, unless it has put one back.
            brought = sources.difference(*(old.trace.sources for old in replaced))
            if not brought or not brought.isdisjoint(gone_sources) or key in standing:
                self._old_lines.setdefault(key, {}).update(standing)

    def returning_to(self, version: Entry, struck: Traces) -> dict[str, list[OldLine]]:
        """Return the lines that take the place of a version's struck ones, by the keys of those."""
        returning = {}
        for key, trace in struck.items():
            old_lines = self._old_lines.get(key, {}).values()
            returning[key] = [old for old in old_lines if self._may_return(old, trace, version)]
        return returning

    def _may_return(self, old: OldLine, successor: LineTrace, version: Entry) -> bool:
        is_taken_back = old.version.seq in self._forgotten or old.version.seq in self._secluded
        is_heard = audiences.hears(version.audience, old.version.audience)
        # The same words in another note are another line, unless they have the old one's sources.
        return is_heard and not is_taken_back and old.trace.sources <= successor.sources


def _lines_replaced_by(keys: Collection[str], old_text: str, new_text: str) -> Mapping[str, list[str]]:
    """Return the lost lines that each of these new lines rewords. One that none rewords goes to those in its place."""
    kept_keys = set(map(line_key, new_text.splitlines()))
    lost = [
        (text_line, block)
        for block in changed_blocks(old_text, new_text)
        for text_line in block.old_lines
        if line_key(text_line) and line_key(text_line) not in kept_keys
    ]
    new_keys = kept_keys.difference(map(line_key, old_text.splitlines()))

    replaced: dict[str, list[str]] = {}
    for text_line, block in lost[:MAX_COMPARED_LINES]:
        heirs = {key for key in new_keys if is_rewording(line_key(text_line), key)}
        heirs = heirs or set(map(line_key, block.new_lines))
        for key in heirs.intersection(keys):
            replaced.setdefault(key, []).append(text_line)
    return replaced
