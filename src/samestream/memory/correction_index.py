"""This module finds the corrections that bear on a text, and marks the hits of a search with them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence, Set

from msgspec.structs import replace

from samestream.core.api.recall import Hit, HitCorrection
from samestream.core.entries import Audience, Correction, Entry, Erase, Forget, MemoryCommit, Restoration, Seclusion
from samestream.core.memory.outdated import OldWords, Wording, old_words_of, wordings_in
from samestream.core.memory.standing_corrections import StandingCorrection
from samestream.core.timestamps import to_iso_time
from samestream.core.trust.audiences import Reach
from samestream.ledger import corrections
from samestream.ledger.retractions import as_heard
from samestream.ledger.store import Ledger
from samestream.memory.correction_standing import standing_of

MAX_CORRECTIONS_FOUND = 200  # Only this many of the newest that bear on a text are looked into.
MAX_CACHED_STANDINGS = 1000


class CorrectionIndex:
    """This knows the corrections by their words and their sources.

    It reads them when they are first needed, and only as far back as they are. A bench needs those since its oldest
    row, and a search needs all.
    """

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._by_keyword: dict[str, list[tuple[int, OldWords]]] = defaultdict(list)
        self._by_source: dict[int, list[int]] = defaultdict(list)
        self._read_span: tuple[int, int] | None = None  # It holds those after the first seq and up to the second.
        self._last_erase = 0
        self._standings: dict[tuple[int, Audience], StandingCorrection | None] = {}
        self._standings_as_of = 0

    @property
    def last_change(self) -> int:
        """The seq of the newest entry that can have changed which corrections stand."""
        return self._ledger.latest_seq([Correction, MemoryCommit, Forget, Erase, Restoration, Seclusion])

    def has_any_after(self, seq: int) -> bool:
        return self._ledger.latest_seq([Correction]) > seq

    def since(self, seq: int, sentences: Sequence[Wording], listener: Audience) -> list[StandingCorrection]:
        """Return the corrections after an entry that may bear on those sentences, or on anything that was said."""
        self._read_back_to(seq)
        with_sources = [correction for found in self._by_source.values() for correction in found]
        candidates = {*with_sources, *self._repeated_in(sentences), *self._named_in(sentences)}
        return self._standing_among([correction for correction in candidates if correction > seq], listener)

    def repeated_since(self, seq: int, sentences: Sequence[Wording], listener: Audience) -> list[StandingCorrection]:
        """Return the corrections after an entry whose old words one of those sentences repeats."""
        self._read_back_to(seq)
        return self._standing_among([each for each in self._repeated_in(sentences) if each > seq], listener)

    def outdating(self, entry: Entry, text: str, listener: Audience) -> list[StandingCorrection]:
        """Return the corrections that outdate an entry, of which `text` is shown."""
        if not self.has_any_after(0):
            return []
        self._read_back_to(0)
        sentences = wordings_in(text)
        candidates = self._repeated_in(sentences)
        for seq in (entry.seq, *entry.cites):
            candidates.update(self._by_source.get(seq, ()))
        return [each for each in self._standing_among(candidates, listener) if each.outdates(entry, sentences)]

    def outdating_hit(self, hit: Hit, listener: Audience) -> list[StandingCorrection]:
        if not self.has_any_after(0):
            return []
        entry = self._ledger.version(hit.path) if hit.path else self._ledger.get(hit.seq or 0)
        return self.outdating(entry, hit.text, listener) if entry else []

    def mark(self, hits: Iterable[Hit], listener: Audience) -> list[Hit]:
        """Return the hits, with each of them and their neighbours saying whether it was since corrected."""
        return [
            replace(
                hit,
                corrected=describe(self.outdating_hit(hit, listener)),
                before=tuple(self.mark(hit.before, listener)),
                after=tuple(self.mark(hit.after, listener)),
            )
            for hit in hits
        ]

    def standing(self, seq: int, listener: Audience) -> StandingCorrection | None:
        """Return the correction with that seq, if it stands and the listener may hear of it."""
        if self._standings_as_of != self.last_change or len(self._standings) > MAX_CACHED_STANDINGS:
            self._standings = {}
            self._standings_as_of = self.last_change
        if (seq, listener) not in self._standings:
            [entry] = as_heard(self._ledger, self._ledger.get_many([seq]))
            self._standings[seq, listener] = standing_of(self._ledger, entry, listener)
        return self._standings[seq, listener]

    def _standing_among(self, seqs: Collection[int], listener: Audience) -> list[StandingCorrection]:
        found = [self.standing(seq, listener) for seq in sorted(seqs)[-MAX_CORRECTIONS_FOUND:]]
        return [correction for correction in found if correction]

    def _repeated_in(self, sentences: Iterable[Wording]) -> set[int]:
        seqs: set[int] = set()
        for sentence in sentences:
            seqs.update(seq for seq, old in self._sharing(sentence.terms) if old.are_repeated_in(sentence))
        return seqs

    def _named_in(self, sentences: Iterable[Wording]) -> set[int]:
        return {seq for each in sentences for seq, old in self._sharing(each.terms) if old.are_named_in(each.terms)}

    def _sharing(self, terms: Set[str]) -> list[tuple[int, OldWords]]:
        return [found for term in terms for found in self._by_keyword.get(term, ())]

    def _read_back_to(self, seq: int) -> None:
        """Read the corrections after that entry which the index lacks."""
        last_erase = self._ledger.latest_seq([Erase])
        if last_erase != self._last_erase:  # Erased words must not stay in memory.
            self._by_keyword.clear()
            self._by_source.clear()
            self._read_span = None
            self._last_erase = last_erase

        newest = self._ledger.latest_seq([Correction])
        read_after, read_upto = self._read_span or (newest, newest)
        for after, upto in ((seq, read_after), (read_upto, newest)):
            for page in corrections.pages_between(self._ledger, after, upto):
                self._add(page)
        self._read_span = (min(seq, read_after), newest)

    def _add(self, page: Sequence[Entry]) -> None:
        bodies = {entry.seq: entry.body for entry in page if isinstance(entry.body, Correction)}
        # A line that the owner typed has a version as its source, which holds much else.
        sources = [seq for body in bodies.values() for seq in body.outdated]
        version_seqs = corrections.versions_among(self._ledger, sources)
        for seq, body in bodies.items():
            for source in set(body.outdated) - version_seqs:
                self._by_source[source].append(seq)
            for old in old_words_of(body):
                for keyword in _keys_of(old):
                    self._by_keyword[keyword].append((seq, old))


def listener_of(reach: Reach) -> Audience:
    """Return the audience of the corrections that a lookup may tell of. Each names a file, so it takes the notes."""
    return reach.audience if reach.notes else "shared"


def describe(found: Iterable[StandingCorrection]) -> tuple[HitCorrection, ...]:
    """Return what a hit says of these corrections, given oldest first: the newest one in each file."""
    newest_by_path = {correction.path: correction for correction in found}
    return tuple(
        HitCorrection(
            each.entry.seq, to_iso_time(each.entry.at), each.path, each.is_deleted, each.entry.actor == "owner"
        )
        for each in newest_by_path.values()
    )


def _keys_of(old: OldWords) -> list[str]:
    """Return keywords of which any sentence that names the old words has one.

    Such a sentence has more than half of what was taken out, so the longer half will do, and those are rarer.
    """
    if not old.taken_out:
        return list(old.keywords)
    longest_first = sorted(old.taken_out, key=len, reverse=True)
    return longest_first[: (len(longest_first) + 1) // 2]
