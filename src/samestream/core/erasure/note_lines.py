"""The lines that an erase takes out of notes, snapshots and persona files."""

from collections.abc import Callable, Iterable, Mapping

from samestream.core import entries as e
from samestream.core.entries import Entry
from samestream.core.erasure.text_matches import ErasedWords, distinctive_terms
from samestream.core.memory import evidence, note_paths, versions
from samestream.core.memory.note_format import is_list_item, without_date
from samestream.core.recall.terms import split_keywords

# A line rests on a text if more than this share of its words are in that text.
RESTING_SHARE = 0.6

# A version that cites an entry of these kinds has that entry as the source of the lines that it adds.
LINE_SOURCE_KINDS = (*evidence.SPOKEN_KINDS, "tool_result")


class StruckLines:
    """This follows each file through its versions, and finds the lines that must go from each.

    A line is *struck* in the version that brought it, if that version was chosen or its source goes, and then in every
    later version that still has it. A version that has ever held such a line goes whole, and the file is written anew.
    """

    def __init__(self, words: ErasedWords, get: Callable[[int], Entry | None]) -> None:
        self.struck: dict[int, set[str]] = {}  # These are the struck lines, by the seq of each version that has any.
        self.emptied_notes: set[str] = set()  # Nothing is left of the notes with these paths.
        self._words = words
        self._get = get
        # An erased version no longer shows which lines it added. This has the texts that they rested on, by its seq.
        self._lost_sources: dict[int, list[str]] = {}

    def add(self, version: Entry, gone: Mapping[int, str], *, is_chosen: bool) -> bool:
        """Look at a file's next version, and return whether it goes. `gone` has the kinds of the entries that go."""
        base_seq = version.cites[-1] if version.cites else 0
        inherited = self.struck.get(base_seq, set())
        lost_sources = self._lost_sources.get(base_seq, [])
        source_goes = any(gone.get(seq) in LINE_SOURCE_KINDS for seq in version.cites)

        body = version.body
        if not isinstance(body, e.MemoryCommit):
            # It is erased already, so what is known of its lines is handed on to the next version.
            if source_goes:
                lost_sources = [*lost_sources, self._source_text(version, gone)]
            self._lost_sources[version.seq] = lost_sources
            if inherited:
                self.struck[version.seq] = inherited
            return False

        lines = _lines_of(version)
        struck = self._lines_known_to_go(lines, inherited, body.text or "")
        edited_lines = inherited - lines
        if note_paths.is_snapshot(body.path) and not is_chosen:
            saw_gone = bool(lost_sources) or not gone.keys().isdisjoint(version.cites)
            struck |= self._snapshot_items_to_go(lines, saw_gone)
        elif is_chosen or source_goes or lost_sources or edited_lines:
            readable_base, is_direct_base = self._readable_version(base_seq)
            new_lines = lines - _lines_of(readable_base)
            if is_chosen or (source_goes and is_direct_base):
                struck |= new_lines
            else:
                # The new lines may have several sources, or be a struck line reworded, so their words must decide.
                sources = [*lost_sources, *edited_lines]
                if source_goes:
                    sources.append(self._source_text(version, gone))
                struck |= {line for line in new_lines if _rests_on_any(line, sources)}

        if not (struck or inherited or is_chosen or source_goes or self._words.is_text_in_entry(version)):
            return False
        newly_struck = [without_date(line).lstrip("-*+# ") for line in struck - inherited]
        self._words.learn(newly_struck, is_chosen=is_chosen)
        self._record(version.seq, body.path, lines, struck)
        return True

    def _record(self, seq: int, path: str, lines: set[str], struck: set[str]) -> None:
        if struck:
            self.struck[seq] = struck
        if struck == lines and note_paths.is_note(path):
            self.emptied_notes.add(path)
        else:
            self.emptied_notes.discard(path)

    def _lines_known_to_go(self, lines: set[str], inherited: set[str], whole_text: str) -> set[str]:
        """Return the lines that were struck in the version before, or that hold the text which is being erased."""
        struck = {line for line in lines if line in inherited or self._words.is_text_in(line)}
        if struck or not self._words.is_text_in(whole_text):
            return struck
        # The text runs over the end of a line, so each line goes that has one of its words.
        text_terms = set(split_keywords(self._words.text))
        return {line for line in lines if not text_terms.isdisjoint(split_keywords(line))}

    def _snapshot_items_to_go(self, lines: set[str], saw_gone: bool) -> set[str]:
        """Return a snapshot's items that copy what goes. If its visit saw that, one word in common is enough.

        Like a summary, a snapshot does not say where each item comes from.
        """
        items = filter(is_list_item, lines)
        if not saw_gone:
            return set(filter(self._words.is_copied_in, items))
        return {item for item in items if self._words.is_copied_in(item) or self._words.is_echoed_in(item)}

    def _source_text(self, version: Entry, gone: Mapping[int, str]) -> str:
        """Return the text of a version's candidate, or if that is erased too, the text of its sources that go."""
        fetched = [self._get(seq) for seq in version.cites if seq in gone]
        cited = [entry for entry in fetched if entry]
        proposed_texts = [entry.body.text for entry in cited if isinstance(entry.body, e.Candidate)]
        if proposed_texts:
            return " ".join(proposed_texts)
        return " ".join(evidence.first_hand_text(entry) or "" for entry in cited)

    def _readable_version(self, seq: int) -> tuple[Entry | None, bool]:
        """Return the newest version from `seq` back that still has its body, and whether that is `seq` itself."""
        version = self._get(seq)
        is_same = True
        while version and version.kind == "memory_commit" and not version.body:
            version = self._get(version.cites[-1]) if version.cites else None
            is_same = False
        return version, is_same


def _lines_of(version: Entry | None) -> set[str]:
    text = versions.text_of(version) or ""
    return {line.strip() for line in text.splitlines() if line.strip()}


def _rests_on_any(line: str, sources: Iterable[str]) -> bool:
    line_terms = distinctive_terms(without_date(line))
    return any(len(line_terms & distinctive_terms(source)) > len(line_terms) * RESTING_SHARE for source in sources)
