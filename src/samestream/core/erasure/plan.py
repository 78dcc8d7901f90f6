"""The plan of a forget or an erase: the entries that the owner chose, their copies, and whatever rests on them.

An entry cites only earlier ones, and a copy cites what it copies. So one pass over the ledger in order finds it all.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import cast

from samestream.core import entries as e
from samestream.core import kinds
from samestream.core.entries import Entry
from samestream.core.erasure.fields import ErasableBody, texts_of
from samestream.core.memory import evidence, notes, versions
from samestream.core.recall.passages import searched_body
from samestream.core.recall.terms import folded, keywords, sentences
from samestream.core.symbols import forms

# An erase or a forget can take the entries of these kinds.
CONTENT = kinds.names_where(lambda kind: kind.is_erasable)

PASSAGE = 12  # A passage of this many bytes is taken not to recur by chance.
OPENING_CHARS = 40  # The copies of a sentence are recognised by this much of its beginning.
MAX_OPENINGS = 2000  # Every later entry is searched for each opening, so their number is bounded.


def plain(text: str) -> str:
    """Return text in the form in which an erase compares it.

    That has no letter case or accents, single spaces, and none between digits or beside a Chinese character.
    """
    single_spaced = " ".join(folded(text).split())
    return re.sub(r"(?<=\d) (?=\d)|(?<=[^ -~]) | (?=[^ -~])", "", single_spaced)


def words_of(entry: Entry) -> str:
    """Return all that an entry holds of anyone's words, in the form that `plain` gives."""
    if entry.body is None or entry.kind not in CONTENT:
        return ""
    joined = " | ".join(texts_of(cast(ErasableBody, entry.body)))
    return plain(joined.replace("silt/", "/"))  # Otherwise, erasing the word "silt" would take every note.


def distinctive_terms(text: str) -> set[str]:
    """Return the terms by which a text can be recognised in other words. One Chinese character is too little."""
    return {term for term in keywords(text) if len(term) > 1 and term not in evidence.FILLER_TERMS}


class ErasedWords:
    """Collects the words of what goes, and recognises them in other texts.

    A *copy* repeats how a sentence begins. An *echo* only shares a word with what was chosen. That is enough to take a
    sentence out of a summary, which says things in other words and cites no source for them.
    """

    def __init__(self, text: str, form: str) -> None:
        self.text = text  # The owner asked to erase this text, if any. It is in the form that `plain` gives.
        self.openings: set[str] = set()  # The chosen sentences and the struck lines begin with these.
        self._form = form  # This is the key of a symbol that goes. It may be empty.
        self._chosen_terms: set[str] = set()

    def learn_entry(self, entry: Entry) -> None:
        """Collect the sentences of an entry that recall can find, since other entries may hold copies of them."""
        body = searched_body(entry)
        if body is not None and not isinstance(body, e.MemoryCommit):  # Of a file, only the struck lines count.
            self.learn(sentences(body.text), is_chosen=True)

    def learn(self, parts: Iterable[str], *, is_chosen: bool) -> None:
        """Collect sentences or lines that go. Only those that were chosen have echoes."""
        for part in parts:
            opening = plain(part).strip('"')[:OPENING_CHARS]
            if len(self.openings) < MAX_OPENINGS and len(opening.encode()) >= PASSAGE:
                self.openings.add(opening)
            if is_chosen:
                self._chosen_terms.update(distinctive_terms(part))

    def is_text_in(self, text: str) -> bool:
        return bool(self.text) and self.text in plain(text)

    def is_text_in_entry(self, entry: Entry) -> bool:
        return bool(self.text) and self.text in words_of(entry)

    def is_copied_in(self, text: str) -> bool:
        """Return whether a text holds the erased text, or the beginning of a sentence that goes."""
        plain_text = plain(text)
        if self.text and self.text in plain_text:
            return True
        return any(opening in plain_text for opening in self.openings)

    def is_echoed_in(self, text: str) -> bool:
        """Return whether a text holds the erased symbol, the erased text, or any word of what was chosen."""
        if self._form and forms.holds(forms.key(text), self._form):
            return True
        return not self._chosen_terms.isdisjoint(distinctive_terms(text)) or self.is_text_in(text)


# A line rests on a text if more than this share of its words are in that text.
RESTING_SHARE = 0.6

# A version that cites an entry of these kinds has that entry as the source of the lines that it adds.
SOURCE_KINDS = (*evidence.SPOKEN_KINDS, "tool_result")


class StruckLines:
    """Follows each file through its versions, and finds the lines that must go from each.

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
        source_goes = any(gone.get(seq) in SOURCE_KINDS for seq in version.cites)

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
        if notes.is_snapshot(body.path) and not is_chosen:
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
        newly_struck = [notes.undated(line).lstrip("-*+# ") for line in struck - inherited]
        self._words.learn(newly_struck, is_chosen=is_chosen)
        self._record(version.seq, body.path, lines, struck)
        return True

    def _record(self, seq: int, path: str, lines: set[str], struck: set[str]) -> None:
        if struck:
            self.struck[seq] = struck
        if struck == lines and notes.is_note(path):
            self.emptied_notes.add(path)
        else:
            self.emptied_notes.discard(path)

    def _lines_known_to_go(self, lines: set[str], inherited: set[str], whole_text: str) -> set[str]:
        """Return the lines that were struck in the version before, or that hold the text which is being erased."""
        struck = {line for line in lines if line in inherited or self._words.is_text_in(line)}
        if struck or not self._words.is_text_in(whole_text):
            return struck
        # The text runs over the end of a line, so each line goes that has one of its words.
        text_terms = set(keywords(self._words.text))
        return {line for line in lines if not text_terms.isdisjoint(keywords(line))}

    def _snapshot_items_to_go(self, lines: set[str], saw_gone: bool) -> set[str]:
        """Return a snapshot's items that copy what goes. If its visit saw that, one word in common is enough.

        Like a summary, a snapshot does not say where each item comes from.
        """
        items = filter(notes.is_item, lines)
        return {
            item for item in items if self._words.is_copied_in(item) or (saw_gone and self._words.is_echoed_in(item))
        }

    def _source_text(self, version: Entry, gone: Mapping[int, str]) -> str:
        """Return the text of a version's candidate, or if that is erased too, the text of its sources that go."""
        fetched = [self._get(seq) for seq in version.cites if seq in gone]
        cited = [entry for entry in fetched if entry]
        proposed_texts = [entry.body.text for entry in cited if isinstance(entry.body, e.Candidate)]
        if proposed_texts:
            return " ".join(proposed_texts)
        return " ".join(evidence.first_hand(entry) or "" for entry in cited)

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
    line_terms = distinctive_terms(notes.undated(line))
    return any(len(line_terms & distinctive_terms(source)) > len(line_terms) * RESTING_SHARE for source in sources)


# These kinds are written during a turn, between its messages and its end, and they go with it.
TRAFFIC = kinds.names_where(lambda kind: kind.erase in ("turn", "round"))


class ErasurePlan:
    """Works out what goes. Call `add` with every entry in order, from the first that may be chosen, and then `close`.

    `chosen` tells whether the owner chose an entry, and `get` fetches an earlier one by its seq. Whatever holds `text`,
    given in the form that `plain` makes, goes too. `form` is the key of a symbol that goes.
    """

    def __init__(
        self, chosen: Callable[[Entry], bool], get: Callable[[int], Entry | None], text: str = "", form: str = ""
    ) -> None:
        self.text = text
        self.gone: dict[int, str] = {}  # This has the kind of each entry that goes, by its seq.
        self.words = ErasedWords(text, form)
        self.lines = StruckLines(self.words, get)
        self._is_chosen = chosen
        self._get = get
        # These imports were chosen whole. One that goes only for a word in the name of a file keeps its messages.
        self._chosen_imports: set[int] = set()

        # The rest is about the turn that the pass has reached.
        self._turn_entries: list[Entry] = []
        self._turn_goes = False  # It answers a message that goes.
        self._is_about_gone_file = False  # A file goes, and its message has not yet been answered.
        self._is_set_aside = False  # Something that goes was set aside, so no later turn will answer it.
        self._next_result_goes = False  # The agent dropped something that goes, and its call holds a conclusion of it.

    @property
    def struck(self) -> dict[int, set[str]]:
        """The lines that must go from each version of a file that has any, by the version's seq."""
        return self.lines.struck

    def add(self, entry: Entry) -> None:
        """Decide whether the next entry goes."""
        body = entry.body
        cites_gone = not self.gone.keys().isdisjoint(entry.cites)
        if entry.kind == "turn":
            if cites_gone:
                self._turn_goes = True
        elif isinstance(body, e.Drop) and cites_gone:
            self._add_drop(body)
        elif kinds.of(entry).erase == "lines":
            version_goes = self.lines.add(entry, self.gone, is_chosen=self._is_chosen(entry))
            if version_goes:
                self.gone[entry.seq] = entry.kind
        elif entry.kind in CONTENT and body:
            self._add_content(entry, cites_gone)

        is_consultation = isinstance(body, e.Errand) and body.purpose == "consult"
        if entry.kind in TRAFFIC or is_consultation:
            self._turn_entries.append(entry)
        elif entry.kind in ("reply", "failure"):
            self._end_turn(entry)

    def close(self) -> None:
        """Finish the turn that the pass has reached, by taking the whole of each round of which a part goes.

        A call cannot stay on a bench without its result, and its remark and the other calls may hold a copy.
        """
        round_by_seq: dict[int, int] = {}  # A round is known by the seq of the entry that opens it.
        for entry in self._turn_entries:
            if kinds.of(entry).erase == "turn":
                round_by_seq[entry.seq] = entry.seq
            else:
                round_by_seq[entry.seq] = round_by_seq.get(entry.cites[0], entry.cites[0])

        gone_rounds = {round_seq for seq, round_seq in round_by_seq.items() if seq in self.gone}
        for entry in self._turn_entries:
            if entry.body and round_by_seq[entry.seq] in gone_rounds:
                self.gone[entry.seq] = entry.kind
        self._turn_entries = []
        self._is_set_aside = False

    def holds(self, text: str) -> bool:
        """Return whether a text has a copy of something that goes."""
        return self.words.is_copied_in(text)

    def rest_of(self, summary: str) -> str:
        """Return what can stay of a summary.

        A summary cites no source for a sentence, so every sentence goes that shares a word with what was chosen.
        """
        kept_lines = []
        for line in summary.splitlines():
            kept_sentences = [sentence for sentence in sentences(line) if not self.words.is_echoed_in(sentence)]
            if kept_sentences:
                kept_lines.append(" ".join(kept_sentences))
        return "\n".join(kept_lines)

    def _add_drop(self, drop: e.Drop) -> None:
        """Take note that something which goes has left the bench."""
        self._is_set_aside = drop.why == "set_aside"
        self._next_result_goes = drop.why == "digested"
        if drop.why == "private":
            self._turn_goes = False  # A private turn leaves the bench even if it failed, so no later one answers it.

    def _add_content(self, entry: Entry, cites_gone: bool) -> None:
        """Decide on an entry that goes whole or not at all."""
        is_chosen = self._is_chosen(entry)
        holds_text = self.words.is_text_in_entry(entry)
        if is_chosen or (holds_text and entry.kind in evidence.SPOKEN_KINDS):
            self.words.learn_entry(entry)
        if not (is_chosen or holds_text or self._derives_from_gone(entry, cites_gone)):
            return

        self.gone[entry.seq] = entry.kind
        if is_chosen and entry.kind == "import":
            self._chosen_imports.add(entry.seq)
        if entry.kind == "file" and not cites_gone:
            self._take_carrier(entry)
        if entry.kind == "file" and entry.actor != "agent":
            self._is_about_gone_file = True
        if self._is_about_gone_file and entry.kind in ("file", "reply"):
            self.words.learn_entry(entry)  # A picture has no words but those of the reply that describes it.

    def _take_carrier(self, file: Entry) -> None:
        """Take the message or reply that a file came with, as it holds a part of the file, and so its other files."""
        carrier = self._get(file.cites[0])
        if not carrier or not isinstance(carrier.body, e.Message | e.Reply):
            return
        self.gone[carrier.seq] = carrier.kind
        self.words.learn_entry(carrier)
        file_seqs = [attached.seq for attached in carrier.body.files if attached.seq]
        for seq in file_seqs:
            self.gone[seq] = "file"
            stored_file = self._get(seq)
            if stored_file:
                self.words.learn_entry(stored_file)

    def _end_turn(self, ending: Entry) -> None:
        """Close the turn. If it failed, its message is still on the bench, so the next turn answers it and goes too."""
        next_turn_goes = ending.kind == "failure" and self._turn_goes and not self._is_set_aside
        self.close()
        if self._turn_goes and not next_turn_goes:
            self._is_about_gone_file = False
        self._turn_goes = next_turn_goes

    def _derives_from_gone(self, entry: Entry, cites_gone: bool) -> bool:
        """Return whether an entry that was not itself chosen is a copy of something that goes, or rests on it."""
        body = entry.body
        match body:
            case e.Message(source=e.Source()) | e.File():
                return cites_gone
            case e.Message():
                return False  # What a person said stays unless it is chosen, whatever it repeats.
            case e.Imported():
                return not self._chosen_imports.isdisjoint(entry.cites)
            case e.Job() if self._cites_gone_kind(entry, "import"):
                return False  # An imported job may be in use by now.
            case e.ToolResult() if self._next_result_goes:
                self._next_result_goes = False
                return True
            case e.Reply() | e.Failure() | e.Remark() | e.ToolResult(outside=True):
                return cites_gone or self._turn_goes
            case e.Sleep():
                return any(map(self.words.is_echoed_in, sentences(body.text)))
            case e.Candidate() if not entry.cites:  # Its quote was not found, so only its words can give it away.
                return self.words.is_echoed_in(f"{body.text} {body.quote}")
            case e.Sign(weakness=str()) if self._turn_goes or self.words.is_echoed_in(" ".join(texts_of(body))):
                return True  # A weak sign may cite nothing either.
            case e.Instructions():
                lists_emptied_note = any(path in body.index for path in self.lines.emptied_notes)
                copies_gone_file = cites_gone and bool(body.files)
                return lists_emptied_note or copies_gone_file or self._cites_gone_kind(entry, "sign")

        if cites_gone or (self._turn_goes and entry.kind in TRAFFIC):
            return True
        return bool(self.words.openings) and self.words.is_copied_in(words_of(entry))

    def _cites_gone_kind(self, entry: Entry, kind: str) -> bool:
        return any(self.gone.get(seq) == kind for seq in entry.cites)
