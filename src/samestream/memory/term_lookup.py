"""This module finds the passages that have each thing that a query looks for, and works out how rare it is."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from samestream.core.recall.file_parts import count_repeats
from samestream.core.recall.note_names import in_name_term, whole_name_term
from samestream.core.recall.queries import Query
from samestream.core.recall.term_weights import (
    MIN_FETCH_LIMIT,
    SHORTEST_LENGTH,
    USUAL_LENGTH,
    WHOLE_NAME_LENGTH,
    Holders,
    TermMatches,
    estimate_history_count,
    fetch_limit,
    rarity_of,
)
from samestream.core.trust.audiences import Reach
from samestream.ledger import recall_index
from samestream.ledger.database import Database
from samestream.ledger.recall_index import HISTORY_NUMBERS, NOTE_NUMBERS


class TermLookup:
    """This looks up the terms of one search.

    Of a common term only the newest passages are fetched. The history and the notes are asked apart, so that neither
    can crowd out the other.
    """

    def __init__(self, database: Database, reach: Reach) -> None:
        self._database = database
        self._reach = reach
        with database.reading() as connection:
            self._history_size = recall_index.history_size(connection) if reach.history or reach.visit else 0
            self._note_count = recall_index.count_notes(connection)
        self._total = self._history_size + self._note_count

    def matches_of(self, query: Query) -> Iterator[TermMatches]:
        """Yield the matches of the query's words and of its dates. The ledger may be written between two of them."""
        wholly_named = self._wholly_named(query.wordings)
        # The other wordings share a budget of their own, so that adding them never loses what the query alone finds.
        other_terms = [term for term in query.other_words if term not in query.words]
        for terms in (list(query.words), other_terms):
            limit = fetch_limit(self._total, len(terms))
            for term in terms:
                holders, count, repeats = self._find([term], limit)
                # A name is a short text of its own, however long its note is.
                holders |= dict.fromkeys(self._find_in_notes([in_name_term(term)], limit), SHORTEST_LENGTH)
                holders |= dict.fromkeys(wholly_named[term], WHOLE_NAME_LENGTH)
                rarity = rarity_of(max(count, len(holders) - repeats), self._total)
                yield TermMatches(term, query.emphasis_of(term), rarity, holders)
        yield from self._date_matches(query)

    def _wholly_named(self, wordings: Sequence[Sequence[str]]) -> defaultdict[str, list[int]]:
        """Find the notes that are named just what a wording says, and list them under each of its keywords."""
        numbers_by_keyword: defaultdict[str, list[int]] = defaultdict(list)
        for keywords in filter(None, wordings):
            named = self._find_in_notes([whole_name_term(keywords)], MIN_FETCH_LIMIT)
            for keyword in keywords:
                numbers_by_keyword[keyword] += named
        return numbers_by_keyword

    def _date_matches(self, query: Query) -> list[TermMatches]:
        """Return what was said on the query's dates, and what speaks of them if anything does."""
        limit = fetch_limit(self._total, len(query.words))
        matches = []
        if query.date_spans:
            with self._database.reading() as connection:
                said_then = recall_index.find_by_time(connection, self._reach, query.date_spans, limit)
            matches.append(self._plain_matches(said_then, len(said_then), query.date_emphasis))
        if query.date_terms:
            mentions, count, _ = self._find(query.date_terms, limit)
            if mentions:
                matches.append(self._plain_matches(list(mentions), count, query.date_emphasis))
        return matches

    def _plain_matches(self, numbers: Sequence[int], count: float, emphasis: float) -> TermMatches:
        """Return matches that weigh the same in a passage of any length, and lend nothing to its neighbours."""
        return TermMatches("", emphasis, rarity_of(count, self._total), dict.fromkeys(numbers, USUAL_LENGTH))

    def _find(self, terms: Sequence[str], limit: int) -> tuple[dict[int, int], float, int]:
        """Return the newest passages that hold all the terms, about how many entries do, and the repeats among them.

        Where a list was cut short, the count is estimated from how dense the terms are in the part that it covers.
        A repeat is a further part of a long file that is counted already.
        """
        in_history = self._find_in_history(terms, limit)
        repeats = count_repeats(in_history)
        history_count: float = len(in_history) - repeats
        if len(in_history) == limit:
            history_count = estimate_history_count(in_history, self._history_size)

        in_notes = self._find_in_notes(terms, limit)
        note_count: float = len(in_notes)
        if len(in_notes) == limit:
            with self._database.reading() as connection:
                notes_covered = recall_index.count_notes(connection, from_number=min(in_notes))
            note_count *= self._note_count / max(notes_covered, limit)
        return {**in_history, **in_notes}, history_count + note_count, repeats

    def _find_in_history(self, terms: Sequence[str], limit: int) -> Holders:
        if not (self._reach.history or self._reach.visit):
            return {}
        with self._database.reading() as connection:
            return recall_index.find_by_terms(connection, self._reach, terms, HISTORY_NUMBERS, limit)

    def _find_in_notes(self, terms: Sequence[str], limit: int) -> Holders:
        if not (self._reach.notes and self._note_count):
            return {}
        with self._database.reading() as connection:
            return recall_index.find_by_terms(connection, self._reach, terms, NOTE_NUMBERS, limit)
