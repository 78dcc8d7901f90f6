"""What goes with the entries that the owner has chosen to forget or erase: their copies, and what rests on them.

Entries cite only earlier ones, so one pass in order finds it all.
"""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeAlias, assert_never, cast

import msgspec
from msgspec.structs import astuple

from samestream.core import entries as e
from samestream.core import kinds
from samestream.core.entries import Entry
from samestream.core.memory import evidence, notes, versions
from samestream.core.recall.passages import searched_body
from samestream.core.recall.terms import folded, keywords, sentences
from samestream.core.symbols import forms

# These are the kinds that an erase can take. A test holds the union equal to the table in `kinds.py`.
ErasableBody: TypeAlias = (
    e.Message | e.File | e.Remark | e.ToolCall | e.ToolResult | e.Reply | e.Failure | e.Opinion | e.Instructions
    | e.Recall | e.Sleep | e.Setback | e.Errand | e.MemoryCommit | e.Candidate | e.Sign | e.Gloss | e.Import
    | e.Imported | e.Manner | e.Job | e.Grant | e.Order | e.Outcome | e.Bulletin
)  # fmt: skip

CONTENT = kinds.names_where(lambda kind: kind.is_erasable)
TRAFFIC = kinds.names_where(lambda kind: kind.erase in ("turn", "round"))  # of a turn, between its messages and its end
PASSAGE = 12  # bytes, from which a passage is taken not to recur by chance
OPENING = 40  # characters of a sentence by which its copies are known
MOST_PASSAGES = 2000
RESTS_ON = 0.6  # of a line's words


def plain(text: str) -> str:
    """Without letter case or accents, nor the spaces that people put between digits or Chinese characters."""
    return re.sub(r"(?<=\d) (?=\d)|(?<=[^ -~]) | (?=[^ -~])", "", " ".join(folded(text).split()))


def words_of(entry: Entry) -> str:
    """All that an entry holds of anyone's words, in the form that `plain` gives."""
    if entry.body is None or entry.kind not in CONTENT:
        return ""
    texts = _texts(cast(ErasableBody, entry.body))
    return plain(" | ".join(texts).replace("silt/", "/"))


@dataclass
class ErasurePlan:
    """Give it every entry from the first that may be chosen. `get` fetches an earlier one."""

    chosen: Callable[[Entry], bool]
    get: Callable[[int], Entry | None]
    text: str = ""  # as `plain` gives it. Wherever it occurs is chosen too
    form: str = ""  # of a symbol that goes. No summary keeps a sentence with it
    gone: dict[int, str] = field(default_factory=dict)  # with their kinds
    struck: dict[int, set[str]] = field(default_factory=dict)  # the lines that must go, in each version that has any
    emptied: set[str] = field(default_factory=set)  # notes of which nothing is left
    passages: set[str] = field(default_factory=set)  # how the chosen sentences and the struck lines begin
    _words: set[str] = field(default_factory=set)  # of what was chosen
    _grounds: dict[int, list[str]] = field(default_factory=dict)  # of the versions that have lost their bodies
    _imports: set[int] = field(
        default_factory=set
    )  # chosen whole, and not for a word in the name of one of their files
    _turn: list[Entry] = field(default_factory=list)
    _turn_goes: bool = False
    _about_files: bool = False  # a file goes, and its message has not yet been answered
    _set_aside: bool = False
    _digested: bool = False

    def add(self, entry: Entry) -> None:
        body, follows = entry.body, not self.gone.keys().isdisjoint(entry.cites)
        if entry.kind == "turn":
            self._turn_goes |= follows
        elif isinstance(body, e.Drop) and follows:
            self._set_aside, self._digested = body.why == "set_aside", body.why == "digested"
            self._turn_goes &= body.why != "private"
        elif kinds.of(entry).erase == "lines":
            self._add_version(entry)
        elif entry.kind in CONTENT and body:
            chosen, matches = self.chosen(entry), bool(self.text and self.text in words_of(entry))
            if chosen or (matches and entry.kind in ("message", "imported")):
                self._learn(entry)
            if chosen or matches or self._derives(entry, follows):
                self.gone[entry.seq] = entry.kind
                if chosen and entry.kind == "import":
                    self._imports.add(entry.seq)
                if entry.kind == "file" and not follows and (carrier := self.get(entry.cites[0])):
                    self._take_carrier(carrier)
                self._about_files |= entry.kind == "file" and entry.actor != "agent"
                if self._about_files and entry.kind in ("file", "reply"):  # a picture has no words but the reply's
                    self._learn(entry)
        if entry.kind in TRAFFIC or (isinstance(body, e.Errand) and body.purpose == "consult"):
            self._turn.append(entry)
        elif entry.kind in ("reply", "failure"):
            unanswered = entry.kind == "failure" and self._turn_goes and not self._set_aside
            self.close()
            self._about_files &= unanswered or not self._turn_goes
            self._turn_goes = unanswered  # the next turn answers it

    def close(self) -> None:
        """A call goes with its result, and with its remark, which may hold a copy; a remark goes with all its calls."""
        rounds: dict[int, int] = {}
        for entry in self._turn:
            opens = kinds.of(entry).erase == "turn"
            rounds[entry.seq] = entry.seq if opens else rounds.get(entry.cites[0], entry.cites[0])
        hit = {rounds[entry.seq] for entry in self._turn if entry.seq in self.gone}
        self.gone |= {entry.seq: entry.kind for entry in self._turn if rounds[entry.seq] in hit and entry.body}
        self._turn, self._set_aside = [], False

    def holds(self, text: str) -> bool:
        """Whether a text has a copy of something that goes."""
        text = plain(text)
        return bool(self.text and self.text in text) or any(passage in text for passage in self.passages)

    def rest_of(self, summary: str) -> str:
        """A summary cites no sentence's source, so every sentence goes that has a word of what was chosen."""
        kept = [[each for each in sentences(line) if not self._echoes(each)] for line in summary.splitlines()]
        return "\n".join(" ".join(line) for line in kept if line)

    def _take_carrier(self, carrier: Entry) -> None:
        """It holds the start of the file's text, or a copy of the picture."""
        if isinstance(carrier.body, e.Message | e.Reply):
            self.gone |= {carrier.seq: carrier.kind} | {each.seq: "file" for each in carrier.body.files if each.seq}
            for each in (carrier, *(self.get(file.seq) for file in carrier.body.files if file.seq)):
                self._learn(each or carrier)

    def _derives(self, entry: Entry, follows: bool) -> bool:
        match body := entry.body:
            case e.Message(source=e.Source()):
                return follows
            case e.Imported():
                return not self._imports.isdisjoint(entry.cites)
            case e.Message():
                return False
            case e.Job() if any(self.gone.get(seq) == "import" for seq in entry.cites):  # it may be in use by now
                return False
            case e.File():
                return follows
            case e.Reply() | e.Failure():
                return follows or self._turn_goes
            case e.ToolResult() if self._digested:  # of the call that holds the conclusion
                self._digested = False
                return True
            case e.Sleep():
                return any(map(self._echoes, sentences(body.text)))
            case e.Candidate() if not entry.cites:
                return self._echoes(f"{body.text} {body.quote}")
            case e.Sign(weakness=str()) if self._echoes(" ".join(_texts(body))) or self._turn_goes:
                return True
            case e.Instructions():
                signs = any(self.gone.get(seq) == "sign" for seq in entry.cites)
                return signs or any(path in body.index for path in self.emptied) or (follows and bool(body.files))
            case e.ToolResult(outside=True) | e.Remark():
                return follows or self._turn_goes
        copies = bool(self.passages) and self.holds(words_of(entry))
        return follows or copies or (self._turn_goes and entry.kind in TRAFFIC)

    def _add_version(self, entry: Entry) -> None:
        """A line is struck where a removed source or a chosen change brought it, and in all the versions after."""
        base, chosen = entry.cites[-1] if entry.cites else 0, self.chosen(entry)
        inherited, grounds = self.struck.get(base, set()), self._grounds.get(base, [])
        rests = any(self.gone.get(seq) in (*evidence.SAID, "tool_result") for seq in entry.cites)
        if not isinstance(body := entry.body, e.MemoryCommit):  # what it added is known only from what it rested on
            self._grounds |= {entry.seq: [*grounds, self._basis(entry)] if rests else grounds}
            self.struck |= {entry.seq: inherited} if inherited else {}
            return
        lines = _lines(entry)
        struck = {line for line in lines if line in inherited or (self.text and self.text in plain(line))}
        if self.text and not struck and self.text in plain(body.text or ""):  # it runs over a line's end
            struck = {line for line in lines if not set(keywords(line)).isdisjoint(keywords(self.text))}
        if notes.is_snapshot(body.path) and not chosen:  # as a summary, it cites no item's source
            saw = grounds or not self.gone.keys().isdisjoint(entry.cites)
            struck |= {
                line for line in filter(notes.is_item, lines) if self.holds(line) or (saw and self._echoes(line))
            }
        elif chosen or rests or grounds or inherited - lines:
            before, whole = self._readable(base)
            new = lines - _lines(before)
            grounds = [*grounds, *(inherited - lines), *([self._basis(entry)] if rests else [])]  # as after an edit
            sure = chosen or (rests and whole)
            struck |= {line for line in new if sure or any(_keeps_to(line, ground) for ground in grounds)}
        if struck or inherited or chosen or rests or (self.text and self.text in words_of(entry)):
            self.gone[entry.seq] = entry.kind
            self._remember([notes.undated(line).lstrip("-*+# ") for line in struck - inherited], chosen)
            self.struck |= {entry.seq: struck} if struck else {}
            if struck == lines and notes.is_note(body.path):
                self.emptied.add(body.path)
            else:
                self.emptied.discard(body.path)

    def _basis(self, version: Entry) -> str:
        """The text of its candidate, or if that is erased too, of its removed sources."""
        cited = [each for seq in version.cites if seq in self.gone and (each := self.get(seq))]
        proposed = [each.body.text for each in cited if isinstance(each.body, e.Candidate)]
        return " ".join(proposed or [evidence.first_hand(each) or "" for each in cited])

    def _readable(self, seq: int) -> tuple[Entry | None, bool]:
        """The newest version from this one back that has its body, and whether it is this one."""
        version, whole = self.get(seq), True
        while version and version.kind == "memory_commit" and not version.body:
            version, whole = self.get(version.cites[-1]) if version.cites else None, False
        return version, whole

    def _learn(self, entry: Entry) -> None:
        """Remember the sentences of an entry that recall can find, since other entries may hold copies of them."""
        body = searched_body(entry)
        if body is not None and not isinstance(body, e.MemoryCommit):  # `_add_version` remembers a file's lines.
            self._remember(sentences(body.text), True)

    def _remember(self, parts: Collection[str], chosen: bool) -> None:
        for part in parts:
            opening = plain(part).strip('"')[:OPENING]
            if len(self.passages) < MOST_PASSAGES and len(opening.encode()) >= PASSAGE:
                self.passages.add(opening)
            if chosen:
                self._words.update(_telling(part))

    def _echoes(self, text: str) -> bool:
        if self.form and forms.holds(forms.key(text), self.form):
            return True
        return not self._words.isdisjoint(_telling(text)) or bool(self.text and self.text in plain(text))


def _lines(version: Entry | None) -> set[str]:
    return {line.strip() for line in (versions.text_of(version) or "").splitlines()} - {""}


def _keeps_to(line: str, ground: str) -> bool:
    words = _telling(notes.undated(line))
    return len(words & _telling(ground)) > len(words) * RESTS_ON


def _telling(text: str) -> set[str]:
    """One Chinese character is too little to go by."""
    return {term for term in keywords(text) if len(term) > 1 and term not in evidence.FILLER}


def _texts(body: ErasableBody) -> Iterator[str]:
    """Yield the fields in which an erase looks for words."""
    match body:
        case e.Message():
            yield from (
                body.text,
                body.speaker,
                body.source.text if body.source else "",
                *(part for quote in body.quotes for part in (quote.speaker, quote.text)),
                *(part for file in body.files for part in (file.name, file.text)),
            )
        case e.File():
            yield from (body.name, body.text)
        case e.ToolResult() | e.Sleep() | e.Recall() | e.Manner() | e.Opinion():
            yield body.text
        case e.Reply() | e.Remark():
            yield from (body.text, _unescaped(body.native.data) if body.native else "")
        case e.ToolCall():
            yield from (body.name, _unescaped(body.arguments))
        case e.Failure() | e.Setback():
            yield body.detail
        case e.Imported():
            yield from (body.source_id, body.speaker, body.text)
        case e.Errand():
            yield from (body.text, _unescaped(body.schema))
        case e.Candidate():
            yield from (body.path, body.old, body.text, body.quote)
        case e.MemoryCommit():
            yield from (body.path, body.text or "", body.delta)
        case e.Instructions():
            yield from (body.index, *body.files.values(), *body.symbols.values())
        case e.Sign():
            yield from (body.form, body.quote, *(astuple(body.meaning) if body.meaning else ()))
        case e.Job():
            yield from (body.text, *(each for want in body.wants for each in want.where.values()))
        case e.Grant():
            yield from body.want.where.values()
        case e.Order():
            yield from (_unescaped(body.arguments), body.shown)
        case e.Outcome():
            yield from (body.text, *(each.path for each in body.changed))
        case e.Bulletin():
            yield body.text
        case e.Gloss():
            yield from body.lines.values()
        case e.Import():
            yield from (made.name for made in body.made)
        case _:
            assert_never(body)


def _unescaped(data: str) -> str:
    with suppress(msgspec.DecodeError, RecursionError):
        data = msgspec.json.encode(msgspec.json.decode(data)).decode()
    return data.replace("\\n", " ").replace("\\t", " ").replace('\\"', '"').replace("\\\\", "\\")
