"""How the hits of a search are ranked, in the same way for every storage engine.

An engine only says which passages hold a term. A *passage* is one indexed entry. The lines of a conversation are
numbered in the order in which they were said, with a gap between conversations, so a near number means a neighbour.

A search weighs each term, as `term_weights` describes, picks the passages that are worth scoring, and scores them.
"""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from samestream.core.recall.queries import Query
from samestream.core.recall.term_weights import TermMatches, narrowed_to, weights_by_length
from samestream.core.recall.terms import is_question, split_sentences, split_terms

# A reply seldom repeats its subject, so a passage lends this share of a term's weight to one that many places later.
# The second place after it mostly has the same speaker, going on.
LENT_BY_OFFSET = {-4: 0.15, -3: 0.15, -2: 0.25, -1: 0.4, 1: 0.4, 2: 0.45, 3: 0.15, 4: 0.15}
LENT_TO_ANSWER = 0.6  # A question lends more to the passage straight after it.
# A term counts once, from the passage that gives the most. This share of all that is lent is added to it, since talk
# that keeps coming back to a term is about it.
REPEAT_SHARE = 0.14

# The passages' numbers in the index follow from these four, so a change to any of them needs a migration.
CONVERSATION_GAP = 9  # Passages this far apart are no neighbours.
CONVERSATION_PAUSE_MS = 3 * 3_600_000  # A silence this long ends a conversation.
FIRST_RESULT_NUMBER = 2**47  # Tool results and files are numbered from here.
FIRST_NOTE_NUMBER = 2**48  # Notes are numbered from here.

MIN_SEEDS = 80  # At least this many passages, the best by their own words, are scored in full.
SEED_NEIGHBOURS = 2  # So are this many on each side of them.
ENOUGH_TO_PICK_FROM = 5000  # Once the weightier terms have found this many passages, the others bring no new ones.
RUNNERS_UP_READ = 20  # Besides the best hits, this many more are read and scored again.

# A score is multiplied by each of these that applies.
NOTE_FACTOR = 1.2  # A note is settled knowledge.
SECOND_HAND_FACTOR = 0.8  # The words of the agent or a tool are second-hand.
OPENING_FACTOR = 1.15  # People tell their news when a conversation opens.
QUESTION_FACTOR = 0.82  # A passage that asks is partly about what its speaker does not know.
BARE_QUESTION_FACTOR = 0.55  # One that only asks tells nothing.
TIME_FACTOR = 1.15  # A passage with a word of time tells of something that happened.
ASKED_TIME_FACTOR = 1.7  # The same, and the query asks when.
NAMED_SPEAKER_FACTOR = 2  # The query names the passage's speaker, or the passage is a note with that name in it.
NAMED_SPEAKER_ON_LISTENER_FACTOR = 1.6  # The same, but they speak more of the listener than of themselves.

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


class IndexedPassage(NamedTuple):
    """What the index knows of a passage, besides its terms."""

    number: int
    seq: int
    speaker: str  # This is empty for a note.
    traits: int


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


def pick_candidates(term_matches: Sequence[TermMatches], query: Query, hit_count: int) -> set[int]:
    """Return the numbers of the passages that are worth scoring: the best by their own words, and their neighbours.

    Notes are picked apart from the history, since a long note shows its worth only once it is read.
    """
    query_words = query.word_count
    own_weights: dict[int, float] = {}
    for matches in sorted(term_matches, key=lambda matches: -matches.weight):
        counted = matches if len(own_weights) < ENOUGH_TO_PICK_FROM else narrowed_to(matches, own_weights.keys())
        weights = weights_by_length(counted, query_words)
        for number, length in counted.holders.items():
            own_weights[number] = own_weights.get(number, 0) + weights[length]

    note_numbers = [number for number in own_weights if number >= FIRST_NOTE_NUMBER]
    note_weights = {number: own_weights.pop(number) for number in note_numbers}
    seed_count = max(MIN_SEEDS, 2 * hit_count)
    offsets = range(-SEED_NEIGHBOURS, SEED_NEIGHBOURS + 1)
    in_history = {number + offset for number in _heaviest(own_weights, seed_count) for offset in offsets}
    return in_history | set(_heaviest(note_weights, seed_count))


def worth_reading(ranked: Sequence[tuple[float, IndexedPassage]], hit_count: int) -> list[IndexedPassage]:
    """Return the passages that may be among the hits once they are read: the best of the history, and of the notes."""
    history = [passage for _, passage in ranked if passage.number < FIRST_NOTE_NUMBER]
    notes = [passage for _, passage in ranked if passage.number >= FIRST_NOTE_NUMBER]
    count = hit_count + RUNNERS_UP_READ
    return history[:count] + notes[:count]


def within_lending_reach(numbers: Iterable[int]) -> set[int]:
    """Return these numbers, and those of the passages that can lend terms to them."""
    return {number - offset for number in numbers for offset in (0, *LENT_BY_OFFSET)}


def rank_passages(
    term_matches: Sequence[TermMatches], passages: Sequence[IndexedPassage], query: Query, openings: Collection[int]
) -> list[tuple[float, IndexedPassage]]:
    """Return the passages that match, each after its score. The best comes first, and of equals the newer.

    A score is the share of the query's weight that is in or near the passage, times the factors that apply to it. So a
    passage of usual length with all the terms scores about 1. `openings` has the numbers that open a conversation.
    """
    named_speakers = _named_speakers(passages, query.words)
    name_terms = {term for speaker_terms in named_speakers.values() for term in speaker_terms}
    name_holders = {number for matches in term_matches if matches.term in name_terms for number in matches.holders}
    # A passage that holds a speaker's name is mostly someone else addressing them, so the name is not looked for.
    term_matches = [matches for matches in term_matches if matches.term not in name_terms] or term_matches
    query_weight = sum(matches.weight for matches in term_matches)
    found_weights = _found_weights(term_matches, passages, query.word_count)

    scored = []
    for passage in passages:
        if passage.number not in found_weights:
            continue
        factor = _own_factor(passage)
        if query.words or query.other_words:  # A search by date alone lists what was said then, newest first.
            factor *= _news_factor(passage, query.asks_when, passage.number in openings)
        if passage.speaker in named_speakers:
            factor *= NAMED_SPEAKER_ON_LISTENER_FACTOR if passage.traits & ABOUT_LISTENER else NAMED_SPEAKER_FACTOR
        elif not passage.speaker and passage.number in name_holders:
            factor *= NAMED_SPEAKER_FACTOR
        scored.append((found_weights[passage.number] / query_weight * factor, passage))
    return sorted(scored, reverse=True)


def openings_among(passages: Sequence[IndexedPassage], looked_up: Collection[int]) -> set[int]:
    """Return the numbers of the talk that has no passage just before it, given the numbers that were looked up."""
    numbers = {passage.number for passage in passages if passage.number < FIRST_RESULT_NUMBER}
    return {number for number in numbers if number - 1 in looked_up and number - 1 not in numbers}


def _heaviest(weight_by_number: dict[int, float], count: int) -> list[int]:
    """Return the numbers with the greatest weights, and of equals the newer."""
    weighted_numbers = zip(weight_by_number.values(), weight_by_number.keys(), strict=True)
    return [number for _, number in heapq.nlargest(count, weighted_numbers)]


def _named_speakers(passages: Sequence[IndexedPassage], query: Iterable[str]) -> dict[str, set[str]]:
    """Return the speakers whom the query names, each with the terms that name them. One letter names nobody."""
    speakers = {passage.speaker for passage in passages} - {"owner", "agent", "tool"}
    named_speakers = {}
    for speaker in speakers:
        name_terms = set(split_terms(speaker)).intersection(query)
        if any(len(term) > 1 for term in name_terms):
            named_speakers[speaker] = name_terms
    return named_speakers


def _found_weights(
    term_matches: Iterable[TermMatches], passages: Sequence[IndexedPassage], query_words: float
) -> dict[int, float]:
    """Return the weight of the terms that are in or near each passage, by its number."""
    questions = {passage.number for passage in passages if passage.traits & ASKS}
    borrowers_by_lender = defaultdict(list)
    for passage in passages:
        for offset, share in LENT_BY_OFFSET.items():
            lender = passage.number - offset
            is_answer = offset == 1 and lender in questions
            borrowers_by_lender[lender].append((passage.number, LENT_TO_ANSWER if is_answer else share))

    numbers = {passage.number for passage in passages}
    found: dict[int, float] = defaultdict(float)
    for matches in term_matches:
        holders = matches.holders
        weights = weights_by_length(matches, query_words)
        best = {number: weights[holders[number]] for number in holders.keys() & numbers}
        lenders = holders.keys() & borrowers_by_lender.keys() if matches.term else ()
        for lender in sorted(lenders):
            for number, share in borrowers_by_lender[lender]:
                lent = weights[holders[lender]] * share
                best[number] = max(best.get(number, 0), lent)
                found[number] += lent * REPEAT_SHARE
        for number, weight in best.items():
            found[number] += weight
    return found


def _own_factor(passage: IndexedPassage) -> float:
    """Return how much a passage counts for, whatever the query."""
    if not passage.speaker:
        return NOTE_FACTOR  # The traits are those of talk, and say little of a whole note.
    factor = SECOND_HAND_FACTOR if passage.speaker in ("agent", "tool") else 1.0
    if passage.traits & ONLY_ASKS:
        factor *= BARE_QUESTION_FACTOR
    elif passage.traits & ASKS:
        factor *= QUESTION_FACTOR
    return factor


def _news_factor(passage: IndexedPassage, asks_when: bool, is_opening: bool) -> float:
    """Return how much more a passage counts for if it seems to tell of something that happened."""
    factor = OPENING_FACTOR if is_opening else 1.0
    if passage.speaker and passage.traits & MENTIONS_TIME:
        factor *= ASKED_TIME_FACTOR if asks_when else TIME_FACTOR
    return factor
