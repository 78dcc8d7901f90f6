"""What a request to forget or erase chooses. The plan adds all that follows from it."""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from datetime import tzinfo
from typing import NamedTuple

from samestream.agent.erasure.chosen_notes import ChosenNote
from samestream.agent.tools.symbols import SymbolTool
from samestream.core import kinds
from samestream.core.api.erasure import ErasureRequest
from samestream.core.entries import AnyBody, Imported, Sign, ToolCall
from samestream.core.erasure.text_matches import ERASABLE_KINDS, SoughtText, is_too_short_to_erase, words_of
from samestream.core.symbols import forms
from samestream.errors import RequestError, VagueSelectionError
from samestream.ledger import erasure_queries
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger, seq_pages
from samestream.memory import provenance, recall
from samestream.models.answer import parse_call_arguments


class Selection(NamedTuple):
    """These entries are `chosen`. The plan also looks at those that are `found`, and decides on them itself."""

    chosen: frozenset[int] = frozenset()
    found: frozenset[int] = frozenset()
    notes: tuple[ChosenNote, ...] = ()


class _Hits(NamedTuple):
    """These entries hold the text that has this digest, of all up to the seq `upto`."""

    digest: bytes = b""
    upto: int = 0
    seqs: frozenset[int] = frozenset()


class LastSearch:
    """This keeps what the last search for a text found, since a plan is made once to be shown and once to be done."""

    def __init__(self) -> None:
        self._key = os.urandom(16)
        self._hits = _Hits()

    def find(self, text: SoughtText, upto: int, search: Callable[[int], Iterable[int]]) -> frozenset[int]:
        """Return the entries that hold a text. `search` gives those after a seq."""
        digest = hashlib.blake2b(f"{text.is_partial} {text.comparable}".encode(), key=self._key).digest()
        last_hits = self._hits
        known = last_hits if last_hits.digest == digest else _Hits()
        hits = _Hits(digest, upto, known.seqs.union(search(known.upto)))
        self._hits = hits
        return hits.seqs


def check_request(request: ErasureRequest) -> None:
    """Raise unless the request chooses in exactly one way."""
    period = request.since or request.until or None
    ways = [request.seqs or None, request.text, request.note, request.symbol, period]
    if len([way for way in ways if way is not None]) != 1:
        raise VagueSelectionError("request.choose")
    if request.text is not None and is_too_short_to_erase(request.text):
        raise VagueSelectionError("request.short_text")
    if request.partial and request.text is None:
        raise VagueSelectionError("request.partial_alone")


class Selector:
    """This finds the entries that requests choose. `check_wanted` raises if they are no longer needed."""

    def __init__(
        self, ledger: Ledger, zone: tzinfo | None, last_search: LastSearch, check_wanted: Callable[[], None]
    ) -> None:
        self._ledger = ledger
        self._zone = zone
        self._last_search = last_search
        self._check_wanted = check_wanted

    def select(self, requests: Sequence[ErasureRequest], text: SoughtText) -> Selection:
        """Return all that any of the requests chooses. Only the first may have a text, which is `text`."""
        each = [self._select_one(request, text) for request in requests]
        return Selection(
            chosen=frozenset().union(*(selection.chosen for selection in each)),
            found=frozenset().union(*(selection.found for selection in each)),
            notes=tuple(note for selection in each for note in selection.notes),
        )

    def _select_one(self, request: ErasureRequest, text: SoughtText) -> Selection:
        if request.symbol is not None:
            return self._select_symbol(forms.key_of(request.symbol))
        if request.text is not None:
            return self._select_text(text)
        span = recall.parse_span(request.since, request.until, self._zone)
        if span:
            return self._select_period(*span)
        if request.note is not None:
            note = ChosenNote(self._ledger, provenance.find_version(self._ledger, request.note, deleted=True))
            changes = self._search(("candidate", "correction"), note.is_changed_by)
            return Selection(frozenset([*note.seqs, *changes]), notes=(note,))
        return self._select_entries(sorted(set(request.seqs)))

    def _select_text(self, text: SoughtText) -> Selection:
        def search(after: int) -> list[int]:
            return self._search(ERASABLE_KINDS, lambda body: text.is_in(words_of(body)), after)

        return Selection(found=self._last_search.find(text, self._ledger.head.seq, search))

    def _select_period(self, start: int, end: int) -> Selection:
        is_talk = entries.c.kind.in_(("message", "reply"))
        said = erasure_queries.seqs_where(self._ledger, is_talk, entries.c.at >= start, entries.c.at < end)
        imported = self._search(["imported"], lambda body: isinstance(body, Imported) and start <= body.at < end)
        return Selection(frozenset([*said, *imported]))

    def _select_entries(self, seqs: Sequence[int]) -> Selection:
        """Choose entries by number. Each must be of a kind that the owner can choose."""
        is_choosable = entries.c.kind.in_(_CHOOSABLE_KINDS)
        for page in seq_pages(seqs):
            choosable = erasure_queries.seqs_where(self._ledger, entries.c.seq.in_(page), is_choosable)
            if refused := set(page).difference(choosable):
                raise RequestError("request.no_content", seq=min(refused))
        return Selection(frozenset(seqs))

    def _select_symbol(self, key: str) -> Selection:
        """Choose the symbol's signs, and the agent's reports of it. The messages that they quote stay."""

        def is_of_symbol(body: AnyBody) -> bool:
            if isinstance(body, ToolCall) and body.name == SymbolTool.facts.name:
                return forms.key_of(str(parse_call_arguments(body.arguments).get("form"))) == key
            return isinstance(body, Sign) and forms.key_of(body.form) == key

        def has_symbol(body: AnyBody) -> bool:
            return forms.contains_form(forms.key_of(words_of(body)), key)

        chosen = self._search(("sign", "tool_call"), is_of_symbol)
        return Selection(frozenset(chosen), frozenset(self._search(("sleep", "sign"), has_symbol)))

    def _search(self, searched_kinds: Iterable[str], matches: Callable[[AnyBody], bool], after: int = 0) -> list[int]:
        seqs = []
        for kind in searched_kinds:
            for seq, body in erasure_queries.bodies_of_kind(self._ledger, kind, after):
                self._check_wanted()
                if matches(body):
                    seqs.append(seq)
        return seqs


_CHOOSABLE_KINDS = sorted(kinds.names_where(lambda kind: kind.can_be_chosen))
