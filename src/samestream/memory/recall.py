"""This module runs one search over the notes and the whole history.

The ledger's index says which passages hold each term, and `core.recall.ranks` scores them. The best are then read, and
all are scored again. Passages with adjacent numbers are neighbours in a conversation.
"""

import asyncio
import time
from collections.abc import Collection, Sequence
from datetime import date, tzinfo

from msgspec.structs import replace

from samestream.core.api.recall import Hit, RecallRequest
from samestream.core.entries import Entry, Imported
from samestream.core.memory import note_paths
from samestream.core.memory.versions import path_of
from samestream.core.recall import query_dates, ranks
from samestream.core.recall.close_reading import read_closely
from samestream.core.recall.excerpts import MAX_HIT_CHARS, excerpt_of
from samestream.core.recall.file_parts import best_of_each_entry, part_at
from samestream.core.recall.queries import Query, parse_query
from samestream.core.recall.query_dates import Days, Span
from samestream.core.recall.ranks import FIRST_NOTE_NUMBER, IndexedPassage
from samestream.core.recall.searchable_entries import searchable_text_of
from samestream.core.recall.term_weights import TermMatches, is_unknown_pair, narrowed_to
from samestream.core.recall.terms import fold_text
from samestream.core.timestamps import to_datetime, to_iso_time
from samestream.core.trust.audiences import Reach
from samestream.errors import RequestError
from samestream.home import clock
from samestream.ledger import recall_index
from samestream.ledger.store import Ledger
from samestream.memory.term_lookup import TermLookup

MAX_DATE_CHARS = 100
SCORE_DECIMALS = 4
# A search for notes also finds snapshots and persona files, so it asks for this many hits for each note that it wants.
HITS_PER_WANTED_NOTE = 4
# This is the start or the end of a span of time that is open on that side.
FAR_AWAY_MS = 2**60
# After this much work comes a pause, which is long enough for another request's several rounds of the loop.
WORK_SECONDS = 0.03
PAUSE_SECONDS = 0.002


async def search(
    ledger: Ledger,
    request: RecallRequest,
    reach: Reach,
    zone: tzinfo | None,
    skip: Collection[int] = (),
    longest: int = MAX_HIT_CHARS,
) -> list[Hit]:
    """Return the best hits within reach, each with its neighbours and cut to `longest` characters.

    `skip` has the seqs of entries that must not be hits, such as the question that is being asked. Other work runs
    between the terms. The hits are then chosen in one go, so none can have left the reach meanwhile.
    """
    time_filter = parse_span(request.since, request.until, zone)
    query = parse_query(request.query, request.also, today(zone), zone)
    if time_filter and not (query.words or query.other_words or query.date_spans):
        # With a filter of time and nothing to look for, a search finds what was said in that time.
        query = query._replace(date_spans=[time_filter])
    filtered_reach = reach._replace(within=time_filter)
    matches = []
    resumed_at = time.monotonic()
    for match in TermLookup(ledger.database, filtered_reach).matches_of(query):
        matches.append(match)
        is_pause_due = time.monotonic() - resumed_at > WORK_SECONDS
        await asyncio.sleep(PAUSE_SECONDS if is_pause_due else 0)
        if is_pause_due:
            resumed_at = time.monotonic()
    best = _best_passages(ledger, query, matches, filtered_reach, request.k, skip)

    # The filter of time does not apply to neighbours, so they are looked up with the reach as it was given.
    passages = [passage for _, passage in best]
    neighbour_seqs = _neighbour_seqs(ledger, passages, request.around, reach, skip)
    seqs = [passage.seq for passage in passages] + list(neighbour_seqs.values())
    entries = {entry.seq: entry for entry in ledger.get_many(seqs)}
    query_terms = [*query.words, *query.other_words, *query.date_terms]

    def neighbour_hits(numbers: range) -> tuple[Hit, ...]:
        neighbours = [entries[neighbour_seqs[number]] for number in numbers if number in neighbour_seqs]
        return tuple(_hit_of(entry, query_terms, longest, score=0) for entry in neighbours)

    hits = []
    for score, passage in best:
        hit = _hit_of(entries[passage.seq], query_terms, longest, round(score, SCORE_DECIMALS), part_at(passage.number))
        before = neighbour_hits(range(passage.number - request.around, passage.number))
        after = neighbour_hits(range(passage.number + 1, passage.number + 1 + request.around))
        hits.append(replace(hit, before=before, after=after))
    return hits


def search_notes(ledger: Ledger, text: str, audience: str, k: int) -> list[Hit]:
    """Return the best hits among the notes and snapshots alone, which are few enough to search in one go."""
    query = parse_query(text, (), today(None), None)
    query_terms = [*query.words, *query.date_terms]
    return [_hit_of(version, query_terms, MAX_HIT_CHARS, 0) for version in _best_versions(ledger, query, audience, k)]


def notes_like(ledger: Ledger, text: str, audience: str, k: int) -> list[Entry]:
    """Return the current versions of the `k` notes that have the most to do with a text."""
    query = parse_query(text, (), today(None), None)._replace(date_spans=())
    best_first = _best_versions(ledger, query, audience, k * HITS_PER_WANTED_NOTE)
    return [version for version in best_first if note_paths.is_note(path_of(version))][:k]


def today(zone: tzinfo | None) -> date:
    return to_datetime(clock.now(), zone).date()


def parse_days(text: str, zone: tzinfo | None) -> Days:
    """Return the days that the text names: one day, a month or a year. Anything else is an error."""
    days = query_dates.parse_period(fold_text(text.strip()[:MAX_DATE_CHARS]), today(zone))
    if not days:
        raise RequestError("request.day", given=text[:MAX_DATE_CHARS])
    return days


def parse_span(since: str | None, until: str | None, zone: tzinfo | None) -> Span | None:
    """Return the span from the start of one day, month or year to the end of another, or None if neither is given."""
    if not since and not until:
        return None
    start = -FAR_AWAY_MS
    end = FAR_AWAY_MS
    if since:
        start, _ = query_dates.to_span(parse_days(since, zone), zone)
    if until:
        _, end = query_dates.to_span(parse_days(until, zone), zone)
    if start >= end:
        raise RequestError("request.days_reversed")
    return start, end


def _best_versions(ledger: Ledger, query: Query, audience: str, k: int) -> list[Entry]:
    reach = Reach(audience, history=False)
    matches = list(TermLookup(ledger.database, reach).matches_of(query))
    seqs = [passage.seq for _, passage in _best_passages(ledger, query, matches, reach, k)]
    version_by_seq = {entry.seq: entry for entry in ledger.get_many(seqs)}
    return [version_by_seq[seq] for seq in seqs]


def _best_passages(
    ledger: Ledger, query: Query, matches: Sequence[TermMatches], reach: Reach, k: int, skip: Collection[int] = ()
) -> list[tuple[float, IndexedPassage]]:
    """Return the `k` best passages with their scores, best first."""
    candidate_numbers = ranks.pick_candidates(matches, query, k + len(skip))
    with ledger.database.reading() as connection:
        candidates = recall_index.describe_passages(connection, reach, candidate_numbers)
    openings = ranks.openings_among(candidates, candidate_numbers)

    skipped_numbers = {passage.number for passage in candidates if passage.seq in skip}
    candidates = [passage for passage in candidates if passage.number not in skipped_numbers]
    # A skipped passage must not raise its neighbours' scores either.
    counted_numbers = ranks.within_lending_reach(candidate_numbers) - skipped_numbers
    matches = [narrowed_to(match, counted_numbers) for match in matches if not is_unknown_pair(match, skipped_numbers)]
    ranked = best_of_each_entry(ranks.rank_passages(matches, candidates, query, openings))

    matches = read_closely(matches, _texts_of(ledger, ranks.worth_reading(ranked, k)))
    return best_of_each_entry(ranks.rank_passages(matches, candidates, query, openings))[:k]


def _texts_of(ledger: Ledger, passages: Sequence[IndexedPassage]) -> dict[int, str]:
    """Return the texts of these passages, by their numbers."""
    number_by_seq = {passage.seq: passage.number for passage in passages}
    text_by_number = {}
    for entry in ledger.get_many(number_by_seq):
        searchable = searchable_text_of(entry, part_at(number_by_seq[entry.seq]))
        if searchable:
            text_by_number[number_by_seq[entry.seq]] = searchable.text
    return text_by_number


def _neighbour_seqs(
    ledger: Ledger, passages: Sequence[IndexedPassage], distance: int, reach: Reach, skip: Collection[int]
) -> dict[int, int]:
    """Return the seqs of the passages that lie within `distance` of these, by their numbers."""
    numbers: set[int] = set()
    for passage in passages:
        if passage.number < FIRST_NOTE_NUMBER:  # A note has no neighbours.
            numbers.update(range(passage.number - distance, passage.number))
            numbers.update(range(passage.number + 1, passage.number + 1 + distance))
    if not numbers:
        return {}
    with ledger.database.reading() as connection:
        neighbours = recall_index.describe_passages(connection, reach, numbers)
    return {neighbour.number: neighbour.seq for neighbour in neighbours if neighbour.seq not in skip}


def _hit_of(entry: Entry, query_terms: list[str], max_chars: int, score: float, part: int = 0) -> Hit:
    """Return the hit for an entry, without neighbours. A note is named by its path, and anything else by its seq."""
    passage = searchable_text_of(entry, part)
    assert passage, "the index holds only what was said"
    path = path_of(entry) or None
    return Hit(
        text=excerpt_of(passage, query_terms, max_chars),
        score=score,
        at=to_iso_time(passage.at),
        speaker=passage.speaker or None,
        seq=None if path else entry.seq,
        path=path,
        source_id=entry.body.source_id if isinstance(entry.body, Imported) else None,
    )
