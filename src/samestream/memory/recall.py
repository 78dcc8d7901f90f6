"""One search over the notes and the whole history."""

from collections.abc import Collection, Sequence
from datetime import date, tzinfo
from typing import NamedTuple

from samestream.core.api.recall import Hit, RecallRequest
from samestream.core.entries import Entry, Imported
from samestream.core.memory import notes
from samestream.core.memory.versions import path_of
from samestream.core.recall import periods, ranks
from samestream.core.recall.passages import spoken
from samestream.core.recall.periods import Days, Span
from samestream.core.recall.ranks import NOTES, IndexedPassage
from samestream.core.recall.terms import folded, terms
from samestream.core.times import dated, moment
from samestream.core.trust.audiences import Reach
from samestream.errors import RequestError
from samestream.home import clock
from samestream.ledger import recall_index
from samestream.ledger.store import Ledger

LONGEST_QUERY = 2000  # characters that are searched for
LONGEST_HIT = 2000


class ParsedQuery(NamedTuple):
    words: Sequence[str]
    spans: Sequence[Span] = ()  # the days that the query names
    spelt: Sequence[str] = ()  # the terms that it names them with, for a passage may speak of that day
    when: bool = False


def today(zone: tzinfo | None) -> date:
    return dated(clock.now(), zone).date()


def search(
    ledger: Ledger,
    asked: RecallRequest,
    reach: Reach,
    zone: tzinfo | None,
    skip: Collection[int] = (),
    longest: int = LONGEST_HIT,
) -> list[Hit]:
    """`skip` holds the seqs of entries that are no hits, such as the question that is being asked."""
    within = between(asked.since, asked.until, zone)
    text = asked.query[:LONGEST_QUERY]
    days, rest = periods.named(folded(text), today(zone))
    words, spans = ranks.wanted(rest if days else text), [periods.span(each, zone) for each in days]
    spelt = sorted(set(terms(text)) - set(terms(rest)))[: ranks.MOST_TERMS] if days else []
    if within and not words and not spans:
        spans = [within]
    sought = ParsedQuery(words, spans, spelt, ranks.asks_when(text))
    best, query = _best(ledger, sought, reach._replace(within=within), asked.k, skip), [*words, *spelt]
    near = {p.n + step for _, p in best if p.n < NOTES for step in range(-asked.around, asked.around + 1) if step}
    with ledger.database.reading() as connection:
        beside = (
            {p.n: p.seq for p in recall_index.described(connection, reach, near) if p.seq not in skip} if near else {}
        )
    entries = {entry.seq: entry for entry in ledger.some([*(p.seq for _, p in best), *beside.values()])}

    def hit(seq: int, score: float = 0, before: range = range(0), after: range = range(0)) -> Hit:
        sides = [tuple(hit(beside[n]) for n in side if n in beside) for side in (before, after)]
        return _hit(entries[seq], round(score, 4), query, longest, *sides)

    side = asked.around
    return [hit(p.seq, score, range(p.n - side, p.n), range(p.n + 1, p.n + side + 1)) for score, p in best]


def notes_like(ledger: Ledger, text: str, audience: str, k: int) -> list[Entry]:
    """The current versions of the notes that have the most to do with a text."""
    best = _best(ledger, ParsedQuery(ranks.wanted(text[:LONGEST_QUERY])), Reach(audience, history=False), k * 4)
    found = {entry.seq: entry for entry in ledger.some(passage.seq for _, passage in best)}
    return [found[passage.seq] for _, passage in best if notes.is_note(path_of(found[passage.seq]))][:k]


def _best(
    ledger: Ledger, sought: ParsedQuery, reach: Reach, k: int, skip: Collection[int] = ()
) -> list[tuple[float, IndexedPassage]]:
    query, when = sought.words, sought.when
    with ledger.database.reading() as connection:
        total = recall_index.size(connection, notes=True) + (
            recall_index.size(connection) if reach.history or reach.visit else 0
        )
        limit = ranks.depth(total, len(query))
        found = {term: recall_index.holding(connection, reach, [term], limit) for term in query}
        found |= {"": recall_index.during(connection, reach, sought.spans, limit)} if sought.spans else {}
        if sought.spelt and (mentions := recall_index.holding(connection, reach, sought.spelt, limit)):
            found[" "] = mentions
        clues = [ranks.clue(term, numbers, limit, total) for term, numbers in found.items()]
        passages = recall_index.described(connection, reach, ranks.pool(clues, k + len(skip)))
    silent = {passage.n for passage in passages if passage.seq in skip}  # nor do they lend their words to a neighbour
    clues = [each._replace(found=[n for n in each.found if n not in silent]) for each in clues] if silent else clues
    return ranks.ranked(clues, [passage for passage in passages if passage.n not in silent], query, when)[:k]


def _hit(entry: Entry, score: float, query: list[str], longest: int, *sides: tuple[Hit, ...]) -> Hit:
    said = spoken(entry)
    assert said, "the index holds only what was said"
    text, path = ranks.excerpt(said.text, query, longest), path_of(entry) or None
    source = entry.body.source_id if isinstance(entry.body, Imported) else None
    return Hit(text, score, moment(said.at), said.speaker or None, None if path else entry.seq, path, source, *sides)


def days_of(given: str, zone: tzinfo | None) -> Days:
    if not (days := periods.bound(folded(given.strip()[:100]), today(zone))):
        raise RequestError("request.day", given=given[:100])
    return days


def between(since: str | None, until: str | None, zone: tzinfo | None) -> Span | None:
    """From the start of one day, month or year to the end of another."""
    if not (since or until):
        return None
    start = periods.span(days_of(since, zone), zone)[0] if since else -(2**60)
    end = periods.span(days_of(until, zone), zone)[1] if until else 2**60
    if start >= end:
        raise RequestError("request.days_reversed")
    return start, end
