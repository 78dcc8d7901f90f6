"""How the hits of a search are ranked, in the same way for every storage engine.

An engine only says which passages hold a term. A *passage* is one indexed entry. The lines of a conversation are
numbered in the order in which they were said, with a gap between conversations, so a near number means a neighbour.

A search weighs each term by its rarity, picks the passages that are worth scoring, and then scores them.
"""

import heapq
import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from samestream.core.recall.search_limits import MAX_QUERY_TERMS
from samestream.core.recall.terms import is_question, split_keywords, split_sentences, split_terms

# This is what a term is worth at each distance from a passage that holds it, since a reply seldom repeats its subject.
WORTH_BY_DISTANCE = (1, 0.5, 0.35, 0.2, 0.2, 0.2, 0.2, 0.2, 0.2)
WORTH_IN_ANSWER = 0.8  # It is worth more in the passage straight after a question that holds it.

# The passages' numbers in the index follow from these four, so a change to any of them needs a migration.
CONVERSATION_GAP = len(WORTH_BY_DISTANCE)  # Passages this far apart are no neighbours.
CONVERSATION_PAUSE_MS = 3 * 3_600_000  # A silence this long ends a conversation.
FIRST_RESULT_NUMBER = 2**47  # Tool results and files are numbered from here.
FIRST_NOTE_NUMBER = 2**48  # Notes are numbered from here.

MIN_SEEDS = 50  # At least this many passages, the best by their own words, are scored in full.
SEED_NEIGHBOURS = 2  # So are this many on each side of them.

# A hit that is narrower than the visit makes the turn private, so it needs this share of the best hit's score.
MIN_SHARE_FOR_NARROWER_HIT = 0.8

# A score is multiplied by each of these that applies.
NOTE_FACTOR = 1.2  # A note is settled knowledge.
SECOND_HAND_FACTOR = 0.8  # The words of the agent or a tool are second-hand.
BARE_QUESTION_FACTOR = 0.7  # A passage that only asks tells nothing.
TIME_FACTOR = 1.3  # The query asks when, and the passage has a word of time.
NAMED_SPEAKER_FACTOR = 2  # The query names the passage's speaker.
NAMED_SPEAKER_ON_LISTENER_FACTOR = 1.6  # The same, but they speak more of the listener than of themselves.
USUAL_LENGTH_TERMS = 100  # A passage with more distinct terms counts for less, as it holds more of any query by chance.

# These are the bits of a passage's traits.
ASKS = 1
ONLY_ASKS = 2
ABOUT_LISTENER = 4
MENTIONS_TIME = 8

_TIME_WORDS = """
    yesterday today tonight tomorrow ago last next recently since day week weekend month year monday tuesday wednesday
    thursday friday saturday sunday 昨 今 周 月 年"""
_TIME_TERMS = frozenset(split_terms(_TIME_WORDS))
_LISTENER_TERMS = ("you", "your", "你")
_SPEAKER_TERMS = ("i", "my", "me", "we", "our", "我")
_WHEN_QUESTION = re.compile(r"\s*(when|how long)\b|.*(什么时候|哪天|多久)", re.IGNORECASE)


class IndexedPassage(NamedTuple):
    """What the index knows of a passage, besides its terms."""

    number: int
    seq: int
    speaker: str  # This is empty for a note.
    length: int  # This is how many distinct terms it has.
    traits: int


class TermMatches(NamedTuple):
    """One thing that a query looks for, with the passages that have it."""

    # Besides a term, this can be "" for what was said on a day that the query names, or " " for mentions of that day.
    term: str
    weight: float
    numbers: Sequence[int]  # These are the passages' numbers, in order.


def traits_of(text: str, text_terms: Sequence[str]) -> int:
    """Return the bits of a passage's traits. The index stores them, so a change here needs a migration."""
    are_questions = [is_question(sentence) for sentence in split_sentences(text)]
    listener_mentions = sum(map(text_terms.count, _LISTENER_TERMS))
    speaker_mentions = sum(map(text_terms.count, _SPEAKER_TERMS))

    bits = 0
    if any(are_questions):
        bits |= ASKS
        if all(are_questions):
            bits |= ONLY_ASKS
    if listener_mentions > speaker_mentions:
        bits |= ABOUT_LISTENER
    if not _TIME_TERMS.isdisjoint(text_terms):
        bits |= MENTIONS_TIME
    return bits


def terms_to_search(query: str) -> list[str]:
    """Return the terms to search for. Words like "the" count only if the query has no others."""
    query_terms = split_keywords(query) or list(dict.fromkeys(split_terms(query)))
    return query_terms[:MAX_QUERY_TERMS]


def asks_when(query: str) -> bool:
    return bool(_WHEN_QUESTION.match(query))


def fetch_limit(total: int, term_count: int) -> int:
    """Return how many of the newest passages to fetch for each term, in an index of `total` passages.

    This bounds the work of a search. A term that is in more passages than that says little.
    """
    budget = max(total // 8, 12_000)
    return budget // max(term_count, 4)


def weigh_term(term: str, numbers: Sequence[int], limit: int, total: int) -> TermMatches:
    """Weigh a term by its rarity, given the newest passages that hold it, of which at most `limit` were fetched."""
    count: float = len(numbers)
    if count >= limit and numbers[0] < FIRST_RESULT_NUMBER:
        # The list was cut short, so estimate the whole count from how dense the term is in the talk that it covers.
        count_in_talk = bisect_left(numbers, FIRST_RESULT_NUMBER)
        covered = total - numbers[0] + 1
        count = max(count, count_in_talk * total / covered)
    count_without = max(total, count) - count
    weight = math.log(1 + (count_without + 0.5) / (count + 0.5))  # This is BM25's inverse document frequency.
    return TermMatches(term, weight, numbers)


def pick_candidates(term_matches: Iterable[TermMatches], hit_count: int) -> set[int]:
    """Return the numbers of the passages that are worth scoring: the best by their own words, and their neighbours."""
    own_weights: dict[int, float] = {}
    for _, weight, numbers in term_matches:
        for number in numbers:
            own_weights[number] = own_weights.get(number, 0) + weight

    weighted_numbers = zip(own_weights.values(), own_weights.keys(), strict=True)
    seeds = heapq.nlargest(max(MIN_SEEDS, 2 * hit_count), weighted_numbers)
    offsets = range(-SEED_NEIGHBOURS, SEED_NEIGHBOURS + 1)
    return {number + offset for _, number in seeds for offset in offsets}


def rank_passages(
    term_matches: Sequence[TermMatches], passages: Sequence[IndexedPassage], query: Sequence[str], when: bool
) -> list[tuple[float, IndexedPassage]]:
    """Return the passages that match, each after its score. The best comes first, and of equals the newer.

    A score is the share of the query's weight that is in or near the passage, times the factors that apply to it.
    `when` says that the query asks for a time.
    """
    named_speakers = _named_speakers(passages, query)
    name_terms = {term for speaker_terms in named_speakers.values() for term in speaker_terms}
    # A passage that holds a speaker's name is mostly someone else addressing them, so the name is not looked for.
    term_matches = [matches for matches in term_matches if matches.term not in name_terms] or term_matches
    query_weight = sum(matches.weight for matches in term_matches)
    matched_terms = [matches for matches in term_matches if matches.numbers]
    questions = {passage.number for passage in passages if passage.traits & ASKS}

    scored = []
    for passage in passages:
        follows_question = passage.number - 1 in questions
        weight = sum(matches.weight * _worth_at(passage.number, matches, follows_question) for matches in matched_terms)
        if not weight:
            continue
        factor = _own_factor(passage)
        if when and passage.traits & MENTIONS_TIME:
            factor *= TIME_FACTOR
        if passage.speaker in named_speakers:
            factor *= NAMED_SPEAKER_ON_LISTENER_FACTOR if passage.traits & ABOUT_LISTENER else NAMED_SPEAKER_FACTOR
        scored.append((weight / query_weight * factor, passage))
    return sorted(scored, reverse=True)


def may_narrow_turn(score: float, best_score: float) -> bool:
    """Return whether a hit scores well enough to be shown to the model even if that makes the turn private."""
    return score >= best_score * MIN_SHARE_FOR_NARROWER_HIT


def _named_speakers(passages: Sequence[IndexedPassage], query: Sequence[str]) -> dict[str, set[str]]:
    """Return the speakers whom the query names, each with the terms that name them. One letter names nobody."""
    speakers = {passage.speaker for passage in passages} - {"owner", "agent", "tool"}
    named_speakers = {}
    for speaker in speakers:
        name_terms = set(split_terms(speaker)).intersection(query)
        if any(len(term) > 1 for term in name_terms):
            named_speakers[speaker] = name_terms
    return named_speakers


def _worth_at(number: int, matches: TermMatches, follows_question: bool) -> float:
    """Return the share of a term's weight that a passage gets, by how near the closest passage with that term is."""
    numbers = matches.numbers
    index = bisect_left(numbers, number)
    distance_ahead = numbers[index] - number if index < len(numbers) else CONVERSATION_GAP
    if distance_ahead == 0:
        return 1
    if not matches.term.strip():
        return 0  # A day lends nothing to the neighbours.

    distance_behind = number - numbers[index - 1] if index > 0 else CONVERSATION_GAP
    if follows_question and distance_behind == 1:
        return WORTH_IN_ANSWER
    distance = min(distance_ahead, distance_behind)
    return WORTH_BY_DISTANCE[distance] if distance < CONVERSATION_GAP else 0


def _own_factor(passage: IndexedPassage) -> float:
    """Return how much a passage counts for, whatever the query."""
    factor = 1.0
    if not passage.speaker:
        factor = NOTE_FACTOR
    elif passage.speaker in ("agent", "tool"):
        factor = SECOND_HAND_FACTOR
    if passage.traits & ONLY_ASKS:
        factor *= BARE_QUESTION_FACTOR
    relative_length = max(passage.length / USUAL_LENGTH_TERMS, 1)
    return factor / math.sqrt(1 + math.log(relative_length))
